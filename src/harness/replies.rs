//! Encodes a hook's answers in the JSON format that Claude Code defined, and that the other clients
//! have mostly adopted. Each dialect adds its own exceptions.

use super::event::Answer;
use serde_json::{Value, json};

/// Encodes an answer to the named event, or returns `None` if the common format has no way to.
pub(super) fn common_reply(event: &str, answer: &Answer) -> Option<Value> {
    Some(match answer {
        Answer::Tell(facts) => hook_specific_output(event, json!({"additionalContext": facts})),
        Answer::Deny(reason) if event == "PermissionRequest" => hook_specific_output(
            event,
            json!({"decision": {"behavior": "deny", "message": reason}}),
        ),
        Answer::Deny(reason) => hook_specific_output(
            event,
            json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        ),
        Answer::Continue(prompt) => json!({"decision": "block", "reason": prompt}),
        Answer::Admit(_) | Answer::Rewrite(_) => return None,
    })
}

pub(super) fn hook_specific_output(event: &str, mut fields: Value) -> Value {
    fields["hookEventName"] = event.into();
    json!({"hookSpecificOutput": fields})
}
