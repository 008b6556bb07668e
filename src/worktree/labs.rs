//! x

use super::{pool::Pool, sandbox::Sandbox};
use std::path::PathBuf;

/// Each lab is a checkout with dependencies of its own, and many test runners use all cores anyway.
const MOST_BY_DEFAULT: usize = 8;

/// The labs that one command may use.
pub struct Labs {
    pub pool: Pool,
    pub sandbox: Sandbox,
    /// Never empty.
    pub folders: Vec<PathBuf>,
    /// Whether the user gave their number. If not, one is used only where it saves time.
    pub is_count_given: bool,
    pub source: Source,
}

/// Where a lab gets the files that git does not track.
pub enum Source {
    /// The settings `copy` and `setup`.
    Settings,
    /// The checkout lends these paths, and the lab's surroundings stand for the checkout's.
    Checkout { ignored: Vec<String> },
}

impl Labs {
    /// How many labs there are, given the user's wish.
    pub fn count(requested: Option<usize>) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        requested.unwrap_or_else(|| cores().min(MOST_BY_DEFAULT)).max(1)
    }
}
