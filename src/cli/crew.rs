//! The verbs that create, configure and remove a board (`init`, `config`, `uninstall`), and those
//! by which a session joins and leaves its crew.

use super::{
    call::Call,
    help::{self, Example, Group, Listing},
    input::one_of,
    signers,
    verb::Verb,
};
use crate::{
    board::{config, crew::Role, ids::Name},
    ops::{
        init,
        join::{self, NameInUse},
        sync,
        uninstall::{self, BoardData},
    },
    view::Reply,
};
use anyhow::Result;

/// Create the board in this repository, and install artel's git hook
///
/// It picks the test and build commands from the project's manifests, tries them in a fresh
/// checkout, and says what is missing. The hook, called the gate, keeps unverified work off the
/// target branch. If you run it again, it keeps the board and applies the options given.
#[derive(Debug, clap::Args)]
pub struct Init {
    /// The branch that verified work lands on [default: the one checked out]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    /// The command that runs the tests
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// A further command, such as a linter, that must pass before each merge
    #[arg(long, value_name = "CMD")]
    gate: Option<String>,
    /// Do not try the commands that it picks
    #[arg(long)]
    no_run: bool,
}

impl Verb for Init {
    const GROUP: Group = Group::Owner;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        ("Take the test command from the project's manifest", "git artel init"),
        ("Choose the commands yourself", "git artel init --check 'npm test' --gate 'npm run lint'"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| {
            let _shown = (self.check.is_none() && !self.no_run)
                .then(|| call.busy_with("the first run of the tests"));
            init::init(
                cx,
                &init::Choices {
                    target: self.target.clone(),
                    check: self.check.clone(),
                    gate: self.gate.clone(),
                    no_run: self.no_run,
                },
            )
        })
    }
}

/// Show or change the board's settings
///
/// Only the owner may make a change that could weaken verification.
#[derive(Debug, clap::Args)]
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

impl Verb for Config {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] = &[
        ("Show every setting", "git artel config"),
        (
            "Change the command that runs the tests",
            "git artel config check 'cargo test --workspace'",
        ),
        ("Restore a default", "git artel config check_timeout --unset"),
    ];

    fn notes() -> Option<String> {
        Some(help::heading("Settings") + &help::table(config::Config::KEYS))
    }

    fn run(&self, call: &Call) -> Result<Reply> {
        match &self.key {
            None => call.read(|cx| Ok(config::Config::clone(&*cx.store.board()?.config()?))),
            Some(key) if self.values.is_empty() && !self.unset => {
                call.read(|cx| init::setting(&cx.store.board()?, key))
            }
            Some(key) if key == "signers" => {
                call.with(|cx| init::configure(cx, key, &signers::list(call, &self.values)?))
            }
            Some(key) => call.with(|cx| init::configure(cx, key, &self.values)),
        }
    }
}

/// Join the crew, and print the path of the session's worktree
///
/// Without --role it takes the first vacant role: coordinator, executor, observer, then more
/// executors. Joining again resumes the session.
#[derive(Debug, clap::Args)]
pub struct Join {
    /// The session's name [default: after its role]
    #[arg(value_name = "NAME")]
    session: Option<Name>,
    /// The role to take
    #[arg(long, ignore_case = true, value_parser = one_of::<Role>())]
    role: Option<Role>,
    /// Take the name even if another window or clone is using it
    #[arg(long)]
    take: bool,
}

impl Verb for Join {
    const GROUP: Group = Group::Session;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        ("Take the next vacant role", "git artel join"),
        ("Choose a name and a role", "git artel join qa --role observer"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        if self.take && self.session.as_ref().is_some_and(Name::is_owner) {
            return call.with(sync::take_owner);
        }
        let in_use = if self.take { NameInUse::Take } else { NameInUse::Refuse };
        call.with(|cx| join::join(cx, self.session.as_ref(), self.role, in_use))
    }
}

/// Leave the crew; the worktree is removed only if all its files are committed
#[derive(Debug, clap::Args)]
pub struct Leave {}

impl Verb for Leave {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] = &[("Leave, from the session's worktree", "git artel leave")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(join::leave)
    }
}

/// Remove artel's hooks, git config and clean worktrees (owner)
///
/// The board, the tasks' branches and any worktree with files or commits of its own are kept.
#[derive(Debug, clap::Args)]
pub struct Uninstall {
    /// Also delete this clone's board, notes and logs; a remote's are not touched
    #[arg(long)]
    board: bool,
}

impl Verb for Uninstall {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] = &[
        ("Remove artel from this clone, and keep the board", "git artel uninstall"),
        ("Delete the board too", "git artel uninstall --board"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        let board = if self.board { BoardData::Delete } else { BoardData::Keep };
        call.read(|cx| uninstall::uninstall(cx, board))
    }
}
