//! Recognises the empty files that agent clients' sandboxes put into a worktree. They are nobody's work,
//! and must not keep a session from claiming or submitting.

use super::command::{Git, fields};
use anyhow::Result;
use std::path::Path;

/// So that no command can create them, Claude Code mounts `/dev/null` on those of these that are
/// missing. Gemini CLI makes the last two, and leaves them.
const NAMES: &str = ".bashrc .bash_profile .profile .zshrc .zprofile .gitconfig .gitmodules .ripgreprc \
    .mcp.json .claude .idea .vscode .gitignore .geminiignore";

impl Git {
    /// Whether an untracked path has such a name or lies below one, and holds nothing but ignored files.
    pub(super) fn is_placeholder(&self, path: &str) -> Result<bool> {
        if !NAMES.split_whitespace().any(|name| Path::new(path).starts_with(name)) {
            return Ok(false);
        }
        let files =
            self.run(["ls-files", "-z", "--others", "--exclude-standard", "--", path]).bytes()?;
        Ok(fields(&files)
            .all(|file| self.dir().join(file).symlink_metadata().is_ok_and(|it| it.len() == 0)))
    }
}
