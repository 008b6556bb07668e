//! The coordinator's rules: adding, editing and dropping tasks, and changing the settings.

use super::{
    Board,
    card::{Card, LOWEST_PRIORITY, Remark, State, TaskKind, Work},
    crew::{Actor, Power},
    format::Format,
    ids::{TaskId, listed},
    limits,
    scope::{Glob, Matcher},
};
use crate::refuse;
use anyhow::Result;
use std::collections::{BTreeSet, HashSet};

/// The fields that `add` and `edit` set. `None` leaves one as it is.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub title: Option<String>,
    pub scope: Option<Vec<Glob>>,
    pub after: Option<Vec<TaskId>>,
    /// An empty command removes the task's own.
    pub check: Option<String>,
    pub priority: Option<u8>,
    pub kind: Option<TaskKind>,
    pub body: Option<String>,
    /// Allows a title that another task has.
    pub again: bool,
}

impl Board {
    pub fn add(&mut self, actor: Actor, draft: &Draft) -> Result<Card> {
        self.require(actor, Power::Coordinate, "add a task")?;
        let id = TaskId(self.ledger()?.last_id + 1);
        let mut card = Card::new(id, String::new());
        self.fill(actor, &mut card, draft)?;
        limits::TITLE.filled(&card.title)?;
        self.update_ledger(|ledger| ledger.last_id = id.0)?;
        self.record("add", card, None)
    }

    /// Editing a parked task cuts it anew, and opens it.
    pub fn edit(&mut self, actor: Actor, id: TaskId, draft: &Draft) -> Result<Card> {
        self.require(actor, Power::Coordinate, "edit a task")?;
        let old = self.unfinished(id)?;
        let mut card = old.clone();
        self.fill(actor, &mut card, draft)?;
        if card.state.is_held() && (!card.has_bar_of(&old) || card.scope != old.scope) {
            self.refuse_overlap(&card)?;
            card.void_verdict();
            if let (State::Submitted, Some(submission)) = (card.state, &card.submission)
                && let Err(misfit) = self.fit(&card, &submission.files)
            {
                self.send_back(&mut card, &misfit.to_string())?;
            }
        }
        card.reopen_if_parked();
        if card == old { Ok(card) } else { self.record("edit", card, None) }
    }

    /// `work` is the holder's branch tip, already pinned.
    pub fn drop_task(
        &mut self,
        actor: Actor,
        id: TaskId,
        reason: Option<&str>,
        work: Option<Work>,
    ) -> Result<Card> {
        self.require(actor, Power::Coordinate, "drop a task")?;
        let mut card = self.card(id)?;
        if card.state == State::Dropped {
            return Ok(card);
        }
        self.unfinished(id)?;
        reason.map(|reason| limits::TEXT.filled(reason)).transpose()?;
        card.work = work.or(card.work);
        card.let_go(State::Dropped, reason);
        self.record("drop", card, reason)
    }

    pub fn remark(&mut self, actor: Actor, id: TaskId, text: &str) -> Result<Card> {
        self.require(actor, Power::Speak, "write a note")?;
        limits::TEXT.filled(text)?;
        let mut card = self.card(id)?;
        card.remarks.push(Remark { by: actor.name.clone(), at: actor.now, text: text.into() });
        self.save(&card)?;
        self.log("note", Some(id), text);
        Ok(card)
    }

    /// No words restore the default. A new `check` voids the verdicts that rest on the old one.
    pub fn configure(&mut self, actor: Actor, key: &str, words: &[String]) -> Result<()> {
        self.configure_in(Format::CURRENT, actor, key, words)
    }

    /// As [`configure`](Board::configure), by the rules of a format that may be an earlier one.
    pub fn configure_in(
        &mut self,
        format: Format,
        actor: Actor,
        key: &str,
        words: &[String],
    ) -> Result<()> {
        words.iter().try_for_each(|word| limits::TEXT.fits(word.len()))?;
        let old = self.config()?;
        let mut config = (*old).clone();
        config.set(key, words)?;
        if config == *old {
            return self.require(actor, Power::Coordinate, "change a setting");
        }
        let (power, value) = (old.power_to_change(&config, key, format), config.get(key)?);
        self.require(actor, power, &format!("make this change to {key}"))?;
        if config.namespace != old.namespace {
            self.require_unshared()?;
        }
        if config.check != old.check {
            for mut card in self
                .held()?
                .into_iter()
                .filter(|card| card.check.is_none() && card.submission.is_some())
            {
                card.void_verdict();
                self.save(&card)?;
            }
        }
        self.log("config", None, format!("{key} = {}", value.join(" ")).trim_end());
        self.set_config(config);
        Ok(())
    }

