//! The command line: parse, call one operation, render.

mod agents;
mod completions;
mod crew;
mod demo;
mod discuss;
mod gate;
mod hook;
mod import;
mod input;
mod job;
mod judging;
pub mod manual;
mod mcp;
mod morning;
mod planning;
mod probe;
mod reading;
mod ring;
mod signers;
mod sync;
mod trace;
mod up;
mod verbs;
mod working;

use crate::{
    board::{
        ids::Name,
        refusal::{Kind, Refusal},
    },
    mutation::runners::resident,
    ops::{Context, identity::Caller},
    process::sandbox::supervisor,
    refuse,
    view::{Format, Reply},
};
use anyhow::Result;
use clap::{Args, FromArgMatches, Parser};
use std::{path::PathBuf, process::ExitCode, sync::OnceLock};
use verbs::Verb;

const AFTER_HELP: &str = "New here? Run: git artel demo. An agent needs only `join`, then `next --wait` in a loop.\n\n\
Exit codes: 0 done, 1 the environment failed, 2 bad usage or input, 3 nothing to do, \
4 someone else holds it, 5 refused by a rule, 6 a check failed or a break survived, 7 the remote is unreachable, 8 still running.";

/// A board, kept in git, for a crew of coding agents on one repository
#[derive(Debug, Parser)]
#[command(name = "git-artel", bin_name = "git artel", version, after_help = AFTER_HELP, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, clap::Args)]
struct Options {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, help_heading = "Global options")]
    dir: Option<PathBuf>,
    /// Speak as this session [default: ARTEL_SESSION, else this worktree's session, else the owner]
    #[arg(long = "as", value_name = "NAME", global = true, help_heading = "Global options")]
    name: Option<Name>,
    /// Print the result, or the error, as one JSON object
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Trace each step on stderr; ARTEL_LOG sets a level instead
    #[arg(short, long, global = true, help_heading = "Global options")]
    verbose: bool,
    /// Be the job that works in this folder
    #[arg(long, global = true, hide = true)]
    job: Option<PathBuf>,
}

/// One invocation, before any repository is opened.
pub struct Call {
    pub dir: PathBuf,
    pub caller: Caller,
    pub format: Format,
    /// Its folder, if this process is the job that does the work, and not a caller waiting for it.
    job: Option<PathBuf>,
    /// What was read from standard input, for a job to read again.
    stdin: OnceLock<Vec<u8>>,
}

impl Call {
    /// Runs an operation on the newest board that can be had. If a shared one cannot be fetched, the
    /// operation still runs, since its own refs can queue; but a "no" from an old copy proves nothing.
    pub fn with<T: Into<Reply>>(
        &self,
        operation: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<Reply> {
        self.unfetched(|cx| {
            let is_stale = cx.store.fetch().is_err();
            operation(cx).map_err(|error| match (Refusal::of(&error).kind, cx.store.trouble()) {
                (Kind::Usage | Kind::Nothing | Kind::Held | Kind::Refused, Some(trouble))
                    if is_stale =>
                {
                    trouble.into()
                }
                _ => error,
            })
        })
    }

    /// For an operation that fetches by itself when it must. What it has queued is pushed afterwards.
    pub fn unfetched<T: Into<Reply>>(
        &self,
        operation: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<Reply> {
        self.open(|cx| {
            let reply = operation(cx)?.into();
            if let Err(error) = cx.store.flush() {
                tracing::debug!("own refs stay queued: {error:#}");
            }
            Ok(match cx.store.trouble().and(cx.store.age()?) {
                Some(age) => reply.dated(age),
                None => reply,
            })
        })
    }

    /// For an operation that touches no network. On a shared board it says how old our copy is.
    pub fn read<T: Into<Reply>>(
        &self,
        operation: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<Reply> {
        self.open(|cx| {
            let reply = Reply::of(operation(cx).map_err(|error| cx.explain(error)));
            Ok(cx.store.age()?.into_iter().fold(reply, Reply::dated))
        })
    }

    /// Any command of a session counts as its activity.
    fn open(&self, operation: impl FnOnce(&Context) -> Result<Reply>) -> Result<Reply> {
        let mut cx = Context::open(&self.dir, &self.caller)?;
        if crate::ops::gate::hooks::renew(&cx) {
            // It has read git's config as it was.
            cx = Context::open(&self.dir, &self.caller)?;
        }
        cx.beat();
        operation(&cx).map_err(|error| cx.explain(error))
    }
}

/// A verb with its arguments.
trait Run {
    fn run(&self, call: &Call) -> Result<Reply>;
}

pub fn main() -> ExitCode {
    supervisor::intercept()
        .or_else(resident::intercept)
        .unwrap_or_else(|| hook::intercept(parse_and_run))
}

fn parse_and_run() -> ExitCode {
    let wants_json = std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json");
    let printed = match parse_one_verb().map_or_else(Cli::try_parse, Ok) {
        Ok(Cli { verb, options }) => {
            trace::start(options.verbose);
            let format = if options.json { Format::Json } else { Format::Text };
            let answer = || Reply::of(options.call(format).and_then(|call| verb.run(&call)));
            match &options.job {
                Some(folder) => return job::be(folder, answer),
                None => answer().print(format),
            }
        }
        Err(error) if error.use_stderr() && wants_json => {
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            Reply::error(Kind::Usage.because(cause, "see the usage: git artel COMMAND -h"))
                .print(Format::Json)
        }
        Err(error) => {
            error.print().ok();
            return ExitCode::from(if error.use_stderr() { Kind::Usage as u8 } else { 0 });
        }
    };
    printed.emit();
    ExitCode::from(printed.code)
}

/// Building the parser of all verbs takes a sixth of a quick command's time, so it is left for help,
/// errors, and options that come before the verb.
fn parse_one_verb() -> Option<Cli> {
    let verb = Verb::parser(std::env::args_os().nth(1)?.to_str()?)?;
    let parser = Options::augment_args(clap::Command::new("git-artel")).subcommand(verb);
    Cli::from_arg_matches_mut(&mut parser.try_get_matches().ok()?).ok()
}

impl Options {
    fn call(&self, format: Format) -> Result<Call> {
        let dir = self.dir.clone().unwrap_or_else(|| ".".into());
        let Some(dir) = dir.canonicalize().ok().filter(|dir| dir.is_dir()) else {
            refuse!(
                Usage,
                "there is no folder {dir:?}",
                "run this in a repository, or name one with -C DIR"
            );
        };
        Ok(Call {
            dir,
            caller: Caller::from_env(self.name.clone())?,
            format,
            job: self.job.clone(),
            stdin: OnceLock::new(),
        })
    }
}
