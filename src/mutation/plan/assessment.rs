//! Interprets the outcomes so far: which breaks to try next, which to report, and the status of
//! each line. It is a pure function of the plan and the outcomes, and the experiment computes it
//! again as results come in.

use super::break_plan::{Basis, BreakPlan, ChangedLine, Obstacle, Purpose};
use crate::{
    board::{
        account::{Account, Line, Status},
        evidence::Outcome,
    },
    mutation::breaks::short_id,
};
use std::collections::BTreeSet;

/// A plan, together with the outcomes that are known at one moment.
pub(in crate::mutation) struct Assessment<'a> {
    plan: &'a BreakPlan,
    /// One for each item; `None` while it is untried.
    outcomes: &'a [Option<Outcome>],
    /// For each block, whether a break in it was noticed.
    has_catch: Vec<bool>,
    /// For each block that no test runs, the trap that showed it: its own, or an outer block's.
    unreached: Vec<Option<usize>>,
}

/// What one item says about the lines that it judges. The index is the item to report, which may be
/// a trap or a wider break that subsumes this one.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Pending(usize),
    Noticed(usize),
    Survived(usize),
    Unviable(usize),
}

/// A line of the account, with what is needed to group unexamined lines into findings.
struct Row<'a> {
    line: Line,
    text: &'a str,
    /// Why the line is unexamined, if it is.
    obstacle: Option<Obstacle>,
}

