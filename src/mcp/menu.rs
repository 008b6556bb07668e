//! Who is offered which verbs.

use crate::{board::actor::Power, ops::seat::Seat};

#[derive(Clone, Copy)]
enum Audience {
    Anyone,
    /// An agent that has not joined.
    Outsider,
    Member,
    /// Whoever has this power now, by the board's own rule.
    Holder(Power),
}

/// A verb that has no row is left to the shell. A verb of a group is `GROUP_VERB`.
const MENU: &[(Audience, &[&str])] = &[
    (Audience::Outsider, &["join"]),
    (Audience::Member, &["prime", "next", "run", "vote", "leave"]),
    (Audience::Anyone, &["status", "ready", "list", "show", "log"]),
    (Audience::Holder(Power::Execute), &["claim", "submit", "release", "scope", "number"]),
    (Audience::Holder(Power::Observe), &["verify", "waive", "reject"]),
    (
        Audience::Holder(Power::Coordinate),
        &["add", "import", "edit", "drop", "assign", "release", "merge", "config", "owner"],
    ),
    (Audience::Holder(Power::Coordinate), &["discuss_open", "discuss_run", "discuss_revise"]),
    (Audience::Holder(Power::Coordinate), &["discuss_show", "discuss_list"]),
    (
        Audience::Holder(Power::Speak),
        &["note", "send", "inbox", "ack", "ask", "questions", "escalate"],
    ),
];

/// With no seat, as where there is no board, the calls that are offered say what is wrong.
pub(super) fn offered(seat: Option<&Seat>) -> Vec<&'static str> {
    let is_member = seat.is_some_and(|seat| seat.tree.is_some());
    let rows = MENU.iter().filter(|(audience, _)| match audience {
        Audience::Anyone => true,
        Audience::Outsider => !is_member,
        Audience::Member => is_member,
        Audience::Holder(power) => seat.is_some_and(|seat| seat.powers.contains(power)),
    });
    let mut verbs = Vec::new();
    for verb in rows.flat_map(|(_, verbs)| *verbs) {
        if !verbs.contains(verb) {
            verbs.push(*verb);
        }
    }
    verbs
}
