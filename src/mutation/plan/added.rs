//! Plans the breaks for the added and changed lines of a parsed file. A line is either exempt, or
//! is judged by its own mutants, with fallbacks for when it has no viable one. Each block with
//! breaks also gets a trap and a coverage marker.

use super::{
    break_plan::{Basis, Block, BreakPlan, Insertion, Purpose},
    comparison::Comparison,
    edits::Attached,
    names::Names,
    unparsed,
};
use crate::{
    board::evidence::BreakKind,
    mutation::{
        breaks::{Break, short_id},
        exemptions::{self, Rule},
        splice::Splice,
        syntax::{Class, Mutant, ROOT, Source, Subsumption, Token},
    },
};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The rule that exempts all `tokens` of a line, if there is one. A line with only punctuation is
/// judged by its statement's tokens.
pub(super) fn rule_for(source: &Source, tokens: &[Token]) -> Option<Rule> {
    let is_punctuation = |token: &&Token| {
        token.class == Class::Code
            && source.spelling(token).chars().all(|c| "(){}[],;:".contains(c))
    };
    let mut deciding: Vec<&Token> = tokens.iter().filter(|it| !is_punctuation(it)).collect();
    if deciding.is_empty() {
        deciding =
            source.own_tokens(tokens.first()?.statement).filter(|it| !is_punctuation(it)).collect();
    }
    let rules: Option<Vec<Rule>> =
        deciding.iter().map(|token| Rule::of_class(token.class)).collect();
    rules?.into_iter().min_by_key(|rule| *rule == Rule::SameBehaviour)
}

/// A line without a viable break of its own falls back on at most this many other lines of its
/// statement.
const MOST_LINES_TO_GO_BY: usize = 3;

/// For each line, the items that break that very line.
type OwnItems = HashMap<u32, Vec<usize>>;

/// A mutant that subsumes the smaller ones inside it: if it survives, they are not reported
/// separately.
struct Subsumer<'m> {
    mutant: &'m Mutant,
    statement: usize,
    /// The mutant's item. For a condition, also the item that forces the opposite value.
    items: Vec<usize>,
}

struct Planner<'a> {
    plan: &'a mut BreakPlan,
    file: &'a Comparison,
    source: &'a Source,
    /// The index of this file's first block in the plan's list of all blocks.
    first_block: usize,
    /// For each block, the first of its statements in which there is a break.
    first_broken: BTreeMap<usize, usize>,
}

pub(super) fn plan(plan: &mut BreakPlan, file: &Comparison, names: &Names, mut attached: Attached) {
    let (source, path) = (&file.new.source, &file.pair.path);
    attached.to_new.retain(|_, items| !items.is_empty());
    let mut examined: BTreeSet<u32> = BTreeSet::new();
    let mut verdicts: HashMap<usize, bool> = HashMap::new();
    for line in file.hunks.iter().flat_map(|hunk| file.added_code(hunk)) {
        let (tokens, text) = (source.tokens_on(line), file.new.line(line));
        let is_same = tokens.iter().all(|token| {
            *verdicts
                .entry(token.statement)
                .or_insert_with(|| keeps_behaviour(file, names, token.statement))
        });
        let other_class = || {
            let is_new = |token: &&Token| {
                let mut before = file.new.counterparts[token.statement]
                    .into_iter()
                    .flat_map(|it| file.old.source.own_tokens(it));
                before.all(|it| file.old.source.spelling(it) != source.spelling(token))
            };
            tokens.iter().filter(is_new).filter_map(|it| Rule::of_class(it.class)).min()
        };
        let rule = rule_for(source, tokens)
            .or_else(|| is_same.then(|| other_class().unwrap_or(Rule::SameBehaviour)))
            .filter(|_| !attached.to_new.contains_key(&line))
            .or(exemptions::is_about_the_project(text).then_some(Rule::ProjectSettings));
        match rule {
            Some(rule) => plan.add_line(path, line, text, Basis::Exempt(rule)),
            None => drop(examined.insert(line)),
        }
    }
    let first_block = plan.blocks.len();
    let parent = |&owner: &usize| Some(first_block + source.statements[owner].block?);
    plan.blocks.extend(source.blocks.iter().map(|owner| Block {
        parent: parent(owner),
        trap: None,
        marker: None,
        strict_trap: None,
    }));
    let mut planner = Planner { plan, file, source, first_block, first_broken: BTreeMap::new() };
    attached.statements.iter().for_each(|&(item, statement)| planner.place(item, statement));
    planner.plan_lines(&examined, attached.to_new);
    planner.plan_traps(&examined);
}

/// Whether a statement is as it was and where it was, or lies in a definition that has only moved.
fn keeps_behaviour(file: &Comparison, names: &Names, statement: usize) -> bool {
    let top = file.new.source.outwards(statement).take_while(|&it| it != ROOT).last();
    let has_moved = |top: usize| {
        file.new.counterparts[top].is_none()
            && !names.deleted_definitions.is_empty()
            && names.deleted_definitions.contains(&file.new.outline(top))
    };
    file.is_in_place(statement) && names.is_unchanged(file, statement) || top.is_some_and(has_moved)
}

