//! `cargo bench [-- SECTION...]`: the release binary as whole processes, beside git and the peer.
//! `docs/benchmarks.md` has the method and the figures.

mod crowd;
mod hook;
mod latency;
mod night;
mod scratch;
mod timing;

const SECTIONS: &[(&str, fn())] = &[
    ("small", latency::small),
    ("scale", latency::scale),
    ("peer", latency::peer),
    ("hook", hook::hook),
    ("wait", night::wait),
    ("beats", night::beats),
    ("sessions", crowd::sessions),
    ("clones", crowd::clones),
    ("slow", crowd::slow),
];

fn main() {
    let asked: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for (name, measure) in SECTIONS
        .iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|asked| asked == name))
    {
        println!("\n## {name}");
        measure();
    }
}