    /// The recently merged tasks that changed a file in this scope.
    pub fn recently_merged_in(&self, scope: &[Glob]) -> Result<Vec<Card>> {
        let recent = if scope.is_empty() { Vec::new() } else { self.ledger()?.recent.clone() };
        let mut cards: Vec<Card> =
            recent.into_iter().rev().map(|id| self.card(id)).collect::<Result<_>>()?;
        if !cards.is_empty() {
            let scope = Matcher::new(scope)?;
            cards.retain(|card| {
                card.submission
                    .iter()
                    .flat_map(|submission| &submission.files)
                    .any(|file| scope.covers(file))
            });
        }
        Ok(cards)
    }

    pub(super) fn unfinished(&self, id: TaskId) -> Result<Card> {
        let card = self.card(id)?;
        let state = card.state;
        if state.is_finished() {
            refuse!(
                Refused,
                "task {id} is {state}",
                "further work is a new task; see what is open: git artel ready"
            );
        }
        Ok(card)
    }

    pub(super) fn fill(&mut self, actor: Actor, card: &mut Card, draft: &Draft) -> Result<()> {
        let old = card.clone();
        if let Some(title) = &draft.title {
            limits::TITLE.filled(title)?;
            if let Some(twin) =
                self.titled(title)?.into_iter().find(|twin| *twin != card.id && !draft.again)
            {
                let state = self.card(twin)?.state;
                refuse!(
                    Refused,
                    "task {twin} ({state}) has this title",
                    "read it: git artel show {twin}; if this is other work, pass --again"
                );
            }
            card.title = title.clone();
        }
        if let Some(priority) = draft.priority {
            if priority > LOWEST_PRIORITY {
                refuse!(
                    Usage,
                    "there is no priority {priority}",
                    "give 0 (most urgent) to {LOWEST_PRIORITY}"
                );
            }
            card.priority = priority;
        }
        if let Some(scope) = &draft.scope {
            card.scope.clear();
            card.widen(scope)?;
        }
        if let Some(check) = &draft.check {
            card.set_check(actor.name, check)?;
        }
        if let Some(body) = &draft.body {
            limits::BODY.fits(body.len())?;
            card.body = body.clone();
        }
        if let Some(kind) = draft.kind {
            card.set_kind(actor.name, kind);
        }
        card.require_bar_kept(&old, actor.name, Format::CURRENT)?;
        draft.after.as_ref().map_or(Ok(()), |after| self.depend(card, after))
    }

    fn depend(&mut self, card: &mut Card, after: &[TaskId]) -> Result<()> {
        let id = card.id;
        for old in std::mem::take(&mut card.waits_for) {
            let mut old = self.card(old)?;
            old.blocks.retain(|blocked| *blocked != id);
            self.save(&old)?;
        }
        card.after = after.to_vec();
        card.after.sort();
        card.after.dedup();
        // Nothing can wait for a task that is only now being added.
        if id.0 <= self.ledger()?.last_id {
            self.refuse_cycle(id, &card.after)?;
        }
        for &earlier in &card.after {
            let mut dependency = self.card(earlier)?;
            match dependency.state {
                State::Merged => continue,
                State::Dropped => refuse!(
                    Refused,
                    "task {earlier} was dropped, so nothing can come after it",
                    "leave it out of --after"
                ),
                _ if card.state.is_held() => refuse!(
                    Refused,
                    "task {id} has begun, without the code of task {earlier}",
                    "first run: git artel release {id}"
                ),
                _ => {}
            }
            dependency.blocks.push(id);
            self.save(&dependency)?;
            card.waits_for.push(earlier);
        }
        Ok(())
    }

    /// Refuses if one of `earlier` is `id` or must land after it, by dependency or by number.
    pub(super) fn refuse_cycle(&self, id: TaskId, earlier: &[TaskId]) -> Result<()> {
        let mut seen = HashSet::new();
        for &start in earlier {
            let mut todo = vec![start];
            while let Some(next) = todo.pop() {
                if next == id {
                    let cycle = listed(BTreeSet::from([id, start]));
                    refuse!(
                        Refused,
                        "that makes a cycle: task {cycle} would wait forever",
                        "see what waits for what: git artel show {start}"
                    );
                }
                if seen.insert(next) {
                    todo.extend(self.landing_before(&self.card(next)?)?.iter().map(|card| card.id));
                }
            }
        }
        Ok(())
    }
}

impl Card {
    pub(super) fn widen(&mut self, globs: &[Glob]) -> Result<()> {
        let most = limits::SCOPE_GLOBS;
        if self.scope.len() + globs.len() > most {
            refuse!(
                Usage,
                "a scope holds at most {most} globs",
                "name folders instead of files: 'src/auth/**'"
            );
        }
        for glob in globs {
            if !self.scope.contains(glob) {
                self.scope.push(glob.clone());
            }
        }
        Ok(())
    }

    pub fn reopen_if_parked(&mut self) {
        if self.state == State::Parked && !self.escalated {
            (self.state, self.rejections, self.inconclusive) = (State::Open, 0, 0);
        }
    }
}
