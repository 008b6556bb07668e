//! The operations on a question: asking it, voting on it, and closing it. See `question`.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    mail::tell,
    question::{Asked, Ballot, Question, REGISTER, Register, Standing, VOTERS, fold, path},
};
use crate::{
    board::{
        Board,
        actor::{Actor, Power},
        card::{Remark, State},
        difference::{Changed, Difference},
        format::Format,
        ids::Name,
        journal::Verb,
        limits,
        operation::{ANY_WORDS, Operation, Replay},
        sealed::Seal,
        suspension::overrule,
    },
    refuse,
};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};

const MAJORITY: usize = 2;
const MOST_OPTIONS: usize = 20;

/// Fetches a sealed ballot from its voter's ref.
pub type BallotReader<'a> = &'a dyn Fn(&Name, &Seal) -> Result<Option<Ballot>>;

/// Opens a question under the next id.
#[derive(Clone)]
pub struct Ask<'a> {
    pub asked: &'a Asked,
    /// The only voters, if they are not to be the crew.
    pub panel: &'a [Name],
}

impl Operation for Ask<'_> {
    type Output = Question;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Question> {
        let Ask { asked, panel } = self;
        actor.require(board, Power::Speak, "ask")?;
        [&asked.text, &asked.undo_cost]
            .into_iter()
            .try_for_each(|text| limits::TEXT.filled(text))?;
        asked.options.iter().try_for_each(|option| limits::OPTION.filled(option))?;
        let distinct =
            asked.options.iter().map(|option| fold(option)).collect::<BTreeSet<_>>().len();
        if distinct != asked.options.len() || !(2..=MOST_OPTIONS).contains(&distinct) {
            refuse!(
                Usage,
                "a question needs 2 to {MOST_OPTIONS} options that differ",
                "give each as --option TEXT"
            );
        }
        let asked = Asked { default: asked.option(&asked.default)?, ..asked.clone() };
        let card = asked.task.map(|id| board.card(id)).transpose()?;
        let closes_at = actor.now.checked_add(time_to_vote(board)?)?;
        let id = board.records_mut().update(REGISTER, |register: &mut Register| {
            register.last += 1;
            register.open.insert(register.last);
            register.last
        })?;
        // In format 1, a card did not name its questions.
        if let Some(mut card) = card
            && board.format()? > Format::FIRST
        {
            card.questions.push(id);
            board.save(&card)?;
        }
        board.log(Verb::Ask, asked.task, format!("question {id}: {}", asked.text));
        let question = Question {
            id,
            state: Standing::Open,
            decision: None,
            asked,
            by: actor.name.clone(),
            at: actor.now,
            closes_at,
            panel: panel.to_vec(),
            seals: BTreeMap::new(),
            ballots: BTreeMap::new(),
        };
        board.records_mut().put(&path(id), question.clone());
        Ok(question)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Changed { old: None, new }) = changed_questions(diff)?.first() {
            replay.attempt_at(
                new.at,
                "ask a question",
                Ask { asked: &new.asked, panel: &new.panel },
            );
        }
        Ok(())
    }
}

/// Puts a question that its panel could not settle to the crew, with the full time to vote.
#[derive(Clone)]
pub struct DismissPanel<'a> {
    pub id: u32,
    pub why: &'a str,
}

impl Operation for DismissPanel<'_> {
    type Output = Question;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Question> {
        let DismissPanel { id, why } = self;
        let mut question = board.questions().get(id)?;
        if !question.panel.contains(actor.name) {
            actor.require(board, Power::Speak, "dismiss a panel")?;
        }
        if question.state == Standing::Open && !question.panel.is_empty() {
            (question.panel, question.closes_at) =
                (Vec::new(), actor.now.checked_add(time_to_vote(board)?)?);
            board.log(
                Verb::Ask,
                question.asked.task,
                format!("question {id} goes to the crew: {why}"),
            );
            board.records_mut().put(&path(id), question.clone());
        }
        Ok(question)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Changed { old: Some(old), new }) = changed_questions(diff)?.first()
            && old.panel != new.panel
        {
            let (id, now) = (old.id, new.closes_at.checked_sub(time_to_vote(diff.old)?)?);
            let what = format!("dismiss the panel of question {id}");
            replay.attempt_at(now, what, DismissPanel { id, why: ANY_WORDS });
        }
        Ok(())
    }
}

/// Records the seal of a ballot that is on the voter's own ref, and closes the question if it can.
#[derive(Clone)]
pub struct Vote<'a> {
    pub id: u32,
    pub seal: &'a Seal,
    pub open: BallotReader<'a>,
}

