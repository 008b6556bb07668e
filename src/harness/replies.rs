//! x

use super::event::Answer;
use serde_json::{Value, json};

/// The replies that Claude Code defined, and other clients took up.
pub(super) fn common_reply(event: &str, answer: &Answer) -> Option<Value> {
    Some(match answer {
        Answer::Tell(facts) => specific(event, json!({"additionalContext": facts})),
        Answer::Deny(reason) if event == "PermissionRequest" => {
            specific(event, json!({"decision": {"behavior": "deny", "message": reason}}))
        }
        Answer::Deny(reason) => specific(
            event,
            json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        ),
        Answer::Continue(prompt) => json!({"decision": "block", "reason": prompt}),
        Answer::Admit(_) | Answer::Rewrite(_) => return None,
    })
}

pub(super) fn specific(event: &str, mut fields: Value) -> Value {
    fields["hookEventName"] = event.into();
    json!({"hookSpecificOutput": fields})
}
