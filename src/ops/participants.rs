//! Launches participants: one-off agents that answer a single brief (a text of instructions), to
//! vote on a question or to take part in a discussion. The command that starts one is
//! `artel.launch` in git config.

use super::{
    Context,
    identity::caller_variables,
    spend::{self, Allowance},
    up::state,
};
use crate::{
    board::{
        crew::Role,
        ids::{Name, TaskId},
        limits,
        refusal::{Kind, Refusal},
        signers::LAUNCHED_BY,
        span::Span,
    },
    discussion::brief,
    harness::{
        Client,
        launch::{Agent, Report, answer_in, answering_command, spend_variables, usage},
    },
    process::{
        file::replace,
        launch::{Launched, Launcher},
        lock::Lock,
        temp_folder::TempFolder,
    },
    refuse,
    ring::{budget::Budget, spend::AgentRun},
};
use anyhow::{Error, Result};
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

    /// The agent of `artel.launch`, or else one of the crew that `up` started, with its model. The
    /// observer's comes first. A crew's plain command is left out, since its tools cannot be turned off.
    pub(super) fn agent_or_crews(self) -> Result<Option<(Agent, Option<String>)>> {
        if let Some(command) = self.command() {
            return Ok(Some((Agent::of_setting(&command), None)));
        }
        let mut agents = state::CrewOptions::read(self.cx)?.map(|it| it.agents).unwrap_or_default();
        agents.retain(|_, it| !matches!(it.agent, Agent::Command(_)));
        let player = agents.remove(&Role::Observer).or(agents.into_values().next());
        Ok(player.map(|it| (it.agent, it.model)))
    }

    /// `job` and `task` are what the launches are for, as their spend is recorded.
    pub(super) fn asker(self, job: &'static str, task: Option<TaskId>) -> Result<Asker> {
        let Some((agent, model)) = self.agent_or_crews()? else {
            refuse!(
                Usage,
                "artel.launch is not set in this clone",
                "name claude, codex, gemini, acp:COMMAND, or a command that reads a brief on stdin and answers on stdout: git config artel.launch 'COMMAND'"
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
        Ok(Asker { agent, model, payer: self.cx.me.clone(), job, task })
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

/// Puts briefs to fresh agents, and records what they spend.
pub(super) struct Asker {
    agent: Agent,
    model: Option<String>,
    /// The session on whose ref the spend is recorded.
    payer: Name,
    job: &'static str,
    task: Option<TaskId>,
}

impl Asker {
    /// Launches the participant that `cx` speaks as, and returns its answer.
    pub fn answer(&self, cx: &Context, brief: &str, limit: Span) -> Result<String> {
        let (left, scratch) = (self.allowance(cx)?, TempFolder::new()?);
        let usage_file = scratch.path().join("usage.json");
        let mut environment = spend_variables(&usage_file, left);
        environment.extend(caller_variables().into_iter().map(|key| (key, None)));
        let (command, began) =
            (answering_command(&self.agent, self.model.as_deref(), left)?, cx.store.clock.now());
        let Launched { output, outcome } = Launcher { command, environment }.run(brief, limit)?;
        let client = self.agent.client();
        let from_client = client.map(|client| usage::in_output(client, output.as_bytes()));
        let from_file =
            usage::in_file(&usage_file).inspect_err(|error| tracing::warn!("{error:#}"));
        let spent = AgentRun {
            session: cx.me.clone(),
            agent: self.agent.label(),
            job: self.job.into(),
            task: self.task,
            began,
            ended: cx.store.clock.now(),
            usage: from_client.unwrap_or_default().or(from_file.unwrap_or_default()),
            cut_short: outcome.is_err(),
        };
        cx.store.sessions().write(&self.payer, |records| spent.record(records))?;
        outcome.map_err(|error| with_clients_error(error, client, &output))?;
        let answer = client.and_then(|client| answer_in(client, &output)).unwrap_or(output);
        limits::DESIGN.fits(answer.len()).map(|()| answer)
    }

    /// What a launch may spend. The budget binds a running crew, and not the owner's own commands.
    fn allowance(&self, cx: &Context) -> Result<Budget> {
        if self.payer.is_owner() || !state::is_running(cx)? {
            return Ok(Budget::default());
        }
        match spend::allowance(cx)? {
            Allowance::Left(left) => Ok(left),
            Allowance::Halted(halt) => refuse!(Environment, "{halt}", "leave it to the owner"),
        }
    }
}

/// A known client gives the cause of a failure among its JSON events, and not on standard error.
fn with_clients_error(error: Error, client: Option<Client>, output: &str) -> Error {
    let mut report = Report::default();
    output
        .lines()
        .filter(|line| line.starts_with('{'))
        .for_each(|line| _ = report.read(client, line));
    let Refusal { kind, message, hint } = Refusal::of(&error);
    match report.last_error_line().filter(|_| client.is_some()) {
        Some(cause) => kind.because(format!("{message}\n{cause:.300}"), hint),
        None => error,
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
