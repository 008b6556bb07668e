//! Adds artel's entries to one of the user's files, or removes them. A receipt records the file's
//! text before and after, so that removal can restore it exactly.

use crate::{
    board::{ids::sha256, refusal::Kind},
    harness::settings::Addition,
    ops::Context,
    process::file::{replace, replace_with_mode, resolve},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{
    fs,
    io::ErrorKind,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

#[derive(Default, Serialize, Deserialize)]
struct Receipt {
    /// The file's text without artel's entries; `None` if artel created the file.
    before: Option<String>,
    after: String,
    made_folder: bool,
}

/// A change that has been computed but not written. Callers compute all their edits first, so that
/// one unusable file stops them before anything has changed.
pub(super) struct Edit {
    /// The path with symlinks resolved, so that writing does not replace a link.
    file: PathBuf,
    old: Option<String>,
    new: Option<String>,
    receipt_file: PathBuf,
    receipt: Option<Receipt>,
    is_removal: bool,
}

impl Edit {
    fn unchanged(cx: &Context, path: &Path, addition: &Addition) -> Result<Edit> {
        let file = resolve(path);
        let old = match fs::read_to_string(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            text => Some(text.map_err(|error| unusable(path, error.into()))?),
        };
        // Each client has its own block in `info/exclude`, and undoing one must leave the others.
        let block = if let Addition::Block(block) = addition { &block.begin } else { "" };
        let name = sha256([file.as_os_str().as_encoded_bytes(), block.as_bytes()].concat());
        let receipt_file = cx.store.local().join("setup/receipts").join(name);
        let receipt = fs::read(&receipt_file).ok().and_then(|it| serde_json::from_slice(&it).ok());
        Ok(Edit { file, new: old.clone(), old, receipt_file, receipt, is_removal: false })
    }

    pub fn adding(cx: &Context, path: &Path, addition: &Addition) -> Result<Edit> {
        let mut edit = Edit::unchanged(cx, path, addition)?;
        let merged = addition.merge(edit.old.as_deref().unwrap_or_default());
        let after = merged.map_err(|error| unusable(path, error))?;
        edit.new = Some(after.clone());
        if edit.changes() {
            let before =
                if edit.receipt.is_some() { edit.without(addition)? } else { edit.old.clone() };
            let made_folder = edit.receipt.as_ref().is_some_and(|receipt| receipt.made_folder)
                || edit.file.parent().is_some_and(|folder| !folder.exists());
            edit.receipt = Some(Receipt { before, after, made_folder });
        }
        Ok(edit)
    }

    pub fn removing(cx: &Context, path: &Path, addition: &Addition) -> Result<Edit> {
        let edit = Edit::unchanged(cx, path, addition)?;
        Ok(Edit { new: edit.without(addition)?, is_removal: true, ..edit })
    }

    /// Whether the file is just as `setup` left it.
    pub fn is_untouched(cx: &Context, path: &Path, addition: &Addition) -> bool {
        Edit::unchanged(cx, path, addition)
            .is_ok_and(|edit| edit.receipt.is_some_and(|receipt| Some(receipt.after) == edit.old))
    }

    /// The file's text with `addition` removed; `None` if the file should not exist then.
    fn without(&self, addition: &Addition) -> Result<Option<String>> {
        let Some(text) = &self.old else { return Ok(None) };
        let before = self.receipt.as_ref().and_then(|receipt| receipt.before.clone());
        if self.receipt.as_ref().is_some_and(|receipt| receipt.after == *text) {
            return Ok(before);
        }
        let rest = addition.strip(text, before.as_deref().unwrap_or_default());
        let rest = rest.map_err(|error| unusable(&self.file, error))?;
        let is_empty = ["", "{}"].contains(&rest.split_whitespace().collect::<String>().as_str());
        Ok(Some(rest).filter(|rest| !is_empty || before.is_some() || rest == text))
    }

    pub fn changes(&self) -> bool {
        self.old != self.new
    }

    /// The receipt is written first and removed last, so a killed run can be repeated or undone.
    pub fn apply(&self) -> Result<()> {
        if self.changes() && !self.is_removal {
            replace(&self.receipt_file, serde_json::to_vec(&self.receipt)?)?;
        }
        match &self.new {
            _ if !self.changes() => {}
            Some(text) => {
                let mode = fs::metadata(&self.file).map_or(0o644, |it| it.permissions().mode());
                replace_with_mode(&self.file, text, mode)?;
            }
            None => fs::remove_file(&self.file)?,
        }
        if self.is_removal
            && let Some(receipt) = &self.receipt
        {
            if let Some(folder) = self.file.parent().filter(|_| receipt.made_folder) {
                // This fails, as intended, if the folder is not empty.
                fs::remove_dir(folder).ok();
            }
            fs::remove_file(&self.receipt_file)?;
        }
        Ok(())
    }
}

fn unusable(path: &Path, error: anyhow::Error) -> anyhow::Error {
    Kind::Usage.because(
        format!("cannot edit {}: {error:#}", path.display()),
        "mend that file, and run this again",
    )
}
