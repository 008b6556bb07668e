//! The process that puts one brief to an agent over the protocol. To its launcher it is like any other
//! participant: it reads the brief on standard input, and answers on standard output.

use super::{
    conversation::{Conversation, Host, Opening},
    tool_call::Wish,
};
use crate::{
    board::refusal::Refusal,
    harness::launch::{ANSWERING_FLAG, usage::USAGE_VARIABLE},
    process::file::replace,
    ring::spend::Usage,
};
use anyhow::{Context, Result};
use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

/// Answers a brief and returns the exit code, if this process was started for that. Its further
/// arguments are the agent's command and, optionally, a model.
pub fn intercept() -> Option<ExitCode> {
    env::args_os().nth(1).filter(|first| first == ANSWERING_FLAG)?;
    let mut args = env::args().skip(2);
    let Err(error) = answer(&args.next()?, args.next().as_deref()) else {
        return Some(ExitCode::SUCCESS);
    };
    let Refusal { message, hint, .. } = Refusal::of(&error);
    eprintln!("{message}; {hint}");
    Some(ExitCode::FAILURE)
}

fn answer(command: &str, model: Option<&str>) -> Result<()> {
    let usage_file = env::var_os(USAGE_VARIABLE).context("no file is named for the usage")?.into();
    let (host, dir) = (WithoutTools { usage_file }, env::current_dir()?);
    let opening = Opening { command, dir: &dir, more_dirs: Vec::new(), model };
    let mut conversation = Conversation::open(&host, opening)?;
    let answer = conversation.prompt(&io::read_to_string(io::stdin())?)?;
    conversation.close();
    Ok(io::stdout().write_all(answer.as_bytes())?)
}

/// Refuses every tool. It cancels nothing, since the launcher ends the whole process at its time limit.
struct WithoutTools {
    usage_file: PathBuf,
}

impl Host for WithoutTools {
    fn show(&self, line: &str) {
        eprintln!("{line}");
    }

    fn beat(&self) {}

    fn permits(&self, _: &Wish, _: &str) -> bool {
        false
    }

    fn record_usage(&self, usage: Usage) -> Result<()> {
        replace(&self.usage_file, serde_json::to_vec(&usage)?)
    }

    fn is_cancelled(&self) -> bool {
        false
    }
}
