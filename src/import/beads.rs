//! Reads a Beads export, and holds back what `bd ready` would not offer.

use super::{
    item::{Binding, Item, Reference, Status},
    linking::link,
    reading::{Reading, skip},
    record::{Dependency, Record},
};
use anyhow::Result;
use jiff::Timestamp;
use std::collections::HashMap;

/// The types of issue that Beads keeps for its own workflow.
const NOT_WORK: [&str; 7] =
    ["merge-request", "gate", "molecule", "message", "agent", "role", "rig"];

/// The issues of an export by id, and the children of each.
struct Export<'a> {
    issues: HashMap<&'a str, &'a Record>,
    children: HashMap<&'a str, Vec<&'a Record>>,
    now: Timestamp,
}

pub(super) fn read(records: &[Record], now: Timestamp) -> Result<Reading> {
    let (issues, others): (Vec<&Record>, Vec<&Record>) =
        records.iter().partition(|it| it.record_type.as_deref().is_none_or(|kind| kind == "issue"));
    let mut export = Export { issues: HashMap::new(), children: HashMap::new(), now };
    for &issue in &issues {
        export.issues.extend(issue.id.as_deref().map(|id| (id, issue)));
        for parent in related(issue, "parent-child") {
            export.children.entry(&parent.depends_on_id).or_default().push(issue);
        }
    }
    let items = issues.iter().map(|issue| export.item(issue)).collect::<Result<_>>()?;
    let skipped = others.iter().map(|other| skip(other.place.clone(), "not a task"));
    link("a Beads export", Some("beads"), items, skipped.collect())
}

fn related<'a>(issue: &'a Record, relation: &'a str) -> impl Iterator<Item = &'a Dependency> {
    let all = issue.dependencies.iter().flatten();
    all.filter(move |it| it.relation.replace('_', "-").eq_ignore_ascii_case(relation))
}

/// Whether what depends on this issue has to wait. A pinned one never closes, and so does not count.
fn can_block(issue: &Record) -> bool {
    !["closed", "pinned", "tombstone"].contains(&issue.status().as_str())
}

impl Export<'_> {
    fn item(&self, issue: &Record) -> Result<Item> {
        let blockers = related(issue, "blocks").chain(related(issue, "conditional-blocks"));
        let is_pinned = |id: &str| self.issues.get(id).is_some_and(|it| it.status() == "pinned");
        let blockers = blockers.map(|it| it.depends_on_id.as_str()).filter(|id| !is_pinned(id));
        let awaited = related(issue, "waits-for").flat_map(|gate| self.awaited_children(gate));
        let binds = self.is_deferred(issue) || self.condition(issue).is_some();
        Ok(Item {
            after: blockers.chain(awaited).map(Reference::exact).collect(),
            parent: related(issue, "parent-child")
                .next()
                .map(|it| Reference::exact(&it.depends_on_id)),
            binds_children: match binds && issue.status() != "closed" {
                true => Binding::Status,
                false => Binding::Dependencies,
            },
            ..issue.item(self.status(issue))?
        })
    }

    fn status(&self, issue: &Record) -> Status {
        let (status, kind) = (issue.status(), issue.issue_type.as_deref().unwrap_or_default());
        let no_work = match () {
            () if status == "tombstone" => Some("deleted at its source".into()),
            () if issue.ephemeral == Some(true) => Some("ephemeral bookkeeping".into()),
            () if issue.is_template == Some(true) => Some("a template, not work".into()),
            () => NOT_WORK.contains(&kind).then(|| format!("a {kind} of Beads, not work")),
        };
        match (no_work, status.as_str()) {
            (Some(why), _) if can_block(issue) => Status::Obstacle(why),
            (Some(why), _) => Status::LeftOut(why),
            (_, "closed") => Status::Done,
            _ if issue.pinned == Some(true) => Status::marked("pinned"),
            (_, "open" | "in_progress") if self.is_deferred(issue) => Status::marked("deferred"),
            (_, "open" | "in_progress") => match self.condition(issue) {
                Some(other) => Status::HeldBack(format!("it is to run only if {other} fails")),
                None => Status::Open,
            },
            (_, other) => Status::marked(other),
        }
    }

    fn is_deferred(&self, issue: &Record) -> bool {
        issue.status() == "deferred" || issue.defer_until.is_some_and(|until| until > self.now)
    }

    /// The unfinished issue on whose failure this one is to run.
    fn condition<'a>(&self, issue: &'a Record) -> Option<&'a str> {
        let mut others = related(issue, "conditional-blocks").map(|it| it.depends_on_id.as_str());
        others.find(|id| self.issues.get(id).is_some_and(|other| can_block(other)))
    }

    /// `waits-for` waits for all children of an issue, or with the gate `any-children` for the first.
    /// A task cannot wait for one of several, so until one is closed it waits for all.
    fn awaited_children(&self, gate: &Dependency) -> Vec<&str> {
        let children = self.children.get(gate.depends_on_id.as_str()).into_iter().flatten();
        let takes_any =
            gate.metadata.as_ref().is_some_and(|it| it.to_string().contains("any-children"));
        if takes_any && children.clone().any(|child| child.status() == "closed") {
            return Vec::new();
        }
        children.filter(|child| can_block(child)).filter_map(|child| child.id.as_deref()).collect()
    }
}
