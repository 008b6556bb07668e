//! `up` starts a crew, with one keeper (supervisor process) for each session that runs its agent
//! whenever it has work. `down` stops the crew.
//!
//! Keepers run while the file of [`CrewOptions`] exists, and each holds a lock for as long as it or
//! its agent lives. So `down` removes that file and waits for the locks, and needs no pids or
//! signals.

pub(super) mod agents;
mod budgeting;
pub mod current_run;
mod driver;
mod keeper;
mod keeper_log;
mod monitor;
mod permissions;
mod progress;
mod run;
pub(super) mod state;
mod stuck;
mod until;

pub use agents::Choices;
pub use driver::drive;
pub use keeper::keep;
pub use stuck::{StuckJob, has_stopped, stuck_jobs};
pub use until::Until;

use super::{
    Context,
    identity::{Caller, keepers_window},
    join::{NameInUse, join},
    sandbox_config::configured,
    sandbox_settings::sandbox,
    setup,
    spend::{self, Count, Spend},
};
use crate::{
    board::{
        actor::Power,
        crew::{Member, Role},
        goal::{Goal, SetGoal, is_done},
        ids::{Name, listed, sha256},
        operation::Operation,
        refusal::Kind,
    },
    process::{
        keeper::{is_installed, start_headless, start_in_tmux},
        lock::Lock,
    },
    refuse,
    ring::{budget::Budget, health::EndOutage},
};
use anyhow::Result;
use budgeting::{Start, require_countable};
use jiff::Timestamp;
use serde::Serialize;
use state::{CrewOptions, KeeperFiles};
use std::{
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

const EXECUTORS: u8 = 3;
const POLL: Duration = Duration::from_millis(20);
/// How long a keeper gets to start, or to end.
const START_STOP_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, Default, PartialEq)]
pub struct Request {
    pub choices: Choices,
    pub executors: Option<u8>,
    pub until: Option<Until>,
    pub is_headless: bool,
    pub is_unchecked: bool,
}