impl<'a> Assessment<'a> {
    pub fn of(plan: &'a BreakPlan, outcomes: &'a [Option<Outcome>]) -> Assessment<'a> {
        let mut has_catch = vec![false; plan.blocks.len()];
        let is_noticed = |index: usize| outcomes[index].is_some_and(Outcome::is_noticed);
        for (index, item) in plan.items.iter().enumerate() {
            if is_noticed(index) || item.opposite.is_some_and(is_noticed) {
                std::iter::successors(item.block, |&it| plan.blocks[it].parent)
                    .for_each(|it| has_catch[it] = true);
            }
        }
        let mut unreached: Vec<Option<usize>> = Vec::new();
        for (block, has_catch) in plan.blocks.iter().zip(&has_catch) {
            let own =
                block.trap.filter(|&trap| outcomes[trap] == Some(Outcome::Survived) && !has_catch);
            unreached.push(block.parent.and_then(|parent| unreached[parent]).or(own));
        }
        Assessment { plan, outcomes, has_catch, unreached }
    }

    fn state(&self, index: usize) -> State {
        let item = &self.plan.items[index];
        let trap = |block: Option<usize>| self.unreached[block?];
        let opposite =
            item.opposite.filter(|&it| self.outcomes[it].is_some_and(Outcome::is_noticed));
        let subsumer = item.subsumed_by.first().and_then(|&first| match self.state(first) {
            State::Survived(wider) if self.outcomes[first].is_none() => Some(wider),
            State::Survived(wider) => item
                .subsumed_by
                .iter()
                .all(|&it| self.outcomes[it] == Some(Outcome::Survived))
                .then_some(wider),
            _ => None,
        });
        match (trap(item.block).or(subsumer), opposite, self.outcomes[index]) {
            (Some(whole), ..) => State::Survived(whole),
            (.., Some(Outcome::Caught | Outcome::Timeout)) => State::Noticed(index),
            (_, Some(opposite), _) => State::Noticed(opposite),
            (.., None) => State::Pending(index),
            // If a surviving condition leads into a block that no test runs, report only that
            // block's trap.
            (.., Some(Outcome::Survived)) => State::Survived(trap(item.opens).unwrap_or(index)),
            (.., Some(Outcome::Unviable)) => State::Unviable(index),
        }
    }

    /// The states that decide a line: those of its tiers down to the first with a break that is not
    /// unviable, and those of any supplied breaks that survived.
    fn deciding_states(&self, tiers: &[Vec<usize>]) -> Vec<State> {
        let mut states: Vec<State> = Vec::new();
        for tier in tiers {
            let is_decided = states.iter().any(|it| !matches!(it, State::Unviable(_)));
            let counts = |(index, state): &(usize, State)| {
                let is_given = self.plan.items[*index].purpose == Purpose::Given;
                !is_decided || is_given && matches!(state, State::Survived(_))
            };
            states
                .extend(tier.iter().map(|&it| (it, self.state(it))).filter(counts).map(|it| it.1));
        }
        states
    }

    /// The states of all items that count: the given and primary ones, and those that decide a
    /// line.
    fn states(&self) -> impl Iterator<Item = State> {
        let items = self.plan.items.iter().enumerate();
        let always =
            items.filter(|(_, item)| matches!(item.purpose, Purpose::Given | Purpose::Primary));
        let of_lines = self.plan.lines.iter().flat_map(|changed| match &changed.basis {
            Basis::Judged(tiers) => self.deciding_states(tiers),
            _ => Vec::new(),
        });
        always.map(|(index, _)| self.state(index)).chain(of_lines)
    }

    /// The items that count and are still untried.
    pub fn pending(&self) -> BTreeSet<usize> {
        self.states()
            .filter_map(|it| if let State::Pending(index) = it { Some(index) } else { None })
            .collect()
    }

    /// The items that the evidence lists.
    pub fn reported(&self) -> BTreeSet<usize> {
        let reported = self.states().filter_map(|state| match state {
            State::Pending(_) => None,
            State::Noticed(index) | State::Survived(index) | State::Unviable(index) => Some(index),
        });
        reported.collect()
    }

    /// The items whose outcomes the evidence rests on: the reported ones, and those that had to survive
    /// with them.
    pub fn relied_on(&self) -> BTreeSet<usize> {
        let (mut relied_on, items) = (self.reported(), &self.plan.items);
        let opposites = Vec::from_iter(relied_on.iter().filter_map(|&it| items[it].opposite));
        relied_on.extend(opposites);
        relied_on.extend((0..items.len()).filter(|it| items[*it].subsumed_by.contains(it)));
        let is_part_of_a_finding = |&it: &usize| {
            self.outcomes[it] == Some(Outcome::Survived)
                && items[it].opens.is_some_and(|block| self.unreached[block].is_some())
                && items[it].block.is_none_or(|block| self.unreached[block].is_none())
        };
        relied_on.extend((0..items.len()).filter(is_part_of_a_finding));
        relied_on
    }

    /// The reported survivors that no follow-up can turn into a catch, or into a part of another finding.
    pub fn settled_survivors(&self) -> impl Iterator<Item = usize> {
        let is_settled = |&index: &usize| {
            self.outcomes[index] == Some(Outcome::Survived)
                && self.follow_ups(index).all(|it| self.outcomes[it].is_some())
        };
        self.reported().into_iter().filter(is_settled)
    }

    fn follow_ups(&self, survivor: usize) -> impl Iterator<Item = usize> {
        self.plan.items[survivor].opposite.into_iter().chain(self.trap_around(survivor))
    }

    /// The trap that shows which tests run an item's block.
    pub fn trap_around(&self, index: usize) -> Option<usize> {
        self.plan.blocks[self.plan.items[index].block?].trap
    }

    /// The items to try next. In each block, only one break is tried at first. The others, and
    /// those of nested blocks, wait until a catch or the block's trap has shown that some test runs
    /// the block.
    pub fn wanted(&self) -> Vec<usize> {
        let BreakPlan { items, blocks, .. } = self.plan;
        let mut wanted = Vec::new();
        let mut is_probing = vec![false; blocks.len()];
        for index in
            self.reported().into_iter().filter(|&it| self.outcomes[it] == Some(Outcome::Survived))
        {
            if let Some(next) = self.follow_ups(index).find(|&it| self.outcomes[it].is_none()) {
                wanted.push(next);
                items[index].block.into_iter().for_each(|block| is_probing[block] = true);
            }
        }
        let pending = self.pending();
        let mut leaders: Vec<Option<usize>> = vec![None; blocks.len()];
        let is_free = |&&index: &&usize| {
            items[index].subsumed_by.iter().all(|&it| it >= index || !pending.contains(&it))
        };
        for &index in pending.iter().rev().filter(is_free) {
            items[index].block.into_iter().for_each(|block| leaders[block] = Some(index));
        }
        let mut is_open: Vec<bool> = Vec::new();
        for (index, block) in blocks.iter().enumerate() {
            let is_outer_open = block.parent.is_none_or(|parent| is_open[parent]);
            let is_known =
                self.has_catch[index] || block.trap.is_none_or(|it| self.outcomes[it].is_some());
            is_open.push(
                is_outer_open && (is_known || leaders[index].is_none() && !is_probing[index]),
            );
            wanted.extend(
                leaders[index].filter(|_| is_outer_open && !is_known && !is_probing[index]),
            );
        }
        let is_reached = |&&index: &&usize| items[index].block.is_none_or(|it| is_open[it]);
        wanted.extend(pending.iter().filter(is_free).filter(is_reached));
        wanted.sort_by_key(|&index| (items[index].purpose != Purpose::Given, index));
        wanted.dedup();
        wanted
    }

    /// The status of every changed line. `catcher` describes what caught an item. Neighbouring
    /// lines that are unexamined for the same reason share one finding.
    pub fn account(&self, catcher: &dyn Fn(usize) -> String) -> Account {
        let rows = Vec::from_iter(self.plan.lines.iter().map(|it| self.row(it, catcher)));
        let mut account = Account::default();
        let is_one_finding = |Row { line: a, obstacle, .. }: &Row, Row { line: b, .. }: &Row| {
            let must_be_adjacent = matches!(obstacle, Some(Obstacle::NoResult | Obstacle::NoBreak));
            (&a.file, a.deleted, &a.why) == (&b.file, b.deleted, &b.why)
                && (a.line + 1 == b.line || !must_be_adjacent)
        };
        for group in rows.chunk_by(is_one_finding) {
            let texts = Vec::from_iter(group.iter().map(|row| row.text));
            let id = short_id(&format!("{:?}", (&group[0].line.file, &group[0].line.why, texts)));
            for Row { line, .. } in group {
                let findings = if line.status == Status::Unexamined {
                    vec![id.clone()]
                } else {
                    line.findings.clone()
                };
                account.push(Line { findings, ..line.clone() });
            }
        }
        account
    }

    fn row(&self, changed: &'a ChangedLine, catcher: &dyn Fn(usize) -> String) -> Row<'a> {
        let (mut findings, mut obstacle) = (Vec::new(), None);
        let mut unexamined = |reason: Obstacle| {
            obstacle = Some(reason);
            (Status::Unexamined, reason.to_string())
        };
        let (status, why) = match &changed.basis {
            Basis::Exempt(rule) => (Status::Exempt, rule.to_string()),
            Basis::Unexamined(obstacle) => unexamined(*obstacle),
            Basis::Judged(tiers) => {
                let states = self.deciding_states(tiers);
                let survivors = states.iter().filter_map(|it| {
                    if let State::Survived(index) = it { Some(*index) } else { None }
                });
                let survivors: BTreeSet<usize> = survivors.collect();
                let noticed = states.iter().find_map(|it| {
                    if let State::Noticed(index) = it { Some(*index) } else { None }
                });
                findings.extend(survivors.iter().map(|&it| self.plan.items[it].broken.id.clone()));
                // Untried breaks take precedence, so that waiving a line's survivors cannot pass
                // breaks that never ran.
                match (
                    states.iter().any(|it| matches!(it, State::Pending(_))),
                    survivors.first(),
                    noticed,
                ) {
                    (true, ..) => unexamined(Obstacle::Untried),
                    (_, Some(&first), _) => (Status::Unguarded, self.why_unguarded(first)),
                    (.., Some(noticed)) => {
                        let is_coarse = self.plan.items[noticed].purpose == Purpose::LastResort;
                        let aside =
                            if is_coarse { "; its only break is to fail there" } else { "" };
                        (Status::Guarded, catcher(noticed) + aside)
                    }
                    _ if states.is_empty() => unexamined(Obstacle::NoBreak),
                    _ => unexamined(Obstacle::NoResult),
                }
            }
        };
        let (file, deleted) = (changed.file.clone(), changed.is_deleted);
        let line = Line {
            file,
            line: changed.line,
            through: None,
            deleted,
            status,
            why,
            findings,
            waived: false,
        };
        Row { line, text: &changed.text, obstacle }
    }

    fn why_unguarded(&self, survivor: usize) -> String {
        match &self.plan.items[survivor] {
            item if item.purpose == Purpose::FollowUp => item.broken.what.clone(),
            item => format!("no test notices this break: {}", item.broken.what),
        }
    }
}
