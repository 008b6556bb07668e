//! Runs a session's agent once, for its keeper (its supervisor process). It builds the prompt and
//! the environment, follows the agent's output, and stops an agent that has been silent for too
//! long.

use super::state::{CrewOptions, KeeperFiles};
use crate::{
    board::{
        config::Config,
        crew::Role,
        ids::{Oid, one_line},
    },
    git::Git,
    harness::{
        STOP_WAIT_VARIABLE,
        launch::{Access, OutputEvent, Report},
        rules,
    },
    ops::{Context, identity::caller_variables, ring::next::Next},
    process::{
        file::replace,
        lock::Lock,
        shell_run::{Environment, ShellRun},
    },
    ring::pacing::Cause,
};
use anyhow::{Context as _, Result};
use jiff::Timestamp;
use std::{
    cell::RefCell,
    env,
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    path::Path,
    time::Duration,
};

/// The value of `ARTEL_WINDOW` for the sessions that `up` runs, by which a later `up` recognises
/// them.
pub const WINDOW: &str = "artel-up";
/// A longer line of output is read in pieces.
const LINE_BYTES: u64 = 4 << 20;
/// A job is cut to this length, since the prompt also goes into an environment variable, and Linux
/// allows one 128 KiB.
const JOB_BYTES: usize = 100 << 10;

pub struct Run {
    pub began: Timestamp,
    pub ending: Cause,
    pub report: Report,
}

/// What the keeper has seen of a running agent.
struct Monitor {
    output: BufReader<File>,
    /// A line whose end has not come yet.
    line: Vec<u8>,
    report: Report,
    beat: Option<Oid>,
    polled_at: Timestamp,
    silence: Duration,
}

/// Runs a session's agent on behalf of its keeper.
pub(super) struct AgentRunner<'a> {
    pub cx: &'a Context,
    pub options: &'a CrewOptions,
    pub files: &'a KeeperFiles,
    /// The keeper's lock, which must stay held for as long as the agent lives.
    pub lock: &'a Lock,
    /// Shows a line in the keeper's window.
    pub show: &'a dyn Fn(&str),
}