impl Operation for Vote<'_> {
    type Output = Question;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Question> {
        let Vote { id, seal, open } = self;
        let mut question = board.questions().votable(actor, id)?;
        question.seals.insert(actor.name.clone(), seal.clone());
        board.log(Verb::Vote, question.asked.task, format!("a sealed ballot on question {id}"));
        count_ballots(board, actor, question, open)
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        if let Some(Changed { old: Some(old), new }) = changed_questions(diff)?.first()
            && let Some(seal) = new.seals.get(diff.by).filter(|_| old.seals != new.seals)
        {
            let (id, open) =
                (old.id, &|voter: &Name, _: &Seal| Ok(new.ballots.get(voter).cloned()));
            replay.attempt(format!("vote on question {id}"), Vote { id, seal, open });
        }
        Ok(())
    }
}

/// Closes every question whose time is up.
#[derive(Clone)]
pub struct CloseOverdue<'a> {
    pub open: BallotReader<'a>,
}

impl Operation for CloseOverdue<'_> {
    type Output = Vec<Question>;

    fn apply(self, board: &mut Board, actor: Actor) -> Result<Vec<Question>> {
        let CloseOverdue { open } = self;
        actor.require(board, Power::Speak, "close a question")?;
        board
            .questions()
            .overdue(actor.now)?
            .into_iter()
            .map(|question| count_ballots(board, actor, question, open))
            .collect()
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let mut closed = changed_questions(diff)?;
        closed.retain(|question| question.new.state != Standing::Open);
        if !closed.is_empty() {
            let open = &|voter: &Name, seal: &Seal| {
                let mut sealed = closed.iter().filter(|it| it.new.seals.get(voter) == Some(seal));
                Ok(sealed.find_map(|it| it.new.ballots.get(voter)).cloned())
            };
            replay.attempt("close questions", CloseOverdue { open });
        }
        Ok(())
    }
}

/// Opens the ballots, and closes the question if two agree, all are in, or its time is up.
fn count_ballots(
    board: &mut Board,
    actor: Actor,
    mut question: Question,
    open: BallotReader,
) -> Result<Question> {
    let mut ballots = BTreeMap::new();
    for (voter, seal) in &question.seals {
        ballots.extend(open(voter, seal)?.map(|ballot| (voter.clone(), ballot)));
    }
    let agreed = question.asked.options.iter().find(|option| is_agreed(&ballots, option)).cloned();
    if agreed.is_some() || question.seals.len() >= VOTERS || question.closes_at <= actor.now {
        question.state = if agreed.is_some() { Standing::Decided } else { Standing::Default };
        question.decision = agreed.or(Some(question.asked.default.clone()));
        question.ballots = ballots;
        let (id, result) = (question.id, question.result());
        board
            .records_mut()
            .update(REGISTER, |register: &mut Register| register.open.remove(&id))?;
        board.records_mut().log_first(
            Verb::Settle,
            question.asked.task,
            format!("question {id}: {result}"),
        );
        let reasons: String = question
            .ballots
            .iter()
            .map(|(voter, ballot)| format!("\n{voter}, for {}: {}", ballot.option, ballot.reason))
            .collect();
        tell(
            board,
            actor,
            &question.by,
            format!("Question {id}, {result}\nYou asked: {}{reasons}", question.asked.text),
        )?;
        overturn(board, actor, &question)?;
    }
    board.records_mut().put(&path(question.id), question.clone());
    Ok(question)
}

/// Brings a decision against the default to the question's task, whose work went on with the default.
/// In format 1, only the asker heard of it.
fn overturn(board: &mut Board, actor: Actor, question: &Question) -> Result<()> {
    let (Some(id), Some(decision)) = (question.asked.task, question.overturning()) else {
        return Ok(());
    };
    if board.format()? == Format::FIRST {
        return Ok(());
    }
    let mut card = board.card(id)?;
    let was = card.state;
    card.overturned.push(question.id);
    card.remarks.push(Remark { by: Name::board(), at: actor.now, text: decision.clone() });
    overrule(board, &mut card, &decision)?;
    board.save(&card)?;
    if was.is_handed_in() {
        let detail = format!("question {} overturned its default", question.id);
        board.record(Verb::Rework, card, Some(&detail))?;
    } else if was == State::Merged {
        let to = board.crew()?.coordinator.clone().unwrap_or_else(Name::owner);
        let letter = format!(
            "Task {id} has merged, and since then {decision}\nTo undo the default: {}\nIf the work must change, add a task: git artel add TITLE --from {id}",
            question.asked.undo_cost
        );
        tell(board, actor, &to, letter)?;
    } else if let Some(holder) = card.holder.filter(|holder| *holder != question.by) {
        tell(board, actor, &holder, format!("Task {id} must follow a vote: {decision}"))?;
    }
    Ok(())
}

fn is_agreed(ballots: &BTreeMap<Name, Ballot>, option: &str) -> bool {
    ballots.values().filter(|ballot| ballot.option == option).count() >= MAJORITY
}

fn time_to_vote(board: &Board) -> Result<std::time::Duration> {
    let config = board.config()?;
    Ok(config.vote_within.unwrap_or(config.tick).0)
}

fn changed_questions(diff: &Difference) -> Result<Vec<Changed<Question>>> {
    diff.records(|path| path.starts_with("questions/") && path != REGISTER)
}
