//! Renders the text that goes into an agent's context: the output of `prime`, and the answers to an
//! agent client's hooks. Long text is cut, to save the agent's tokens.

use super::{Page, Render};
use crate::{
    board::{crew::Role, ids::one_line, refusal::Refusal},
    harness::event::Answer,
    ops::{hook::Outcome, prime::Primed, ring::next::Next},
    ring::next::Action,
};

/// These limits keep `prime` under 600 tokens, and a hook's text within every client's limit.
const PRIME_JOB_BYTES: usize = 480;
const HOOK_JOB_BYTES: usize = 6000;
const HOOK_LINE_BYTES: usize = 1000;
const MESSAGE_LINES: usize = 20;

fn clipped(text: &str, bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(bytes)];
    if kept.len() < text.len() { format!("{kept}…") } else { text.into() }
}

fn job(page: &mut Page, next: &Next, bytes: usize) {
    next.lines_within(bytes).iter().for_each(|line| page.line(line));
    page.line(format!("run: {}", next.command));
}

impl Render for Primed {
    fn render(&self, page: &mut Page) {
        let Primed { session, role, .. } = self;
        page.line(format!("You are {session}, {role} in a crew of agents on this repository."));
        page.line(format!(
            "Your worktree, for all edits and commands: {}",
            self.worktree.display()
        ));
        self.rules.lines().for_each(|line| page.line(line));
        if !self.hooked {
            page.line("- No hook wakes this window, so when idle, wait: `git artel next --wait`.");
        }
        match &self.coordinator {
            Some(name) if name != session => page.line(format!("{name} coordinates.")),
            Some(_) if *role != Role::Coordinator => page.line("You stand in as coordinator."),
            _ => {}
        }
        if let Some(task) = self.task.filter(|task| Some(*task) != self.next.task) {
            page.line(format!("You hold task {task}."));
        }
        if self.next.action == Action::Idle {
            return page.line("Now: idle.");
        }
        page.line("Now:");
        job(page, &self.next, PRIME_JOB_BYTES);
    }
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Answer {
        let mut page = Page::default();
        let answer = match outcome {
            Outcome::Admitted(tree) => return Answer::Admit(tree),
            Outcome::Rewritten(command) => return Answer::Rewrite(command),
            Outcome::Primed(primed) => {
                primed.render(&mut page);
                Answer::Tell
            }
            Outcome::News { mail: messages, rework } => {
                for notice in &rework {
                    page.line(clipped(&one_line(&format!("git artel: {notice}")), HOOK_LINE_BYTES));
                }
                for message in &messages {
                    page.line(format!("Crew mail {} from {}:", message.id, message.letter.from));
                    let body = &message.letter.body;
                    let lines: usize =
                        body.split_inclusive('\n').take(MESSAGE_LINES).map(str::len).sum();
                    page.block(&clipped(body, lines.min(HOOK_LINE_BYTES)));
                }
                let ids: Vec<_> = messages.iter().map(|message| message.id.to_string()).collect();
                if !ids.is_empty() {
                    page.line(format!(
                        "It stays whole in `git artel inbox` until: git artel ack {}",
                        ids.join(" ")
                    ));
                }
                Answer::Tell
            }
            Outcome::Denied(Refusal { message, hint, .. }) => {
                page.line(format!("git artel: {message}"));
                page.line(format!("hint: {hint}"));
                Answer::Deny
            }
            Outcome::Job(next) => {
                page.line("The crew has a job for you. Do it, then run `git artel next`.");
                job(&mut page, &next, HOOK_JOB_BYTES);
                Answer::Continue
            }
        };
        answer(page.printed(0).out)
    }
}
