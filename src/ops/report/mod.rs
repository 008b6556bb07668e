//! `report` sums up a period of the crew's work, by default the last night. It reads the board's
//! history, the beats and the evidence notes. `crate::night` works out where the time went.

mod events;
mod needs_owner;
mod page;
mod period;
mod task_history;
mod troubles;
mod unfinished;

pub use events::{Catch, Events, Landed, Takeover, Waived};
pub use needs_owner::{NeedsOwner, Parked};
pub use page::save;
pub use task_history::{BreakHistory, TaskHistory, task_histories};
pub use troubles::{Trouble, TroubleKind, Troubles};
pub use unfinished::Unfinished;

use super::{Context, spend::Spend};
use crate::{
    board::{
        Board,
        card::{Card, State},
        goal::Goal,
        ids::{Name, TaskId},
        journal::Verb,
    },
    night::{Account, ActivityLog, Change, since},
    ring::{
        owner,
        question::{Question, Standing},
    },
    store::Entry,
};
use anyhow::Result;
use jiff::{Timestamp, tz::TimeZone};
use period::Period;
use serde::Serialize;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    time::Duration,
};
use unfinished::Moves;

#[derive(Debug, Serialize)]
pub struct Report {
    pub since: Timestamp,
    pub until: Timestamp,
    pub goal: Option<Goal>,
    pub needs_owner: NeedsOwner,
    pub unfinished: Vec<Unfinished>,
    pub troubles: Troubles,
    pub spend: Spend,
    #[serde(flatten)]
    pub events: Events,
    /// The questions that closed, those left to their default first.
    pub decisions: Vec<Question>,
    #[serde(flatten)]
    pub account: Account,
    /// How many tasks of the whole board are in each state now.
    pub counts: BTreeMap<State, u32>,
    /// Where the HTML page was written, if one was.
    pub page: Option<PathBuf>,
    /// The tasks that were worked on, as they stand now.
    #[serde(skip)]
    pub cards: BTreeMap<TaskId, Card>,
    /// The period's board commits, except those that only add tasks.
    #[serde(skip)]
    pub journal: Vec<Entry>,
}

pub fn report(cx: &Context, since: Option<&str>) -> Result<Report> {
    let now = cx.store.clock.now();
    let since = since.map(|text| since::parse(text, &now.to_zoned_datetime(TimeZone::system())));
    let period = Period::read(&cx.store, since.transpose()?, now)?;
    let board = cx.store.board_at(period.tip.as_ref())?;
    let initial = match &period.before {
        Some(commit) => cx.store.board_at(Some(commit))?,
        None => Board::create(Default::default()),
    };
    let needs_owner = NeedsOwner::of(cx, &board, period.since)?;
    let (mut moves, mut troubles) =
        (Moves::from(&initial)?, Troubles::lasting_at(&initial, period.since)?);
    period.entries.iter().try_for_each(|entry| moves.add_new_tasks(cx, entry))?;
    let mut cards = under_way(&initial)?;
    let mut changes = vec![Change::of(&initial, period.since, &Name::owner(), &cards)?];
    let (mut events, mut before) = (Events::default(), initial.clone());
    let mut touched: BTreeSet<TaskId> = initial.held()?.iter().map(|card| card.id).collect();
    let mut journal = Vec::new();
    // Skip commits that add tasks. A new task blocks nobody, and one that was imported as finished
    // was not landed by the crew.
    let is_new = |entry: &&Entry| matches!(entry.verb(), Some(Verb::Add | Verb::Import));
    for entry in period.entries.iter().filter(|entry| !is_new(entry)) {
        let after = cx.store.board_at(Some(&entry.commit))?;
        cards = entry.tasks.iter().map(|id| after.card(*id)).collect::<Result<_>>()?;
        let by = entry.by.parse().unwrap_or_else(|_| Name::guest());
        let gate = gate_time(cx, entry, &cards)?;
        changes.push(Change { gate, ..Change::of(&after, entry.at, &by, &cards)? });
        events.add_commit(entry, &before, &after, &cards)?;
        troubles.add_commit(entry, &before, &after, &cards)?;
        moves.add_commit(entry.at, &before, &cards);
        let is_worked_on = |card: &&Card| {
            card.state.is_held() || card.escalated || entry.verb() == Some(Verb::Merge)
        };
        touched.extend(cards.iter().filter(is_worked_on).map(|card| card.id));
        journal.push(entry.clone());
        before = after;
    }
    let is_left_open = !touched.is_empty() && changes.last().is_some_and(|last| last.can_start);
    let work_waits = is_left_open || !under_way(&board)?.is_empty();
    let until = if work_waits { period.end_if_work_waits() } else { period.end_if_finished() };
    let pulses = pulses(cx, &board, &changes, &period)?;
    let cards = touched.into_iter().map(|id| Ok((id, board.card(id)?))).collect::<Result<_>>()?;
    events.finish(&board, &cards, &pulses)?;
    Ok(Report {
        since: period.since,
        until,
        goal: board.goal()?.as_deref().cloned(),
        needs_owner,
        unfinished: moves.unfinished(cx, &board)?,
        troubles,
        spend: Spend::since(cx, &board, period.since)?,
        events,
        decisions: decisions(&initial, &board)?,
        account: Account::of(&changes, pulses, until),
        counts: board.ledger()?.counts.clone(),
        page: None,
        cards,
        journal,
    })
}

/// The tasks that are held, or parked for the owner.
fn under_way(board: &Board) -> Result<Vec<Card>> {
    let mut cards = board.held()?;
    for id in owner::waiting(board)?.iter().filter_map(|item| item.task) {
        cards.extend(Some(board.card(id)?).filter(|card| card.state == State::Parked));
    }
    Ok(cards)
}

/// How long the gate ran for a merge commit; zero for any other commit.
fn gate_time(cx: &Context, entry: &Entry, cards: &[Card]) -> Result<Duration> {
    let blob = cards.first().and_then(|card| card.notes.last());
    let Some(blob) = blob.filter(|_| entry.verb() == Some(Verb::Merge)) else {
        return Ok(Duration::ZERO);
    };
    let runs = cx.store.notes().get(blob)?.pop().into_iter().flat_map(|note| note.checks);
    Ok(runs.map(|run| Duration::from_millis(run.millis)).sum())
}

/// The beats of everyone who was on the crew, back to each one's last beat before the period.
fn pulses(cx: &Context, board: &Board, changes: &[Change], period: &Period) -> Result<ActivityLog> {
    let mut pulses = ActivityLog::new(&*board.config()?, period.now);
    let members = changes.iter().flat_map(|change| &change.crew.members);
    for name in members.map(|member| &member.name).collect::<BTreeSet<_>>() {
        for beat in cx.store.beats().history(name)? {
            let at = beat?.at;
            pulses.add(name, at);
            if at <= period.since {
                break;
            }
        }
    }
    Ok(pulses)
}

/// The questions that closed during the period. Open ones are left out, since their ballots are
/// still sealed.
fn decisions(initial: &Board, board: &Board) -> Result<Vec<Question>> {
    let earlier = initial.questions().open()?.into_iter().map(|question| question.id);
    let ids = earlier.chain(initial.questions().last_id()? + 1..=board.questions().last_id()?);
    let mut questions: Vec<Question> =
        ids.map(|id| board.questions().get(id)).collect::<Result<_>>()?;
    questions.retain(|question| question.state != Standing::Open);
    questions.sort_by_key(|question| question.state != Standing::Default);
    Ok(questions)
}
