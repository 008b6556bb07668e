//! The operations that change the board's settings, the list of signers among them.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    config::Config,
    difference::Difference,
    ids::Oid,
    journal::Verb,
    limits,
    operation::{Operation, Replay},
    sharing,
};
use anyhow::Result;
use std::collections::BTreeMap;

const VOUCHED: &str = "vouched.yaml";

/// The tips of sessions' refs, by the refs' names.
pub type Tips = BTreeMap<String, Oid>;

/// Changes one setting. A new `check` voids the verdicts that rest on the old one.
#[derive(Clone)]
pub struct Configure<'a> {
    pub key: &'a str,
    /// The new value. An empty list restores the default.
    pub words: &'a [String],
}

impl Operation for Configure<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let Configure { key, words } = self;
        words.iter().try_for_each(|word| limits::TEXT.fits(word.len()))?;
        let old = board.config()?;
        let mut config = (*old).clone();
        config.set(key, words)?;
        if config == *old {
            return actor.require(board, Power::Coordinate, "change a setting");
        }
        let (power, value) = (old.power_to_change(&config, key, board.format()?), config.get(key)?);
        // Several words of a command are stored as one.
        value.iter().try_for_each(|word| limits::TEXT.fits(word.len()))?;
        actor.require(board, power, &format!("make this change to {key}"))?;
        if config.namespace != old.namespace {
            sharing::require_unshared(board)?;
        }
        if config.check != old.check {
            for mut card in board
                .held()?
                .into_iter()
                .filter(|card| card.check.is_none() && card.submission.is_some())
            {
                card.void_verdict();
                board.save(&card)?;
            }
        }
        board.log(Verb::Config, None, format!("{key} = {}", value.join(" ")).trim_end());
        board.set_config(config);
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let (old, new) = (diff.old.config()?, diff.new.config()?);
        for (key, _) in Config::KEYS.iter().filter(|_| old != new) {
            let words = &new.get(key)?;
            if old.get(key)? != *words {
                replay.attempt("change the settings", Configure { key, words });
            }
        }
        Ok(())
    }
}

/// Replaces the list of signers, and vouches for the sessions' refs as they stand. The owner's
/// signature then covers what was written before signing began, or with a key that is now retired.
#[derive(Clone)]
pub struct SetSigners {
    pub words: Vec<String>,
    pub tips: Tips,
}

impl Operation for SetSigners {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let SetSigners { words, tips } = self;
        Configure { key: "signers", words: &words }.apply(board, actor)?;
        actor.require(board, Power::Own, "set the signers")?;
        board.records_mut().update(VOUCHED, |vouched: &mut Tips| vouched.extend(tips))
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let tips = Tips::clone(&*vouched(diff.new)?);
        if *vouched(diff.old)? != tips {
            let words = diff.new.config()?.get("signers")?;
            replay.attempt("change the signers", SetSigners { words, tips });
        }
        Ok(())
    }
}

/// Where the sessions' refs stood when the list of signers last changed.
pub fn vouched(board: &Board) -> Result<std::rc::Rc<Tips>> {
    board.get_or_default(VOUCHED)
}

/// Raises the format in a commit of its own. Every write to the board raises it anyway; this is for a
/// session that is about to write a record of the current format to another ref.
#[derive(Clone)]
pub struct Upgrade;

impl Operation for Upgrade {
    type Output = ();

    fn apply(self, board: &mut Board, _: Actor) -> Result<()> {
        board.upgrade()?;
        board.log(Verb::Upgrade, None, "the board has the current format");
        Ok(())
    }

    /// Anyone may raise the format with any commit, so there is nothing to recognise.
    fn recognise(_: &Difference, _: &mut Replay) -> Result<()> {
        Ok(())
    }
}
