//! Runs the commands `artel.wake` and `artel.notify`. They are read from the clone's git config and
//! never from the board, which other clones can write.

use crate::{
    board::{
        ids::{Name, sha256},
        journal::Verb,
    },
    ops::Context,
    process::alarm,
};
use anyhow::Result;
use std::{fs, io::ErrorKind};

#[derive(Clone, Copy, Debug)]
pub enum Alarm {
    /// Restarts a silent session's loop.
    Wake,
    /// Reaches the owner.
    Notify,
}

/// Long texts are cut, since the environment has a limit.
const TEXT_CHARS: usize = 2000;

/// Runs the alarm's command, if one is set, with `event`, `about` and `text` in its environment. A
/// failure of the command is not an error: it is journaled, and returned as a line of text.
pub fn run_alarm(
    cx: &Context,
    alarm: Alarm,
    event: &str,
    about: &Name,
    text: &str,
) -> Result<Option<String>> {
    let key = match alarm {
        Alarm::Wake => "artel.wake",
        Alarm::Notify => "artel.notify",
    };
    let Some(command) = cx.command(key) else {
        return Ok(None);
    };
    let card = cx.worktrees().session_card(about)?;
    let window =
        card.as_ref().and_then(|card| Some(card.window.as_ref()?.split_once('=')?.1.to_owned()));
    let env = [
        ("ARTEL_EVENT", event.to_owned()),
        ("ARTEL_TEXT", text.chars().filter(|c| *c != '\0').take(TEXT_CHARS).collect()),
        ("ARTEL_ABOUT", about.to_string()),
        ("ARTEL_ABOUT_WINDOW", window.unwrap_or_default()),
        (
            "ARTEL_ABOUT_WORKTREE",
            card.map(|card| card.worktree.to_string_lossy().into_owned()).unwrap_or_default(),
        ),
    ];
    let trouble = alarm::sound(&command, &cx.store.repo.home(), &env)
        .err()
        .map(|error| format!("{key} {error:#}").trim_end().to_owned());
    trouble
        .iter()
        .try_for_each(|trouble| cx.store.sessions().journal(&cx.me, Verb::Alarm, None, trouble))?;
    Ok(trouble)
}

/// Runs `artel.notify`, unless this clone has done so for the same `occasion`. The result is that of
/// [`run_alarm`].
pub fn notify_once(
    cx: &Context,
    occasion: &str,
    event: &str,
    about: &Name,
    text: &str,
) -> Result<Option<String>> {
    let told = cx.store.local().join("cache").join(event);
    fs::create_dir_all(&told)?;
    match fs::File::create_new(told.join(sha256(occasion))) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
        _ => run_alarm(cx, Alarm::Notify, event, about, text),
    }
}
