//! Checks the records in a fetched or pushed commit before any ref moves to it. Each changed file
//! must be within the size limits, and must parse as the type that its path implies. So nothing
//! that comes from a remote can make a clone unusable. Signatures and permissions are checked in
//! `validator`.

use super::{beats::beat_time, validator::Validator};
use crate::{
    board::{
        Board,
        card::Card,
        card_path,
        gate::allowances,
        ids::{Oid, TaskId},
        limits,
        note::Note,
        records::{MAX_RECORD_BYTES, Records},
        ref_names::ref_key,
        refusal::{Kind, Refusal},
        settings::vouched,
        sharing, yaml, yaml_limits,
    },
    ring::{
        mail::{Letter, Marks},
        owner,
        spend::AgentRun,
    },
    store::BOARD_REF,
};
use anyhow::{Context, Error, Result, bail, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
use std::collections::BTreeMap;

/// Who is checking a commit. That decides which hint a malformed record gets.
#[derive(Clone, Copy)]
enum Receiver {
    /// A clone that has fetched the commit, which is therefore on the remote already.
    Clone,
    /// A server, which can still refuse the push.
    Server,
}

impl Validator<'_> {
    /// Refuses a push that every clone would refuse to fetch. `name` is the ref's name as a clone
    /// spells it, without any namespace.
    pub fn check_pushed_records(self, name: &str, old: Option<&Oid>, new: &Oid) -> Result<()> {
        match ref_key(None, name) {
            Some(key) if name != BOARD_REF => {
                self.session_records(Receiver::Server, &key, old, new)
            }
            _ => self.board_records(Receiver::Server, old, new),
        }
    }

    /// Checks a fetched board commit. Only the files that differ from `old` are read, so `old` must
    /// have passed already.
    pub(super) fn check_records(self, old: Option<&Oid>, new: &Oid) -> Result<()> {
        self.board_records(Receiver::Clone, old, new)
    }

    /// Checks the fetched tip of a session's ref. `key` is the ref's key, such as `beats/NAME`.
    pub(super) fn check_session_records(
        self,
        key: &str,
        old: Option<&Oid>,
        new: &Oid,
    ) -> Result<()> {
        self.session_records(Receiver::Clone, key, old, new)
    }

    fn board_records(self, receiver: Receiver, old: Option<&Oid>, new: &Oid) -> Result<()> {
        if old == Some(new) || self.store.last_checked.borrow().as_ref() == Some(new) {
            return Ok(());
        }
        // A board of a newer format may hold anything. Refuse it as too new, and not as malformed.
        let format = || self.store.records_at(Some(new)).ok()?.text("format.yaml").ok()?;
        if format().is_some_and(|text| yaml_limits::require_plain(&text).is_ok())
            && let Err(error) = self.store.board_at(Some(new))
            && error.is::<Refusal>()
        {
            return Err(error);
        }
        let check = || {
            let changes = self.changed_files(old, new)?;
            let (before, board) = (self.store.records_at(old)?, self.store.board_at(Some(new))?);
            let last = board.ledger()?.last_id;
            board.config()?;
            let _ =
                (board.crew()?, sharing::of(&board)?, allowances(&board)?, owner::waiting(&board)?);
            let _ = (
                board.questions().open()?,
                board.discussions().slugs()?,
                vouched(&board)?,
                board.goal()?,
                board.health()?.red.iter().try_for_each(|red| board.card(red.mend).map(drop))?,
                sharing::withheld(&board)?,
            );
            self.each_change(&changes, |path, bytes| {
                check_board_record(&board, last, path, bytes)?;
                check_common_record(&before, changes.len(), path, bytes)
            })?;
            ensure!(last == 0 || board.card(TaskId(last)).is_ok(), "it lacks task {last}");
            Ok(())
        };
        check().map_err(|error| malformed(receiver, "the board", new, error))?;
        self.store.last_checked.replace(Some(new.clone()));
        Ok(())
    }

    fn session_records(
        self,
        receiver: Receiver,
        key: &str,
        old: Option<&Oid>,
        new: &Oid,
    ) -> Result<()> {
        let check = || {
            let (changes, before) = (self.changed_files(old, new)?, self.store.records_at(old)?);
            if key.starts_with("beats/") {
                beat_time(&self.store.repo.commit(new)?.message).context("the beat has no time")?;
            }
            self.each_change(&changes, |path, bytes| match (key.starts_with("notes/"), bytes) {
                (true, Some(bytes)) => {
                    ensure!(path.matches('/').count() == 1, "no note lies there");
                    yaml::decode_all::<Note>(bytes).map(drop)
                }
                _ => check_common_record(&before, changes.len(), path, bytes),
            })
        };
        check().map_err(|error| malformed(receiver, key, new, error))
    }

    /// The files that differ between the commits, each with its new blob. All of them have passed
    /// the YAML limits, so they are safe to parse.
    fn changed_files(self, old: Option<&Oid>, new: &Oid) -> Result<Vec<(String, Option<Oid>)>> {
        let mut changes = Vec::new();
        self.store.repo.walk_untrusted(old, new, &mut |path, blob| {
            changes.push((path.to_owned(), blob));
            Ok(())
        })?;
        self.each_change(&changes, |_, bytes| bytes.map_or(Ok(()), yaml_limits::require_plain))?;
        Ok(changes)
    }

    fn each_change(
        self,
        changes: &[(String, Option<Oid>)],
        check: impl Fn(&str, Option<&[u8]>) -> Result<()>,
    ) -> Result<()> {
        let mut total = 0;
        for (path, blob) in changes {
            let bytes =
                blob.as_ref().map(|blob| self.store.repo.blob(blob, MAX_RECORD_BYTES as u64));
            let bytes = bytes.transpose()?;
            // A small tree can name one large blob at any number of paths, so the sum is limited
            // too.
            total += bytes.as_ref().map_or(0, Vec::len);
            limits::ARRIVAL.fits(total)?;
            check(path, bytes.as_deref()).with_context(|| format!("in {path:.200}"))?;
        }
        Ok(())
    }
}

