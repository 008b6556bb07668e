//! Says which jobs need no model, and what does them. A keeper runs these itself, and so does
//! `verify --loop`.

use super::{action::Action, next::Job, owner::last_answer};
use crate::board::{card::Card, config::Config, ids::TaskId, verdict::Shortfall};

/// A command that takes no judgement.
#[derive(Clone, Debug, PartialEq)]
pub enum Automatic {
    /// `None` is all that is verified.
    Merge(Option<TaskId>),
    Verify(TaskId),
    /// With the reason.
    Reject(TaskId, String),
}

impl Automatic {
    /// The command for a job that no model would do better.
    pub fn for_job(job: &Job, config: &Config) -> Option<Automatic> {
        // Someone has to read what the owner said about a task before it lands.
        let is_plain = |card: &Card| last_answer(card).is_none();
        match job {
            Job::Merge(cards) if cards.iter().all(is_plain) => Some(Automatic::Merge(None)),
            Job::MergeAlone(card) if is_plain(card) => Some(Automatic::Merge(Some(card.id))),
            Job::On(Action::Verify | Action::Judge, card) if has_breaks_to_try(card, config) => {
                Some(Automatic::Verify(card.id))
            }
            _ => None,
        }
    }

    /// The command for a job of an observer that has no model. `None` if it must leave the job.
    pub fn without_model(job: &Job, config: &Config) -> Option<Automatic> {
        match job {
            Job::On(Action::Verify | Action::Judge, card) => Some(Automatic::judging(card, config)),
            _ => Automatic::for_job(job, config),
        }
    }

    /// The next step for a submitted task, with no model. It never waives, and so rejects any finding.
    pub fn judging(card: &Card, config: &Config) -> Automatic {
        let verdict = card.verdict.as_ref().filter(|_| !has_breaks_to_try(card, config));
        let reason = verdict.and_then(|verdict| match card.shortfall(verdict)? {
            Shortfall::NoCatch => Some(
                "no break was caught; submit with one that the tests catch: --replace FILE OLD NEW"
                    .into(),
            ),
            _ => Some(verdict.objections()),
        });
        reason.map_or(Automatic::Verify(card.id), |reason| Automatic::Reject(card.id, reason))
    }

    /// The arguments of `git artel`.
    pub fn args(&self) -> Vec<String> {
        match self {
            Automatic::Merge(None) => vec!["merge".into()],
            Automatic::Merge(Some(id)) => vec!["merge".into(), id.to_string()],
            Automatic::Verify(id) => vec!["verify".into(), id.to_string()],
            Automatic::Reject(id, reason) => {
                vec!["reject".into(), id.to_string(), format!("--reason={reason}")]
            }
        }
    }
}

fn has_breaks_to_try(card: &Card, config: &Config) -> bool {
    card.verdict.as_ref().is_none_or(|verdict| verdict.untried > 0 && config.max_breaks.0 > 0)
}
