//! Feeds each parser seeded mutations of good input. None may panic or hang.

mod targets;

use super::{files_below, knob};
use fastrand::Rng;
use std::{
    fs,
    path::Path,
    sync::mpsc::{self, RecvTimeoutError},
    time::{Duration, Instant},
};

/// Far more than any input of this size needs, on a busy machine too.
const HANG: Duration = Duration::from_secs(120);

/// What parsers trip over: their own punctuation, edges of numbers, and letters that are wide,
/// invisible, or of another length in the other case.
const TOKENS: &[&str] = &[
    "\n",
    "\r\n",
    "\r",
    "\n\n",
    "\t",
    " ",
    "    ",
    "\0",
    "\\",
    "\"",
    "'",
    "`",
    "```",
    "$(",
    "<<",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ",",
    ":",
    ": ",
    "/",
    "..",
    "*",
    "**",
    "&",
    "|",
    ";",
    "=",
    "#",
    "## ",
    "- ",
    "- [ ] ",
    "> ",
    "---\n",
    "@@ -1 +1 @@\n",
    "<!--",
    "0",
    "-1",
    "256",
    "4294967295",
    "4294967296",
    "18446744073709551615",
    "99999999999999999999999999999999999999999",
    "1e999",
    "é",
    "İ",
    "ß",
    "ﬃ",
    "ǅ",
    "K",
    "đ",
    "修",
    "🦀",
    "\u{301}",
    "\u{a0}",
    "\u{2028}",
    "\u{feff}",
    "\u{202e}",
    "٣",
    "：",
    "\x1b[31m",
];

fn fixtures(folder: &str) -> Vec<String> {
    let mut files =
        files_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(folder));
    files.sort();
    files.iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}

/// A short run of the text, between characters.
fn span(rng: &mut Rng, text: &str) -> std::ops::Range<usize> {
    let start = text.floor_char_boundary(rng.usize(..=text.len()));
    let most = 1 << rng.usize(..8);
    start..text.floor_char_boundary(start + rng.usize(..=most))
}

fn mutated(rng: &mut Rng, corpus: &[String], largest: usize) -> String {
    let mut text = corpus[rng.usize(..corpus.len())].clone();
    for _ in 0..rng.usize(1..=5) {
        let (at, token) = (span(rng, &text), TOKENS[rng.usize(..TOKENS.len())]);
        let other = &corpus[rng.usize(..corpus.len())];
        match rng.u8(..40) {
            0..12 => text.insert_str(at.start, token),
            12..17 => text.replace_range(at, token),
            17..22 => text.replace_range(at, ""),
            22..29 => text.insert_str(at.start, &other[span(rng, other)]),
            29..31 => text.truncate(at.start),
            31..35 => {
                let digit = text[at.start..].find(|c: char| c.is_ascii_digit()).unwrap_or(0);
                text.insert_str(at.start + digit, token);
            }
            35..39 => text = text.replacen(&text[at], token, 3),
            _ => {
                let part = if rng.bool() { token } else { &text[at.clone()] };
                let flood = part.repeat(rng.usize(..=largest / part.len().max(1)));
                text.insert_str(at.start, &flood);
            }
        }
    }
    text
}

/// `cases` is the target's share of a default run, which `ARTEL_FUZZ` multiplies. The input in hand
/// is kept in a file, since a stack overflow ends the whole process.
fn fuzz(name: &str, cases: u64, corpus: Vec<String>, parse: impl Fn(&str) + Send + 'static) {
    let (rounds, mut rng) = (knob("ARTEL_FUZZ", 1), Rng::with_seed(knob("ARTEL_SEED", 1)));
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{name}"));
    let ((ask, inputs), (answer, answers)) = (mpsc::channel::<String>(), mpsc::channel());
    let parser = std::thread::Builder::new().stack_size(8 << 20);
    parser
        .spawn(move || {
            inputs.iter().try_for_each(|text| {
                parse(&text);
                answer.send(())
            })
        })
        .unwrap();
    let largest = if rounds > 1 { 100_000 } else { 2_000 };
    let mut slowest = (Duration::ZERO, String::new());
    for _ in 0..cases * rounds {
        let (text, began) = (mutated(&mut rng, &corpus, largest), Instant::now());
        fs::write(&file, &text).unwrap();
        ask.send(text.clone()).unwrap();
        if let Err(error) = answers.recv_timeout(HANG) {
            let how = if error == RecvTimeoutError::Timeout { "hangs" } else { "panics" };
            panic!("{name} {how} on the input in {}", file.display());
        }
        slowest = slowest.max((began.elapsed(), text));
    }
    fs::write(&file, &slowest.1).unwrap();
    println!(
        "{name}: {} inputs; the slowest took {:.2?}: {}",
        cases * rounds,
        slowest.0,
        file.display()
    );
}
