//! Renders the board's settings for `config`, and what `init` and `uninstall` did.

use super::{Page, Render};
use crate::{
    board::config::Config,
    ops::{
        first_run::{Ending, FirstRun},
        init::{Initialised, Setting},
        uninstall::Uninstalled,
    },
    store::BOARD_REF,
};

fn row(config: &Config, key: &str) -> [String; 2] {
    let value = config.get(key).unwrap_or_default().join(" ");
    let value = match (key, value.as_str()) {
        ("gate", "") => "(same as check)".into(),
        ("check_slots", "0") => "0 (no limit)".into(),
        (_, "") => "(unset)".into(),
        _ => value,
    };
    [key.into(), value]
}

impl Render for Config {
    fn render(&self, page: &mut Page) {
        page.table(&Config::KEYS.iter().map(|(key, _)| row(self, key)).collect::<Vec<_>>());
    }
}

impl Render for Setting {
    fn render(&self, page: &mut Page) {
        self.words.iter().for_each(|word| page.line(word));
    }
}

impl Render for Initialised {
    fn render(&self, page: &mut Page) {
        page.line(if self.created { "made the board" } else { "the board was there already" });
        page.table(
            &["target", "check", "quick_check", "build", "gate", "setup", "copy", "check_slots"]
                .map(|key| row(&self.config, key)),
        );
        self.gate.render(page);
        if let Some(FirstRun { ending, output, missing }) = &self.first_run {
            let (first, rest) = output.split_once('\n').unwrap_or((output, ""));
            page.line(match ending {
                Ending::Green => format!("tried in a fresh checkout: green ({first})"),
                Ending::Red => format!("tried in a fresh checkout: red ({first})"),
                Ending::Unfinished => {
                    format!("tried in a fresh checkout: stopped before its end ({first})")
                }
                Ending::CannotRun => {
                    format!("tried in a fresh checkout: no test was seen to pass ({first})")
                }
            });
            page.block(rest);
            missing.iter().for_each(|what| page.warn(what));
            if *ending != Ending::Green {
                page.hint("mend that before the crew starts, and try again with: git artel doctor");
            }
        }
        self.obstacle.iter().for_each(|obstacle| page.warn(obstacle));
        if !self.has_tests {
            page.line("no tests were found, so the first task has to bring some; nothing lands until the check runs a test");
        }
        match self.config.check {
            None if !self.has_tests => page.warn("name the command that will run them, such as 'python3 -m pytest', 'npm test', 'cargo test' or 'go test ./...': git artel config check 'COMMAND'; if they will need packages, also: git artel config setup 'COMMAND'"),
            Some(_) => page.hint("change one with `git artel config KEY VALUE`; then start a crew with `git artel up --goal TEXT`, or in each agent's window: git artel join"),
            None => page.warn("no test command was found, and nothing can be submitted without one: git artel config check 'COMMAND'"),
        }
    }
}

impl Render for Uninstalled {
    fn render(&self, page: &mut Page) {
        page.line(format!(
            "removed the hooks, and {}",
            super::report::counted(self.removed.len(), "worktree")
        ));
        self.settings
            .iter()
            .for_each(|setting| page.line(format!("removed from git config: {setting}")));
        for tree in &self.kept {
            page.line(format!("kept {}: it has files or commits of its own", tree.display()));
        }
        match self.deleted.iter().find(|(name, _)| name == BOARD_REF) {
            Some((name, tip)) => page.line(format!("deleted the board; until git next prunes, `git update-ref {name} {tip}` brings its cards back")),
            None if self.board_kept => page.hint("the board is kept: `git artel init` takes it up again, and `git artel uninstall --board` deletes it"),
            None => {}
        }
    }
}
