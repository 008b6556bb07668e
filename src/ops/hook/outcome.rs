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
    /// Tell the agent its role, its rules and its job.
    Primed(Box<Primed>),
    /// Show these new messages, and these notices of tasks that have come back for rework.
    News { mail: Vec<Message>, rework: Vec<String> },
    /// Block the tool call, or answer the dialog with no.
    Denied(Refusal),
    /// Answer the dialog with yes, and add the session's worktree to the window's allowed folders.
    Admitted(PathBuf),
    /// Run this shell command instead. It is the agent's own, with `--as NAME` added.
    Rewritten(String),
    /// Do not stop, but go on with this job.
    Job(Next),
}
