//! Launches participants: one-off agents that answer a single brief (a text of instructions), to
//! vote on a question or to take part in a discussion. The command that starts one is
//! `artel.launch` in git config.

use super::{Context, identity::caller_variables};
use crate::{
    board::{
        ids::Name,
        refusal::{Kind, Refusal},
        signers::LAUNCHED_BY,
    },
    discussion::brief,
    harness::launch::answering_command,
    process::{file::replace, launch::Launcher, lock::Lock},
    refuse,
};
use anyhow::Result;
use std::{env, fs};

/// The fresh agents that this session launches, to vote or to take part in a discussion.
#[derive(Clone, Copy)]
pub struct Participants<'a> {
    cx: &'a Context,
}

impl Context {
    pub fn participants(&self) -> Participants<'_> {
        Participants { cx: self }
    }
}

impl Participants<'_> {
    pub(super) fn command(self) -> Option<String> {
        self.cx.command("artel.launch")
    }

    pub(super) fn launcher(self) -> Result<Launcher> {
        let Some(command) = self.command() else {
            refuse!(
                Usage,
                "artel.launch is not set in this clone",
                "name claude, codex, gemini, or a command that reads a brief on stdin and answers on stdout: git config artel.launch 'COMMAND'"
            );
        };
        let (temporary, repo) = (env::temp_dir().canonicalize()?, &self.cx.store.repo);
        if temporary.starts_with(repo.home())
            || repo.work_dir().is_some_and(|tree| temporary.starts_with(tree))
        {
            refuse!(
                Environment,
                "the temporary folder {temporary:?} is inside the repository, which a participant must not see",
                "set TMPDIR to a folder outside it"
            );
        }
        Ok(Launcher { command: answering_command(&command).into(), unset: caller_variables() })
    }

    /// The name of this clone's participant in `role`. It ends in a random id that the clone keeps,
    /// so a rerun finds the places that a killed run reserved, and never another clone's.
    pub(super) fn name_for(self, role: &str) -> Result<Name> {
        let _naming = Lock::take(&self.cx.store.local().join("locks/launcher"))?;
        let file = self.cx.store.local().join("launcher");
        let is_valid = |text: String| text.len() == 6 && hex::decode(text).is_ok();
        if !fs::read_to_string(&file).is_ok_and(is_valid) {
            replace(&file, format!("{:06x}", fastrand::u32(..1 << 24)))?;
        }
        // On a signed board the name also says who launched it, since that session's key signs for
        // it.
        let is_signed = self.cx.store.board()?.config()?.signers.are_on();
        let by = if is_signed { format!("{LAUNCHED_BY}{}", self.cx.me) } else { String::new() };
        format!("{role}.{}{by}", fs::read_to_string(file)?.trim()).parse()
    }

    /// Calls `run` for all participants at once, each in a thread whose context has its name.
    pub(super) fn run_in_parallel<P: Sync>(
        self,
        participants: &[(Name, P)],
        run: impl Fn(&Context, &P) -> Result<()> + Sync,
    ) -> Vec<Result<()>> {
        let (dir, caller, run) = (&self.cx.dir, &self.cx.caller, &run);
        std::thread::scope(|scope| {
            let threads = Vec::from_iter(participants.iter().map(|(name, input)| {
                scope.spawn(move || {
                    run(&Context { me: name.clone(), ..Context::open(dir, caller)? }, input)
                })
            }));
            let join = |thread: std::thread::ScopedJoinHandle<_>| thread.join();
            threads
                .into_iter()
                .map(|thread| join(thread).unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }
}

/// Asks for an answer, and hands it in. If the answer is refused as invalid, it asks once more,
/// with the faults added to the brief.
pub(super) fn with_one_retry(
    brief: &str,
    mut ask: impl FnMut(&str) -> Result<String>,
    hand_in: impl Fn(&str) -> Result<()>,
) -> Result<()> {
    let answer = ask(brief)?;
    match hand_in(&answer).map_err(|error| Refusal::of(&error)) {
        Err(refusal) if matches!(refusal.kind, Kind::Usage | Kind::Refused) => {
            hand_in(&ask(&brief::retry(brief, &answer, &refusal))?)
        }
        result => Ok(result?),
    }
}
