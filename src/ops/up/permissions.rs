//! Answers an agent's request for permission over the Agent Client Protocol. It gets what Claude Code and
//! Gemini CLI get under `up`, and passes the same guards as in their hooks.

use crate::{
    harness::{acp::Wish, launch::Access, shell},
    ops::{
        Context,
        hook::guard::{check_command, check_edit, resolved_paths},
    },
    process::file::resolve,
    refuse,
};
use anyhow::Result;
use std::path::{Path, PathBuf};

const DO_WITHOUT: &str =
    "do the job within what is allowed; if it cannot be done: git artel escalate TEXT --task ID";

/// Refuses what the session's role and task do not allow.
pub(super) fn check(cx: &Context, access: &Access, wish: &Wish) -> Result<()> {
    let tree = cx.worktrees().own()?;
    let (tree, is_unchecked) = (tree.dir(), access.is_unchecked);
    let edit = |paths: &[PathBuf]| {
        check_edit(cx, tree, paths)?;
        if is_unchecked { Ok(()) } else { require_inside(tree, &[], paths) }
    };
    match wish {
        Wish::Edit(paths) if paths.is_empty() && !is_unchecked => {
            refuse!(Refused, "the request names no file", "{DO_WITHOUT}")
        }
        Wish::Edit(paths) => edit(paths),
        Wish::Shell(command) => {
            let written = check_command(cx, tree, command)?.written.into_iter().map(PathBuf::from);
            let is_check = cx.store.board()?.config()?.check.as_deref() == Some(command.trim());
            match shell::first_beyond_git(command).filter(|_| !is_unchecked && !is_check) {
                Some(push) if push == shell::PUSH => {
                    refuse!(Refused, "no session pushes", "{DO_WITHOUT}")
                }
                Some(program) => {
                    refuse!(Refused, "`{program}` is not git", "run it as: git artel run -- CMD")
                }
                None => edit(&Vec::from_iter(written.filter(|file| !shell::is_stream(file)))),
            }
        }
        _ if is_unchecked => Ok(()),
        Wish::Read(paths) => {
            let others = Vec::from_iter(access.git_dirs.iter().chain([&access.lab]).map(Path::new));
            require_inside(tree, &others, paths)
        }
        Wish::Other => {
            refuse!(Refused, "the owner has not allowed this tool, and is asleep", "{DO_WITHOUT}")
        }
    }
}

/// Refuses a path that leads outside the session's `tree` and the `others`.
fn require_inside(tree: &Path, others: &[&Path], paths: &[PathBuf]) -> Result<()> {
    let roots = Vec::from_iter(others.iter().chain([&tree]).map(|root| resolve(root)));
    let mut places = paths.iter().flat_map(|path| resolved_paths(tree, path));
    match places.find(|place| !roots.iter().any(|root| place.starts_with(root))) {
        Some(place) => {
            let place = place.display();
            refuse!(Refused, "{place} is outside your worktree", "{DO_WITHOUT}")
        }
        None => Ok(()),
    }
}
