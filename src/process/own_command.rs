//! Writes the shell command that starts this program again.

use anyhow::{Context, Result};
use std::{env, path::Path};

/// The shell command that runs this program with `args`.
pub fn own_command<'a>(args: impl IntoIterator<Item = &'a str>) -> Result<String> {
    Ok(format!("exec {} {}", quoted(&env::current_exe()?)?, shlex::try_join(args)?))
}

/// A path as one word of a shell command.
pub fn quoted(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(&text(path)?)?.into())
}

pub fn text(path: &Path) -> Result<String> {
    path.to_str().map(Into::into).with_context(|| format!("the path {path:?} is not UTF-8"))
}
