//! Makes a run in a lab (a scratch worktree for tests) in a given manner, and parses it with the
//! lab's secrets masked. The sandboxed runs and the gate both go through it.

use super::{
    checked::{Checked, Manner},
    secrets::Secrets,
};
use crate::{
    board::{evidence::Run, ids::Oid},
    mutation::runners::{self, lenient},
    worktree::{
        isolation::RunKind,
        lab::{Lab, Labs, Ran},
        reports::HookUp,
    },
};
use anyhow::Result;
use std::path::Path;

/// A lab, together with the secrets to mask when its output is parsed.
pub(super) struct LabReader<'a> {
    pub labs: &'a Labs,
    pub lab: Lab<'a>,
    /// Whether runs may load our hooks into the test runners.
    pub allows_hooks: bool,
    /// Collected at the first run, once the `copy` files are in the lab.
    secrets: Option<Secrets>,
}

impl<'a> LabReader<'a> {
    pub fn open(labs: &'a Labs, folder: &Path, commit: &Oid) -> Result<LabReader<'a>> {
        Ok(LabReader { labs, lab: labs.open(folder, commit)?, allows_hooks: true, secrets: None })
    }

    /// Has `start` run the script that stands for `command` in this manner.
    pub fn run(
        &mut self,
        command: &str,
        manner: Manner,
        start: impl FnOnce(&mut Lab, &str) -> Result<Ran>,
    ) -> Result<Checked> {
        let Manner::Lenient(past) = manner else {
            let ran = start(&mut self.lab, command)?;
            return self.read(ran);
        };
        let hook_up = self.allows_hooks.then_some(runners::hook_up_leniently as HookUp);
        let usual = std::mem::replace(&mut self.lab.hook_up, hook_up);
        let ran = start(&mut self.lab, &lenient::script(command, past));
        self.lab.hook_up = usual;
        let mut ran = ran?;
        if ran.task == RunKind::Check {
            ran.command = command.into();
        }
        self.read_as(ran, manner)
    }

    pub fn read(&mut self, ran: Ran) -> Result<Checked> {
        self.read_as(ran, Manner::Strict)
    }

    fn read_as(&mut self, ran: Ran, manner: Manner) -> Result<Checked> {
        let secrets = match &mut self.secrets {
            Some(secrets) => secrets,
            unknown => unknown.insert(Secrets::of(&self.lab.private_files()?)?),
        };
        let folder = self.lab.tree().dir();
        let checked = Checked::of(ran, manner, folder, &self.labs.pool, secrets)?;
        let Run { millis, summary, .. } = &checked.run;
        tracing::debug!("ran for {millis} ms in {}: {summary}", folder.display());
        Ok(checked)
    }
}
