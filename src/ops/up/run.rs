//! Does one job for a keeper (a session's supervisor process): runs its agent once, or a command that
//! needs no model. For an agent it builds the prompt and the environment, and afterwards records the
//! spend and ends the review.

use super::{
    agents::RoleAgent,
    current_run::CurrentRun,
    keeper_log::KeeperLog,
    monitor::Monitor,
    state::{CrewOptions, KeeperFiles},
};
use crate::{
    board::{card::Card, crew::Role, refusal::Kind, review::EndReview, span::Span},
    git::hooks::PARAMETERS,
    harness::{
        Client, STOP_WAIT_VARIABLE,
        launch::{Access, Agent, Report, session_command, spend_variables, usage},
        rules,
    },
    ops::{
        Context,
        identity::{KEEPERS_WINDOW, caller_variables},
        job_inputs::{other_jobs_folder, task_jobs_folder},
        ring::next::Next,
    },
    process::{
        file::replace,
        job::Job as BackgroundJob,
        lock::Lock,
        own_command::{own_command, quoted, text},
        shell_run::{Environment, ShellRun},
    },
    ring::{
        automatic::Automatic,
        budget::Budget,
        next::{Action, Job},
        pacing::Cause,
        spend::AgentRun,
    },
    store::BOARD_REF,
};
use anyhow::Result;
use jiff::Timestamp;
use std::{
    cell::{Cell, RefCell},
    env,
    time::{Duration, Instant},
};

/// A job is cut to this length, since the prompt also goes into an environment variable, and Linux
/// allows one 128 KiB.
const JOB_BYTES: usize = 100 << 10;
/// How long an agent that speaks the Agent Client Protocol gets to end a turn that is cancelled.
const TIME_TO_CANCEL: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);

pub struct Run {
    pub began: Timestamp,
    pub ending: Cause,
    pub report: Report,
    /// It failed after using all that was left of the budget, as a client does that caps itself.
    pub has_met_its_cap: bool,
}

impl Run {
    pub fn exit(&self) -> Option<i32> {
        match self.ending {
            Cause::Exited(code) | Cause::CommandFailed(code) => Some(code),
            _ => None,
        }
    }

    /// A scripted agent may pass on the exit code that means "still running, as a job". And a command's
    /// exit code tells of survivors or a red gate, which are results like any other.
    pub fn has_ended_well(&self) -> bool {
        [Cause::Exited(0), Cause::Exited(Kind::Running as i32)].contains(&self.ending)
            || matches!(self.ending, Cause::CommandFailed(_))
    }

    fn was_limited(&self) -> bool {
        self.exit() != Some(0) && self.report.limit(self.exit()).is_some()
    }
}

pub(super) struct Runner<'a> {
    pub cx: &'a Context,
    pub role: Role,
    pub options: &'a CrewOptions,
    pub files: &'a KeeperFiles,
    /// The keeper's lock, which must stay held for as long as the agent lives.
    pub lock: &'a Lock,
    pub log: KeeperLog<'a>,
}

