//! Child processes that may outlast a call. The same call reattaches, as it does to a job.

use crate::{process::program::Program, refuse, view::Printed};
use anyhow::Result;
use std::{
    collections::HashMap,
    process::Output,
    sync::{Arc, Condvar, Mutex, PoisonError},
    time::Duration,
};

/// How much of each end of a long output is returned.
const KEPT: usize = 12 << 10;

/// Tells how things stand now. A result that nobody took is dropped once that has changed.
pub(super) type Stamp = Arc<dyn Fn() -> Option<String> + Send + Sync>;

/// A child's result with the stamp at its end, once it has one.
#[derive(Default)]
struct Pending {
    result: Mutex<Option<(Printed, Option<String>)>>,
    ended: Condvar,
}

impl Pending {
    fn is_outdated(&self, stamp: &Stamp) -> bool {
        let result = self.result.lock().unwrap_or_else(PoisonError::into_inner);
        result.as_ref().is_some_and(|(_, then)| *then != stamp())
    }
}

#[derive(Default)]
pub(super) struct Calls(Mutex<HashMap<Vec<String>, Arc<Pending>>>);

impl Calls {
    /// Starts `program`, unless an earlier call with this `line` was left running.
    pub fn run(
        &self,
        line: &[String],
        program: Program,
        patience: Duration,
        stamp: Stamp,
    ) -> Result<Printed> {
        let left = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = left().remove(line);
        let pending =
            earlier.filter(|it| !it.is_outdated(&stamp)).unwrap_or_else(|| start(program, stamp));
        let result = pending.result.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = pending.ended.wait_timeout_while(result, patience, |result| result.is_none());
        if let Some((printed, _)) = waited.unwrap_or_else(PoisonError::into_inner).0.take() {
            return Ok(printed);
        }
        left().insert(line.into(), pending);
        refuse!(Running, "still running", "make the same call again to wait for its result")
    }
}

fn start(program: Program, stamp: Stamp) -> Arc<Pending> {
    let pending = Arc::<Pending>::default();
    let shared = pending.clone();
    std::thread::spawn(move || {
        let result = (program.output().map_or_else(Printed::from, printed), stamp());
        *shared.result.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
        shared.ended.notify_all();
    });
    pending
}

fn printed(output: Output) -> Printed {
    let code = output.status.code().and_then(|code| code.try_into().ok()).unwrap_or(1);
    Printed { out: ends(&output.stdout), err: ends(&output.stderr), code }
}

fn ends(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy;
    match bytes.len().checked_sub(2 * KEPT) {
        None | Some(0) => text(bytes).into(),
        Some(cut) => {
            format!(
                "{}\n[{cut} bytes left out]\n{}",
                text(&bytes[..KEPT]),
                text(&bytes[KEPT + cut..])
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_that_nobody_took_answers_the_same_call_only_while_nothing_has_changed() {
        let stamp = |text: &'static str| -> Stamp { Arc::new(move || Some(text.into())) };
        let echo = |word| Program::new("echo", "/".as_ref()).arg(word);
        for (now, answer) in [("round 1", "old\n"), ("round 2", "new\n")] {
            let (calls, pending) = (Calls::default(), start(echo("old"), stamp("round 1")));
            drop(pending.ended.wait_while(pending.result.lock().unwrap(), |it| it.is_none()));
            calls.0.lock().unwrap().insert(Vec::new(), pending);
            let printed = calls.run(&[], echo("new"), Duration::from_mins(5), stamp(now));
            assert_eq!(printed.unwrap().out, answer);
        }
    }
}
