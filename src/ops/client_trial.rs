//! Runs `doctor --quick` again under an agent client's conditions: inside Codex's own sandbox, or with the
//! git settings of Gemini CLI's shell. No model is called.

use super::{
    Context, setup,
    up::{agents::clients, state::CrewOptions},
};
use crate::{
    git::hooks::PARAMETERS,
    harness::Client,
    process::{client_shell::gemini_variables, keeper::is_installed, program::Program},
    refuse,
};
use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::{collections::BTreeSet, env, time::Duration};

/// Enough for a remote that does not answer.
const PATIENCE: Duration = Duration::from_mins(2);

/// The clients in use whose shell differs from any other.
pub(super) fn to_try(cx: &Context) -> Result<Vec<Client>> {
    let mut used = BTreeSet::from_iter(setup::clients(cx));
    used.extend(CrewOptions::read(cx)?.iter().flat_map(|options| clients(&options.agents)));
    let differs = |client: &Client| match client {
        Client::Claude => false,
        Client::Codex => is_installed("codex"),
        Client::Gemini => true,
    };
    Ok(used.into_iter().filter(differs).collect())
}

/// The diagnosis that an agent of this client would get.
pub(super) fn diagnosis_in<T: DeserializeOwned>(cx: &Context, client: Client) -> Result<T> {
    let (home, ours) = (cx.store.repo.home(), env::current_exe()?);
    let program = match client {
        Client::Codex => {
            let roots = format!(
                "sandbox_workspace_write.writable_roots={}",
                json!([cx.store.repo.common_dir()])
            );
            let codex = Program::new("codex", &home).args([
                "sandbox",
                "-c",
                "sandbox_mode=workspace-write",
                "-c",
                &roots,
            ]);
            codex.args(owners_settings(cx)?).arg("--").arg(ours)
        }
        _ => {
            let program =
                Program::new(ours, &home).env(PARAMETERS, cx.store.repo.parameters_with_hooks()?);
            gemini_variables().iter().fold(program, |program, (key, value)| program.env(key, value))
        }
    };
    // The trial only reads, but must not hand its work to a keeper.
    let program = program
        .env_remove("ARTEL_SESSION")
        .env(client.markers()[0], "doctor")
        .args(["doctor", "--quick", "--json"]);
    let output = program.output_within(PATIENCE)?;
    match output.as_ref().map(|output| (serde_json::from_slice(&output.stdout), &output.stderr)) {
        Some((Ok(diagnosis), _)) => Ok(diagnosis),
        failed => {
            let said = failed.map_or("no answer".into(), |(_, said)| String::from_utf8_lossy(said));
            let said = said.trim().lines().next_back().unwrap_or_default();
            refuse!(
                Environment,
                "git artel does not run under {client}: {said:.300}",
                "see that the client can run any command here; for Codex: codex sandbox -- true"
            )
        }
    }
}

/// The `-c` options that the owner has given the crew's Codex.
fn owners_settings(cx: &Context) -> Result<Vec<String>> {
    let agents = CrewOptions::read(cx)?.map(|options| options.agents).unwrap_or_default();
    let codex = agents.into_values().find(|it| it.agent.client() == Some(Client::Codex));
    let arguments = codex.map(|it| it.arguments).unwrap_or_default();
    let pairs = arguments.windows(2).filter(|pair| ["-c", "--config"].contains(&pair[0].as_str()));
    Ok(pairs.flatten().cloned().collect())
}
