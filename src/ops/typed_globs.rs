//! Reads the globs that a user types for a scope or a setting, in the light of the files that exist.

use super::Context;
use crate::board::{
    glob_list,
    ids::Oid,
    scope::{Glob, Matcher},
};
use anyhow::Result;
use std::cell::OnceCell;

/// Reads typed globs. It looks up the base at most once, and only if a text needs it.
pub struct TypedGlobs<'a> {
    cx: &'a Context,
    base: OnceCell<Option<Oid>>,
}

impl Context {
    pub fn typed_globs(&self) -> TypedGlobs<'_> {
        TypedGlobs { cx: self, base: OnceCell::new() }
    }
}

impl TypedGlobs<'_> {
    /// Parses lists of globs. One without wildcards that is a path in the base means exactly that
    /// file, or everything in that folder.
    pub fn parse(&self, texts: &[String]) -> Result<Vec<Glob>> {
        let glob = |text: &String| {
            let path = text.trim_start_matches("./").trim_end_matches('/');
            match self.is_folder(path)? {
                Some(true) => Ok(Glob::folder(path)),
                Some(false) => Ok(Glob::file(path)),
                None => text.parse(),
            }
        };
        self.split(texts).iter().map(glob).collect()
    }

    /// Splits lists of globs at their commas and spaces, except in the name of a file that the base or
    /// the caller's worktree has.
    pub fn split(&self, texts: &[String]) -> Vec<String> {
        let tree = self.cx.store.repo.work_dir();
        let exists = |path: &str| {
            matches!(self.is_folder(path), Ok(Some(_)))
                || tree.is_some_and(|tree| tree.join(path).symlink_metadata().is_ok())
        };
        texts.iter().flat_map(|text| glob_list::split(text, &exists)).map(str::to_owned).collect()
    }

    /// Those of `globs` that cover no file of the base, as this clone last saw it.
    pub fn unmatched(&self, globs: &[Glob]) -> Result<Vec<Glob>> {
        let Some(base) = (!globs.is_empty()).then(|| self.known_base()).transpose()?.flatten()
        else {
            return Ok(Vec::new());
        };
        let mut unmatched = Vec::new();
        for glob in globs {
            let (matcher, repo) = (Matcher::new([glob])?, &self.cx.store.repo);
            if !repo.has_file(&base, glob.fixed_folder(), glob.depth(), |it| matcher.covers(it))? {
                unmatched.push(glob.clone());
            }
        }
        Ok(unmatched)
    }

    /// Whether this is a folder or a file of the base; `None` if it is neither, or has wildcards.
    fn is_folder(&self, path: &str) -> Result<Option<bool>> {
        if path.contains(['*', '?']) {
            return Ok(None);
        }
        if self.base.get().is_none() {
            self.cx.store.remote().refresh()?;
            self.base.set(self.known_base()?).ok();
        }
        let base = self.base.get().and_then(Option::as_ref);
        base.map_or(Ok(None), |base| self.cx.store.repo.is_folder(base, path))
    }

    fn known_base(&self) -> Result<Option<Oid>> {
        Ok(self.cx.target().status(&self.cx.store.board()?)?.base().ok().cloned())
    }
}
