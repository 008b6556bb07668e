//! Verbs that set up the board and its crew.

use super::{Call, Run, input::one_of};
use crate::{
    board::{config, crew::Role, ids::Name},
    ops::{init, join, sync, uninstall},
    view::Reply,
};
use anyhow::Result;

/// Make the board in this repository, and install the gate
///
/// Proposes the commands from the project's manifest, and prints what it chose. Run again, it
/// keeps the board and applies the options given.
#[derive(Debug, clap::Args)]
pub struct Init {
    /// The branch that verified work lands on [default: the one checked out]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    /// The command that runs the tests
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// A command that must be green, beside the check, on the tree that lands
    #[arg(long, value_name = "CMD")]
    gate: Option<String>,
}

impl Run for Init {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| {
            init::init(
                cx,
                &init::Choices {
                    target: self.target.clone(),
                    check: self.check.clone(),
                    gate: self.gate.clone(),
                },
            )
        })
    }
}

/// Show or change the board's settings
///
/// A change that could lower the bar by which work is judged is the owner's alone.
#[derive(Debug, clap::Args)]
#[command(after_help = keys())]
pub struct Config {
    /// The setting; with none, all are shown
    key: Option<String>,
    /// Its new value; with none, it is shown. Quote a command as one word
    #[arg(value_name = "VALUE")]
    values: Vec<String>,
    /// Restore the default
    #[arg(long, requires = "key", conflicts_with = "values")]
    unset: bool,
}

fn keys() -> String {
    config::Config::KEYS
        .iter()
        .fold("Settings:".into(), |text, (key, about)| format!("{text}\n  {key:14} {about}"))
}

impl Run for Config {
    fn run(&self, call: &Call) -> Result<Reply> {
        match &self.key {
            None => call.read(|cx| Ok(config::Config::clone(&*cx.store.board()?.config()?))),
            Some(key) if self.values.is_empty() && !self.unset => {
                call.read(|cx| init::setting(&cx.store.board()?, key))
            }
            Some(key) if key == "signers" => {
                call.with(|cx| init::configure(cx, key, &super::signers::list(call, &self.values)?))
            }
            Some(key) => call.with(|cx| init::configure(cx, key, &self.values)),
        }
    }
}

/// Join the crew, and print the path of the session's worktree
///
/// With no role it takes the next vacant place: coordinator, executor, observer, then more
/// executors. Joining again resumes.
#[derive(Debug, clap::Args)]
pub struct Join {
    /// The session's name [default: after its role]
    #[arg(value_name = "NAME")]
    session: Option<Name>,
    /// The place to take
    #[arg(long, ignore_case = true, value_parser = one_of::<Role>(Role::WORDS))]
    role: Option<Role>,
    /// Take the name though another window or clone has it
    #[arg(long)]
    take: bool,
}

impl Run for Join {
    fn run(&self, call: &Call) -> Result<Reply> {
        if self.take && self.session.as_ref().is_some_and(Name::is_owner) {
            return call.with(sync::take_owner);
        }
        call.with(|cx| join::join(cx, self.session.as_ref(), self.role, self.take))
    }
}

/// Leave the crew; the worktree is removed only if all its files are committed
#[derive(Debug, clap::Args)]
pub struct Leave {}

impl Run for Leave {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(join::leave)
    }
}

/// Remove the hooks, the git config and the clean worktrees of git-artel (owner)
///
/// The board, task branches and any worktree with files of its own stay.
#[derive(Debug, clap::Args)]
pub struct Uninstall {
    /// Also delete this clone's board, notes and logs; a remote's are not touched
    #[arg(long)]
    board: bool,
}

impl Run for Uninstall {
    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| uninstall::uninstall(cx, self.board))
    }
}
