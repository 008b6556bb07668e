//! Builds the command lines that start an agent with nobody at its keyboard, and interprets its
//! output. The keepers (supervisor processes) of `git artel up` use it to run sessions, and
//! discussions use it to get answers.

mod claude;
mod codex;
mod event;
mod gemini;
mod output;
mod preset;

pub use event::{Limit, OutputEvent};
pub use output::Report;
pub use preset::Access;

use super::Client;
use anyhow::Result;
use preset::Preset;
use serde::{Deserialize, Serialize};

fn preset_of(client: Client) -> &'static Preset {
    match client {
        Client::Claude => &claude::PRESET,
        Client::Codex => &codex::PRESET,
        Client::Gemini => &gemini::PRESET,
    }
}

/// The program that acts as a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Agent {
    /// A known client, with further arguments of the owner's.
    Client(Client, Vec<String>),
    /// Any shell command.
    Command(String),
}

impl Agent {
    pub fn client(&self) -> Option<Client> {
        match self {
            Agent::Client(client, _) => Some(*client),
            Agent::Command(_) => None,
        }
    }

    /// The shell command for one run.
    pub fn script(&self, access: impl FnOnce() -> Result<Access>) -> Result<String> {
        match self {
            Agent::Command(command) => Ok(command.clone()),
            Agent::Client(client, more) => {
                let args = (preset_of(*client).session)(&access()?);
                let args = shlex::try_join(args.iter().chain(more).map(String::as_str))?;
                Ok(format!("exec {client} {args}"))
            }
        }
    }
}

/// The shell command for a value of `artel.launch`. A client's name stands for that client's
/// preset, and any other value is the command itself.
pub fn answering_command(setting: &str) -> &str {
    setting.trim().parse().map_or(setting, |client| preset_of(client).answering)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::crew::Role;

    fn script(client: Client, role: Role, is_unchecked: bool) -> Vec<String> {
        let git_dirs = vec!["/p/.git/worktrees/w".into(), "/p/.git".into()];
        let access = Access { role, git_dirs, lab: "/my $lab".into(), is_unchecked };
        let agent = Agent::Client(client, vec!["--model".into(), "a b".into()]);
        shlex::split(&agent.script(|| Ok(access)).unwrap()).unwrap()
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
