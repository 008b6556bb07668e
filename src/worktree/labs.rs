//! Describes the labs (scratch worktrees for tests) that one command may use: their folders, their
//! sandbox, and where their untracked files come from. [`super::lab`] opens them.

use super::{pool::Pool, sandbox::Sandbox};
use std::path::PathBuf;

/// The default is one lab for each core, up to this many. Each lab is a checkout with dependencies
/// of its own, and many test runners use all cores anyway.
const MOST_BY_DEFAULT: usize = 8;

/// The labs that one command may use.
pub struct Labs {
    pub pool: Pool,
    pub sandbox: Sandbox,
    /// The folder of each lab. There is at least one.
    pub folders: Vec<PathBuf>,
    /// Whether the user chose the number of labs. If not, a further lab is used only where it saves
    /// time.
    pub is_count_given: bool,
    pub source: Source,
}

/// Where a lab gets the files that git does not track.
pub enum Source {
    /// From the settings `copy` and `setup`.
    Settings,
    /// From these ignored paths of the user's checkout, as for `probe`. In a nested lab, `..` then
    /// shows the checkout's neighbours.
    Checkout { ignored: Vec<String> },
}

impl Labs {
    /// The number of labs to use, given the number that the user asked for, if any.
    pub fn count(requested: Option<usize>) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        requested.unwrap_or_else(|| cores().min(MOST_BY_DEFAULT)).max(1)
    }
}
