//! Keeps commits reachable in this clone without publishing them. They go under `refs/artel-kept/`,
//! which is never pushed.

use super::{pins::Pins, remote::kept_ref};
use crate::board::{
    ids::{Name, Oid},
    journal::{Event, Verb},
};
use anyhow::Result;
use std::collections::HashSet;

impl Pins<'_> {
    /// Puts a commit on a ref that is never pushed, and gives the ref's name.
    pub fn keep(self, name: &Name, commit: &Oid) -> Result<String> {
        let kept = kept_ref(&format!("commits/{name}"), commit);
        self.store.repo.git().set_refs(std::slice::from_ref(&kept)).map(|()| kept.0)
    }

    /// Whether some ref has the commit in its history.
    pub fn is_on_a_ref(self, commit: &Oid) -> Result<bool> {
        Ok(self.store.repo.git().unreachable_from([commit], "refs/*")?.is_empty())
    }

    /// Rewrites each chain of pins without the pins that have one of `removed` in their history.
    /// The old chain stays in this clone. This rewinds refs, so it is only for a board that is not
    /// shared yet.
    pub fn withhold(self, removed: &HashSet<Oid>) -> Result<()> {
        let git = self.store.repo.git();
        for (chain, old) in self.store.repo.tips("refs/artel/work")? {
            let Some(Ok(name)) = chain.rsplit('/').next().map(str::parse::<Name>) else { continue };
            let tainted = git.descendants_of(removed, [&old])?;
            if !tainted.contains(&old) {
                continue;
            }
            let (lock, mut pins, mut tip) = (self.store.lock_ref(&chain)?, Vec::new(), old.clone());
            while tainted.contains(&tip) {
                let mut parents = self.store.repo.commit(&tip)?.parents.into_iter();
                let Some(earlier) = parents.next() else { break };
                pins.extend(parents.filter(|pinned| !tainted.contains(pinned)));
                tip = earlier;
            }
            // Always end with a new commit, so that the tip has a fresh signature even if no pin is
            // left to add.
            for pinned in pins.iter().rev().map(Some).chain([None]) {
                let (verb, text) = match pinned {
                    Some(pinned) => (Verb::Pin, pinned.to_string()),
                    None => (Verb::Withhold, "pins of commits that the owner removed".into()),
                };
                let mut write = self.store.draft(&name, Some(tip));
                let event = Event { verb, task: None, text };
                write.commit(&[], pinned, &event, &[])?;
                tip = write.finish()?;
            }
            git.set_refs(&[kept_ref(&format!("work/{name}"), &old)])?;
            self.store.move_ref(&chain, Some(&old), &tip, &lock)?;
        }
        Ok(())
    }
}
