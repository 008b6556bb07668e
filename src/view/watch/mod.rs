//! Runs `git artel watch`: it takes over the terminal, reads keys, and redraws when the board
//! changes. Only this folder uses ratatui.

mod screen;
#[cfg(test)]
mod tests;

use super::{Page, Render};
use crate::{
    ops::{Context, diff, read, watch::dashboard},
    refuse,
};
use anyhow::Result;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use screen::{Colours, Opened, Pane, Screen};
use serde::Serialize;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::{
    env,
    io::{IsTerminal, stdin, stdout},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

const REFRESH: Duration = Duration::from_secs(1);
/// How long to wait for a key before checking again whether the board has changed.
const POLL: Duration = Duration::from_millis(100);

#[derive(Serialize)]
pub struct Watched {}

impl Render for Watched {
    fn render(&self, _: &mut Page) {}
}

/// Restores the terminal when dropped. After a panic, ratatui's hook does so before the message.
struct TerminalGuard;

impl Drop for TerminalGuard {
    fn drop(&mut self) {
        ratatui::restore();
    }
}

pub fn watch(cx: &Context) -> Result<Watched> {
    let (mut bell, mut refreshed_at) = (cx.store.changes().mark(), Instant::now());
    let mut board = dashboard(cx, None)?;
    let is_dumb = env::var_os("TERM").is_some_and(|term| term == "dumb");
    if !stdin().is_terminal() || !stdout().is_terminal() || is_dumb {
        refuse!(
            Usage,
            "watch needs a terminal that it can draw on",
            "for text, run: git artel status, or git artel report"
        );
    }
    let is_ended = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, is_ended.clone())?;
    }
    let mut screen = Screen::new(match env::var_os("NO_COLOR") {
        Some(value) if !value.is_empty() => Colours::Off,
        _ => Colours::On,
    });
    let _guard = TerminalGuard;
    let mut terminal = ratatui::try_init()?;
    let (mut opened, mut shown) = (None, None);
    loop {
        // A diff takes processes to read, so it is kept until the board moves.
        let wanted = screen.opened().map(|(id, pane)| (id, pane, board.tip.clone()));
        opened = match &wanted {
            Some((_, Pane::Diff, _)) if wanted == shown => opened,
            Some((id, Pane::Diff, _)) => {
                Some(Opened::Diff(diff::marked_if_any(cx, &cx.store.board()?.card(*id)?)?))
            }
            Some((id, Pane::Card, _)) => Some(Opened::Card(read::show(cx, *id)?.into())),
            None => None,
        };
        shown = wanted;
        terminal.draw(|frame| screen.draw(frame, &board, opened.as_ref()))?;
        let is_due = || refreshed_at.elapsed() >= REFRESH || cx.store.changes().mark() != bell;
        while !event::poll(POLL)? && !is_due() {}
        if is_due() {
            (bell, refreshed_at) = (cx.store.changes().mark(), Instant::now());
            board = dashboard(cx, Some(board))?;
        }
        while event::poll(Duration::ZERO)? {
            match event::read()? {
                Event::Key(key) if quits(key) => return Ok(Watched {}),
                Event::Key(key) if key.kind == KeyEventKind::Press => {
                    screen.press(key.code, &board)
                }
                _ => {}
            }
        }
        if is_ended.load(Ordering::Relaxed) {
            return Ok(Watched {});
        }
    }
}

fn quits(key: KeyEvent) -> bool {
    key.code == KeyCode::Char('q')
        || (key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL))
}
