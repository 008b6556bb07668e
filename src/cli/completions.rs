//! The verb `completions` prints a shell's completion script, generated from clap's parser.

use super::{
    call::Call,
    help::{Example, Group},
    verb::Verb,
};
use crate::view::{Page, Render, Reply};
use anyhow::Result;
use clap_complete::Shell;
use serde::Serialize;

/// Git's bash completion calls `_git_artel`, with the command line in git's own variables. This
/// passes it on to the function that clap generates.
const BASH_FOR_GIT: &str = r#"
_git_artel() {
    local COMP_WORDS=(artel "${words[@]:$((__git_cmd_idx + 1))}") COMP_CWORD=$((cword - __git_cmd_idx))
    _artel artel "$cur" "$prev"
}
"#;

/// Print the completions of `git artel` for a shell
#[derive(Debug, clap::Args)]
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

impl Verb for Completions {
    const GROUP: Group = Group::Tooling;
    const EXAMPLES: &[Example] = &[
        (
            "For bash",
            "git artel completions bash \\\n  > ~/.local/share/bash-completion/completions/git-artel",
        ),
        ("For zsh, into a folder of your fpath", "git artel completions zsh > ~/.zfunc/_git-artel"),
        ("For fish", "git artel completions fish > ~/.config/fish/completions/git-artel.fish"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        let (name, bridge) =
            if self.shell == Shell::Bash { ("artel", BASH_FOR_GIT) } else { ("git-artel", "") };
        let mut script = Vec::new();
        let mut parser = (call.definition)().parser.name(name);
        clap_complete::generate(self.shell, &mut parser, name, &mut script);
        Ok(Script { script: String::from_utf8(script)? + bridge }.into())
    }
}
