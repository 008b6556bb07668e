//! Renders the sessions that `up` started and that `down` stopped.

use super::{Page, Render, spend::spend_line};
use crate::{
    board::ids::listed,
    ops::up::{Down, Up},
};
use jiff::tz::TimeZone;

impl Render for Up {
    fn render(&self, page: &mut Page) {
        let rows = self.sessions.iter().map(|session| {
            let state = if session.started { "started" } else { "running" };
            let agent =
                Vec::from_iter([&session.agent, &session.model].into_iter().flatten().cloned());
            let agent = if agent.is_empty() { "no model".into() } else { agent.join(", ") };
            [session.name.to_string(), state.into(), agent, session.worktree.display().to_string()]
        });
        page.table(&Vec::from_iter(rows));
        if let Some(until) = self.until {
            page.line(format!(
                "until: {}",
                until.to_zoned_datetime(TimeZone::system()).strftime("%a %H:%M %Z")
            ));
        }
        spend_line(&self.spend).into_iter().for_each(|line| page.line(line));
        page.line(format!("logs: {}", self.logs.display()));
        self.socket.iter().for_each(|socket| page.line(format!("watch: tmux -L {socket} attach")));
        self.warnings.iter().for_each(|warning| page.warn(warning));
        page.hint("to stop: git artel down");
    }
}

impl Render for Down {
    fn render(&self, page: &mut Page) {
        if self.stopped.is_empty() {
            return page.line("no crew is up");
        }
        page.line(format!("stopped {}", listed(&self.stopped)));
        page.hint("their tasks and files are as they left them; `git artel up` resumes");
    }
}
