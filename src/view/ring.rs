//! Renders the results of `next` and `tick`, and those of the verbs for messages, votes and the
//! owner's queue.

use super::{Page, Render, Reply};
use crate::{
    board::{ids::listed, refusal::Kind},
    ops::{
        observe::Observed,
        read::ROWS,
        ring::{
            mail::{Acknowledged, Inbox, Sent},
            next::Next,
            owner::{HandledItem, OwnerQueue},
            question::Questions,
            tick::Ticked,
        },
    },
    ring::{
        owner::Item,
        question::{Question, Standing},
    },
};

impl From<Observed> for Reply {
    fn from(observed: Observed) -> Reply {
        match observed {
            Observed::Judged(judged) => Reply::from(*judged),
            Observed::Merged(merged) => Reply::from(*merged),
        }
    }
}

impl Render for Next {
    fn render(&self, page: &mut Page) {
        page.line(self.headline());
        self.facts.iter().for_each(|fact| page.line(fact));
        page.line(format!("run: {}", self.command));
        self.ring.trouble.iter().for_each(|trouble| page.warn(trouble));
    }

    fn exit_code(&self) -> u8 {
        if self.action.is_job() { 0 } else { Kind::Nothing as u8 }
    }
}

impl Render for Ticked {
    fn render(&self, page: &mut Page) {
        self.done.iter().for_each(|line| page.line(line));
        self.trouble.iter().for_each(|trouble| page.warn(trouble));
    }
}

impl Render for Sent {
    fn render(&self, page: &mut Page) {
        page.line(format!("sent to {}", listed(&self.to)));
    }
}

impl Render for Inbox {
    fn render(&self, page: &mut Page) {
        for message in &self.messages {
            page.line(format!("{} from {}:", message.id, message.letter.from));
            page.block(&message.letter.body);
        }
        page.omitted(self.omitted);
        let ids: Vec<String> =
            self.messages.iter().take(ROWS).map(|message| message.id.to_string()).collect();
        page.hint(if ids.is_empty() {
            "no unread mail".into()
        } else {
            format!("they show again until you run: git artel ack {}", ids.join(" "))
        });
    }
}

impl Render for Acknowledged {
    fn render(&self, page: &mut Page) {
        page.line(format!("acknowledged {}; {} unread", listed(&self.acknowledged), self.unread));
    }
}

fn question(page: &mut Page, question: &Question) {
    page.line(format!("question {}, from {}: {}", question.id, question.by, question.asked.text));
    page.block(&question.result());
    if question.state == Standing::Open {
        page.block(&format!("options: {}", question.asked.options.join(" | ")));
    }
    question.ballots.iter().for_each(|(voter, ballot)| {
        page.block(&format!("{voter}, for {}: {}", ballot.option, ballot.reason))
    });
}

impl Render for Question {
    fn render(&self, page: &mut Page) {
        question(page, self);
        if self.state == Standing::Open {
            page.hint("do not wait for it: the asker gets the result by mail");
        }
    }
}

impl Render for Questions {
    fn render(&self, page: &mut Page) {
        self.questions.iter().for_each(|each| question(page, each));
        page.omitted(self.omitted);
    }
}

fn item(page: &mut Page, item: &Item) {
    page.line(format!(
        "item {}, from {}{}:",
        item.id,
        item.discussion
            .as_ref()
            .map_or(item.by.to_string(), |slug| format!("the discussion {slug}")),
        item.task.map(|task| format!(", on task {task}")).unwrap_or_default()
    ));
    page.block(&item.text);
}

impl Render for HandledItem {
    fn render(&self, page: &mut Page) {
        let task = self
            .item
            .task
            .zip(self.task_state)
            .map(|(id, state)| format!("; task {id} is {state}"))
            .unwrap_or_default();
        page.line(format!(
            "item {} {}{task}",
            self.item.id,
            if self.answered { "is answered" } else { "waits for the owner" }
        ));
        self.trouble.iter().for_each(|trouble| page.warn(trouble));
        if !self.answered {
            page.hint("silence is not consent; go on with other work: git artel next");
        }
    }
}

impl Render for OwnerQueue {
    fn render(&self, page: &mut Page) {
        self.items.iter().for_each(|each| item(page, each));
        page.omitted(self.omitted);
        if self.items.is_empty() {
            page.hint("nothing waits for the owner");
        } else if self.items.iter().any(|item| item.discussion.is_none()) {
            page.hint("answer one: git artel answer ID TEXT");
        }
    }
}
