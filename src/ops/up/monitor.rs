//! Follows a running agent for its keeper (its supervisor process): reads its output, writes beats for
//! its tool calls, and measures how long it has been silent.

use super::keeper_log::KeeperLog;
use crate::{
    board::{
        config::Config,
        ids::{Oid, one_line},
    },
    harness::{
        Client,
        launch::{OutputEvent, Report},
    },
};
use anyhow::Result;
use jiff::Timestamp;
use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    time::Duration,
};

/// A longer line of output is read in pieces.
const LINE_BYTES: u64 = 4 << 20;

pub(super) struct Monitor<'a> {
    log: KeeperLog<'a>,
    client: Option<Client>,
    output: BufReader<File>,
    /// A line whose end has not come yet.
    line: Vec<u8>,
    report: Report,
    beat: Option<Oid>,
    polled_at: Timestamp,
    silence: Duration,
}

impl<'a> Monitor<'a> {
    /// Follows the keeper's log from its present end.
    pub fn start(log: KeeperLog<'a>, client: Option<Client>) -> Result<Monitor<'a>> {
        log.files.open_log()?;
        let mut output = BufReader::new(File::open(&log.files.log)?);
        output.seek(SeekFrom::End(0))?;
        Ok(Monitor {
            log,
            client,
            output,
            line: Vec::new(),
            report: Report::default(),
            beat: log.cx.store.beats().last_id(&log.cx.me)?,
            polled_at: log.cx.store.clock.now(),
            silence: Duration::ZERO,
        })
    }

    /// Reads new output, and returns the time since the session's last beat. As in the ring, one
    /// poll adds at most one tick, so that a suspended machine does not count as silence.
    pub fn poll(&mut self, config: &Config) -> Duration {
        self.read_output();
        let cx = self.log.cx;
        let (now, beat) = (cx.store.clock.now(), cx.store.beats().last_id(&cx.me).ok().flatten());
        let passed = now.duration_since(self.polled_at).unsigned_abs().min(config.tick.0);
        self.silence = if beat == self.beat { self.silence + passed } else { Duration::ZERO };
        (self.polled_at, self.beat) = (now, beat);
        self.silence
    }

    /// Reads the rest of the output.
    pub fn finish(mut self) -> Report {
        self.read_output();
        self.handle_line();
        self.report
    }

    /// Reads up to the present end of the log, so that an agent that floods it cannot keep us here.
    fn read_output(&mut self) {
        let end = self.output.get_ref().metadata().map_or(0, |log| log.len());
        let mut left = end.saturating_sub(self.output.stream_position().unwrap_or(end));
        while let Ok(read @ 1..) =
            (&mut self.output).take(left.min(LINE_BYTES)).read_until(b'\n', &mut self.line)
        {
            left -= read as u64;
            if self.line.ends_with(b"\n") || self.line.len() as u64 >= LINE_BYTES {
                self.handle_line();
            }
        }
    }

    fn handle_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        match self.report.read(self.client, &String::from_utf8_lossy(&line)) {
            // Beat for a tool call, since the client's hooks may be off. Other output is not
            // activity: it could be a spinner.
            Some(OutputEvent::UsedTool) => self.log.cx.heartbeat().beat(),
            Some(OutputEvent::Said(text) | OutputEvent::Complained(text)) => {
                text.lines().for_each(|line| (self.log.show)(&one_line(line)))
            }
            _ => {}
        }
    }
}
