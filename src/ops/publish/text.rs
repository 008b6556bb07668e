//! Words the title and the text of a pull request, in Markdown.
//!
//! What users and agents have written is escaped or fenced. It can then mention nobody, load no image,
//! and run none of GitLab's quick actions, such as `/merge`.

use super::pieces::{Piece, Unpublished};
use crate::{
    board::{
        Board,
        card::Card,
        ids::{Oid, one_line},
    },
    ops::Context,
    ring::owner::last_answer,
};
use anyhow::Result;

/// GitHub takes 65,536 characters, and the others more.
const TEXT_BYTES: usize = 60_000;
const TITLE_CHARS: usize = 200;
const BODY_CHARS: usize = 2_000;

pub struct Description {
    pub title: String,
    pub text: String,
}

/// `below` is the address of the pull request that this one is stacked on.
pub fn describe(
    cx: &Context,
    work: &Unpublished,
    piece: &Piece,
    below: Option<&str>,
) -> Result<Description> {
    let (board, cards) =
        (cx.store.board()?, Vec::from_iter(piece.tasks.iter().map(|id| &work.cards[id])));
    let message = |commit: &Oid| Ok(cx.store.repo.commit(commit)?.message);
    let subject = |message: &String| message.lines().next().unwrap_or_default().to_owned();
    let messages = piece.commits.iter().map(message).collect::<Result<Vec<_>>>()?;
    // A squash on the forge takes this for its subject.
    let title = match cards.iter().find(|card| !card.undone) {
        Some(card) => cx.committer().convention(&work.landed)?.subject(card, &messages),
        None => messages.last().map(subject).unwrap_or_default(),
    };
    let title = match cards.iter().filter(|card| !card.undone).count() {
        0 | 1 => cut(&title, TITLE_CHARS),
        count => format!("{}, and {} more", cut(&title, TITLE_CHARS), count - 1),
    };

    let mut sections =
        Vec::from_iter(below.map(|url| format!("Stacked on {url}. Merge that first.")));
    for card in &cards {
        sections.push(task_section(&board, card)?);
    }
    let others = piece.commits.iter().zip(&messages).filter(|(it, _)| work.task_of(it).is_none());
    let others =
        Vec::from_iter(others.map(|(_, message)| format!("- {}", plain(&subject(message)))));
    if !others.is_empty() {
        sections.push(format!("## Commits of no task\n\nNot verified.\n\n{}", others.join("\n")));
    }
    let mut text = String::new();
    for (nth, section) in sections.iter().enumerate() {
        if text.len() + section.len() > TEXT_BYTES {
            text += &format!(
                "{} more do not fit here: `git artel report --all`\n",
                sections.len() - nth
            );
            break;
        }
        text += &format!("{section}\n\n");
    }
    Ok(Description { title, text })
}

fn task_section(board: &Board, card: &Card) -> Result<String> {
    let mut facts = Vec::new();
    if !card.has_landed() {
        let reason = card.reason.as_ref().or(card.sent_back.as_ref().map(|it| &it.reason));
        let state = if card.undone { "Reverted" } else { "Being reworked" };
        facts.push(format!("**{state}**: {}", plain(reason.map_or("", String::as_str))));
    } else if !card.past_landings.is_empty() {
        facts.push("**Reworked**: what follows is about the last change alone".into());
    }
    if let Some(verdict) = card.verdict.as_ref().filter(|_| card.has_landed()) {
        let guards = card.submission.as_ref().and_then(|it| it.guards.as_ref());
        facts.extend(guards.map(|guards| format!("**Its tests guard**: {}", plain(guards))));
        facts.extend(verdict.lines.iter().map(|it| format!("**Lines**: {}", plain(&it.tally()))));
        facts.push(format!("**Deliberate faults**: {}, tried by {}", verdict.tally(), verdict.by));
        facts.extend(verdict.caveats.iter().map(|it| format!("**Caveat**: {}", plain(it))));
        for waiver in &card.waivers {
            let row = verdict.breaks.iter().find(|row| row.id == waiver.id);
            let line = || verdict.lines().find(|line| line.findings.contains(&waiver.id));
            let place = row.map(|row| format!("{}:{} ({})", row.file, row.line, row.what));
            let Some(place) = place.or_else(|| Some(line()?.place())) else { continue };
            let (place, reason) = (plain(&place), plain(&waiver.reason));
            facts.push(format!("**Waived** by {}, {place}: {reason}", waiver.by));
        }
    }
    for &id in &card.questions {
        let question = board.questions().get(id)?;
        let (asked, result) = (plain(&question.asked.text), plain(&question.result()));
        facts.push(format!("**Decision**: {asked} {result}"));
    }
    facts.extend(last_answer(card).map(|answer| format!("**Decision**: {}", plain(&answer))));
    let facts = Vec::from_iter(facts.iter().map(|fact| format!("- {fact}"))).join("\n");
    let body = Some(card.body.trim()).filter(|body| !body.is_empty()).map(fenced);
    let heading = format!("## Task {}: {}", card.id, plain(&card.title));
    Ok(Vec::from_iter([heading].into_iter().chain(body).chain([facts])).join("\n\n"))
}

/// Text on one line, with no meaning in Markdown.
fn plain(text: &str) -> String {
    let mut escaped = String::new();
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    for letter in one_line(&cut(&words, BODY_CHARS)).chars() {
        match letter {
            // A backslash does not stop a mention, but a word joiner does.
            '@' => escaped.push_str("@&#8288;"),
            _ if r"\`*_[]<>&~$|".contains(letter) => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// Text as a block of code. Each line is indented, so that none can end the block or be a command.
fn fenced(text: &str) -> String {
    let text = cut(text, BODY_CHARS);
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let lines: String =
        text.lines().map(|line| format!(" {}\n", one_line(&line.replace('\t', "    ")))).collect();
    format!("{fence}text\n{lines}{fence}")
}

fn cut(text: &str, most_chars: usize) -> String {
    text.char_indices().nth(most_chars).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_agent_wrote_stays_text() {
        assert_eq!(
            plain("Ask @all\n/merge ![x](u) <b>"),
            r"Ask @&#8288;all /merge !\[x\](u) \<b\>"
        );
        assert_eq!(fenced("a\n```\n/merge"), "````text\n a\n ```\n /merge\n````");
    }
}
