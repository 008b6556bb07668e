//! Works out the agent and the model of each role from the options of `up`, and refuses a choice that
//! could not work.

use crate::{
    board::{crew::Role, ids::listed},
    harness::{Client, launch::Agent},
    process::keeper::is_installed,
    refuse,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::VariantArray;

/// The name of the agent for an observer that has no model.
const NONE: &str = "none";

/// The options as they were typed.
#[derive(Debug, Default, PartialEq)]
pub struct Choices {
    /// Each is `[ROLE=]NAME`.
    pub agents: Vec<String>,
    /// Each is `[ROLE=]MODEL`.
    pub models: Vec<String>,
    /// The agent of each role that has no other.
    pub command: Option<String>,
    /// Further arguments for the client.
    pub arguments: Vec<String>,
}

/// What plays one role.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoleAgent {
    pub agent: Agent,
    pub model: Option<String>,
    pub arguments: Vec<String>,
}

/// An observer with no model has no entry.
pub type Agents = BTreeMap<Role, RoleAgent>;

/// The values of one option, by role. The key `None` has the value for all other roles.
type ByRole<'a> = BTreeMap<Option<Role>, &'a str>;

impl Choices {
    /// `set_up` are the clients that `setup` was run for. If there is just one, it is the default.
    pub fn resolve(&self, set_up: &[Client]) -> Result<Agents> {
        let (names, models) = (by_role(&self.agents)?, by_role(&self.models)?);
        let default = match (&self.command, names.get(&None), set_up) {
            (Some(_), Some(name), _) => refuse!(
                Usage,
                "both --command and --agent {name} name the agent of all roles",
                "give --agent for one role only, as in --agent observer={name}"
            ),
            (Some(command), ..) => {
                (!command.trim().is_empty()).then(|| Agent::Command(command.clone()))
            }
            (None, Some(name), _) => Some(name.parse()?),
            (None, None, &[client]) => Some(Agent::Client(client)),
            _ => None,
        };
        let mut agents = Agents::new();
        for &role in Role::VARIANTS {
            let agent = match (names.get(&Some(role)), &default) {
                (Some(name), _) if name.eq_ignore_ascii_case(NONE) => {
                    require_no_need_of_a_model(role, &models)?;
                    continue;
                }
                (Some(name), _) => name.parse()?,
                (None, Some(agent)) => agent.clone(),
                (None, None) => refuse!(
                    Usage,
                    "no agent is named for the {role}",
                    "give --agent claude, codex, gemini or acp:COMMAND, or any other with --command CMD"
                ),
            };
            if let Some(client) = agent.client().filter(|client| !is_installed(client.into_str())) {
                refuse!(Environment, "{client} is not on PATH", "install it, or use --command CMD");
            }
            let model = models.get(&Some(role)).or(models.get(&None)).map(|it| it.to_string());
            agents.insert(role, RoleAgent { agent, model, arguments: Vec::new() });
        }
        self.pass_arguments(&mut agents, default.filter(|_| names.contains_key(&None)))?;
        Ok(agents)
    }

    /// Gives the further arguments to the client that was `named` for all roles, or else to the only one.
    fn pass_arguments(&self, agents: &mut Agents, named: Option<Agent>) -> Result<()> {
        if self.arguments.is_empty() {
            return Ok(());
        }
        let mut clients = clients(agents);
        clients.retain(|client| named.as_ref().is_none_or(|it| it.client() == Some(*client)));
        let [client] = clients[..] else {
            refuse!(
                Usage,
                "the arguments after -- are for one client, and the crew has no one client to take them",
                "name it with --agent NAME, and the others with --agent ROLE=NAME; a command takes its arguments in its own text"
            );
        };
        for role in agents.values_mut().filter(|it| it.agent.client() == Some(client)) {
            role.arguments = self.arguments.clone();
        }
        Ok(())
    }

    /// A warning if one model was named for several clients, which seldom know the same models.
    pub fn doubt(&self, agents: &Agents) -> Option<String> {
        let model = *by_role(&self.models).ok()?.get(&None)?;
        let mut users = agents.clone();
        users.retain(|_, it| it.model.as_deref() == Some(model));
        let users = clients(&users);
        (users.len() > 1).then(|| {
            format!(
                "the model {model} goes to {}; to name one for a role: --model ROLE=MODEL",
                listed(users)
            )
        })
    }
}

/// The known clients among these agents.
pub fn clients(agents: &Agents) -> Vec<Client> {
    let is_used = |client: &Client| agents.values().any(|it| it.agent.client() == Some(*client));
    Client::VARIANTS.iter().copied().filter(is_used).collect()
}

fn require_no_need_of_a_model(role: Role, models: &ByRole) -> Result<()> {
    if role != Role::Observer {
        refuse!(
            Usage,
            "the {role} needs a model",
            "only the observer can go without: --agent observer=none"
        );
    }
    if models.contains_key(&Some(role)) {
        refuse!(
            Usage,
            "the observer has no agent, and so takes no model",
            "leave out one of the two options"
        );
    }
    Ok(())
}

/// Of two values for one role, the later holds. An `=` after a `:` belongs to the value, as in
/// `acp:KEY=1 agent`.
fn by_role(words: &[String]) -> Result<ByRole<'_>> {
    let parse = |word| {
        let (role, value) = match str::split_once(word, '=').filter(|(role, _)| !role.contains(':'))
        {
            Some((role, value)) => match role.trim().parse() {
                Ok(role) => (Some(role), value.trim()),
                Err(_) => refuse!(
                    Usage,
                    "{role:?} is no role",
                    "the roles are coordinator, executor and observer"
                ),
            },
            None => (None, word.trim()),
        };
        if value.is_empty() || value.starts_with('-') {
            refuse!(Usage, "{word:?} gives no name", "write NAME, or ROLE=NAME");
        }
        Ok((role, value))
    };
    words.iter().map(String::as_str).map(parse).collect()
}
