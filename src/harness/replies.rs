//! x

use super::event::Answer;
use serde_json::{Value, json};

/// The replies that Claude Code defined, and other clients took up.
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
