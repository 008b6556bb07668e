//! Reads the list that `gh issue list --json` prints.

use super::{
    item::{Item, Reference, Status},
    linking::link,
    reading::Reading,
    record::Record,
};
use anyhow::Result;
use std::collections::HashSet;

pub(super) fn read(issues: &[Record]) -> Result<Reading> {
    // A blocker always comes with its URL and its number, and the list's issues may lack either.
    let keys: HashSet<String> = issues.iter().filter_map(Record::key).collect();
    let key_of = |blocker: &Record| {
        let mut names =
            blocker.url.clone().into_iter().chain(blocker.number.map(|it| it.to_string()));
        names.find_map(|name| keys.get(&name))
    };
    let item = |issue: &Record| {
        let blockers = issue.blocked_by.iter().flat_map(|list| &list.nodes);
        let blockers = blockers.filter(|blocker| blocker.status() != "closed");
        let outside = blockers.clone().find(|blocker| key_of(blocker).is_none());
        Ok(Item {
            after: blockers.filter_map(key_of).map(|key| Reference::exact(key)).collect(),
            ..issue.item(status(issue, outside))?
        })
    };
    let items = issues.iter().map(item).collect::<Result<_>>()?;
    link("a list of GitHub issues", Some("github"), items, Vec::new())
}

/// `outside` is an open issue that blocks this one, and is not in the list.
fn status(issue: &Record, outside: Option<&Record>) -> Status {
    if issue.status() == "closed" {
        return match issue.state_reason.as_deref().unwrap_or_default().to_lowercase().as_str() {
            "not_planned" => Status::LeftOut("closed as not planned".into()),
            "duplicate" => Status::LeftOut("closed as a duplicate".into()),
            _ => Status::Done,
        };
    }
    // Such as `blocked`, or `status: blocked`.
    let says_blocked = |label: &str| {
        label
            .rsplit([':', '/'])
            .next()
            .is_some_and(|word| word.trim().eq_ignore_ascii_case("blocked"))
    };
    match outside.and_then(Record::key) {
        Some(other) => {
            Status::HeldBack(format!("it is blocked by {other}, which is not in the list"))
        }
        None if issue.labels().any(says_blocked) => Status::marked("blocked"),
        None => Status::Open,
    }
}
