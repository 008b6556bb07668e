//! Renders the results of `next` and `tick`, and those of the verbs for messages, votes and the
//! owner's queue.

use super::{Page, Render, Reply};
use crate::{
    board::{card::State, ids::listed, refusal::Kind},
    ops::{
        observe::Observed,
        ring::{
            mail::{Acknowledged, Inbox, Message, Sent},
            next::Next,
            owner::{HandledItem, OwnerQueue, WaitingItem},
            question::Questions,
            tick::Ticked,
        },
    },
    ring::question::{Question, Standing},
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

fn messages(page: &mut Page, messages: &[Message]) {
    for message in messages {
        page.line(format!("{} from {}:", message.id, message.letter.from));
        page.block(&message.letter.body);
    }
}

impl Render for Inbox {
    fn render(&self, page: &mut Page) {
        messages(page, &self.messages);
        if self.omitted > 0 {
            page.line(format!("… and {} more (git artel inbox --all)", self.omitted));
        }
        page.hint(match self.messages.first() {
            None => "no unread mail".into(),
            Some(first) => format!(
                "they show again until you run `git artel ack --all`, or for one, `git artel ack {}`",
                first.id
            ),
        });
    }
}

impl Render for Acknowledged {
    fn render(&self, page: &mut Page) {
        let ids = if self.acknowledged.is_empty() {
            "nothing".into()
        } else {
            listed(&self.acknowledged)
        };
        page.line(format!("acknowledged {ids}; {} unread", self.unread));
        if !self.unseen.is_empty() {
            page.line("you had not been shown these:");
            messages(page, &self.unseen);
        }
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

fn item(page: &mut Page, WaitingItem { item, resumes_as }: &WaitingItem) {
    page.line(format!(
        "item {}, from {}{}:",
        item.id,
        item.discussion
            .as_ref()
            .map_or(item.by.to_string(), |slug| format!("the discussion {slug}")),
        item.task.map(|task| format!(", on task {task}")).unwrap_or_default()
    ));
    page.block(&item.text);
    if let (Some(task), Some(state)) = (item.task, resumes_as.filter(|it| it.is_handed_in())) {
        let once = if state == State::Verified { "" } else { " once it is verified" };
        page.line(format!(
            "task {task} was {state}: a plain answer, even \"No\", lets it land{once}"
        ));
        page.line(format!("to send it back instead: git artel answer {} TEXT --rework", item.id));
    }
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
        self.obstacle.iter().for_each(|obstacle| page.line(obstacle));
        if let (Some(id), Some(state)) =
            (self.item.task, self.task_state.filter(|it| it.is_handed_in()))
        {
            let when = if state == State::Verified {
                "with the next merge"
            } else {
                "once it is verified"
            };
            page.line(format!(
                "it lands {when}, whatever your answer says; to stop that, open it again: git artel release {id}"
            ));
        }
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
        } else if self.items.iter().any(|each| each.item.discussion.is_none()) {
            page.hint("answer one: git artel answer ID TEXT");
        }
    }
}
