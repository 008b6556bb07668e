//! What one process remembers of its exchanges with the remote.

use crate::board::refusal::Refusal;
use std::{
    cell::{Cell, RefCell},
    time::Instant,
};

/// What this process knows of the connection.
#[derive(Default)]
pub(super) struct Connection {
    pub last: RefCell<Option<(Instant, Option<Refusal>)>>,
    pub has_long_timeout: Cell<bool>,
    /// How many times in a row a waiter has asked.
    pub polls: Cell<u32>,
    /// When the latest try after a lost race began.
    pub retried: Cell<Option<Instant>>,
}
