//! `send`, `inbox` and `ack` carry mail between sessions. A letter is stored on its sender's ref,
//! and stays unread until it is acknowledged, so a reader that crashes loses nothing.

use crate::{
    board::{
        Board,
        actor::Power,
        ids::{Name, listed},
        journal::Verb,
        limits,
        records::Records,
    },
    ops::{Context, read::RowLimit},
    refuse,
    ring::mail::{Letter, LetterId, outboxes, recipients},
};
use anyhow::Result;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Sent {
    pub to: Vec<Name>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Message {
    pub id: LetterId,
    #[serde(flatten)]
    pub letter: Letter,
}

/// Unacknowledged mail, oldest first.
#[derive(Debug, Default, Serialize)]
pub struct Inbox {
    pub messages: Vec<Message>,
    pub omitted: usize,
}

#[derive(Debug, Serialize)]
pub struct Acknowledged {
    pub acknowledged: Vec<LetterId>,
    pub unread: usize,
}

/// This session's mail.
#[derive(Clone, Copy)]
pub struct Mailbox<'a> {
    cx: &'a Context,
}

impl Context {
    pub fn mailbox(&self) -> Mailbox<'_> {
        Mailbox { cx: self }
    }
}

impl Mailbox<'_> {
    pub fn post(self, to: &[Name], letter: &Letter) -> Result<()> {
        self.cx.store.sessions().write(&self.cx.me, |records| {
            records.log(Verb::Send, None, format!("to {}: {}", listed(to), letter.body));
            to.iter().try_for_each(|name| records.post(name, letter.clone()).map(drop))
        })
    }

    /// The `most` oldest letters that this session has not acknowledged.
    pub fn unread(self, board: &Board, most: usize) -> Result<Inbox> {
        let (own, mut inbox) = (self.cx.store.sessions().records(&self.cx.me)?, Inbox::default());
        let mut total = 0;
        for outbox in outboxes(board)? {
            let records = self.outbox(board, &outbox)?;
            let (last, marks) = (records.posted(&self.cx.me)?, own.marks(&outbox)?);
            total += marks.unread(last).count();
            for number in marks.unread(last).take(most) {
                let mut letter = records.letter(&self.cx.me, number)?;
                if outbox != Name::board() {
                    // A sender could forge `from`, but not the ref that holds the letter.
                    letter.from = outbox.clone();
                }
                inbox
                    .messages
                    .push(Message { id: LetterId { outbox: outbox.clone(), number }, letter });
            }
        }
        inbox.messages.sort_by_key(|message| message.letter.at);
        inbox.messages.truncate(most);
        inbox.omitted = total - inbox.messages.len();
        Ok(inbox)
    }

    fn outbox(self, board: &Board, name: &Name) -> Result<Records> {
        if *name == Name::board() {
            Ok(Records::clone(board))
        } else {
            self.cx.store.sessions().records(name)
        }
    }

    fn board_for_mail(self) -> Result<Board> {
        self.cx.require(Power::Speak, "read mail")
    }
}

pub fn send(cx: &Context, address: &str, body: &str) -> Result<Sent> {
    let to = cx.inspect(|board, actor| recipients(board, actor, address))?;
    limits::MESSAGE.filled(body)?;
    cx.mailbox()
        .post(&to, &Letter { from: cx.me.clone(), at: cx.store.clock.now(), body: body.into() })?;
    Ok(Sent { to })
}

pub fn inbox(cx: &Context, limit: RowLimit) -> Result<Inbox> {
    cx.mailbox().unread(&cx.mailbox().board_for_mail()?, limit.rows())
}

pub fn ack(cx: &Context, ids: &[LetterId]) -> Result<Acknowledged> {
    let (board, me) = (cx.mailbox().board_for_mail()?, &cx.me);
    let mut posted = std::collections::HashMap::new();
    for id in ids {
        if !posted.contains_key(&id.outbox) {
            posted.insert(&id.outbox, cx.mailbox().outbox(&board, &id.outbox)?.posted(me)?);
        }
        if !(1..=posted[&id.outbox]).contains(&id.number) {
            refuse!(Usage, "{me} has no message {id}", "see yours: git artel inbox");
        }
    }
    cx.store.sessions().write(me, |records| {
        let were_unread: Vec<bool> =
            ids.iter().map(|id| records.acknowledge(id)).collect::<Result<_>>()?;
        if were_unread.contains(&true) {
            records.log(Verb::Ack, None, listed(ids));
        }
        Ok(())
    })?;
    Ok(Acknowledged { acknowledged: ids.to_vec(), unread: cx.mailbox().unread(&board, 0)?.omitted })
}
