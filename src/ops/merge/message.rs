//! Words the messages of the commits that artel adds to the project's history.

use crate::board::{
    card::{Card, TaskKind},
    ids::one_line,
    pattern::pattern,
};
use std::collections::BTreeSet;

/// How many of the target's last commits show what its messages are like.
pub const HISTORY_READ: usize = 20;

/// How the project's subjects are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    Plain,
    /// Conventional Commits, as in `fix(parser): accept a BOM`.
    Typed,
}

impl Convention {
    /// The one that most of these subjects follow.
    pub fn of(subjects: &[String]) -> Convention {
        let typed = subjects.iter().filter(|subject| type_prefix(subject).is_some()).count();
        if typed * 2 > subjects.len() { Convention::Typed } else { Convention::Plain }
    }

    /// A subject for a task. `messages` are those of its own commits.
    pub fn subject(self, card: &Card, messages: &[String]) -> String {
        let title = one_line(card.title.trim());
        if self == Convention::Plain || type_prefix(&title).is_some() {
            return title;
        }
        let by_kind = match card.kind {
            TaskKind::Feature => "feat: ".into(),
            kind => format!("{kind}: "),
        };
        let own = messages.iter().find_map(|message| type_prefix(message));
        format!("{}{}", own.unwrap_or(&by_kind), lower_first_word(&title))
    }

    /// The message of a task's squash. `messages` are those of its commits, and `co_authors` the
    /// authors of those besides the first.
    pub fn squash(self, card: &Card, messages: &[String], co_authors: &BTreeSet<String>) -> String {
        let subject = self.subject(card, messages);
        let (mut paragraphs, mut trailers) = (Vec::new(), Vec::new());
        for message in messages {
            let (first, rest) = message.trim().split_once('\n').unwrap_or((message.trim(), ""));
            let (body, last) = rest.trim().rsplit_once("\n\n").unwrap_or(("", rest.trim()));
            let has_trailers = last.lines().all(|line| pattern!(r"^[\w-]+: \S").is_match(line));
            trailers.extend(last.lines().filter(|_| has_trailers).map(str::to_owned));
            if !first.is_empty() && ![subject.as_str(), card.title.as_str()].contains(&first) {
                paragraphs.push(format!("* {first}"));
            }
            paragraphs.push(if has_trailers { body } else { rest.trim() }.to_owned());
        }
        trailers.extend(co_authors.iter().map(|author| format!("Co-authored-by: {author}")));
        trailers.push(format!("Artel-Task: {}", card.id));
        let mut seen = BTreeSet::new();
        trailers.retain(|trailer| seen.insert(trailer.clone()));
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        [vec![subject], paragraphs, vec![trailers.join("\n")]].concat().join("\n\n") + "\n"
    }

    pub fn revert(self, card: &Card, reason: &str) -> String {
        let (title, id) = (one_line(card.title.trim()), card.id);
        let subject = match self {
            Convention::Plain => format!("Revert \"{title}\""),
            Convention::Typed => format!("revert: {}", lower_first_word(&title)),
        };
        let reason = Vec::from_iter(reason.trim().lines().map(one_line)).join("\n");
        format!("{subject}\n\n{reason}\n\nArtel-Task: {id}\n")
    }
}

/// The start of a subject in Conventional Commits, such as `fix(parser): `.
fn type_prefix(subject: &str) -> Option<&str> {
    let typed = pattern!(
        r"^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^()\n]+\))?!?: "
    );
    typed.find(subject).map(|found| found.as_str())
}

/// Leaves a first word such as `HTTP` or `OAuth` as it is.
fn lower_first_word(title: &str) -> String {
    let word = title.split(' ').next().unwrap_or_default();
    match word.chars().skip(1).any(char::is_uppercase) {
        true => title.into(),
        false => word.to_lowercase() + &title[word.len()..],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::ids::TaskId;

    fn lines(lines: &[&str]) -> Vec<String> {
        lines.iter().map(|line| line.to_string()).collect()
    }

    #[test]
    fn a_subject_follows_most_of_the_history() {
        let typed = Convention::of(&lines(&["feat: a", "fix(io)!: b", "Release 2"]));
        let plain = Convention::of(&lines(&["feat: a", "net: b", "Release 2"]));
        let card = |title: &str| Card::new(TaskId(3), title.into());
        assert_eq!(plain.subject(&card("Accept a BOM"), &[]), "Accept a BOM");
        assert_eq!(typed.subject(&card("Accept a BOM"), &[]), "feat: accept a BOM");
        assert_eq!(typed.subject(&card("fix: a BOM"), &[]), "fix: a BOM");
        let own = lines(&["WIP", "fix(io): skip it"]);
        assert_eq!(typed.subject(&card("BOMs are read"), &own), "fix(io): BOMs are read");
    }

    #[test]
    fn a_squash_keeps_what_its_commits_say_and_gathers_their_trailers() {
        let card = Card::new(TaskId(3), "Accept a BOM".into());
        let messages = lines(&[
            "Accept a BOM\n\nEditors add one.\n\nSigned-off-by: A <a@example.org>\n",
            "Test it\n\nSigned-off-by: A <a@example.org>\n",
        ]);
        assert_eq!(
            Convention::Plain.squash(&card, &messages, &["B <b@example.org>".into()].into()),
            "Accept a BOM\n\nEditors add one.\n\n* Test it\n\nSigned-off-by: A <a@example.org>\nCo-authored-by: B <b@example.org>\nArtel-Task: 3\n"
        );
    }
}
