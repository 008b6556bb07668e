//! One client's window: who it is, which tools it has, and what a call does.

use super::{calls::Calls, menu, tool::Tool};
use crate::{
    board::{
        ids::{Name, listed},
        refusal::Kind,
        span::Span,
    },
    ops::{
        Context, basis,
        identity::Caller,
        seat::{Seat, seat},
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

/// What a verb with a time limit of its own gets beyond it, to start and to answer.
const SLACK: Duration = Duration::from_secs(5);

pub struct Window {
    program: clap::Command,
    patience: Span,
    /// Where the window stands, and as whom. `join` and `leave` change both.
    place: Mutex<(PathBuf, Caller)>,
    calls: Calls,
}

pub(super) struct Answer {
    pub text: String,
    pub is_error: bool,
}

impl Window {
    /// `program` is the whole command line's definition.
    pub fn new(program: clap::Command, dir: PathBuf, caller: Caller, patience: Span) -> Window {
        Window { program, patience, place: Mutex::new((dir, caller)), calls: Calls::default() }
    }

    pub(super) fn menu(&self) -> Vec<&'static str> {
        menu::offered(self.seat().ok().as_ref())
    }

    pub(super) fn tools(&self) -> Vec<Tool> {
        self.menu().iter().filter_map(|name| Tool::named(&self.program, name)).collect()
    }

    pub(super) fn call(&self, name: &str, arguments: &Map<String, Value>) -> Answer {
        let Printed { out, err, code } = self.run(name, arguments).unwrap_or_else(Printed::from);
        let is_idle = name == "next" && code == Kind::Nothing as u8;
        let is_error = code != 0 && !is_idle;
        let exit = if is_error { format!("exit {code}") } else { String::new() };
        let parts = [out.trim_end(), err.trim_end(), &exit];
        let text = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n");
        Answer { text: if text.is_empty() { "done".into() } else { text }, is_error }
    }

    fn run(&self, name: &str, arguments: &Map<String, Value>) -> Result<Printed> {
        let seat = self.seat()?;
        let menu = menu::offered(Some(&seat));
        let Some(tool) = Tool::named(&self.program, name).filter(|_| menu.contains(&name)) else {
            let (who, menu) = (&seat.name, listed(menu));
            refuse!(Refused, "{name} is not a tool of {who} now", "its tools are: {menu}");
        };
        let line = tool.command_line(arguments, self.patience)?;
        let dir = seat.tree.clone().unwrap_or_else(|| self.place().0.clone());
        let mut program = Program::new(std::env::current_exe()?, &dir).args(&line);
        if !seat.name.is_owner() && seat.name != Name::guest() {
            program = program.env("ARTEL_SESSION", seat.name.as_str());
        }
        // A child that collects a job's result can overrun too, and then holds that result here.
        let caller = tool.is_job().then(|| self.place().1.clone());
        let stamp = move || basis::everything(&Context::open(&dir, caller.as_ref()?).ok()?).ok();
        let printed = self.calls.run(&line, program, self.patience.0 + SLACK, Arc::new(stamp))?;
        match (name, printed.code) {
            ("join", 0) => self.enter(printed.out.trim_end_matches('\n').as_ref())?,
            ("leave", 0) => self.stand(seat.home, seat.name),
            _ => {}
        }
        Ok(printed)
    }

    fn enter(&self, tree: &Path) -> Result<()> {
        self.stand(tree.into(), seat(tree, &Caller::default())?.name);
        Ok(())
    }

    fn stand(&self, dir: PathBuf, session: Name) {
        let mut place = self.place();
        *place = (dir, Caller { claims: None, session: Some(session), ..place.1.clone() });
    }

    fn seat(&self) -> Result<Seat> {
        let (dir, caller) = self.place().clone();
        seat(&dir, &caller)
    }

    fn place(&self) -> MutexGuard<'_, (PathBuf, Caller)> {
        self.place.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
