//! Runs each tool call as a child process, and waits for it up to a time limit. A child that takes
//! longer keeps running, and repeating the call waits for it again.

use crate::{process::program::Program, refuse, view::Printed};
use anyhow::Result;
use std::{
    collections::HashMap,
    process::Output,
    sync::{Arc, Condvar, Mutex, PoisonError},
    time::Duration,
};

/// How much of each end of a long output is returned.
const BYTES_KEPT: usize = 12 << 10;

/// Computes a digest of the state that a result depends on. A result that nobody has collected is
/// dropped once the digest changes.
pub(super) type Fingerprint = Arc<dyn Fn() -> Option<String> + Send + Sync>;

/// A child process. Once it ends, this holds its result and the fingerprint at that time.
#[derive(Default)]
struct Pending {
    result: Mutex<Option<(Printed, Option<String>)>>,
    ended: Condvar,
}

impl Pending {
    fn is_outdated(&self, fingerprint: &Fingerprint) -> bool {
        let result = self.result.lock().unwrap_or_else(PoisonError::into_inner);
        result.as_ref().is_some_and(|(_, then)| *then != fingerprint())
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
        timeout: Duration,
        fingerprint: Fingerprint,
    ) -> Result<Printed> {
        let unfinished = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = unfinished().remove(line);
        let pending = earlier
            .filter(|it| !it.is_outdated(&fingerprint))
            .unwrap_or_else(|| start(program, fingerprint));
        let result = pending.result.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = pending.ended.wait_timeout_while(result, timeout, |result| result.is_none());
        if let Some((printed, _)) = waited.unwrap_or_else(PoisonError::into_inner).0.take() {
            return Ok(printed);
        }
        unfinished().insert(line.into(), pending);
        refuse!(Running, "still running", "make the same call again to wait for its result")
    }
}

fn start(program: Program, fingerprint: Fingerprint) -> Arc<Pending> {
    let pending = Arc::<Pending>::default();
    let shared = pending.clone();
    std::thread::spawn(move || {
        let result = (program.output().map_or_else(Printed::from, printed), fingerprint());
        *shared.result.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
        shared.ended.notify_all();
    });
    pending
}

fn printed(output: Output) -> Printed {
    let code = output.status.code().and_then(|code| code.try_into().ok()).unwrap_or(1);
    Printed { out: head_and_tail(&output.stdout), err: head_and_tail(&output.stderr), code }
}

fn head_and_tail(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy;
    match bytes.len().checked_sub(2 * BYTES_KEPT) {
        None | Some(0) => text(bytes).into(),
        Some(cut) => {
            format!(
                "{}\n[{cut} bytes left out]\n{}",
                text(&bytes[..BYTES_KEPT]),
                text(&bytes[BYTES_KEPT + cut..])
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_that_nobody_took_answers_the_same_call_only_while_nothing_has_changed() {
        let fingerprint =
            |text: &'static str| -> Fingerprint { Arc::new(move || Some(text.into())) };
        let echo = |word| Program::new("echo", "/".as_ref()).arg(word);
        for (now, answer) in [("round 1", "old\n"), ("round 2", "new\n")] {
            let (calls, pending) = (Calls::default(), start(echo("old"), fingerprint("round 1")));
            drop(pending.ended.wait_while(pending.result.lock().unwrap(), |it| it.is_none()));
            calls.0.lock().unwrap().insert(Vec::new(), pending);
            let printed = calls.run(&[], echo("new"), Duration::from_mins(5), fingerprint(now));
            assert_eq!(printed.unwrap().out, answer);
        }
    }
}