impl Runner<'_> {
    /// Runs `git artel` in a process of its own, so that `down` can end it as it would an agent.
    pub fn command(&self, command: &Automatic) -> Result<Run> {
        let run = self.watch(
            &own_command(command.args().iter().map(String::as_str))?,
            self.session_variables()?,
            None,
        )?;
        let ending = run.exit().map_or(run.ending, Cause::CommandFailed);
        // A check's output may speak of rate limits.
        Ok(Run { ending, report: Report::default(), ..run })
    }

    pub fn agent(&self, player: &RoleAgent, job: &Next, left: Budget) -> Result<Run> {
        let (cx, RoleAgent { agent, model, arguments }) = (self.cx, player);
        let prompt = self.prompt(agent, job)?;
        replace(&self.files.prompt, &prompt)?;
        let command = match agent {
            Agent::Client(client) => session_command(
                *client,
                &access(cx, self.role, self.options)?,
                model.as_deref(),
                left,
                arguments,
            )?,
            Agent::Acp(_) => own_command(["up", "--drive"])?,
            Agent::Command(command) => command.clone(),
        };
        let script = format!("exec <{}\n{command}", quoted(&self.files.prompt)?);
        let mut environment = self.session_variables()?;
        environment.extend(spend_variables(&self.files.run.usage, left));
        environment.extend([
            ("ARTEL_ROLE", Some(self.role.into_str().into())),
            ("ARTEL_MODEL", model.as_ref().map(Into::into)),
            ("ARTEL_ACTION", Some(job.action.into_str().into())),
            ("ARTEL_TASK", job.task.map(|task| task.to_string().into())),
            ("ARTEL_PROMPT", Some(prompt.into())),
            (STOP_WAIT_VARIABLE, Some("0s".into())),
        ]);
        // Any agent but these two may be Gemini CLI, or may start it.
        if !matches!(agent.client(), Some(Client::Claude | Client::Codex)) {
            environment.push((PARAMETERS, Some(cx.store.repo.parameters_with_hooks()?.into())));
        }
        let current = CurrentRun {
            session: cx.me.clone(),
            agent: agent.clone(),
            model: model.clone(),
            action: job.action,
            task: job.task,
            began: cx.store.clock.now(),
            tip: cx.store.repo.tip(BOARD_REF)?,
            log_offset: self.files.open_log()?.metadata()?.len(),
        };
        current.open(cx)?;
        let mut run = self.watch(&script, environment, Some(agent))?;
        let has_reviewed = self.files.run.reviewed.exists();
        let spent = self.close(&current, &run)?;
        run.has_met_its_cap =
            !run.has_ended_well() && left.halt(&[spent], Timestamp::MAX).is_some();
        if let Job::On(Action::Verify | Action::Judge, card) = &job.source {
            self.end_review(card, &run, has_reviewed)?;
        }
        Ok(run)
    }

    /// Records the spend of a run whose keeper was killed, or met an error.
    pub fn close_interrupted_run(&self) -> Result<()> {
        let Some(run) = CurrentRun::last_of(self.cx, &self.cx.me)? else { return Ok(()) };
        run.close(self.cx, &AgentRun { ended: self.cx.store.clock.now(), ..run.spent(self.cx)? })
    }

    /// Waits for any `submit`, `verify` or `merge` that the agent left running as a job, since its
    /// result counts as the run's.
    pub fn await_background_work(&self) -> Result<()> {
        let is_running = || BackgroundJob::any_runs(&task_jobs_folder(self.cx));
        if is_running()? {
            self.log.line("waiting for the command that the agent left running");
        }
        while is_running()? && !self.options.should_stop(self.cx) {
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    /// Runs `script` in the session's worktree until it ends, falls silent, or the crew is stopped.
    fn watch(&self, script: &str, environment: Environment, agent: Option<&Agent>) -> Result<Run> {
        let cx = self.cx;
        let (config, tree, began) =
            (cx.store.board()?.config()?, cx.worktrees().own()?, cx.store.clock.now());
        let script = format!("exec >>{} 2>&1\n{script}", quoted(&self.files.log)?);
        let monitor = RefCell::new(Monitor::start(self.log, agent.and_then(Agent::client))?);
        let (cancelled_at, for_jobs) = (Cell::new(None::<Instant>), self.session_variables()?);
        let shell = ShellRun {
            dir: tree.dir(),
            environment,
            teardown: None,
            locks: [Some(self.lock), None],
        };
        let finished = shell.watched(&script, Duration::MAX, || {
            for jobs in [task_jobs_folder(cx), other_jobs_folder(cx)] {
                if let Err(error) = BackgroundJob::serve_all(&jobs, &for_jobs) {
                    self.log.line(&format!("a command of the agent's did not start: {error:#}"));
                }
            }
            let is_silent = monitor.borrow_mut().poll(&config) >= config.stale_after.0;
            if cancelled_at.get().is_none() && (is_silent || self.options.should_stop(cx)) {
                cancelled_at.set(Some(Instant::now()));
                return !matches!(agent, Some(Agent::Acp(_)))
                    || replace(&self.files.run.cancel, "").is_err();
            }
            cancelled_at.get().is_some_and(|at| at.elapsed() >= TIME_TO_CANCEL)
        })?;
        let ending = match finished.exit {
            _ if cancelled_at.get().is_some() => Cause::Silent(config.stale_after),
            Some(code) => Cause::Exited(code),
            None => Cause::Killed,
        };
        Ok(Run { began, ending, report: monitor.into_inner().finish(), has_met_its_cap: false })
    }

    /// Records what a run has spent.
    fn close(&self, current: &CurrentRun, run: &Run) -> Result<AgentRun> {
        let cx = self.cx;
        // A known client gives its usage only at the end of a turn, and is trusted to have tried.
        let is_excused = current.agent.client().is_some() && !run.has_ended_well();
        let cut_short = is_excused || run.was_limited() || self.options.should_stop(cx);
        let spent = AgentRun { ended: cx.store.clock.now(), cut_short, ..current.spent(cx)? };
        if let Err(error) = usage::in_file(&self.files.run.usage) {
            self.log.line(&format!("{error:#}"));
        }
        current.close(cx, &spent)?;
        self.log.line(&format!("spent: {}", spent.usage));
        Ok(spent)
    }

    /// Ends the review of `seen` after the model's turn. A turn that was kept from its work, by `down`, a
    /// rate limit or the budget, has neither ended nor failed, and comes again.
    fn end_review(&self, seen: &Card, run: &Run, has_reviewed: bool) -> Result<()> {
        self.await_background_work()?;
        if self.options.should_stop(self.cx) || run.was_limited() || run.has_met_its_cap {
            return Ok(());
        }
        let failure = (!run.has_ended_well() && !has_reviewed).then(|| run.ending.to_string());
        // A task with findings cannot land without another turn, so that one is its review.
        if failure.is_some() && !seen.has_passing_verdict() {
            return Ok(());
        }
        self.cx.act(EndReview { seen, failure: failure.as_deref() }).map(drop)
    }

    fn prompt(&self, agent: &Agent, job: &Next) -> Result<String> {
        let (role, mut job) = (self.role, job.clone());
        agent.client().iter().for_each(|client| job.limit_wait(Span(client.safe_wait())));
        Ok(format!(
            "You are {}, {role} on a crew that `git artel` runs, in the worktree {}.\n\n{}\n\
             Your job now, which an earlier run of yours may have begun:\n{}\nrun: {}\n",
            self.cx.me,
            self.cx.worktrees().own()?.dir().display(),
            rules(role),
            job.lines_within(JOB_BYTES).join("\n"),
            job.command
        ))
    }

    /// The variables with which any process acts as this session.
    fn session_variables(&self) -> Result<Environment> {
        let path = env::var_os("PATH").unwrap_or_default();
        let ours = env::current_exe()?.parent().map(Into::into);
        let inherited = caller_variables().into_iter().chain(["TMUX"]);
        let mut environment: Environment = inherited.map(|key| (key, None)).collect();
        environment.extend([
            ("ARTEL_SESSION", Some(self.cx.me.as_str().into())),
            ("ARTEL_WINDOW", Some(KEEPERS_WINDOW.into())),
            ("PATH", Some(env::join_paths(env::split_paths(&path).chain(ours))?)),
            // Keep our `TMPDIR`, since a background job outlives the run that started it, and so
            // must its temporary files.
            ("TMPDIR", env::var_os("TMPDIR")),
        ]);
        Ok(environment)
    }
}

/// What the agent client's own sandbox must allow.
pub(super) fn access(cx: &Context, role: Role, options: &CrewOptions) -> Result<Access> {
    let tree = cx.worktrees().own()?;
    let labs = cx.worktrees().labs(&*cx.store.board()?.config()?, Some(1))?;
    let folder = &labs.folders[0];
    // Create the lab now. A client's sandbox can allow only folders that exist, and would not
    // let the agent create this one.
    let lab_git_dir = labs.ensure(folder, &tree.commit("HEAD")?)?;
    let git_dirs = [tree.private_dir()?, lab_git_dir, tree.shared_dir()?];
    Ok(Access {
        role,
        git_dirs: git_dirs.iter().map(|dir| text(dir)).collect::<Result<_>>()?,
        lab: text(folder)?,
        is_unchecked: options.is_unchecked,
    })
}