impl AgentRunner<'_> {
    pub(super) fn run(&self, job: &Next) -> Result<Run> {
        let (cx, board) = (self.cx, self.cx.store.board()?);
        let (config, role, tree) =
            (board.config()?, board.crew()?.role_of(&cx.me)?, cx.worktrees().own()?);
        let prompt = self.prompt(role, &tree, job);
        replace(&self.files.prompt, &prompt)?;
        let script = format!(
            "exec <{} >>{} 2>&1\n{}",
            shlex::try_quote(&text(&self.files.prompt)?)?,
            shlex::try_quote(&text(&self.files.log)?)?,
            self.options.agent.script(|| self.access(role, &tree, &config))?
        );
        self.files.open_log()?;
        let mut output = BufReader::new(File::open(&self.files.log)?);
        output.seek(SeekFrom::End(0))?;
        let began = cx.store.clock.now();
        let monitor = RefCell::new(Monitor {
            output,
            line: Vec::new(),
            report: Report::default(),
            beat: cx.store.beats().last_id(&cx.me)?,
            polled_at: began,
            silence: Duration::ZERO,
        });
        let environment = self.environment(role, job, prompt)?;
        let locks = [Some(self.lock), None];
        let guarded = ShellRun { dir: tree.dir(), environment, teardown: None, locks };
        let finished = guarded.watched(&script, Duration::MAX, || {
            self.poll(&mut monitor.borrow_mut(), &config) >= config.stale_after.0
                || self.options.should_stop(cx)
        })?;
        let mut monitor = monitor.into_inner();
        self.read_output(&mut monitor);
        self.handle_line(&mut monitor);
        let ending = match finished.exit {
            _ if finished.timed_out => Cause::Silent(config.stale_after),
            Some(code) => Cause::Exited(code),
            None => Cause::Killed,
        };
        Ok(Run { began, ending, report: monitor.report })
    }

    fn prompt(&self, role: Role, tree: &Git, job: &Next) -> String {
        let lines = job.lines_within(JOB_BYTES).join("\n");
        format!(
            "You are {}, {role} on a crew that `git artel` runs, in the worktree {}.\n\n{}\n\
             Your job now, which an earlier run of yours may have begun:\n{lines}\nrun: {}\n",
            self.cx.me,
            tree.dir().display(),
            rules(role),
            job.command
        )
    }

    /// What the agent client's own sandbox must allow.
    fn access(&self, role: Role, tree: &Git, config: &Config) -> Result<Access> {
        let cx = self.cx;
        let (labs, head) = (cx.worktrees().labs(config, Some(1))?, tree.commit("HEAD")?);
        let folder = &labs.folders[0];
        // Create the lab now. A client's sandbox can allow only folders that exist, and would not
        // let the agent create this one.
        let lab_git_dir = labs.ensure(folder, &head)?;
        let git_dirs = [tree.private_dir()?, lab_git_dir, tree.shared_dir()?];
        Ok(Access {
            role,
            git_dirs: git_dirs.iter().map(|dir| text(dir)).collect::<Result<_>>()?,
            lab: text(folder)?,
            is_unchecked: self.options.is_unchecked,
        })
    }

    fn environment(&self, role: Role, job: &Next, prompt: String) -> Result<Environment> {
        let path = env::var_os("PATH").unwrap_or_default();
        let ours = env::current_exe()?.parent().map(Into::into);
        let inherited = caller_variables().into_iter().chain(["TMUX"]);
        let mut environment: Environment = inherited.map(|key| (key, None)).collect();
        environment.extend([
            ("ARTEL_SESSION", Some(self.cx.me.as_str().into())),
            ("ARTEL_ROLE", Some(role.into_str().into())),
            ("ARTEL_ACTION", Some(job.action.into_str().into())),
            ("ARTEL_TASK", job.task.map(|task| task.to_string().into())),
            ("ARTEL_PROMPT", Some(prompt.into())),
            ("ARTEL_WINDOW", Some(WINDOW.into())),
            (STOP_WAIT_VARIABLE, Some("0s".into())),
            ("PATH", Some(env::join_paths(env::split_paths(&path).chain(ours))?)),
            // Keep our `TMPDIR`, since a background job outlives the run that started it, and so
            // must its temporary files.
            ("TMPDIR", env::var_os("TMPDIR")),
        ]);
        Ok(environment)
    }

    /// Reads new output, and returns the time since the session's last beat. As in the ring, one
    /// poll adds at most one tick, so that a suspended machine does not count as silence.
    fn poll(&self, monitor: &mut Monitor, config: &Config) -> Duration {
        self.read_output(monitor);
        let store = &self.cx.store;
        let (now, beat) = (store.clock.now(), store.beats().last_id(&self.cx.me).ok().flatten());
        let passed = now.duration_since(monitor.polled_at).unsigned_abs().min(config.tick.0);
        monitor.silence =
            if beat == monitor.beat { monitor.silence + passed } else { Duration::ZERO };
        (monitor.polled_at, monitor.beat) = (now, beat);
        monitor.silence
    }

    /// Reads up to the present end of the log, so that an agent that floods it cannot keep us here.
    fn read_output(&self, monitor: &mut Monitor) {
        let end = monitor.output.get_ref().metadata().map_or(0, |log| log.len());
        let mut left = end.saturating_sub(monitor.output.stream_position().unwrap_or(end));
        while let Ok(read @ 1..) =
            (&mut monitor.output).take(left.min(LINE_BYTES)).read_until(b'\n', &mut monitor.line)
        {
            left -= read as u64;
            if monitor.line.ends_with(b"\n") || monitor.line.len() as u64 >= LINE_BYTES {
                self.handle_line(monitor);
            }
        }
    }

    fn handle_line(&self, monitor: &mut Monitor) {
        let line = std::mem::take(&mut monitor.line);
        match monitor.report.read(self.options.agent.client(), &String::from_utf8_lossy(&line)) {
            // Beat for a tool call, since the client's hooks may be off. Other output is not
            // activity: it could be a spinner.
            Some(OutputEvent::UsedTool) => self.cx.heartbeat().beat(),
            Some(OutputEvent::Said(text) | OutputEvent::Complained(text)) => {
                text.lines().for_each(|line| (self.show)(&one_line(line)))
            }
            _ => {}
        }
    }
}

fn text(path: &Path) -> Result<String> {
    path.to_str().map(Into::into).with_context(|| format!("the path {path:?} is not UTF-8"))
}