#[derive(Debug, Serialize)]
pub struct Up {
    pub sessions: Vec<KeptSession>,
    pub until: Option<Timestamp>,
    /// The name of the tmux socket, for `tmux -L`.
    pub socket: Option<String>,
    pub logs: PathBuf,
    pub spend: Spend,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct KeptSession {
    pub name: Name,
    pub role: Role,
    /// A client's name, `acp` or `command`; `None` for an observer with no model.
    pub agent: Option<String>,
    pub model: Option<String>,
    pub worktree: PathBuf,
    /// False if its keeper was running already.
    pub started: bool,
}

#[derive(Debug, Serialize)]
pub struct Down {
    pub stopped: Vec<Name>,
}

/// Starts the keepers that are missing. The `budget` holds for those that run already too. It and the
/// `goal` are set only once nothing keeps the crew from starting.
pub fn up(
    cx: &Context,
    request: &Request,
    budget: Option<Budget>,
    goal: Option<&str>,
) -> Result<Up> {
    cx.require(Power::Own, "start the crew")?;
    let _lock = lock_crew(cx)?;
    let (running, mut warnings) = (KeeperFiles::running_sessions(cx)?, Vec::new());
    let (earlier_count, has_new_options) = (Count::read(cx)?, *request != Request::default());
    let options = match CrewOptions::read(cx)?.filter(|_| !running.is_empty()) {
        Some(options) => {
            warnings.extend(has_new_options.then(|| {
                "the crew is up already and keeps its options; to change them, first run: git artel down".into()
            }));
            warnings.extend((options.sandbox != configured(&cx.store.repo)?).then(|| {
                "artel.sandbox or artel.writable has changed, and the crew keeps the values that it started with; to use the new ones, first run: git artel down".into()
            }));
            options
        }
        None if running.is_empty() => {
            let options = match CrewOptions::read(cx)? {
                // The keepers stopped by themselves at the end of a goal or a budget, and go on as they were.
                Some(earlier)
                    if !has_new_options
                        && (cx.store.board()?.goal()?.is_some()
                            || earlier_count.is_some_and(|count| count.budget.is_set())) =>
                {
                    CrewOptions {
                        until: earlier.until.filter(|until| *until > cx.store.clock.now()),
                        sandbox: configured(&cx.store.repo)?,
                        ..earlier
                    }
                }
                _ => new_options(cx, request)?,
            };
            // Fail now if there is no sandbox. Nothing could be submitted, but the agents would
            // still cost money.
            sandbox(cx)?.first()?;
            options
        }
        None => return Err(still_stopping(&running)),
    };
    warnings.extend(request.choices.doubt(&options.agents));
    let start_at = |goal: Option<&Goal>| Start {
        now: cx.store.clock.now(),
        given: budget,
        has_new_options,
        is_crew_running: !running.is_empty(),
        goal_at: goal.map(|goal| goal.at),
    };
    let planned = cx.inspect(|board, actor| {
        goal.map_or(Ok(()), |_| SetGoal { text: goal }.apply(board, actor))?;
        Ok(start_at(board.goal()?.as_deref()).count_after(earlier_count))
    })?;
    require_countable(cx, planned.budget, &options.agents)?;
    // The owner may have mended the cause, and should not have to wait for the next try.
    if running.is_empty() && cx.store.board()?.health()?.outage.is_some() {
        cx.act(EndOutage)?;
    }
    if goal.is_some() {
        cx.act(SetGoal { text: goal })?;
    }
    let board = cx.store.board()?;
    start_at(board.goal()?.as_deref()).count_after(earlier_count).write(cx)?;
    warnings.extend(
        spend::halt(cx, &board)?.map(|halt| format!("{halt}; to go on: {}", halt.remedy())),
    );
    warnings.extend(is_done(&board)?.then(|| {
        "the goal is met, so the keepers stop at once; give a new one with --goal, or first add a task".into()
    }));
    let mut sessions = Vec::new();
    for (name, role) in sessions_to_run(cx, options.executors, &mut warnings)? {
        let (name, worktree, started) = match name {
            Some(name) if running.contains(&name) => (name.clone(), tree_of(cx, name)?, false),
            name => {
                let caller = Caller { window: Some(keepers_window()), ..Caller::default() };
                let as_keeper = Context::open(&cx.dir, &caller)?;
                let joined = join(&as_keeper, name.as_ref(), Some(role), NameInUse::Refuse)?;
                (joined.session, joined.worktree, true)
            }
        };
        let player = options.agents.get(&role);
        if let Some(client) = player.and_then(|it| it.agent.client()) {
            warnings.extend(setup::install(cx, client, &worktree)?.iter().map(|file| {
                format!("{file} is tracked without our entries; run `git artel setup {client}`, and commit it")
            }));
        }
        let (agent, model) =
            (player.map(|it| it.agent.to_string()), player.and_then(|it| it.model.clone()));
        sessions.push(KeptSession { name, role, agent, model, worktree, started });
    }
    warnings.sort();
    warnings.dedup();
    options.write(cx)?;
    let clone = sha256(cx.store.local().as_os_str().as_encoded_bytes());
    let socket = (!options.is_headless).then(|| format!("artel-{}", &clone[..8]));
    for session in sessions.iter().filter(|session| session.started) {
        start(cx, session, socket.as_deref())?;
    }
    let spend = Spend::tonight(cx, &board)?;
    Ok(Up { sessions, until: options.until, socket, logs: state::folder(cx), spend, warnings })
}

pub fn down(cx: &Context) -> Result<Down> {
    cx.require(Power::Own, "stop the crew")?;
    let _lock = lock_crew(cx)?;
    let stopped = KeeperFiles::running_sessions(cx)?;
    CrewOptions::remove(cx)?;
    match wait_until(|| KeeperFiles::running_sessions(cx).is_ok_and(|left| left.is_empty())) {
        true => Ok(Down { stopped }),
        false => Err(still_stopping(&KeeperFiles::running_sessions(cx)?)),
    }
}

fn new_options(cx: &Context, request: &Request) -> Result<CrewOptions> {
    let agents = request.choices.resolve(&Vec::from_iter(setup::clients(cx)))?;
    if !request.is_headless && !is_installed("tmux") {
        refuse!(Environment, "tmux is not on PATH", "install it, or add --headless");
    }
    Ok(CrewOptions {
        agents,
        executors: request.executors.unwrap_or(EXECUTORS),
        until: request.until.map(|until| until.after(cx.store.clock.now())).transpose()?,
        is_headless: request.is_headless,
        is_unchecked: request.is_unchecked,
        sandbox: configured(&cx.store.repo)?,
    })
}

/// The sessions to run: those that an earlier `up` created, and then new ones, whose name is
/// `None`. Sessions that were started by hand are left alone, except a silent coordinator in this
/// clone, since a crew cannot have a second.
fn sessions_to_run(
    cx: &Context,
    executors: u8,
    warnings: &mut Vec<String>,
) -> Result<Vec<(Option<Name>, Role)>> {
    let board = cx.store.board()?;
    let (crew, config) = (board.crew()?, board.config()?);
    let mut ours = Vec::new();
    for member @ Member { name, role } in &crew.members {
        // A member with no session card has no worktree either: its `join` was interrupted.
        let is_free = cx.store.remote().require_here(&board, name).is_ok()
            && cx.worktrees().session_card(name)?.is_none_or(|card| {
                card.window == Some(keepers_window())
                    || (*role == Role::Coordinator && !cx.liveness().is_live(&config, name))
            });
        match (is_free, role) {
            (true, _) => ours.push(member),
            (false, Role::Coordinator) => warnings
                .push(format!("{name} coordinates from elsewhere, so no coordinator is started")),
            (false, _) => {}
        }
    }
    let named =
        |role| ours.iter().filter(move |it| it.role == role).map(|it| Some(it.name.clone()));
    let is_taken = crew.in_role(Role::Coordinator).next().is_some()
        && named(Role::Coordinator).next().is_none();
    let wanted = [
        (Role::Coordinator, usize::from(!is_taken)),
        (Role::Observer, 1),
        (Role::Executor, executors.into()),
    ];
    let fill = |(role, count)| {
        named(role).chain(std::iter::repeat(None)).take(count).map(move |name| (name, role))
    };
    Ok(wanted.into_iter().flat_map(fill).collect())
}

fn start(
    cx: &Context,
    KeptSession { name, worktree, .. }: &KeptSession,
    socket: Option<&str>,
) -> Result<()> {
    let (files, args) = (KeeperFiles::of(cx, name), ["up", "--keep", &format!("--as={name}")]);
    fs::remove_file(&files.started).ok();
    match socket {
        Some(socket) => start_in_tmux(socket, name.as_str(), worktree, &args)?,
        None => start_headless(worktree, &args, files.open_log()?)?,
    }
    if !wait_until(|| files.started.exists()) {
        let log = files.log.display();
        refuse!(
            Environment,
            "the keeper of {name} did not start",
            "read {log}, then run this again"
        );
    }
    Ok(())
}

fn tree_of(cx: &Context, name: Name) -> Result<PathBuf> {
    Ok(cx.worktrees().session_card(&name)?.map(|card| card.worktree).unwrap_or_default())
}

/// Ensures that only one `up` or `down` runs at a time.
fn lock_crew(cx: &Context) -> Result<Lock> {
    Lock::take(&cx.store.local().join("locks/up"))
}

fn still_stopping(names: &[Name]) -> anyhow::Error {
    Kind::Running.because(
        format!("told to stop, and still ending: {}", listed(names)),
        "wait for that: git artel down",
    )
}

/// Polls until `holds` is true or the time is up, and returns its last value.
fn wait_until(holds: impl Fn() -> bool) -> bool {
    let began = Instant::now();
    while !holds() && began.elapsed() < START_STOP_TIMEOUT {
        std::thread::sleep(POLL);
    }
    holds()
}
