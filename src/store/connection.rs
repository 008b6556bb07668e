//! What one process remembers of its exchanges with the remote. What all the processes of a clone
//! share is in `contact.json`; see `remote`.

use crate::board::refusal::Refusal;
use std::{
    cell::{Cell, RefCell},
    time::Instant,
};

/// The state behind [`Remote`](super::remote::Remote), which itself only borrows the store.
#[derive(Default)]
pub(super) struct Connection {
    /// When the last fetch or push ended, and its failure if it failed.
    pub last: RefCell<Option<(Instant, Option<Refusal>)>>,
    pub has_long_timeout: Cell<bool>,
    /// How many times this process has polled the remote while waiting.
    pub polls: Cell<u32>,
    /// When the latest retry after a lost push race began.
    pub retried: Cell<Option<Instant>>,
}
