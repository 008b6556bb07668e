//! Recognises the empty files that agent clients' sandboxes put into a worktree. They are nobody's work,
//! and must not keep a session from claiming or submitting.

use std::path::Path;
use walkdir::WalkDir;

/// So that no command can create them, Claude Code mounts `/dev/null` on those of these that are
/// missing. Gemini CLI makes the last two, and leaves them.
const NAMES: &str = ".bashrc .bash_profile .profile .zshrc .zprofile .gitconfig .gitmodules .ripgreprc \
    .mcp.json .claude .idea .vscode .gitignore .geminiignore";

/// Whether an untracked path of the worktree `tree` has such a name, or lies below one, and holds nothing.
pub(super) fn is_placeholder(tree: &Path, path: &str) -> bool {
    let is_empty =
        |entry: walkdir::DirEntry| entry.metadata().is_ok_and(|it| it.is_dir() || it.len() == 0);
    NAMES.split_whitespace().any(|name| Path::new(path).starts_with(name))
        && WalkDir::new(tree.join(path))
            .follow_root_links(false)
            .into_iter()
            .all(|it| it.is_ok_and(is_empty))
}
