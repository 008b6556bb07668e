//! Builds the command lines that start an agent with nobody at its keyboard, and interprets its
//! output. The keepers (supervisor processes) of `git artel up` use it to run sessions, and
//! discussions use it to get answers.

mod agent;
mod claude;
mod codex;
mod event;
mod gemini;
mod output;
mod preset;
pub mod usage;

pub use agent::Agent;
pub use event::{Limit, OutputEvent};
pub use output::Report;
pub use preset::Access;

use super::Client;
use crate::{
    process::{own_command::own_command, shell_run::Environment},
    ring::budget::Budget,
};
use anyhow::Result;
use event::AnswerEvent;
use preset::Preset;
use std::path::Path;

/// Starts this program as the go-between for an agent that answers a brief over the Agent Client Protocol.
pub(super) const ANSWERING_FLAG: &str = "--answer-over-acp";

fn preset_of(client: Client) -> &'static Preset {
    match client {
        Client::Claude => &claude::PRESET,
        Client::Codex => &codex::PRESET,
        Client::Gemini => &gemini::PRESET,
    }
}

/// Whether a client says what a run has cost, and not only how many tokens it used.
pub fn reports_cost(client: Client) -> bool {
    preset_of(client).cost_option.is_some()
}

/// The shell command for one run of a session. `more` are the owner's further arguments.
pub fn session_command(
    client: Client,
    access: &Access,
    model: Option<&str>,
    left: Budget,
    more: &[String],
) -> Result<String> {
    let args = (preset_of(client).session)(access);
    let model = model.into_iter().flat_map(|model| ["--model", model]);
    let args = args.iter().map(String::as_str).chain(model).chain(more.iter().map(String::as_str));
    Ok(format!(
        "exec {} {}{}",
        preset_of(client).program,
        shlex::try_join(args)?,
        cost_limit(client, left)
    ))
}

/// The shell command with which an agent answers one brief. A plain command takes no `model`.
pub fn answering_command(agent: &Agent, model: Option<&str>, left: Budget) -> Result<String> {
    Ok(match agent {
        Agent::Client(client) => {
            let model = model.map(shlex::try_quote).transpose()?;
            let model = model.map(|model| format!(" --model {model}")).unwrap_or_default();
            format!("{}{model}{}", preset_of(*client).answering, cost_limit(*client, left))
        }
        Agent::Acp(command) => own_command([ANSWERING_FLAG, command].into_iter().chain(model))?,
        Agent::Command(command) => command.clone(),
    })
}

/// The answer in the output of a client's [`answering_command`]. `None` if it has no such event.
pub fn answer_in(client: Client, output: &str) -> Option<String> {
    let events = output.lines().filter_map(|line| serde_json::from_str(line).ok());
    events.fold(None, |answer, event| match (preset_of(client).read_answer)(&event) {
        Some(AnswerEvent::Whole(text)) => Some(text.into()),
        Some(AnswerEvent::Part(text)) => Some(answer.unwrap_or_default() + text),
        None => answer,
    })
}

/// The variables that tell any agent where to write its usage, and what is left of the budget.
pub fn spend_variables(usage_file: &Path, left: Budget) -> Environment {
    vec![
        (usage::USAGE_VARIABLE, Some(usage_file.into())),
        ("ARTEL_BUDGET_USD", left.usd.map(|usd| usd.number().into())),
        ("ARTEL_BUDGET_TOKENS", left.tokens.map(|tokens| tokens.to_string().into())),
    ]
}

fn cost_limit(client: Client, left: Budget) -> String {
    let limit = preset_of(client).cost_option.zip(left.usd);
    limit.map(|(option, usd)| format!(" {option} {}", usd.number())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::crew::Role;

    fn script(client: Client, role: Role, is_unchecked: bool) -> Vec<String> {
        let git_dirs = vec!["/p/.git/worktrees/w".into(), "/p/.git".into()];
        let access = Access { role, git_dirs, lab: "/my $lab".into(), is_unchecked };
        let command = session_command(client, &access, Some("a b"), Budget::default(), &[]);
        shlex::split(&command.unwrap()).unwrap()
    }

    #[test]
    fn checks_are_off_only_when_the_owner_says_so() {
        for (client, off) in [
            (Client::Claude, "bypassPermissions"),
            (Client::Codex, "--dangerously-bypass-approvals-and-sandbox"),
            (Client::Gemini, "yolo"),
        ] {
            for is_unchecked in [false, true] {
                let words = script(client, Role::Executor, is_unchecked);
                assert_eq!(words.contains(&off.into()), is_unchecked, "{words:?}");
                assert!(words.ends_with(&["--model".into(), "a b".into()]));
            }
        }
    }

    #[test]
    fn a_sandbox_is_opened_to_the_git_directories_and_the_lab() {
        let words = script(Client::Codex, Role::Executor, false);
        let roots = words.windows(2).filter(|pair| pair[0] == "--add-dir").map(|pair| &pair[1]);
        assert_eq!(Vec::from_iter(roots), ["/p/.git/worktrees/w", "/p/.git", "/my $lab"]);
    }

    #[test]
    fn an_observers_edits_are_not_approved() {
        for (client, edits) in [(Client::Claude, "acceptEdits"), (Client::Gemini, "auto_edit")] {
            assert!(script(client, Role::Executor, false).contains(&edits.into()));
            assert!(!script(client, Role::Observer, false).contains(&edits.into()));
        }
    }
}
