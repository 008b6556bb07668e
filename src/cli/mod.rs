//! The command line's entry point. It parses the arguments, runs one verb, and prints the verb's
//! reply as text or JSON. The verbs are listed in `verbs.rs`; each calls one operation in `ops`,
//! and `view` renders the result.

mod agents;
mod call;
mod completions;
mod crew;
mod demo;
mod discuss;
mod gate;
mod goal;
pub mod help;
mod hook;
mod import;
mod input;
mod job;
mod judging;
pub mod manual;
mod mcp;
mod planning;
mod probe;
mod reading;
mod report;
mod reviewing;
mod ring;
mod signers;
mod sync;
mod trace;
mod up;
mod verb;
mod verbs;
mod working;

use crate::{
    board::{ids::Name, refusal::Kind},
    harness::acp::answering,
    mutation::runners::switch_runner,
    ops::identity::Caller,
    process::sandbox::supervisor,
    refuse,
    view::{Format, Reply, progress},
};
use anyhow::Result;
use call::Call;
use clap::{Args, CommandFactory, FromArgMatches, Parser};
use help::Definition;
use std::{path::PathBuf, process::ExitCode, sync::OnceLock};
use verbs::AnyVerb;

/// A task board, kept in git, for a crew of coding agents on one repository
#[derive(Debug, Parser)]
#[command(name = "git-artel", bin_name = "git artel", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    verb: AnyVerb,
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
    /// Run as the background job whose files are in this folder
    #[arg(long, global = true, hide = true)]
    job: Option<PathBuf>,
    /// That job was started by a keeper, at its agent's request
    #[arg(long, global = true, hide = true)]
    served: bool,
}

/// Builds the parser of all verbs, which a quick command avoids.
pub fn definition() -> Definition {
    Definition { parser: Cli::command(), entries: AnyVerb::ENTRIES }
}

pub fn main() -> ExitCode {
    supervisor::intercept()
        .or_else(switch_runner::intercept)
        .or_else(answering::intercept)
        .unwrap_or_else(|| hook::intercept(parse_and_run))
}

fn parse_and_run() -> ExitCode {
    let wants_json = std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json");
    let printed = match parse_one_verb().map_or_else(Cli::try_parse, Ok) {
        Ok(Cli { verb, options }) => {
            trace::start(options.verbose);
            let format = if options.json { Format::Json } else { Format::Text };
            let answer = || Reply::of(options.call(&verb, format).and_then(|call| verb.run(&call)));
            match &options.job {
                Some(folder) => return job::run_as_job(folder, answer),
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
            // The error may be a request for help, which only this slower parser prints in full.
            let error = definition().with_help().try_get_matches().err().unwrap_or(error);
            error.print().ok();
            return ExitCode::from(if error.use_stderr() { Kind::Usage as u8 } else { 0 });
        }
    };
    printed.emit();
    ExitCode::from(printed.code)
}

/// Parses with the parser of only the verb that the first argument names. Building the parser of
/// all verbs takes a sixth of a quick command's time, so that is left for help, errors, and options
/// that come before the verb.
fn parse_one_verb() -> Option<Cli> {
    let verb = AnyVerb::parser(std::env::args_os().nth(1)?.to_str()?)?;
    let parser = Options::augment_args(clap::Command::new("git-artel")).subcommand(verb);
    Cli::from_arg_matches_mut(&mut parser.try_get_matches().ok()?).ok()
}

impl Options {
    fn call(&self, verb: &AnyVerb, format: Format) -> Result<Call> {
        if self.served && !verb.may_be_served() {
            refuse!(Refused, "a keeper does not run this command for its agent", "run it yourself");
        }
        let caller = Caller::from_env(self.name.clone())?;
        if caller.is_agent
            && self.job.is_none()
            && !matches!(verb, AnyVerb::Mcp(_) | AnyVerb::Up(_) | AnyVerb::Watch(_))
        {
            progress::show_signs_of_life();
        }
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
            caller,
            format,
            job: self.job.clone(),
            may_be_served: verb.may_be_served(),
            stdin: OnceLock::new(),
            definition,
        })
    }
}
