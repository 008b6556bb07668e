//! Shows the progress of a verification on stderr: as a bar on a terminal, and elsewhere as an
//! occasional line.

use crate::{
    board::{ids::one_line, span::Span},
    mutation::experiment::{Progress, Steps},
};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::{
    io::{Write, stderr},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

/// With no terminal, a run that ends sooner prints nothing but its result.
const FIRST_LINE_AFTER: Duration = Duration::from_secs(5);
const BETWEEN_LINES: Duration = Duration::from_secs(15);

/// Starts the display, and returns the callback that updates it. Dropping the callback ends it.
pub fn show() -> Box<dyn Fn(Progress) + Sync> {
    let bar = ProgressBar::new(1);
    // The bar is hidden if stderr is not a terminal, or is one that cannot redraw a line.
    if bar.is_hidden() {
        let (sender, updates) = mpsc::channel();
        thread::spawn(move || print_lines(&updates));
        return Box::new(move |progress| _ = sender.send(progress));
    }
    let style = ProgressStyle::with_template("{bar:24} {elapsed} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(500));
    Box::new(move |progress| match &progress {
        Progress::Run { steps, .. } => {
            bar.set_length(steps.map_or(1, |it| it.total as u64));
            bar.set_position(steps.map_or(0, |it| it.done as u64));
            bar.set_message(line(&progress));
        }
        _ => bar.println(line(&progress)),
    })
}

fn print_lines(updates: &Receiver<Progress>) {
    let (began, mut due, mut state) = (Instant::now(), FIRST_LINE_AFTER, None);
    let mut waiting: Vec<String> = Vec::new();
    loop {
        match updates.recv_timeout(due.saturating_sub(began.elapsed())) {
            Ok(run @ Progress::Run { .. }) => state = Some(run),
            Ok(other) => waiting.push(line(&other)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if began.elapsed() >= due {
            waiting.extend(state.as_ref().map(line));
            due = began.elapsed() + BETWEEN_LINES;
        }
        if began.elapsed() >= FIRST_LINE_AFTER {
            waiting.drain(..).for_each(|line| _ = writeln!(stderr(), "progress: {line}"));
        }
    }
}

/// The state of a job, for its callers to show as what they are busy with.
pub fn summary(progress: &Progress) -> Option<String> {
    matches!(progress, Progress::Run { .. }).then(|| line(progress).replacen("now: ", "", 1))
}

/// Prints a line every minute from now on. Gemini CLI cancels a command after five without output.
pub fn show_signs_of_life() {
    let began = Instant::now();
    thread::spawn(move || {
        loop {
            thread::sleep(Duration::from_mins(1));
            let time = Span(Duration::from_secs(began.elapsed().as_secs()));
            writeln!(stderr(), "progress: still running after {time}").ok();
        }
    });
}

fn line(progress: &Progress) -> String {
    one_line(&match progress {
        Progress::Run { what, steps: None } => format!("now: {what}"),
        Progress::Run { what, steps: Some(Steps { done, total, time_left }) } => {
            let left = time_left.map(|it| format!(", about {} left", rounded_up(it)));
            format!("{done} of {total} steps done{}; now: {what}", left.unwrap_or_default())
        }
        Progress::Survivor(label) => format!("not caught so far: {label}"),
        Progress::Cold(why) => format!("each break gets a run of the check, since {why}"),
    })
}

/// To whole seconds, or above a minute and a half to whole minutes.
fn rounded_up(time: Duration) -> Span {
    let seconds = time.as_secs_f64().ceil() as u64;
    Span(Duration::from_secs(if seconds > 90 { seconds.next_multiple_of(60) } else { seconds }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_counts_and_an_estimate_once_they_are_known() {
        let run = |steps| line(&Progress::Run { what: "the check".into(), steps });
        let steps = |millis: Option<u64>| {
            Some(Steps { done: 3, total: 9, time_left: millis.map(Duration::from_millis) })
        };
        assert_eq!(run(None), "now: the check");
        assert_eq!(run(steps(None)), "3 of 9 steps done; now: the check");
        assert_eq!(run(steps(Some(4_100))), "3 of 9 steps done, about 5s left; now: the check");
        assert_eq!(run(steps(Some(90_000))), "3 of 9 steps done, about 1m30s left; now: the check");
        assert_eq!(run(steps(Some(91_000))), "3 of 9 steps done, about 2m left; now: the check");
    }

    #[test]
    fn a_line_says_why_breaks_are_tried_cold() {
        let cold = line(&Progress::Cold("its proof failed".into()));
        assert_eq!(cold, "each break gets a run of the check, since its proof failed");
    }
}