impl Planner<'_> {
    fn plan_lines(&mut self, examined: &BTreeSet<u32>, mut own: OwnItems) {
        let mutants = self.source.mutants(|lines| examined.range(lines).next().is_some());
        let mut by_statement: HashMap<usize, Vec<&Mutant>> = HashMap::new();
        mutants.iter().for_each(|it| by_statement.entry(self.owner(it)).or_default().push(it));
        self.plan_own_mutants(&mutants, examined, &mut own);
        for hunk in &self.file.hunks {
            let mut undo = None;
            for line in hunk.added_lines().filter(|line| examined.contains(line)) {
                let mut tiers = self.tiers(line, examined, &own, &by_statement);
                let undo = *undo.get_or_insert_with(|| {
                    self.plan.add_revert(unparsed::revert(&self.file.pair, hunk), Purpose::Fallback)
                });
                tiers.push(Vec::from_iter(undo));
                let basis = self.plan.judged_by(tiers);
                self.plan.add_line(&self.file.pair.path, line, self.file.new.line(line), basis);
            }
        }
    }

    /// Adds each mutant that starts on an examined line. An entry of a table that has none is deleted.
    fn plan_own_mutants(
        &mut self,
        mutants: &[Mutant],
        examined: &BTreeSet<u32>,
        own: &mut OwnItems,
    ) {
        let source = self.source;
        let (mut has_mutant, mut subsumers) = (BTreeSet::new(), Vec::new());
        for mutant in mutants {
            let (statement, line) = (self.owner(mutant), source.line_of(mutant.focus.start));
            if examined.contains(&line)
                && let Some(item) = self.add(mutant, statement, Purpose::Primary)
            {
                own.entry(line).or_default().push(item);
                has_mutant.extend(source.outwards(statement));
                self.record_subsumption(
                    &mut subsumers,
                    Subsumer { mutant, statement, items: vec![item] },
                );
            }
        }
        for (index, entry) in source.statements.iter().enumerate() {
            let line = source.line_of(entry.range.start);
            if examined.contains(&line) && !has_mutant.contains(&index) && !own.contains_key(&line)
            {
                let removal = source
                    .without_entry(index)
                    .and_then(|it| self.add(&it, index, Purpose::Primary));
                own.extend(removal.map(|item| (line, vec![item])));
            }
        }
    }

    /// Records which wider mutant subsumes `next`. Mutants arrive outermost first, and `subsumers`
    /// is the stack of those that enclose the current position.
    fn record_subsumption<'m>(&mut self, subsumers: &mut Vec<Subsumer<'m>>, next: Subsumer<'m>) {
        let (mutant, item) = (next.mutant, next.items[0]);
        subsumers.retain(|wider| mutant.range.end <= wider.mutant.range.end);
        let around = subsumers.last_mut().filter(|wider| {
            self.source.with_its_lists(next.statement).any(|it| it == wider.statement)
                && !wider.items.contains(&item)
        });
        let mut is_other_half = false;
        if let Some(Subsumer { mutant: wider, items, .. }) = around {
            is_other_half = (wider.subsumption, mutant.subsumption, &wider.range)
                == (Subsumption::Half, Subsumption::Half, &mutant.range);
            items.extend(is_other_half.then_some(item));
            // An item may only be subsumed by an earlier one. Identical patches share an item, so a
            // cycle could form otherwise.
            if items[0] < item {
                self.plan.items[item].subsumed_by.clone_from(items);
            }
        }
        if mutant.subsumption != Subsumption::Nothing && !is_other_half {
            subsumers.push(next);
        }
    }

    /// The lists of items that can judge a line, the best first.
    fn tiers(
        &mut self,
        line: u32,
        examined: &BTreeSet<u32>,
        own: &OwnItems,
        by_statement: &HashMap<usize, Vec<&Mutant>>,
    ) -> Vec<Vec<usize>> {
        let (source, tokens) = (self.source, self.source.tokens_on(line));
        let word = tokens.iter().find(|it| source.is_code_word(it));
        let statement = word.unwrap_or(&tokens[0]).statement;
        let mut tiers = vec![own.get(&line).cloned().unwrap_or_default()];

        // The smallest mutant that starts on an earlier line and covers this one.
        let around =
            source.with_its_lists(statement).flat_map(|it| by_statement.get(&it)).flatten();
        let covers = |mutant: &&&Mutant| {
            let lines = source.lines_of(&mutant.focus);
            lines.contains(&line) && *lines.start() != line
        };
        let covering = around.filter(covers).min_by_key(|it| it.focus.len());
        tiers.push(Vec::from_iter(
            covering.and_then(|it| self.add(it, self.owner(it), Purpose::Fallback)),
        ));

        // A line that only continues or frames a statement is judged by the statement's other
        // lines.
        let (first, last) = source.lines_of(&source.statements[statement].range).into_inner();
        let after = examined.range(line + 1..).take_while(|&&it| it <= last);
        let others =
            after.chain(examined.range(first.min(line)..line)).filter_map(|it| own.get(it));
        tiers.extend(others.filter(|_| statement != ROOT).take(MOST_LINES_TO_GO_BY).cloned());

        tiers.push(Vec::from_iter(self.last_resort(statement)));
        tiers
    }

    /// Adds the trap that shows whether any test reaches a statement, or for a function, enters it.
    fn last_resort(&mut self, statement: usize) -> Option<usize> {
        let source = self.source;
        let inside = source.statements[statement]
            .children
            .iter()
            .copied()
            .filter(|&it| source.statements[it].is_in_block);
        let is_header =
            source.statements[statement].is_function || !source.statements[statement].is_in_block;
        let candidates = inside.take(usize::from(is_header)).chain([statement]);
        let (target, trap) = candidates.into_iter().find_map(|it| Some((it, source.trap(it)?)))?;
        self.add(&trap, target, Purpose::LastResort)
    }

    /// Gives each block that has breaks a trap and a marker. The trap's id depends on the block's
    /// changed lines, so that a waiver of the block does not cover lines that are added later.
    fn plan_traps(&mut self, examined: &BTreeSet<u32>) {
        let source = self.source;
        for (&block, &first) in &self.first_broken {
            let siblings = source.statements[source.statements[first].parent].children.iter();
            let last =
                siblings.map(|&it| &source.statements[it]).rfind(|it| it.block == Some(block));
            let bytes = source.statements[first].range.start..last.map_or(0, |it| it.range.end);
            let lines: Vec<u32> = examined.range(source.lines_of(&bytes)).copied().collect();
            let Some(mut trap) = source.trap(first).and_then(|it| self.broken(&it)) else {
                continue;
            };
            let texts = Vec::from_iter(lines.iter().map(|&line| source.line(line).trim()));
            trap.id = short_id(&format!("{}{texts:?}", trap.id));
            trap.line = lines.first().copied().unwrap_or(trap.line);
            trap.what = match lines[..] {
                [first, .., last] => format!("no test runs lines {first} to {last}"),
                _ => "no test runs this line".into(),
            };
            let item = self.plan.add_separately(trap, Purpose::FollowUp);
            let number = self.first_block + block;
            let insertion = |statement: &str| Insertion {
                path: self.file.pair.path.clone(),
                source: source.text.clone(),
                splice: source.put_before(first, statement),
            };
            let (block, table) = (&mut self.plan.blocks[number], &source.language.table);
            let marker = table.marker.as_ref().map(|it| it.replace("{}", &number.to_string()));
            block.trap = Some(item);
            block.marker = marker.as_deref().map(insertion);
            block.strict_trap = table.strict_trap.as_deref().map(insertion);
        }
    }

    /// The innermost statement that holds all of a mutant.
    fn owner(&self, mutant: &Mutant) -> usize {
        let first = self.source.tokens_in(&mutant.focus).first().map_or(ROOT, |it| it.statement);
        let holds = |&it: &usize| {
            let range = &self.source.statements[it].range;
            range.start <= mutant.focus.start && mutant.focus.end <= range.end
        };
        self.source.outwards(first).find(holds).unwrap_or(ROOT)
    }

    fn broken(&self, Mutant { range, replacement, what, .. }: &Mutant) -> Option<Break> {
        let splice = Splice { range: range.clone(), text: replacement.clone() };
        Break::splicing(BreakKind::Mutant, what, &self.file.pair.path, &self.source.text, &[splice])
    }

    fn add(&mut self, mutant: &Mutant, statement: usize, purpose: Purpose) -> Option<usize> {
        let item = self.plan.add(self.broken(mutant)?, purpose);
        self.place(item, statement);
        if let Some(opposite) = mutant.opposite.as_ref().and_then(|it| self.broken(it)) {
            self.plan.items[item].opposite =
                Some(self.plan.add_separately(opposite, Purpose::FollowUp));
        }
        Some(item)
    }

    /// Records the block that an item is in, and the one that its statement leads into.
    fn place(&mut self, item: usize, statement: usize) {
        let statements = &self.source.statements;
        let body = statements[statement]
            .children
            .iter()
            .map(|&it| &statements[it])
            .find(|it| it.is_in_block);
        let item = &mut self.plan.items[item];
        item.block = statements[statement].block.map(|it| self.first_block + it);
        item.opens =
            body.filter(|_| statement != ROOT).and_then(|it| Some(self.first_block + it.block?));
        for around in self.source.outwards(statement).filter(|&it| statements[it].is_in_block) {
            if let Some(block) = statements[around].block {
                let first = self.first_broken.entry(block).or_insert(around);
                *first = around.min(*first);
            }
        }
    }
}
