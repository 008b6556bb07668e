//! Shell completions, generated from the definitions that parse the command line.

use super::{Call, Cli, Run};
use crate::view::{Page, Render, Reply};
use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use serde::Serialize;

/// Git's own completion calls `_git_artel`, with the command line in its own variables.
const BASH_FOR_GIT: &str = r#"
_git_artel() {
    local COMP_WORDS=(artel "${words[@]:$((__git_cmd_idx + 1))}") COMP_CWORD=$((cword - __git_cmd_idx))
    _artel artel "$cur" "$prev"
}
"#;

/// Print the completions of `git artel` for a shell
#[derive(Debug, clap::Args)]
#[command(
    after_help = "bash  git artel completions bash > ~/.local/share/bash-completion/completions/git-artel
zsh   git artel completions zsh > ~/.zfunc/_git-artel    (a folder in your fpath)
fish  git artel completions fish > ~/.config/fish/completions/git-artel.fish"
)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

#[derive(Serialize)]
struct Script {
    script: String,
}

impl Render for Script {
    fn render(&self, page: &mut Page) {
        page.verbatim(&self.script);
    }
}

impl Run for Completions {
    fn run(&self, _: &Call) -> Result<Reply> {
        let (name, bridge) =
            if self.shell == Shell::Bash { ("artel", BASH_FOR_GIT) } else { ("git-artel", "") };
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command().name(name), name, &mut script);
        Ok(Script { script: String::from_utf8(script)? + bridge }.into())
    }
}
