//! Decides which verbs an MCP client is offered as tools, from what its session may do now. The
//! board's rules still check each call.

use crate::{board::actor::Power, ops::whoami::SessionInfo};

#[derive(Clone, Copy)]
enum Audience {
    Anyone,
    /// An agent that has not joined.
    Outsider,
    Member,
    /// Whoever has this power now, by the board's own rule.
    Holder(Power),
}

// The tools whose results `mcp::window` acts on. A successful `join` or `leave` changes the session
// that the client acts as, and a `next` that finds no job is not reported as an error.
pub(super) const JOIN: &str = "join";
pub(super) const LEAVE: &str = "leave";
pub(super) const NEXT: &str = "next";

/// A verb that is not listed is available only in a shell. A sub-verb is written `VERB_SUBVERB`.
const TOOLS: &[(Audience, &[&str])] = &[
    (Audience::Outsider, &[JOIN]),
    (Audience::Member, &["prime", NEXT, "run", "vote", LEAVE]),
    (Audience::Anyone, &["status", "ready", "list", "show", "log"]),
    (Audience::Holder(Power::Execute), &["claim", "submit", "release", "scope", "number"]),
    // The observer's power is to judge submitted work, so these tools write to the board.
    (Audience::Holder(Power::Observe), &["verify", "waive", "reject"]),
    (
        Audience::Holder(Power::Coordinate),
        &["add", "goal", "import", "edit", "drop", "assign", "release", "merge", "config", "owner"],
    ),
    (Audience::Holder(Power::Coordinate), &["discuss_open", "discuss_run", "discuss_revise"]),
    (Audience::Holder(Power::Coordinate), &["discuss_show", "discuss_list"]),
    (
        Audience::Holder(Power::Speak),
        &["note", "send", "inbox", "ack", "ask", "questions", "escalate"],
    ),
];

/// The names of the tools to offer. `session` is `None` if it cannot be looked up, as when
/// there is no board. A few tools are offered even then, so that calling one explains the trouble.
pub(super) fn offered(session: Option<&SessionInfo>) -> Vec<&'static str> {
    // `tree` is set only for a session that has joined the crew.
    let is_member = session.is_some_and(|session| session.tree.is_some());
    let rows = TOOLS.iter().filter(|(audience, _)| match audience {
        Audience::Anyone => true,
        Audience::Outsider => !is_member,
        Audience::Member => is_member,
        Audience::Holder(power) => session.is_some_and(|session| session.powers.contains(power)),
    });
    let mut verbs = Vec::new();
    for verb in rows.flat_map(|(_, verbs)| *verbs) {
        if !verbs.contains(verb) {
            verbs.push(*verb);
        }
    }
    verbs
}
