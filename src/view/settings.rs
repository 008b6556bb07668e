//! The board's settings as text.

use super::{Page, Render};
use crate::{
    board::config::Config,
    ops::init::{Initialised, Setting},
};

fn row(config: &Config, key: &str) -> [String; 2] {
    let value = config.get(key).unwrap_or_default().join(" ");
    let unset = if key == "gate" { "(same as check)" } else { "(unset)" };
    [key.into(), if value.is_empty() { unset.into() } else { value }]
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
        match self.config.check {
            Some(_) => page.hint("change one with `git artel config KEY VALUE`; then, in each agent's window: git artel join"),
            None => page.warn("no test command was found, and nothing can be submitted without one: git artel config check 'COMMAND'"),
        }
    }
}
