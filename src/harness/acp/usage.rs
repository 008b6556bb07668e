//! Reads the tokens of one turn from the response to its prompt.

use crate::ring::spend::Usage;
use agent_client_protocol::v1::schema::PromptResponse;
use serde_json::Value;

/// The protocol's own field covers only the main conversation of Claude's adapter. It lists subagents and
/// housekeeping by model, in an extension that Codex's adapter shares, so the larger figure holds.
pub(super) fn tokens_of(response: &PromptResponse) -> Usage {
    let own = response.usage.as_ref().map(|used| {
        // Agents differ on whether `input_tokens` includes what was cached, but agree on the total.
        (
            used.total_tokens.max(used.input_tokens.saturating_add(used.output_tokens)),
            used.output_tokens,
        )
    });
    let quota = response.meta.as_ref().and_then(|meta| meta.get("quota")).unwrap_or(&Value::Null);
    let sum = |field: &str| {
        let models = quota["model_usage"].as_array().into_iter().flatten();
        models.filter_map(|model| model["token_count"][field].as_u64()).fold(0, u64::saturating_add)
    };
    match own.unwrap_or_default().max((sum("totalTokens"), sum("outputTokens"))) {
        (0, _) => Usage::default(),
        (total, output) => Usage {
            input_tokens: Some(total.saturating_sub(output)),
            output_tokens: Some(output),
            cost_usd: None,
        },
    }
}
