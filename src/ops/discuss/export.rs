//! `discuss export` writes a discussion as a folder of Markdown files, and overwrites nothing of
//! the user's.
//!
//! Each file ends with a comment that holds a hash of the rest. A later export replaces a file only
//! if it still matches that hash.

use crate::{
    board::ids::{Name, listed, sha256},
    discussion::report,
    ops::Context,
    process::file::replace_with_mode,
    refuse,
};
use anyhow::Result;
use serde::Serialize;
use std::{
    fs,
    path::{Path, PathBuf},
};

#[derive(Debug, Serialize)]
pub struct Exported {
    pub folder: PathBuf,
    pub files: Vec<String>,
}

fn stamped(slug: &Name, text: &str) -> String {
    format!("{text}\n<!-- exported from the discussion {slug}: {} -->\n", &sha256(text)[..16])
}

/// Whether an earlier export of this discussion wrote the file, and nobody has changed it since.
fn is_ours(slug: &Name, path: &Path) -> bool {
    let found = fs::read_to_string(path).unwrap_or_default().replace("\r\n", "\n");
    !path.is_symlink()
        && found
            .rsplit_once("\n<!-- exported")
            .is_some_and(|(text, _)| stamped(slug, text) == found)
}

pub fn export(cx: &Context, slug: &Name, folder: &Path) -> Result<Exported> {
    let (files, folder) =
        (report::files(&cx.store.board()?.discussions().get(slug)?), cx.dir.join(folder));
    let (mut writes, mut theirs) = (Vec::new(), Vec::new());
    for (name, text) in &files {
        let path = folder.join(name);
        if path.symlink_metadata().is_err() || is_ours(slug, &path) {
            writes.push((path, stamped(slug, text)));
        } else if !fs::read_to_string(&path).is_ok_and(|found| found.trim() == text.trim()) {
            theirs.push(name);
        }
    }
    if !theirs.is_empty() {
        let theirs = listed(theirs);
        refuse!(
            Refused,
            "nothing was written, since {folder:?} has files of yours in the way: {theirs}",
            "name another folder"
        );
    }
    writes.iter().try_for_each(|(path, text)| replace_with_mode(path, text, 0o644))?;
    Ok(Exported { folder, files: files.into_iter().map(|(name, _)| name).collect() })
}
