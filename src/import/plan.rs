//! Reads and writes artel's own plan format: a YAML list of tasks whose dependencies go by name.
//! `git artel export` writes it.

use super::{
    item::{Item, Reference, Status, priority},
    linking::link,
    reading::{Reading, invalid, unknown_kind},
};
use crate::board::{
    card::{Card, DEFAULT_PRIORITY, State, TaskKind},
    ids::TaskId,
    index::folded,
    planning::Draft,
    yaml, yaml_limits,
};
use anyhow::Result;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, IgnoredAny, value::SeqAccessDeserializer},
};
use std::collections::{HashMap, HashSet};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    #[serde(alias = "Tasks")]
    tasks: Vec<Planned>,
}

/// One task of a plan. Unknown keys are refused, since a mistyped one would silently cost the task
/// its scope or its order.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a task, such as `- title: Rate-limit logins`")]
struct Planned {
    #[serde(alias = "id", skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(alias = "Title")]
    title: String,
    #[serde(
        default,
        alias = "scopes",
        deserialize_with = "one_or_many",
        skip_serializing_if = "Vec::is_empty"
    )]
    scope: Vec<String>,
    #[serde(
        default,
        alias = "depends_on",
        deserialize_with = "one_or_many",
        skip_serializing_if = "Vec::is_empty"
    )]
    after: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    priority: Option<Priority>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    done: bool,
    /// Why the task is to stay parked until the owner opens it.
    #[serde(skip_serializing_if = "Option::is_none")]
    hold: Option<String>,
    #[serde(alias = "description", skip_serializing_if = "Option::is_none")]
    body: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "a priority from 0 to 4")]
enum Priority {
    Level(u8),
    Word(String),
}

pub(super) fn read(text: &str) -> Result<Reading> {
    yaml_limits::require_modest(text.as_bytes()).map_err(|error| invalid("not a plan", error))?;
    let first = text
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with('#') && *line != "---");
    let tasks = match first {
        None => Ok(Vec::new()),
        Some(line) if line.starts_with(['-', '[']) => yaml::decode(text.as_bytes()),
        Some(_) => yaml::decode(text.as_bytes()).map(|plan: Plan| plan.tasks),
    };
    let has_other_keys = || {
        let keys = yaml::decode::<HashMap<String, IgnoredAny>>(text.as_bytes());
        keys.is_ok_and(|keys| !keys.keys().any(|key| key.eq_ignore_ascii_case("tasks")))
    };
    let tasks: Vec<Planned> = tasks.map_err(|error| match has_other_keys() {
        true => unknown_kind("YAML"),
        false => invalid("not a plan", error),
    })?;
    let lines = Some(item_lines(text)).filter(|lines| lines.len() == tasks.len());
    let item = |(nth, task): (usize, Planned)| {
        let place = lines
            .as_ref()
            .map_or_else(|| format!("task {}", nth + 1), |lines| format!("line {}", lines[nth]));
        task.item(place.clone()).map_err(|error| invalid(&place, error))
    };
    link(
        "a plan",
        None,
        tasks.into_iter().enumerate().map(item).collect::<Result<_>>()?,
        Vec::new(),
    )
}

/// The lines on which the items of the outermost list begin.
fn item_lines(text: &str) -> Vec<usize> {
    let dashes = (1..).zip(text.lines()).filter_map(|(number, line)| {
        let content = line.trim_start();
        (content == "-" || content.starts_with("- "))
            .then_some((number, line.len() - content.len()))
    });
    let outermost = dashes.clone().map(|(_, indent)| indent).min();
    dashes.filter(|(_, indent)| Some(*indent) == outermost).map(|(number, _)| number).collect()
}

impl Planned {
    fn item(self, place: String) -> Result<Item> {
        let priority = match self.priority {
            Some(Priority::Word(word)) => Some(
                priority(&word)
                    .ok_or_else(|| anyhow::anyhow!("{word:?} is not a priority from 0 to 4"))?,
            ),
            Some(Priority::Level(level)) => Some(level),
            None => None,
        };
        Ok(Item {
            place,
            key: self.name.as_deref().map(folded),
            status: match self.hold {
                Some(why) if !self.done => Status::HeldBack(why),
                _ => Status::done_if(self.done),
            },
            after: self
                .after
                .into_iter()
                .map(|name| Reference { key: folded(&name), as_written: name })
                .collect(),
            draft: Draft {
                title: Some(self.title),
                scope: Some(self.scope.iter().map(|glob| glob.parse()).collect::<Result<_>>()?),
                check: self.check,
                kind: self.kind.map(|kind| kind.parse()).transpose()?,
                priority,
                body: self.body,
                ..Draft::default()
            },
            ..Item::default()
        })
    }
}

impl Plan {
    /// Makes a plan of `cards`, which are in the order of their ids. A dependency on a task that is
    /// not among them is left out. `holds` says why some of them cannot start.
    pub fn of(cards: &[Card], holds: &HashMap<TaskId, String>) -> Plan {
        let name = |id: &TaskId| format!("task-{id}");
        let present: HashSet<TaskId> = cards.iter().map(|card| card.id).collect();
        let needed: HashSet<&TaskId> = cards.iter().flat_map(|card| &card.after).collect();
        let planned = |card: &Card| Planned {
            name: needed.contains(&card.id).then(|| name(&card.id)),
            title: card.title.clone(),
            scope: card.scope.iter().map(ToString::to_string).collect(),
            after: card.after.iter().filter(|id| present.contains(id)).map(name).collect(),
            check: card.own_checks().next().cloned(),
            kind: (card.kind != TaskKind::default()).then(|| card.kind.to_string()),
            priority: (card.priority != DEFAULT_PRIORITY).then_some(Priority::Level(card.priority)),
            done: card.state == State::Merged,
            hold: holds.get(&card.id).cloned(),
            body: Some(card.body.clone()).filter(|body| !body.is_empty()),
        };
        Plan { tasks: cards.iter().map(planned).collect() }
    }
}

/// `after: login` means `after: [login]`.
fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    struct Words;
    impl<'de> de::Visitor<'de> for Words {
        type Value = Vec<String>;
        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a word, or a list of them")
        }
        fn visit_unit<E>(self) -> Result<Vec<String>, E> {
            Ok(Vec::new())
        }
        fn visit_u64<E>(self, number: u64) -> Result<Vec<String>, E> {
            Ok(vec![number.to_string()])
        }
        fn visit_str<E>(self, word: &str) -> Result<Vec<String>, E> {
            Ok(vec![word.into()])
        }
        fn visit_seq<A: de::SeqAccess<'de>>(self, words: A) -> Result<Vec<String>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(words))
        }
    }
    deserializer.deserialize_any(Words)
}
