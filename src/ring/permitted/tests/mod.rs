//! Each change, made by a rule or by hand, is put to every signer; only some may have made it.

mod cards;
mod crew;
mod evidence;
mod ledger;
mod talk;

use super::permitted;
use crate::{
    board::{
        Board,
        card::{Card, State::*},
        crew::Actor,
        format::Format,
        ids::TaskId,
        planning::Draft,
        tests::{Scene, globs, name, oid, words},
    },
    ring::tests::{TASK, with_task},
};
use anyhow::Result;

/// `one` holds [`TASK`], and `new` is not on the crew.
const ANYONE: &str = "owner lead eye one two new";
const MEMBERS: &str = "owner lead eye one two";
/// Those who have to do with a submitted task.
const INVOLVED: &str = "owner lead eye one";
const JUDGES: &str = "owner lead eye";
/// The holder, and those who coordinate.
const HOLDING: &str = "owner lead one";
const LEADS: &str = "owner lead";
const NOBODY: &str = "";

impl Scene {
    /// Asserts that just `signers` may make a change, and that another is told `why` not.
    #[track_caller]
    fn allows<T>(&self, signers: &str, why: &str, change: impl FnOnce(&mut Scene) -> T) -> Scene {
        let mut new = self.clone();
        change(&mut new);
        let paths = new.board.changed_since(&self.board);
        let (mut allowed, mut refusals) = (Vec::new(), String::new());
        for signer in ANYONE.split(' ') {
            match permitted(&self.board, &new.board, &name(signer), &paths) {
                Ok(()) => allowed.push(signer),
                Err(error) => refusals += &format!("{error}\n"),
            }
        }
        assert_eq!(allowed.join(" "), signers, "{refusals}");
        assert!(refusals.contains(why), "no {why:?} in:\n{refusals}");
        new
    }

    /// The change is what a rule does for `by`.
    #[track_caller]
    fn allows_rule<T>(
        &self,
        signers: &str,
        by: &str,
        rule: impl FnOnce(&mut Board, Actor) -> Result<T>,
    ) -> Scene {
        self.allows(signers, "", |scene| scene.act(by, rule).unwrap())
    }

    /// The change is to the card of [`TASK`].
    #[track_caller]
    fn allows_card(&self, signers: &str, why: &str, edit: impl FnOnce(&mut Card)) -> Scene {
        let mut card = self.card(TASK);
        edit(&mut card);
        self.allows(signers, why, |scene| scene.board.save(&card).unwrap())
    }
}
