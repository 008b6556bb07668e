//! The process that a keeper starts for an agent that speaks the Agent Client Protocol. It gives the agent
//! its prompt, and answers for the sleeping owner. To the keeper it is like any other agent.

use super::{
    current_run::CurrentRun,
    permissions,
    run::access,
    state::{CrewOptions, KeeperFiles},
};
use crate::{
    board::{ids::one_line, refusal::Refusal},
    harness::{
        acp::{Conversation, Host, Opening, Wish},
        launch::{Access, Agent},
    },
    ops::{
        Context,
        ring::next::{Wait, next},
    },
    process::file::replace,
    refuse,
    ring::spend::Usage,
};
use anyhow::Result;
use std::{cell::RefCell, fs};

/// How often an agent that was refused something is prompted again, with the reasons.
const FOLLOW_UPS: usize = 3;
const ONLY_GIT: &str =
    "Of shell commands, you are permitted only `git`. Run any other as `git artel run -- CMD`.\n";

struct Driver<'a> {
    cx: &'a Context,
    files: KeeperFiles,
    access: Access,
    show: &'a dyn Fn(&str),
    /// The protocol's answer to a request has no place for a reason, so these go into the next prompt.
    refusals: RefCell<Vec<String>>,
}

/// Plays the run that this session's keeper has begun.
pub fn drive(cx: &Context, show: &dyn Fn(&str)) -> Result<()> {
    let (Some(CurrentRun { agent: Agent::Acp(command), model, .. }), Some(options)) =
        (CurrentRun::of(cx)?, CrewOptions::read(cx)?)
    else {
        refuse!(
            Usage,
            "no keeper has a job for such an agent",
            "start one: git artel up --agent acp:COMMAND"
        );
    };
    let access = access(cx, cx.store.board()?.crew()?.role_of(&cx.me)?, &options)?;
    let more_dirs = access.git_dirs.iter().chain([&access.lab]).map(Into::into).collect();
    let (tree, files) = (cx.worktrees().own()?, KeeperFiles::of(cx, &cx.me));
    let mut prompt =
        fs::read_to_string(&files.prompt)? + if access.is_unchecked { "" } else { ONLY_GIT };
    let driver = Driver { cx, files, access, show, refusals: RefCell::default() };
    let opening =
        Opening { command: &command, dir: tree.dir(), more_dirs, model: model.as_deref() };
    let mut conversation = Conversation::open(&driver, opening)?;
    for _ in 0..=FOLLOW_UPS {
        conversation.prompt(&prompt)?;
        let Some(follow_up) = driver.follow_up()? else { break };
        prompt = follow_up;
    }
    conversation.close();
    Ok(())
}

impl Driver<'_> {
    /// The next prompt, if the agent was refused something and has left its job undone.
    fn follow_up(&self) -> Result<Option<String>> {
        let refusals = self.refusals.take();
        if refusals.is_empty() || self.is_cancelled() {
            return Ok(None);
        }
        let job = Some(next(self.cx, Wait::No)?).filter(|job| job.action.is_job());
        Ok(job.map(|job| {
            format!(
                "{}\nYour job stands: {}\nrun: {}\n",
                refusals.join("\n"),
                job.headline(),
                job.command
            )
        }))
    }
}

impl Host for Driver<'_> {
    fn show(&self, line: &str) {
        (self.show)(line);
    }

    fn beat(&self) {
        self.cx.heartbeat().beat();
    }

    fn permits(&self, wish: &Wish, title: &str) -> bool {
        let Err(error) = permissions::check(self.cx, &self.access, wish) else { return true };
        let Refusal { message, hint, .. } = Refusal::of(&error);
        let line = one_line(&format!("Permission was refused for {title:.200}: {message}; {hint}"));
        self.show(&line);
        self.refusals.borrow_mut().push(line);
        false
    }

    fn record_usage(&self, usage: Usage) -> Result<()> {
        replace(&self.files.run.protocol_usage, serde_json::to_vec(&usage)?)
    }

    fn is_cancelled(&self) -> bool {
        self.files.run.cancel.exists()
    }
}