/// Checks a file that only the board has. `last` is the highest task id that the board has issued,
/// and `bytes` is `None` for a deleted file.
fn check_board_record(board: &Board, last: u32, path: &str, bytes: Option<&[u8]>) -> Result<()> {
    let parts: Vec<&str> = path.split('/').collect();
    let stem = parts[parts.len() - 1].trim_end_matches(".yaml");
    let issued = |ids: &str| {
        ids.split_whitespace().try_for_each(|id| {
            ensure!((1..=last).contains(&id.parse::<TaskId>()?.0), "there is no task {id}");
            Ok(())
        })
    };
    let Some(bytes) = bytes else {
        // Only `sync --recover` deletes cards, and their ids are then above the last one issued.
        ensure!(parts[0] != "tasks" || issued(stem).is_err(), "the card is missing");
        return Ok(());
    };
    match parts[..] {
        ["tasks", ..] => {
            let card: Card = yaml::decode(bytes)?;
            ensure!(card_path(card.id) == path, "it holds task {}", card.id);
            let mut named = card.after.iter().chain(&card.waits_for).chain(&card.blocks);
            named.try_for_each(|id| issued(&id.to_string()))
        }
        ["index", _, _] => issued(&yaml::decode::<String>(bytes)?),
        ["titles", _] => yaml::decode::<BTreeMap<String, String>>(bytes)?
            .values()
            .try_for_each(|ids| issued(ids)),
        ["origins", _] => parses::<BTreeMap<String, TaskId>>(bytes),
        ["discussions", _] => board.discussions().get(&stem.parse()?).map(drop),
        ["questions", "open.yaml"] => Ok(()),
        ["questions", _, _] => board.questions().get(stem.parse()?).map(drop),
        ["index" | "titles" | "origins" | "discussions" | "questions", ..] => {
            bail!("no record lies there")
        }
        _ => Ok(()),
    }
}

/// Checks a file that may be on the board or on a session's ref. `most` is the number of changed
/// files, which bounds how many letters the change can have added.
fn check_common_record(
    before: &Records,
    most: usize,
    path: &str,
    bytes: Option<&[u8]>,
) -> Result<()> {
    let Some(bytes) = bytes else { return Ok(()) };
    match path.split('/').collect::<Vec<_>>()[..] {
        ["tasks" | "index" | "titles", ..] => Ok(()),
        ["mail", to, "last.yaml"] => {
            let (last, was) = (yaml::decode::<u32>(bytes)?, before.posted(&to.parse()?)?);
            ensure!(last.saturating_sub(was) as usize <= most, "it counts letters that it lacks");
            Ok(())
        }
        ["mail", _, _, _] => parses::<Letter>(bytes),
        ["read", _] => parses::<Marks>(bytes),
        ["runs", "last.yaml"] => parses::<u32>(bytes),
        ["runs", _, _] => parses::<AgentRun>(bytes),
        ["mail" | "read" | "runs", ..] => bail!("no record lies there"),
        _ => parses::<IgnoredAny>(bytes),
    }
}

fn parses<T: DeserializeOwned>(bytes: &[u8]) -> Result<()> {
    yaml::decode::<T>(bytes).map(drop)
}

/// The refusal for a record that failed a check. The cause is cut short, because a parser's error
/// may quote its whole input.
fn malformed(receiver: Receiver, what: &str, tip: &Oid, error: Error) -> Error {
    let hint = match receiver {
        Receiver::Clone => "the owner sets it aside: git artel sync --recover",
        Receiver::Server => "change the board only through git artel's commands",
    };
    Kind::Refused.because(
        format!("{what} at {} is malformed: {:.500}", tip.short(), format!("{error:#}")),
        hint,
    )
}
