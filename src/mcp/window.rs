//! `Window` is the state of the one running agent client that a server serves: its folder, its
//! session and its unfinished calls. It lists the client's tools and runs them, and knows nothing
//! of the protocol's messages.

use super::{access, calls::Calls, tool::Tool};
use crate::{
    board::{
        ids::{Name, listed},
        refusal::Kind,
        span::Span,
    },
    ops::{
        Context,
        identity::Caller,
        job_inputs,
        whoami::{SessionInfo, session_info},
    },
    process::program::Program,
    refuse,
    view::Printed,
};
use anyhow::Result;
use serde_json::{Map, Value};
use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

/// How long past its own `--timeout` a child is awaited, so that it can start and answer.
const GRACE: Duration = Duration::from_secs(5);

pub struct Window {
    program: clap::Command,
    timeout: Span,
    /// The folder in which calls run, and who they speak as. `join` and `leave` change both.
    identity: Mutex<(PathBuf, Caller)>,
    calls: Calls,
}

pub(super) struct Answer {
    pub text: String,
    pub is_error: bool,
}

impl Window {
    /// `program` is the whole command line's definition.
    pub fn new(program: clap::Command, dir: PathBuf, caller: Caller, timeout: Span) -> Window {
        Window { program, timeout, identity: Mutex::new((dir, caller)), calls: Calls::default() }
    }

    pub(super) fn tool_names(&self) -> Vec<&'static str> {
        access::offered(self.session_info().ok().as_ref())
    }

    pub(super) fn tools(&self) -> Vec<Tool> {
        self.tool_names().iter().filter_map(|name| Tool::named(&self.program, name)).collect()
    }

    pub(super) fn call(&self, name: &str, arguments: &Map<String, Value>) -> Answer {
        let Printed { out, err, code } = self.run(name, arguments).unwrap_or_else(Printed::from);
        let is_idle = name == access::NEXT && code == Kind::Nothing as u8;
        let is_error = code != 0 && !is_idle;
        let exit = if is_error { format!("exit {code}") } else { String::new() };
        let parts = [out.trim_end(), err.trim_end(), &exit];
        let text = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n");
        Answer { text: if text.is_empty() { "done".into() } else { text }, is_error }
    }

    fn run(&self, name: &str, arguments: &Map<String, Value>) -> Result<Printed> {
        let session = self.session_info()?;
        let offered = access::offered(Some(&session));
        let Some(tool) = Tool::named(&self.program, name).filter(|_| offered.contains(&name))
        else {
            let (who, offered) = (&session.name, listed(offered));
            refuse!(Refused, "{name} is not a tool of {who} now", "its tools are: {offered}");
        };
        let line = tool.command_line(arguments, self.timeout)?;
        let dir = session.tree.clone().unwrap_or_else(|| self.identity().0.clone());
        let mut program = Program::new(std::env::current_exe()?, &dir).args(&line);
        if !session.name.is_owner() && session.name != Name::guest() {
            program = program.env("ARTEL_SESSION", session.name.as_str());
        }
        // A child that waits for a job can outlast this call too, and its result is then kept here.
        // The fingerprint keeps that result from being returned once it is out of date.
        let caller = tool.is_job().then(|| self.identity().1.clone());
        let fingerprint =
            move || job_inputs::fingerprint(&Context::open(&dir, caller.as_ref()?).ok()?).ok();
        let printed =
            self.calls.run(&line, program, self.timeout.0 + GRACE, Arc::new(fingerprint))?;
        match (name, printed.code) {
            (access::JOIN, 0) => self.enter(printed.out.trim_end_matches('\n').as_ref())?,
            (access::LEAVE, 0) => self.act_as(session.home, session.name),
            _ => {}
        }
        Ok(printed)
    }

    fn enter(&self, tree: &Path) -> Result<()> {
        self.act_as(tree.into(), session_info(tree, &Caller::default())?.name);
        Ok(())
    }

    fn act_as(&self, dir: PathBuf, session: Name) {
        let mut identity = self.identity();
        *identity = (dir, Caller { claims: None, session: Some(session), ..identity.1.clone() });
    }

    fn session_info(&self) -> Result<SessionInfo> {
        let (dir, caller) = self.identity().clone();
        session_info(&dir, &caller)
    }

    fn identity(&self) -> MutexGuard<'_, (PathBuf, Caller)> {
        self.identity.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
