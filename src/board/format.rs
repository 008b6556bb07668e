//! The version of a board's layout and rules. Reading leaves it as it is, any write raises it to
//! the current one, and nothing lowers it.

use crate::refuse;
use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Format {
    version: u32,
}

impl Format {
    pub const FILE: &str = "format.yaml";
    /// The first, in which a coordinator could change what work is judged by.
    pub const FIRST: Format = Format { version: 1 };
    /// The one that this program writes. It reads every earlier one too.
    pub const CURRENT: Format = Format { version: 2 };

    pub(super) fn require_readable(self) -> Result<()> {
        let (version, known) = (self.version, Format::CURRENT.version);
        if version > known {
            refuse!(
                Environment,
                "the board has format {version} and this program reads up to {known}: upgrade git-artel",
                "upgrade git-artel, then run the command again"
            );
        }
        Ok(())
    }

    /// Refuses a format below `earlier`. Lowering it would bring back the older rules, and let in
    /// older programs, which drop the fields that they do not know.
    pub fn require_at_least(self, earlier: Format) -> Result<()> {
        let (was, is) = (earlier.version, self.version);
        if is < was {
            refuse!(
                Refused,
                "nobody may lower the board's format from {was} to {is}",
                "change the board only through git artel's commands"
            );
        }
        Ok(())
    }
}
