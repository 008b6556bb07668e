//! The verbs `key` and `enrol` make signing keys and add them to the board's list of signers.

use super::{
    call::Call,
    help::{Example, Group},
    input::one_of,
    verb::Verb,
};
use crate::{
    board::{crew::Role, ids::Name, limits, signers::lines_of},
    ops::signers,
    view::Reply,
};
use anyhow::Result;
use std::path::Path;

/// Make a session's signing key in this clone, and print its line for `enrol`
///
/// An existing key is kept. The private key stays in this clone's git directory.
#[derive(Debug, clap::Args)]
pub struct Key {
    /// Whose key [default: whoever is speaking]
    #[arg(value_name = "NAME")]
    session: Option<Name>,
    /// The role in which it may join [default: the one that it has, else executor]
    #[arg(long, ignore_case = true, value_parser = one_of::<Role>())]
    role: Option<Role>,
}

impl Verb for Key {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] = &[(
        "Make a key for an observer that will work in this clone",
        "git artel key qa --role observer",
    )];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(|cx| signers::key(cx, self.session.as_ref(), self.role))
    }
}

/// Add keys to the board's signers, which turns signatures on (owner)
///
/// The owner's own key is always added. With no argument, so is a key for each session that works
/// in this clone.
#[derive(Debug, clap::Args)]
pub struct Enrol {
    /// Lines that `git artel key` printed, or a file of them; - reads them from stdin
    #[arg(value_name = "SIGNERS")]
    words: Vec<String>,
}

impl Verb for Enrol {
    const GROUP: Group = Group::Owner;
    const EXAMPLES: &[Example] = &[
        ("Turn signatures on for the owner and the sessions of this clone", "git artel enrol"),
        (
            "Add the lines that `git artel key` printed in another clone",
            "git artel enrol signers.txt",
        ),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        let given = (!self.words.is_empty()).then(|| lines_of(&list(call, &self.words)?).parse());
        let given = given.transpose()?;
        call.with(|cx| signers::enrol(cx, given))
    }
}

/// Resolves the arguments that give a list of signers. A single argument that holds no SSH key is
/// the name of a file, which is read.
pub fn list(call: &Call, words: &[String]) -> Result<Vec<String>> {
    match words {
        [file] if !file.trim().is_empty() && !file.contains(" AAAA") => {
            Ok(vec![call.file_text(Path::new(file), limits::TEXT)?])
        }
        _ => Ok(words.to_vec()),
    }
}
