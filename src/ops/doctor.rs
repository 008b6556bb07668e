//! `doctor` checks for anything that would stall an unattended crew, so that the owner can fix it
//! before leaving. Each check is one function, and gives one finding.

use super::{
    Context, client_trial, failed_check::excerpt, gate::hooks, init::has_tests, setup,
    target::Standing, task_branches::require_room_for_branches,
};
use crate::{
    board::{
        Board,
        card::State,
        crew::Role,
        evidence::{Confinement, Run},
        ids::{listed, one_line},
        refusal::Refusal,
    },
    git::{Git, refs::branch_ref},
    harness::Client,
    mutation::runs::{
        blame::{Judged, Subject},
        checked::Checked,
        checker::Checker,
        gate::{Gate, GateChecker, GateSpec},
    },
    ring::owner,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, path::Path};
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Level {
    Ok,
    /// Worth knowing, but possibly intended.
    Note,
    Problem,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finding {
    pub check: String,
    pub level: Level,
    pub text: String,
    pub fix: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
}

const GIT_DIR: &str = "git-dir";
const HINT_FOR_SESSIONS: &str =
    "leave it to the owner; if it stops your work: git artel escalate TEXT";

/// What one check found: the level, the text, and the fix.
type Observation = (Level, String, Option<String>);
type Check = fn(&Context, &Board) -> Result<Observation>;

fn ok(text: impl Into<String>) -> Observation {
    (Level::Ok, text.into(), None)
}

fn note(text: impl Into<String>, fix: impl Into<String>) -> Observation {
    (Level::Note, text.into(), Some(fix.into()))
}

fn problem(text: impl Into<String>, fix: impl Into<String>) -> Observation {
    (Level::Problem, text.into(), Some(fix.into()))
}

/// How much `doctor` checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Everything but the tests.
    Quick,
    /// Also runs the tests on the base in a lab, which takes as long as the tests do.
    Full,
}

/// Runs the checks. One that fails with an error is reported as a problem.
pub fn doctor(cx: &Context, depth: Depth) -> Result<Diagnosis> {
    let board = cx.store.board()?;
    let checks: [(&str, Option<Check>); 11] = [
        ("trees", Some(trees)),
        ("gate", Some(gate)),
        ("hooks", Some(client_hooks)),
        ("notify", Some(notify)),
        ("target", Some(target)),
        ("observer", Some(observer)),
        ("crew", Some(crew)),
        ("tasks", Some(tasks)),
        ("remote", cx.store.remote().link()?.map(|_| remote as Check)),
        ("sandbox", Some(sandbox)),
        ("base", (depth == Depth::Full).then_some(base)),
    ];
    let mut findings = Vec::new();
    for (check, look) in checks {
        findings.extend(look.map(|look| finding(cx, check, look(cx, &board))));
    }
    // An agent is in its client's conditions already.
    if cx.caller.is_agent {
        findings.push(finding(cx, GIT_DIR, Ok(git_dir(cx))));
    }
    for client in client_trial::to_try(cx)?.into_iter().filter(|_| !cx.caller.is_agent) {
        findings.push(finding(cx, client.into_str(), under_client(cx, client, &findings)));
    }
    Ok(Diagnosis { findings })
}

fn finding(cx: &Context, check: &str, observed: Result<Observation>) -> Finding {
    let (level, text, fix) = observed.unwrap_or_else(|error| {
        let refusal = Refusal::of(&error);
        problem(refusal.message, refusal.hint)
    });
    // Only the owner is shown the fixes. They commit, push and change the owner's config, and
    // an agent would run whatever it is shown.
    let fix = match cx.me.is_owner() {
        true => fix,
        false => (level == Level::Problem).then(|| HINT_FOR_SESSIONS.into()),
    };
    Finding { check: check.into(), level, text, fix }
}

fn git_dir(cx: &Context) -> Observation {
    match listed(cx.store.repo.unwritable().iter().map(|dir| dir.display())).as_str() {
        "" => ok("writable"),
        dirs => {
            problem(format!("{dirs} is read-only here"), "let the client's sandbox write there")
        }
    }
}

