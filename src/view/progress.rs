//! Shows on standard error how an experiment is getting on: as a bar on a terminal, and elsewhere as
//! a line now and then.

use crate::{
    board::{ids::one_line, span::Span},
    mutation::experiment::Progress,
};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::{
    io::{IsTerminal, Write, stderr},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

/// With no terminal, a run that ends sooner prints nothing but its result.
const SILENCE: Duration = Duration::from_secs(5);
const BETWEEN_LINES: Duration = Duration::from_secs(15);
/// Fewer steps than this say too little about the rest.
const STEPS_FOR_AN_ESTIMATE: usize = 3;

/// It ends when the callback is dropped.
pub fn show() -> Box<dyn Fn(Progress) + Sync> {
    if !stderr().is_terminal() {
        let (sender, news) = mpsc::channel();
        thread::spawn(move || print_lines(&news));
        return Box::new(move |progress| _ = sender.send(progress));
    }
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed}{prefix} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(500));
    Box::new(move |progress| match progress {
        Progress::Survivor(label) => bar.println(survivor(&label)),
        Progress::Run { done, total, what } => {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.set_prefix(estimate(done, total, bar.elapsed()));
            bar.set_message(one_line(&what));
        }
    })
}

fn print_lines(news: &Receiver<Progress>) {
    let (began, mut due, mut state) = (Instant::now(), SILENCE, String::new());
    let mut waiting: Vec<String> = Vec::new();
    loop {
        match news.recv_timeout(due.saturating_sub(began.elapsed())) {
            Ok(Progress::Survivor(label)) => waiting.push(survivor(&label)),
            Ok(Progress::Run { done, total, what }) => {
                let estimate = estimate(done, total, began.elapsed());
                state = format!("{done} of {total} steps done{estimate}; now: {}", one_line(&what));
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if began.elapsed() >= due {
            waiting.extend((!state.is_empty()).then(|| state.clone()));
            due = began.elapsed() + BETWEEN_LINES;
        }
        if began.elapsed() >= SILENCE {
            waiting.drain(..).for_each(|line| _ = writeln!(stderr(), "progress: {line}"));
        }
    }
}

fn survivor(label: &str) -> String {
    format!("not caught so far: {}", one_line(label))
}

/// Such as `, about 2m left`. Empty until there is something to go by.
fn estimate(done: usize, total: usize, elapsed: Duration) -> String {
    if done < STEPS_FOR_AN_ESTIMATE {
        return String::new();
    }
    let seconds = (elapsed.as_secs_f64() * (total - done) as f64 / done as f64).ceil() as u64;
    let rounded = if seconds > 90 { seconds.next_multiple_of(60) } else { seconds };
    format!(", about {} left", Span(Duration::from_secs(rounded)))
}
