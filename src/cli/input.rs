//! Arguments that several verbs share: text that comes from a word, a file or stdin, and breaks
//! (deliberate faults) that the user supplies. Files and stdin are read only up to a size limit.

use super::call::Call;
use crate::{
    board::{
        card::TaskKind,
        limits::{self, Limit},
        refusal::Kind,
    },
    mutation::breaks::Supplied,
    refuse,
};
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    str::FromStr,
};

impl Call {
    /// A file's bytes; `-` is stdin. Nothing past the limit is read.
    pub fn bytes(&self, path: &Path, limit: Limit) -> Result<Vec<u8>> {
        let is_stdin = path == Path::new("-");
        if let Some(bytes) = self.stdin.get().filter(|_| is_stdin) {
            return limit.fits(bytes.len()).map(|()| bytes.clone());
        }
        let mut bytes = Vec::new();
        let most = limit.bytes as u64 + 1;
        let read = match is_stdin {
            true => std::io::stdin().take(most).read_to_end(&mut bytes),
            false => File::open(self.dir.join(path))
                .and_then(|file| file.take(most).read_to_end(&mut bytes)),
        };
        read.map_err(|error| {
            Kind::Usage.because(
                format!("cannot read {}: {error}", path.display()),
                "name a file, or - for stdin",
            )
        })?;
        limit.fits(bytes.len())?;
        if is_stdin {
            self.stdin.get_or_init(|| bytes.clone());
        }
        Ok(bytes)
    }

    /// A file's text, without a byte-order mark and with plain line ends.
    pub fn file_text(&self, path: &Path, limit: Limit) -> Result<String> {
        match String::from_utf8(self.bytes(path, limit)?) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")),
            Err(_) => refuse!(Usage, "{path:?} is not UTF-8 text", "save it as UTF-8"),
        }
    }

    /// A text argument: the word itself, stdin for `-`, or the file given in its place.
    pub fn text(
        &self,
        word: Option<&String>,
        file: Option<&PathBuf>,
        limit: Limit,
    ) -> Result<Option<String>> {
        match file.map(PathBuf::as_path).or(word.filter(|word| *word == "-").map(Path::new)) {
            Some(file) => Ok(Some(self.file_text(file, limit)?.trim_end_matches('\n').into())),
            None => Ok(word.cloned()),
        }
    }
}

/// Parses free text that may begin with a dash, as `- x` does, without taking a mistyped option
/// for text. After `--`, everything is text.
pub fn free_text(word: &str) -> Result<String> {
    let is_option = word.strip_prefix("--").is_some_and(|name| !name.contains(char::is_whitespace));
    anyhow::ensure!(
        !is_option || std::env::args_os().any(|arg| arg == "--"),
        "there is no such option; if it is text, put -- before it"
    );
    Ok(word.into())
}

/// Parses one of an enum's words, which help then lists.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError>
        + strum::VariantArray
        + Into<&'static str>
        + Copy
        + Send
        + Sync,
{
    PossibleValuesParser::new(T::VARIANTS.iter().map(|&it| it.into()))
        .try_map(|word| word.parse::<T>())
}

/// As [`one_of`], for a task's kind, which has several words for one value.
pub fn task_kind() -> impl TypedValueParser<Value = TaskKind> {
    let words = <TaskKind as strum::VariantArray>::VARIANTS
        .iter()
        .flat_map(strum::EnumMessage::get_serializations);
    PossibleValuesParser::new(words).try_map(|word| word.parse::<TaskKind>())
}

#[derive(Debug, clap::Args)]
pub struct Text {
    /// What you have to say; - reads it from stdin
    #[arg(allow_hyphen_values = true, value_parser = free_text, required_unless_present = "body_file")]
    text: Option<String>,
    /// Read the text from a file
    #[arg(long, value_name = "FILE", conflicts_with = "text")]
    body_file: Option<PathBuf>,
}

impl Text {
    pub fn read(&self, call: &Call, limit: Limit) -> Result<String> {
        Ok(call.text(self.text.as_ref(), self.body_file.as_ref(), limit)?.unwrap_or_default())
    }
}

#[derive(Debug, clap::Args)]
pub struct Reason {
    /// Why; - reads it from stdin
    #[arg(
        long,
        value_name = "TEXT",
        allow_hyphen_values = true,
        required_unless_present = "reason_file"
    )]
    reason: Option<String>,
    /// Read the reason from a file
    #[arg(long, value_name = "FILE", conflicts_with = "reason")]
    reason_file: Option<PathBuf>,
}

impl Reason {
    pub fn read(&self, call: &Call) -> Result<String> {
        Ok(call
            .text(self.reason.as_ref(), self.reason_file.as_ref(), limits::TEXT)?
            .unwrap_or_default())
    }
}

#[derive(Debug, clap::Args)]
pub struct Breaks {
    /// A patch that breaks the code, so that the tests should fail; - reads it from stdin
    #[arg(long = "break", value_name = "PATCH")]
    patches: Vec<PathBuf>,
    /// A break that replaces OLD, which occurs once in FILE, with NEW
    #[arg(long, num_args = 3, value_names = ["FILE", "OLD", "NEW"], allow_hyphen_values = true)]
    replace: Vec<String>,
}

impl Breaks {
    /// `root` is the worktree's root. A FILE of `--replace` is relative to the current folder if it
    /// exists there, and otherwise to the root.
    pub fn read(&self, call: &Call, root: Option<&Path>) -> Result<Vec<Supplied>> {
        let from_root = |file: &String| {
            let found = call.dir.join(file).canonicalize().ok();
            found
                .and_then(|found| Some(found.strip_prefix(root?).ok()?.to_str()?.to_owned()))
                .unwrap_or_else(|| file.clone())
        };
        let replacements = self.replace.as_chunks().0.iter().map(|[file, old, new]| {
            Ok(Supplied::Replace { file: from_root(file), old: old.clone(), new: new.clone() })
        });
        self.patches
            .iter()
            .map(|path| call.bytes(path, limits::PATCH).map(Supplied::Patch))
            .chain(replacements)
            .collect()
    }
}
