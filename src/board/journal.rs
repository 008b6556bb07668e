//! Writes and parses the commit messages of artel's refs. The subject is one line of the journal,
//! for people, and the trailers say the same for programs.

use super::ids::{TaskId, listed, one_line};
use serde::{Deserialize, Serialize};

const SUBJECT_CHARS: usize = 120;
const OPERATION: &str = "Artel-Op: ";
const TASK: &str = "Artel-Task: ";
const NONCE: &str = "Artel-Nonce: ";

/// The word that starts a commit's subject, and stands in its `Artel-Op` trailer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive, const_into_str)]
pub enum Verb {
    Init,
    Upgrade,
    Config,
    Retarget,
    Allow,
    Goal,
    Met,
    Add,
    Import,
    Edit,
    Drop,
    Note,
    Number,
    Claim,
    Assign,
    Release,
    Scope,
    Want,
    Yield,
    Submit,
    Lease,
    Unlease,
    Verify,
    Review,
    Unreviewed,
    Waive,
    Reject,
    Rework,
    Merge,
    Undo,
    Reopen,
    Request,
    Red,
    Green,
    Outage,
    Unpause,
    Flaky,
    Join,
    Leave,
    Takeover,
    Resume,
    Rescue,
    Nudge,
    Vacancy,
    Alarm,
    Stall,
    Up,
    Spend,
    Send,
    Ack,
    Ask,
    Vote,
    Settle,
    Escalate,
    Answer,
    Discuss,
    Brief,
    Vacate,
    Propose,
    Cluster,
    Audit,
    Revise,
    Respec,
    Decide,
    Close,
    Share,
    Take,
    Publish,
    Withhold,
    Recover,
    Unite,
    Sign,
    Beat,
    Pin,
    Start,
}

/// One thing that a commit did.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub verb: Verb,
    pub task: Option<TaskId>,
    pub text: String,
}

impl Event {
    pub(super) fn line(&self) -> String {
        headline(self.verb, self.task, &self.text)
    }
}

fn headline(verb: Verb, tasks: impl IntoIterator<Item = TaskId>, text: &str) -> String {
    let head = format!("{verb} {}", listed(tasks));
    let mut line = format!("{}: {}", head.trim_end(), one_line(text));
    if let Some((cut, _)) = line.char_indices().nth(SUBJECT_CHARS) {
        line.replace_range(cut.., "…");
    }
    line
}

/// The message of a commit with these events, the first of which names it. Users' text is kept to
/// one line, so it cannot pose as a trailer. The nonce makes two equal writes two commits.
pub fn message(first: &Event, rest: &[Event], nonce: &str) -> String {
    let all = || [first].into_iter().chain(rest);
    let alike = all().filter(|event| event.verb == first.verb);
    let texts: Vec<&str> = alike.clone().take(3).map(|event| event.text.as_str()).collect();
    let mut message =
        headline(first.verb, alike.filter_map(|event| event.task), &texts.join("; ")) + "\n\n";
    if !rest.is_empty() {
        message.extend(all().map(|event| format!("- {}\n", event.line())));
        message.push('\n');
    }
    message += &format!("{OPERATION}{}\n", first.verb);
    let tasks: std::collections::BTreeSet<TaskId> = all().filter_map(|event| event.task).collect();
    message.extend(tasks.iter().map(|task| format!("{TASK}{task}\n")));
    message + NONCE + nonce + "\n"
}

/// What a message's trailers say.
#[derive(Debug, Default, PartialEq)]
pub struct Trailers {
    /// As written: a commit made by hand, or by a later version, may hold a word that is no [`Verb`].
    pub operation: String,
    pub tasks: Vec<TaskId>,
    pub nonce: String,
}

impl Trailers {
    pub fn verb(&self) -> Option<Verb> {
        self.operation.parse().ok()
    }
}

pub fn trailers(message: &str) -> Trailers {
    let block = message.rsplit("\n\n").next().unwrap_or_default();
    let values = |key: &'static str| block.lines().filter_map(move |line| line.strip_prefix(key));
    Trailers {
        operation: values(OPERATION).next().unwrap_or_default().into(),
        tasks: values(TASK).filter_map(|id| id.parse().ok()).collect(),
        nonce: values(NONCE).next().unwrap_or_default().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(verb: Verb, task: u32, text: &str) -> Event {
        Event { verb, task: Some(TaskId(task)), text: text.into() }
    }

    #[test]
    fn a_title_cannot_forge_a_trailer() {
        let message =
            message(&event(Verb::Add, 1, "x\n\nArtel-Op: merge\nArtel-Task: 9"), &[], "n");
        assert_eq!(
            trailers(&message),
            Trailers { operation: "add".into(), tasks: vec![TaskId(1)], nonce: "n".into() }
        );
        assert_eq!(message.lines().count(), 5);
    }

    #[test]
    fn a_batch_names_all_its_tasks_in_the_subject() {
        let message = message(&event(Verb::Merge, 3, "A"), &[event(Verb::Merge, 4, "B")], "n");
        assert!(
            message.starts_with("merge 3, 4: A; B\n\n- merge 3: A\n- merge 4: B\n"),
            "{message}"
        );
        assert_eq!(trailers(&message).tasks, [TaskId(3), TaskId(4)]);
    }

    #[test]
    fn a_long_subject_is_cut_between_characters() {
        assert_eq!(event(Verb::Add, 1, &"ệ".repeat(200)).line().chars().count(), SUBJECT_CHARS + 1);
    }
}
