//! The programs that can act as a session, and how the owner names them.

use crate::{board::ids::sha256, harness::Client, refuse};
use anyhow::{Error, Result};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Agent {
    Client(Client),
    /// The shell command of an agent that speaks the Agent Client Protocol.
    Acp(String),
    /// Any shell command.
    Command(String),
}

impl Agent {
    /// The agent for a value of `artel.launch`: what `--agent` takes, or else a command.
    pub fn of_setting(setting: &str) -> Agent {
        setting.parse().unwrap_or_else(|_| Agent::Command(setting.into()))
    }

    pub fn client(&self) -> Option<Client> {
        match self {
            Agent::Client(client) => Some(*client),
            Agent::Acp(_) | Agent::Command(_) => None,
        }
    }

    /// A name that tells agents apart in records that may be pushed. A command line may hold a key.
    pub fn label(&self) -> String {
        match self {
            Agent::Client(_) => self.to_string(),
            Agent::Acp(command) | Agent::Command(command) => {
                format!("{self}-{:.4}", sha256(command))
            }
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Agent::Client(client) => client.into_str(),
            Agent::Acp(_) => "acp",
            Agent::Command(_) => "command",
        })
    }
}

impl FromStr for Agent {
    type Err = Error;
    fn from_str(name: &str) -> Result<Agent> {
        let acp =
            name.split_once(':').filter(|(scheme, _)| scheme.trim().eq_ignore_ascii_case("acp"));
        match (acp, name.trim().parse()) {
            (Some((_, command)), _) if !command.trim().is_empty() => Ok(Agent::Acp(command.into())),
            (_, Ok(client)) => Ok(Agent::Client(client)),
            _ => refuse!(
                Usage,
                "{name:?} names no agent",
                "give claude, codex, gemini or acp:COMMAND; for any other agent, use --command CMD"
            ),
        }
    }
}
