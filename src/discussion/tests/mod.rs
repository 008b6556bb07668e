//! The files' checks, on the CSV import case.

mod refusals;
mod spellings;

use super::{
    audit::{self, Finding},
    candidate::Candidate,
    clustering::{self, Group},
    spec::{Angle, BUILT_IN, Spec},
    state::{Discussion, Paper},
    steering::Opening,
};
use crate::board::{Board, config::Config, crew::Actor, ids::Name, refusal::Refusal};
use anyhow::Result;

fn fixture(name: &str) -> String {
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

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

fn candidate(text: &str) -> Result<Candidate> {
    Candidate::read(text, &name("ann"))
}

fn groups(text: &str) -> Result<Vec<Group>> {
    let candidates = [1, 2, 3].map(|n| candidate(&fixture(&format!("en/candidate-{n}"))).unwrap());
    clustering::read(text, &candidates.each_ref(), &name("dee"))
}

/// The case as it stands when the audits begin.
fn case(language: &str) -> Discussion {
    let file = |name: &str| fixture(&format!("{language}/{name}"));
    let opening = Opening {
        slug: name("csv"),
        spec: Spec::read(&file("spec")).unwrap(),
        rules: None,
        angles: vec![
            Angle::read(name("security"), BUILT_IN[0].1).unwrap(),
            Angle::read(name("cost"), &file("cost")).unwrap(),
        ],
        subject: None,
        authors: Default::default(),
    };
    let actor = Actor { name: &Name::owner(), now: Default::default(), is_live: &|_| true };
    let mut case = Board::create(Config::default()).open_discussion(actor, &opening).unwrap();
    case.candidates = [1, 2, 3].map(|n| paper(candidate(&file(&format!("candidate-{n}"))))).into();
    case.clustering = Some(paper(groups(&file("clustering"))));
    case
}

fn paper<T>(says: Result<T>) -> Paper<T> {
    Paper { by: name("ann"), text: String::new(), says: says.unwrap() }
}

fn security(language: &str, text: &str) -> Result<Vec<Finding>> {
    let case = case(language);
    audit::read(text, &case, &case.angles[0])
}

/// Asserts that a file is refused with each of `parts` in the message, and with a template.
#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let Refusal { message, hint, .. } = Refusal::of(&result.unwrap_err());
    parts.iter().for_each(|part| assert!(message.contains(part), "no {part:?} in:\n{message}"));
    assert!(hint.contains('<'), "{hint}");
}
