//! Reads what a run has used: from a known client's output, or from the file that any other agent
//! writes.

use super::{event::UsageEvent, preset_of};
use crate::{board::limits, harness::Client, ring::spend::Usage};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{collections::HashMap, fs, io::BufRead, path::Path};

/// Names the file to which an agent writes its usage.
pub const USAGE_VARIABLE: &str = "ARTEL_USAGE";

/// The usage in a client's output. A run that was ended early has no total, so its messages are added up.
pub fn in_output(client: Client, output: impl BufRead) -> Usage {
    let (mut total, mut messages) = (Usage::default(), HashMap::new());
    for line in output.split(b'\n').map_while(Result::ok) {
        match serde_json::from_slice(&line).ok().as_ref().and_then(preset_of(client).read_usage) {
            Some(UsageEvent::Total(usage)) => total = usage,
            Some(UsageEvent::Message(id, usage)) => drop(messages.insert(id, usage)),
            None => {}
        }
    }
    total.or(messages.into_values().fold(Usage::default(), Usage::plus))
}

/// The usage in a file of JSON objects, which are added up. It is all unknown if there is no file.
pub fn in_file(file: &Path) -> Result<Usage> {
    let Some(found) = file.metadata().ok().filter(fs::Metadata::is_file) else {
        return Ok(Usage::default());
    };
    limits::USAGE.fits(found.len() as usize)?;
    parse(&String::from_utf8_lossy(&fs::read(file)?))
        .with_context(|| format!("${USAGE_VARIABLE} cannot be read"))
}

fn parse(text: &str) -> Result<Usage> {
    let objects = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    objects.into_iter::<serde_json::Map<String, Value>>().try_fold(
        Usage::default(),
        |sum, object| {
            let fields = object?.into_iter().map(|(key, value)| (key.to_lowercase(), value));
            let usage: Usage = serde_json::from_value(Value::from_iter(fields))?;
            ensure!(usage != Usage::default(), "it has no input_tokens, output_tokens or cost_usd");
            Ok(sum.plus(usage))
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage(input: u64, output: u64, cost: Option<f64>) -> Usage {
        let cost_usd = cost.map(|cost| cost.try_into().unwrap());
        Usage { input_tokens: Some(input), output_tokens: Some(output), cost_usd }
    }

    #[test]
    fn each_clients_total_counts_cached_input_and_reasoning_once() {
        let claude = r#"{"type":"assistant","message":{"id":"a","usage":{"input_tokens":9}}}
            {"type":"result","total_cost_usd":0.25,"usage":{"input_tokens":1},"modelUsage":{
            "big":{"inputTokens":1,"cacheReadInputTokens":20,"cacheCreationInputTokens":300,"outputTokens":4},
            "small":{"inputTokens":4000,"outputTokens":50}}}"#
            .replace("\n            \"", "\"");
        let codex = r#"{"type":"turn.completed","usage":{"input_tokens":30,"cached_input_tokens":20,"output_tokens":7}}"#;
        let gemini = r#"{"type":"result","stats":{"total_tokens":45,"input_tokens":30,"output_tokens":7,"cached":20}}"#;
        assert_eq!(in_output(Client::Claude, claude.as_bytes()), usage(4321, 54, Some(0.25)));
        assert_eq!(in_output(Client::Codex, codex.as_bytes()), usage(30, 7, None));
        assert_eq!(in_output(Client::Gemini, gemini.as_bytes()), usage(30, 15, None));
    }

    #[test]
    fn a_run_with_no_total_counts_each_message_once_and_has_no_cost() {
        let message = |id: &str, output: u64| {
            let usage = format!(r#"{{"input_tokens":10,"output_tokens":{output}}}"#);
            format!(r#"{{"type":"assistant","message":{{"id":"{id}","usage":{usage}}}}}"#) + "\n"
        };
        let output = message("a", 1) + &message("a", 2) + "not JSON\n" + &message("b", 3);
        assert_eq!(in_output(Client::Claude, output.as_bytes()), usage(20, 5, None));
    }

    #[test]
    fn the_zeros_of_a_client_whose_service_gave_no_counts_are_unknown() {
        let codex = r#"{"type":"turn.completed","usage":{"input_tokens":0,"output_tokens":0}}"#;
        assert_eq!(in_output(Client::Codex, codex.as_bytes()), Usage::default());
    }

    #[test]
    fn a_file_is_read_as_people_save_it_and_its_objects_are_added_up() {
        let saved = "\u{feff}\r\n{\"Input_Tokens\": 1, \"cost_usd\": 0.1, \"model\": \"m\"}\r\n\r\n\
                     {\"output_tokens\": 2,\r\n \"cost_usd\": 0.2}\r\n";
        assert_eq!(parse(saved).unwrap(), usage(1, 2, Some(0.3)));
        assert_eq!(
            parse(r#"{"input_tokens":1,"output_tokens":2,"cost_usd":null}"#).unwrap(),
            usage(1, 2, None)
        );
        assert_eq!(parse("").unwrap(), Usage::default());
        for bad in [r#"{"cost_usd":-1}"#, r#"{"input_tokens":"5"}"#, r#"{"tokens":5}"#, "[1]", "{"]
        {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