/// What goes wrong under a client's conditions, of all that is in order `outside` them.
fn under_client(cx: &Context, client: Client, outside: &[Finding]) -> Result<Observation> {
    let inside: Diagnosis = client_trial::diagnosis_in(cx, client)?;
    let fails = |findings: &[Finding], check: &str| {
        let found = findings.iter().find(|it| it.check == check && it.level == Level::Problem);
        found.map(|it| it.text.clone())
    };
    let new =
        |check: &str| fails(&inside.findings, check).filter(|_| fails(outside, check).is_none());
    Ok(if let Some(why) = new(GIT_DIR).or(new("gate")) {
        problem(
            format!("in its shell: {why}"),
            "use the client's default sandbox, or another client",
        )
    } else if let Some(why) = new("remote") {
        let fix = match client {
            Client::Codex => {
                "in ~/.codex/config.toml, under [sandbox_workspace_write], set: network_access = true"
            }
            _ => "see that git reaches the remote with no prompt",
        };
        problem(format!("its shell cannot reach the shared board: {why}"), fix)
    } else if new("sandbox").is_some() {
        note(
            "no break can be confined inside its sandbox",
            "run it with git artel up, whose keepers run the breaks outside",
        )
    } else {
        ok("artel works in its shell")
    })
}

fn trees(cx: &Context, _: &Board) -> Result<Observation> {
    require_room_for_branches(cx, None)?;
    let mended = listed(cx.worktrees().reconnect()?.iter().map(|tree| tree.display()));
    let mut lost = Vec::new();
    for member in &cx.store.board()?.crew()?.members {
        let card = cx.worktrees().session_card(&member.name)?;
        let is_ours = |tree: &Path| tree.join(".git").exists() && cx.worktrees().may_be_ours(tree);
        lost.extend(card.filter(|card| !is_ours(&card.worktree)).map(|_| member.name.clone()));
    }
    Ok(match (lost.first(), mended.as_str()) {
        (Some(name), _) => problem(
            format!(
                "the tree of {} is gone, or belongs to another copy of the repository",
                listed(&lost)
            ),
            format!(
                "if you moved it, run `git worktree repair PATH`; else make a new one: git artel join {name}"
            ),
        ),
        (None, "") => ok("in place"),
        (None, mended) => ok(format!("connected again after a move: {mended}")),
    })
}

fn gate(cx: &Context, _: &Board) -> Result<Observation> {
    let gate = hooks::status(cx);
    Ok(match (gate.trouble(), gate.overridden_by) {
        (None, _) => ok("on"),
        (Some((cause, step)), Some(_)) => problem(format!("off here, since {cause}"), step),
        _ => problem("off, so unverified work can reach the target", "git artel hooks install"),
    })
}

