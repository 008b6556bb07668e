//! Size limits on what users and other programs hand to artel. Each is far above what real work
//! needs.

use crate::refuse;
use anyhow::Result;

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub what: &'static str,
    pub bytes: usize,
}

pub const TITLE: Limit = Limit { what: "title", bytes: 2 << 10 };
pub const BODY: Limit = Limit { what: "body", bytes: 1 << 20 };
/// It is printed whole whenever the coordinator plans.
pub const GOAL: Limit = Limit { what: "goal", bytes: 64 << 10 };
/// A reason, a remark or a command.
pub const TEXT: Limit = Limit { what: "text", bytes: 64 << 10 };
pub const MESSAGE: Limit = Limit { what: "message", bytes: 256 << 10 };
pub const OPTION: Limit = Limit { what: "option", bytes: 2 << 10 };
pub const PATCH: Limit = Limit { what: "patch", bytes: 1 << 20 };
/// A spec, a checklist, a candidate, a clustering, an audit or a decision.
pub const DISCUSSION_FILE: Limit = Limit { what: "file", bytes: 128 << 10 };
pub const DESIGN: Limit = Limit { what: "design", bytes: 512 << 10 };
/// A known client prints its answer inside JSON events, and more than once.
pub const LAUNCHED_OUTPUT: Limit = Limit { what: "launched process's output", bytes: 8 << 20 };
pub const CHANGE: Limit = Limit { what: "diff under review", bytes: 1 << 20 };
/// The file in which an agent gives its usage.
pub const USAGE: Limit = Limit { what: "usage file", bytes: 4 << 20 };
pub const ACP_MESSAGE: Limit = Limit { what: "message", bytes: 64 << 20 };
pub const IMPORT: Limit = Limit { what: "input", bytes: 64 << 20 };
/// What is kept of each end of a check's output.
pub const OUTPUT: Limit = Limit { what: "output", bytes: 2 << 20 };
/// A file of test results. A longer one is not read.
pub const REPORT: Limit = Limit { what: "report", bytes: 64 << 20 };
/// A hook's payload holds a tool's whole input and output.
pub const PAYLOAD: Limit = Limit { what: "payload", bytes: 256 << 20 };
/// The new records that one fetch brings for one ref. A clone's first fetch brings the whole board.
pub const ARRIVAL: Limit = Limit { what: "sum of its new records", bytes: 1 << 30 };
pub const ARRIVING_RECORDS: usize = 2_000_000;
pub const IMPORTED_TASKS: usize = 100_000;
pub const SCOPE_GLOBS: usize = 1000;

impl Limit {
    /// Refuses a length, in bytes, that is over the limit.
    pub fn fits(self, length: usize) -> Result<()> {
        let (what, kib) = (self.what, self.bytes >> 10);
        let most = if kib < 1024 { format!("{kib} KiB") } else { format!("{} MiB", kib >> 10) };
        if length > self.bytes {
            refuse!(
                Usage,
                "the {what} is longer than the limit of {most}",
                "shorten or split it; long material belongs in a file of the repository"
            );
        }
        Ok(())
    }

    /// Refuses text that is too long, or blank.
    pub fn filled(self, text: &str) -> Result<()> {
        let what = self.what;
        if text.trim().is_empty() {
            refuse!(Usage, "the {what} is empty", "say it in a few words");
        }
        self.fits(text.len())
    }
}
