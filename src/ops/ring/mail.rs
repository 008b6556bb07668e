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
    process::file::replace,
    refuse,
    ring::mail::{Letter, LetterId, outboxes, recipients},
};
use anyhow::Result;
use serde::Serialize;
use std::{collections::BTreeSet, path::PathBuf};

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
    /// After `ack --all`, the mail that the session had not been shown.
    pub unseen: Vec<Message>,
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
        self.unread_by(&self.cx.me, board, most)
    }

    pub fn unread_by(self, reader: &Name, board: &Board, most: usize) -> Result<Inbox> {
        let (own, mut inbox) = (self.cx.store.sessions().records(reader)?, Inbox::default());
        let mut total = 0;
        for outbox in outboxes(board)? {
            let records = self.outbox(board, &outbox)?;
            let (last, marks) = (records.posted(reader)?, own.marks(&outbox)?);
            total += marks.unread(last).count();
            for number in marks.unread(last).take(most) {
                let mut letter = records.letter(reader, number)?;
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

    /// Remembers, in this clone, that the session has been shown these messages. If that fails,
    /// `ack --all` only prints more.
    pub fn mark_shown(self, messages: &[Message]) {
        let mark = || {
            let mut ids = self.shown()?;
            ids.extend(messages.iter().map(|message| message.id.clone()));
            replace(&self.shown_file(), String::from_iter(ids.iter().map(|id| format!("{id}\n"))))
        };
        if !messages.is_empty()
            && let Err(error) = mark()
        {
            tracing::debug!("the mail that was shown is not recorded: {error:#}");
        }
    }

    /// The messages that the session has been shown, and has not acknowledged.
    fn shown(self) -> Result<BTreeSet<LetterId>> {
        let own = self.cx.store.sessions().records(&self.cx.me)?;
        let text = std::fs::read_to_string(self.shown_file()).unwrap_or_default();
        let is_unread = |id: &LetterId| own.marks(&id.outbox).is_ok_and(|it| !it.has(id.number));
        Ok(text.lines().filter_map(|id| id.parse().ok()).filter(is_unread).collect())
    }

    fn shown_file(self) -> PathBuf {
        self.cx.store.local().join("cache/shown").join(self.cx.me.as_str())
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
    let inbox = cx.mailbox().unread(&cx.mailbox().board_for_mail()?, limit.rows())?;
    cx.mailbox().mark_shown(&inbox.messages);
    Ok(inbox)
}

/// Acknowledges every message, and returns those that the session had not been shown.
pub fn ack_all(cx: &Context) -> Result<Acknowledged> {
    let (mailbox, board) = (cx.mailbox(), cx.mailbox().board_for_mail()?);
    let (shown, mut unseen) = (mailbox.shown()?, mailbox.unread(&board, usize::MAX)?.messages);
    let acknowledged = ack(cx, &Vec::from_iter(unseen.iter().map(|message| message.id.clone())))?;
    unseen.retain(|message| !shown.contains(&message.id));
    Ok(Acknowledged { unseen, ..acknowledged })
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
    let unread = cx.mailbox().unread(&board, 0)?.omitted;
    Ok(Acknowledged { acknowledged: ids.to_vec(), unread, unseen: Vec::new() })
}
