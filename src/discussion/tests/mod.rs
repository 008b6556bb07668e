//! The rules of discussions, on the worked example: a CSV import that times out.

mod audits;
mod briefs;
mod candidates;
mod deciding;
mod export;
mod faults;
mod groups;
mod holding;
mod languages;
mod markdown;
mod phases;
mod places;
pub(crate) mod room;
mod specs;
mod spellings;
mod steering;
mod subjects;

use super::{
    audit,
    candidate::Candidate,
    clustering::{self, Group},
    finding::Finding,
    language::Language,
    report,
    spec::{Angle, Spec},
    state::{Contribution, Discussion, Phase},
    steering::Opening,
    subject::{Code, Subject},
};
use crate::board::{
    ids::TaskId,
    records::Records,
    refusal::{Kind, Refusal},
    tests::{name, oid, refused},
};
use anyhow::Result;
use room::{OPENER, Room, csv};
use std::sync::LazyLock;

pub(crate) fn fixture(name: &str) -> String {
    let root = env!("CARGO_MANIFEST_DIR");
    std::fs::read_to_string(format!("{root}/fixtures/discussion/{name}.md")).unwrap()
}

/// An English fixture with one part replaced.
#[track_caller]
fn edited(name: &str, old: &str, new: &str) -> String {
    let text = fixture(&format!("en/{name}"));
    assert!(text.contains(old), "no {old:?} in {name}");
    text.replacen(old, new, 1)
}

fn candidate(text: &str) -> Result<Candidate> {
    Candidate::read(text, &name("ann"))
}

static CANDIDATES: LazyLock<[Candidate; 3]> =
    LazyLock::new(|| [1, 2, 3].map(|n| candidate(&fixture(&format!("en/candidate-{n}"))).unwrap()));

fn groups(text: &str) -> Result<Vec<Group>> {
    clustering::read(text, CANDIDATES.len(), &name("dee"))
}

fn opening(language: &str) -> Opening {
    Opening {
        slug: csv(),
        spec: Spec::read(&fixture(&format!("{language}/spec"))).unwrap(),
        rules: None,
        angles: vec![
            Angle::built_in(name("security"), Language::English).unwrap(),
            Angle::read(name("cost"), &fixture(&format!("{language}/cost"))).unwrap(),
        ],
        subject: None,
        authors: Default::default(),
        hold: None,
    }
}

/// The example as it stands when the audits begin.
fn case(language: &str) -> Discussion {
    static CASES: LazyLock<[Discussion; 2]> = LazyLock::new(|| {
        ["en", "vi"].map(|language| {
            let file = |name: &str| fixture(&format!("{language}/{name}"));
            Discussion {
                candidates: [1, 2, 3]
                    .map(|n| document(candidate(&file(&format!("candidate-{n}")))))
                    .into(),
                clustering: Some(document(groups(&file("clustering")))),
                ..Room::open(opening(language)).discussion()
            }
        })
    });
    CASES[usize::from(language == "vi")].clone()
}

fn document<T>(says: Result<T>) -> Contribution<T> {
    Contribution { by: name("ann"), text: String::new(), says: says.unwrap() }
}

fn security(language: &str, text: &str) -> Result<Vec<Finding>> {
    let case = case(language);
    audit::read(text, &case, &case.angles[0])
}

pub(crate) fn design(text: &str) -> Subject {
    Subject::design(text).unwrap()
}

/// A commit that adds two lines in `src/a.rs`.
fn code() -> Subject {
    let code = Code::of(None, oid(1), None, "+++ b/src/a.rs\n@@ -0,0 +1,2 @@\n+a\n+b\n").unwrap();
    Subject { text: String::new(), code: Some(code) }
}

fn exported(room: &Room, file: &str) -> String {
    report::files(&room.discussion()).into_iter().find(|(name, _)| name == file).unwrap().1
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str], never: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
    never.iter().for_each(|part| assert!(!text.contains(part), "{part:?} is in:\n{text}"));
}

/// Asserts that a file is refused with each of `parts` in the message, and with a template.
#[track_caller]
fn faulted<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let Refusal { message, hint, .. } = Refusal::of(&result.unwrap_err());
    assert_says(&message, parts, &[]);
    assert!(hint.contains('<'), "{hint}");
}