fn client_hooks(cx: &Context, _: &Board) -> Result<Observation> {
    let trees = setup::session_trees(cx)?;
    let places: Vec<_> = [cx.store.repo.home()].into_iter().chain(trees.clone()).collect();
    let is_set_up = |client: &Client| setup::clients(cx).any(|known| known == *client);
    let is_used = |client: &Client| {
        is_set_up(client) || places.iter().any(|place| setup::has_hooks(cx, *client, place))
    };
    let used: Vec<Client> = Client::VARIANTS.iter().copied().filter(is_used).collect();
    for client in &used {
        let has_checkout = cx.store.repo.home() != cx.store.repo.common_dir();
        let needed = if is_set_up(client) && has_checkout { &places } else { &trees };
        let lacking = needed.iter().filter(|place| !setup::has_hooks(cx, *client, place));
        let lacking = listed(lacking.map(|place| place.display()));
        if !lacking.is_empty() {
            return Ok(problem(
                format!("{client} finds none in {lacking}"),
                format!(
                    "git artel setup {client}; a tracked file reaches a session with the first task that it claims after you commit it"
                ),
            ));
        }
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    Ok(if used.is_empty() {
        problem(
            "no agent client has them, so an agent stops for good when its turn ends",
            format!(
                "git artel setup {}",
                Vec::from_iter(Client::VARIANTS.iter().map(Client::to_string)).join("|")
            ),
        )
    } else if !std::env::split_paths(&path).any(|folder| folder.join("git-artel").is_file()) {
        problem("they run git-artel, which is not on the PATH", "put its folder on the PATH")
    } else {
        ok(listed(used))
    })
}

fn notify(cx: &Context, _: &Board) -> Result<Observation> {
    Ok(match cx.command("artel.notify") {
        Some(_) => ok("set"),
        None => problem(
            "unset, so nothing can reach you",
            "git config artel.notify 'notify-send \"git artel\" \"$ARTEL_TEXT\"'",
        ),
    })
}

fn target(cx: &Context, board: &Board) -> Result<Observation> {
    let target = cx.target().status_with_push(board)?;
    let branch = &target.branch;
    if target.standing == Standing::Rewound {
        return Ok(problem(format!("{branch} was rewound; nothing merges"), "git artel retarget"));
    }
    let trees = cx.git().worktrees()?.into_iter();
    for tree in trees.filter(|tree| tree.branch == Some(branch_ref(branch))) {
        let mut unsaved = Git::at(&tree.path).unsaved()?;
        unsaved.retain(|path| !setup::is_as_setup_left_it(cx, &tree.path, path));
        if !unsaved.is_empty() {
            return Ok(problem(
                format!("{branch} is dirty, and cannot follow work on {}", listed(unsaved)),
                format!(
                    "commit them in {}, on a new branch if they are not ready",
                    tree.path.display()
                ),
            ));
        }
    }
    if let Some(link) = cx.store.remote().link()?.filter(|_| target.unpushed) {
        return Ok(note(
            format!("{branch} has unpushed commits, which the crew leaves out"),
            format!("if they may be published: git push {} {branch}", link.remote),
        ));
    }
    if let Some(why) = &target.not_pushed {
        return Ok(note(
            one_line(why),
            "push it yourself, or run: git artel config push_target false",
        ));
    }
    Ok(match target.standing {
        Standing::Current => ok(format!("{branch} is clean")),
        _ => note(format!("{branch} lags the landed work"), "git artel merge"),
    })
}

fn observer(cx: &Context, board: &Board) -> Result<Observation> {
    let (crew, config) = (board.crew()?, board.config()?);
    let live =
        listed(crew.in_role(Role::Observer).filter(|name| cx.liveness().is_live(&config, name)));
    Ok(if !live.is_empty() {
        ok(live)
    } else if crew.members.is_empty() {
        note("none yet", "git artel up starts one")
    } else {
        problem(
            "none is live, so the coordinator must verify, and nobody can stand in for it",
            "git artel join --role observer",
        )
    })
}

fn crew(cx: &Context, board: &Board) -> Result<Observation> {
    let (crew, config) = (board.crew()?, board.config()?);
    let names = crew.members.iter().map(|member| &member.name);
    let silent = listed(names.filter(|name| !cx.liveness().is_live(&config, name)));
    Ok(if crew.members.is_empty() {
        note("nobody has joined", "git artel up, or git artel join in each agent's window")
    } else if crew.coordinator.is_none() {
        problem("nobody coordinates, so nothing merges", "git artel join --role coordinator")
    } else if !silent.is_empty() {
        note(format!("silent: {silent}"), "git artel up, or tell each to run git artel next")
    } else if crew.in_role(Role::Executor).next().is_none() {
        note("no executor", "git artel join --role executor")
    } else {
        ok(format!("{} live", crew.members.len()))
    })
}

fn tasks(_: &Context, board: &Board) -> Result<Observation> {
    let (open, held) = (board.count_of(State::Open)?, board.held()?.len());
    Ok(if !owner::waiting(board)?.is_empty() {
        note("the crew waits for an answer of yours", "git artel owner")
    } else if held == 0 && board.queues().ready()?.next().is_none() {
        note("none can start", "git artel goal TEXT, or git artel add TITLE")
    } else {
        ok(format!("{open} open, {held} in progress"))
    })
}

fn remote(cx: &Context, _: &Board) -> Result<Observation> {
    cx.store.remote().trouble().map_or(Ok(ok("reachable")), |trouble| Err(trouble.into()))
}

fn sandbox(cx: &Context, _: &Board) -> Result<Observation> {
    let sandbox = super::sandbox_settings::sandbox(cx)?;
    let writable = listed(sandbox.writable().iter().map(|path| path.display()));
    Ok(match sandbox.first()?.confinement() {
        Confinement::Off => {
            note("off, so a break can change all that you can", "git config --unset artel.sandbox")
        }
        confinement if writable.is_empty() => ok(confinement.into_str()),
        confinement => ok(format!("{confinement}; breaks may also write to {writable}")),
    })
}

/// Runs the tests on the base. It does so in a lab, because tests that need the main checkout's
/// ignored files would fail there for every task.
fn base(cx: &Context, board: &Board) -> Result<Observation> {
    let (config, base) = (board.config()?, cx.target().status(board)?.base()?.clone());
    let Some(check) = &config.check else {
        return Ok(problem("no check is set", "git artel config check 'COMMAND'"));
    };
    let labs = cx.worktrees().labs(&config, Some(1))?;
    let (folder, at) = (&labs.folders[0], base.short());
    let is_new = !folder.exists();
    let seen = cx.heartbeat().during(|| {
        let as_gate = |command: &String| {
            let commands = std::slice::from_ref(command);
            let spec =
                GateSpec { commit: &base, base: &base, commands, config: &config, flaked_before: &[] };
            anyhow::Ok(match GateChecker::open(&labs, &base)?.judge(spec)? {
                Gate::Red(red) | Gate::BaseRed(red, _)
                    if red.found_no_tests() || !red.reports_tests() && !has_tests(cx, &config)? =>
                {
                    Err(without_tests(&red, at))
                }
                gate => runs_or_trouble(gate, at),
            })
        };
        let gate = config.gate.as_ref().unwrap_or(check);
        let mut runs = match as_gate(gate)? {
            Ok(runs) => runs,
            Err(trouble) => return Ok(trouble),
        };
        // If there is no sandbox, the `sandbox` check has reported that already.
        let Ok(way) = labs.sandbox.first() else { return Ok(passing(&runs, at)) };
        let mut lab = Checker::open(&labs, folder, &base, way)?;
        // Ignore any cached green result: the tests may need a service that has stopped since.
        let first = lab.check_afresh(&base, check)?;
        let subject = Subject { commit: &base, base: &base, flaked_before: &[] };
        let judged = lab.explain(subject, check, vec![first])?;
        drop(lab);
        let is_known = |runs: &[Run], name| runs.iter().any(|it| it.known_failures.contains(name));
        let (Judged::Green(checked) | Judged::Red(checked) | Judged::BaseRed(checked, _)) = judged;
        if gate != check && (!checked.green || !checked.run.known_failures.is_empty()) {
            match as_gate(check)? {
                Ok(more) => runs.extend(more),
                Err(trouble) => return Ok(trouble),
            }
        }
        if !checked.green || !checked.run.known_failures.iter().all(|it| is_known(&runs, it)) {
            return Ok(problem(
                format!("at {at}, tests that pass as the gate runs them are red in the sandbox: {}", excerpt(&checked)),
                "find what the tests write outside their folder and $TMPDIR, and allow it: git config --add artel.writable FOLDER",
            ));
        }
        runs.push(checked.run);
        Ok(passing(&runs, at))
    });
    if is_new {
        labs.pool.remove_lab(folder)?;
    }
    seen
}

/// The finding for a base that has no tests yet.
fn without_tests(red: &Checked, at: &str) -> Observation {
    let text = format!("no tests at {at}, so the first task has to bring some");
    match red.found_no_tests() {
        true => note(text, "git artel add 'Add the first tests'"),
        false => note(
            format!("{text}; until then the check cannot start: {}", excerpt(red)),
            "see that its test runner is installed, or that the setting `setup` installs it",
        ),
    }
}

/// The runs of a gate that the base has passed, or else what stands in the way.
fn runs_or_trouble(gate: Gate, at: &str) -> Result<Vec<Run>, Observation> {
    let fix =
        "mend the tests; a lab gets ignored files only through the settings `setup` and `copy`";
    match gate {
        Gate::Green(runs) => Ok(runs),
        Gate::Red(red) => Err(problem(format!("red at {at}: {}", excerpt(&red)), fix)),
        Gate::BaseRed(red, why) => Err(problem(
            format!(
                "red at {at}, where {why}, so only a task that mends it can pass: {}",
                excerpt(&red)
            ),
            fix,
        )),
    }
}

/// The finding for a base whose runs have at most known failures and flaky tests.
fn passing(runs: &[Run], at: &str) -> Observation {
    let all =
        |names: fn(&Run) -> &Vec<String>| listed(BTreeSet::from_iter(runs.iter().flat_map(names)));
    let (known, flaky) = (all(|run| &run.known_failures), all(|run| &run.flaky));
    let sandbox = runs.last().and_then(|run| run.confinement);
    let sandbox = sandbox.map(|it| format!(" (sandbox: {it})")).unwrap_or_default();
    let and_flaky = if flaky.is_empty() { flaky.clone() } else { format!("; flaky: {flaky}") };
    match (known.is_empty(), flaky.is_empty()) {
        (true, true) => ok(format!("green at {at}{sandbox}")),
        (true, false) => {
            note(format!("green at {at} on a second try{and_flaky}"), "make those tests steady")
        }
        (false, _) => note(
            format!(
                "red at {at}, but tasks can pass, with these failures set aside: {known}{and_flaky}"
            ),
            "mend them, or leave that to the crew; until then they guard nothing",
        ),
    }
}
