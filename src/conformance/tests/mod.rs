//! A change, made by an operation or by hand, is put to every signer in turn. Only those who could
//! have made it with a command may sign it.

mod crew;
mod evidence;
mod first_format;
mod ledger;
mod random;
mod sharing;
mod talk;
mod tasks;

use super::check;
use crate::{
    board::{
        Board,
        card::{Card, State::*},
        format::Format,
        ids::TaskId,
        operation::Operation,
        planning::{Draft, EditTask},
        tests::{Scene, globs, name, oid, words},
    },
    ring::tests::{TASK, with_task},
};

/// `one` holds [`TASK`], and `new` is not on the crew.
const ANYONE: &str = "owner lead eye one two new";
const MEMBERS: &str = "owner lead eye one two";
const JUDGES: &str = "owner lead eye";
/// The holder, and those who coordinate.
const HOLDING: &str = "owner lead one";
const LEADS: &str = "owner lead";
const NOBODY: &str = "";

/// Who may sign the change from `old` to `new`, and what the others are told.
fn signers(old: &Board, new: &Board) -> (String, String) {
    let (paths, mut allowed, mut refusals) = (new.changed_since(old), Vec::new(), String::new());
    for signer in ANYONE.split(' ') {
        match check(old, new, &name(signer), &paths) {
            Ok(()) => allowed.push(signer),
            Err(error) => refusals += &format!("{error}\n"),
        }
    }
    (allowed.join(" "), refusals)
}

impl Scene {
    /// Asserts that just `expected` may sign a change, and that another is told `why` not.
    #[track_caller]
    fn allows<T>(&self, expected: &str, why: &str, change: impl FnOnce(&mut Scene) -> T) -> Scene {
        let mut new = self.clone();
        change(&mut new);
        let (allowed, refusals) = signers(&self.board, &new.board);
        assert_eq!(allowed, expected, "{refusals}");
        assert!(refusals.contains(why), "no {why:?} in:\n{refusals}");
        new
    }

    /// The change is what an operation does for `by`.
    #[track_caller]
    fn allows_rule(&self, expected: &str, by: &str, operation: impl Operation) -> Scene {
        self.allows(expected, "", |scene| scene.act(by, operation).map(drop).unwrap())
    }

    /// The change is to the card of [`TASK`], by hand.
    #[track_caller]
    fn allows_card(&self, expected: &str, why: &str, edit: impl FnOnce(&mut Card)) -> Scene {
        self.allows(expected, why, |scene| scene.forge_card(TASK, edit))
    }

    #[track_caller]
    fn refuses_card(&self, why: &str, edit: impl FnOnce(&mut Card)) {
        self.allows_card(NOBODY, why, edit);
    }

    fn forge_card(&mut self, id: TaskId, edit: impl FnOnce(&mut Card)) {
        let mut card = self.card(id);
        edit(&mut card);
        self.board.save(&card).unwrap();
    }

    pub(crate) fn in_first_format(mut self) -> Scene {
        self.board.records_mut().put(Format::FILE, Format::FIRST);
        self
    }
}

#[test]
fn every_operation_in_the_source_is_listed() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
    let files = walkdir::WalkDir::new(source).into_iter().map(Result::unwrap);
    let code: String = files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
    let implemented = regex::Regex::new(r"(?m)^impl Operation for (\w+)").unwrap();
    for operation in implemented.captures_iter(&code) {
        let line = format!(" {}::recognise,", &operation[1]);
        assert!(include_str!("../mod.rs").contains(&line), "OPERATIONS lacks{line}");
    }
    assert_eq!(implemented.find_iter(&code).count(), super::OPERATIONS.len());
}
