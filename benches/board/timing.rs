//! Times whole processes in turns, so that whatever else the machine does falls on all alike.

use std::{
    process::{Command, Stdio},
    time::Instant,
};

/// Gives the command for a round. Whatever it does itself is not timed.
pub type Contender<'a> = (String, Box<dyn Fn(usize) -> Command + 'a>);

pub struct Timed {
    pub name: String,
    pub millis: f64,
    /// `None` without GNU time.
    pub peak_mb: Option<f64>,
}

/// The median of `rounds` runs of each, after one to warm up, which also gives the peak memory.
pub fn alternate(rounds: usize, contenders: &[Contender]) -> Vec<Timed> {
    let peaks: Vec<_> = contenders.iter().map(|(_, command)| peak_mb(command(0))).collect();
    let mut times = vec![Vec::new(); contenders.len()];
    for round in 1..=rounds {
        for ((name, command), times) in contenders.iter().zip(&mut times) {
            let mut command = command(round);
            let began = Instant::now();
            let output = command.stdout(Stdio::null()).output().unwrap();
            times.push(began.elapsed().as_secs_f64() * 1000.0);
            assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
    let timed = |(((name, _), mut times), peak_mb): ((&Contender, Vec<f64>), _)| Timed {
        name: name.clone(),
        millis: percentile(&mut times, 50),
        peak_mb,
    };
    contenders.iter().zip(times).zip(peaks).map(timed).collect()
}

pub fn percentile(values: &mut [f64], percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent / 100).min(values.len() - 1)]
}

fn peak_mb(mut command: Command) -> Option<f64> {
    let mut timed = Command::new("/usr/bin/time");
    timed
        .args(["-f", "%M"])
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(command.get_current_dir()?);
    timed.env_clear().envs(command.get_envs().filter_map(|(key, value)| Some((key, value?))));
    let output = timed.output().or_else(|_| command.output()).ok()?;
    Some(String::from_utf8_lossy(&output.stderr).lines().last()?.parse::<f64>().ok()? / 1024.0)
}

/// A line for each, with its ratio to the first.
pub fn print(timed: &[Timed]) {
    for each in timed {
        let memory = each.peak_mb.map(|mb| format!("{mb:6.1} MB")).unwrap_or_default();
        println!(
            "{:34} {:8.1} ms {:6.2} x {memory}",
            each.name,
            each.millis,
            each.millis / timed[0].millis
        );
    }
}
