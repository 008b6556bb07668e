//! A hook's answer to an event. `view` renders it in the format that the agent client expects.

use crate::{
    board::refusal::Refusal,
    ops::{
        prime::Primed,
        ring::{mail::Message, next::Next},
    },
};
use std::path::PathBuf;

#[derive(Debug)]
pub enum Outcome {
    Primed(Box<Primed>),
    Mail(Vec<Message>),
    Denied(Refusal),
    /// The session's tree, as a folder of the window's own.
    Admitted(PathBuf),
    /// The agent's shell command, with the session's name added to it.
    Rewritten(String),
    Job(Next),
}
