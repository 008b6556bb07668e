//! Where a keeper (a session's supervisor process) says what it does: its window and its log, the
//! session's journal, and the owner's `notify`. A failure to write must never stop the keeper.

use super::state::KeeperFiles;
use crate::{
    board::{ids::one_line, journal::Verb},
    ops::{
        Context,
        ring::alarm::{Alarm, run_alarm},
    },
};
use std::io::Write;

#[derive(Clone, Copy)]
pub(super) struct KeeperLog<'a> {
    pub cx: &'a Context,
    pub files: &'a KeeperFiles,
    /// Shows a line in the keeper's window.
    pub show: &'a dyn Fn(&str),
}

impl KeeperLog<'_> {
    /// Writes a line to the keeper's window and to its log.
    pub fn line(self, text: &str) {
        let time = self.cx.store.clock.now().to_zoned_datetime(jiff::tz::TimeZone::system());
        let line = format!("[artel {}] {}", time.strftime("%F %T"), one_line(text));
        (self.show)(&line);
        self.files.open_log().and_then(|mut log| Ok(writeln!(log, "{line}")?)).ok();
    }

    /// As `line`, and also to the session's journal, which may be pushed.
    pub fn journal(self, text: &str) {
        self.line(text);
        if let Err(error) = self.cx.store.sessions().journal(&self.cx.me, Verb::Up, None, text) {
            self.line(&format!("no journal line: {error:#}"));
        }
    }

    /// As `journal`, and also to the owner.
    pub fn notify(self, event: &str, notice: &str) {
        self.journal(notice);
        let log = self.files.log.display();
        let text = format!("{notice}. See {log}; `git artel up` restarts a keeper that gave up");
        if let Err(error) = run_alarm(self.cx, Alarm::Notify, event, &self.cx.me, &text) {
            self.line(&format!("no notice: {error:#}"));
        }
    }
}
