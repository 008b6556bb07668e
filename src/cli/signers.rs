//! The verbs for signatures.

use super::{Call, Run, input::one_of};
use crate::{
    board::{crew::Role, ids::Name, limits, signers::lines_of},
    ops::signers,
    view::Reply,
};
use anyhow::Result;
use std::path::Path;

/// Make a session's signing key in this clone, and print its line for `enrol`
///
/// A key that is there is kept. The private key stays in this clone's git directory.
#[derive(Debug, clap::Args)]
pub struct Key {
    /// Whose key [default: whoever is speaking]
    #[arg(value_name = "NAME")]
    session: Option<Name>,
    /// The role in which it may join [default: the one that it has, else executor]
    #[arg(long, ignore_case = true, value_parser = one_of::<Role>(Role::WORDS))]
    role: Option<Role>,
}

impl Run for Key {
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

impl Run for Enrol {
    fn run(&self, call: &Call) -> Result<Reply> {
        let given = (!self.words.is_empty()).then(|| lines_of(&list(call, &self.words)?).parse());
        let given = given.transpose()?;
        call.with(|cx| signers::enrol(cx, given))
    }
}

/// The words of a list of signers. One word that is no line of a list names a file.
pub fn list(call: &Call, words: &[String]) -> Result<Vec<String>> {
    match words {
        [file] if !file.trim().is_empty() && !file.contains(" AAAA") => {
            Ok(vec![call.file_text(Path::new(file), limits::TEXT)?])
        }
        _ => Ok(words.to_vec()),
    }
}
