//! A board that a remote decides: which clone has each name, and what its refs are called there.

use super::{
    Board,
    crew::{Actor, Power},
    ids::{Name, Oid},
};
use crate::refuse;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

pub const SHARING: &str = "sharing.yaml";
const WITHHELD: &str = "withheld.yaml";

/// A random word that tells one clone from another, and says nothing of its machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CloneId(pub String);

/// Only a shared board has this record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sharing {
    pub clones: BTreeMap<Name, CloneId>,
    /// The newest commit of the target that the owner gave to the crew without pushing the branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offered: Option<Oid>,
}

impl Board {
    pub fn sharing(&self) -> Result<Option<Rc<Sharing>>> {
        self.get(SHARING)
    }

    /// Binds the owner, and all who have joined so far, to the clone that shares the board.
    pub fn share(&mut self, clone: &CloneId, offered: Option<Oid>) -> Result<()> {
        let crew = self.crew()?;
        let names = crew.members.iter().map(|member| member.name.clone()).chain([Name::owner()]);
        let clones = names.map(|name| (name, clone.clone())).collect();
        self.put(SHARING, Sharing { clones, offered });
        self.log("share", None, "the remote decides from here on");
        Ok(())
    }

    /// Commits that cards name, and that only the clone which first shared the board has. They rest
    /// on commits that the owner had removed by then.
    pub fn withheld(&self) -> Result<Rc<BTreeSet<Oid>>> {
        self.get_or_default(WITHHELD)
    }

    pub fn withhold(&mut self, actor: Actor, commits: &BTreeSet<Oid>) -> Result<()> {
        self.require(actor, Power::Own, "share the board")?;
        if !commits.is_subset(&*self.withheld()?) {
            self.update(WITHHELD, |all: &mut BTreeSet<Oid>| all.extend(commits.iter().cloned()))?;
            self.log("withhold", None, "work on removed commits stays in the owner's clone");
        }
        Ok(())
    }

    /// Whether the name belongs to another clone. One that is not on the crew belongs to none.
    pub fn is_elsewhere(&self, name: &Name, clone: &CloneId) -> Result<bool> {
        let Some(sharing) = self.sharing()? else { return Ok(false) };
        Ok(sharing.clones.get(name).is_some_and(|home| home != clone)
            && (name.is_owner() || self.crew()?.member(name).is_some()))
    }

    /// The fence: a name speaks in one clone, so each of its refs has one writer.
    pub fn require_here(&self, name: &Name, clone: &CloneId) -> Result<()> {
        if self.is_elsewhere(name, clone)? {
            refuse!(
                Held,
                "the name {name} belongs to another clone",
                "take a place of your own with `git artel join NAME`; only if that clone has stopped using the name, move it here: git artel join {name} --take"
            );
        }
        Ok(())
    }

    /// Gives the name to this clone, which fences any other.
    pub fn bind(&mut self, name: &Name, clone: &CloneId) -> Result<()> {
        if self.sharing()?.is_some_and(|sharing| sharing.clones.get(name) != Some(clone)) {
            self.update(SHARING, |all: &mut Sharing| {
                all.clones.insert(name.clone(), clone.clone())
            })?;
            if self.events().is_empty() {
                self.log("take", None, format!("{name} moves to another clone"));
            }
        }
        Ok(())
    }

    /// Lets claims start from this commit of the owner's, and merges take it in.
    pub fn offer(&mut self, actor: Actor, commit: &Oid) -> Result<()> {
        self.require(actor, Power::Own, "publish commits")?;
        if self.sharing()?.is_some_and(|sharing| sharing.offered.as_ref() != Some(commit)) {
            self.update(SHARING, |sharing: &mut Sharing| sharing.offered = Some(commit.clone()))?;
            self.log("publish", None, commit.short());
        }
        Ok(())
    }

    pub(super) fn withdraw_offer(&mut self) -> Result<()> {
        match self.sharing()? {
            Some(_) => self.update(SHARING, |sharing: &mut Sharing| sharing.offered = None),
            None => Ok(()),
        }
    }

    /// For a change of `namespace`.
    pub(super) fn require_unshared(&self) -> Result<()> {
        if self.sharing()?.is_some() {
            refuse!(
                Refused,
                "the board is shared, and every clone looks for it where it is",
                "leave it there; namespace is set before the first sync"
            );
        }
        Ok(())
    }
}

/// The full name of the ref with this key: `board`, `sessions/NAME`, `beats/NAME`, `work/NAME` or
/// `notes/NAME`. A clone's own refs have no namespace.
pub fn ref_name(namespace: Option<&str>, key: &str) -> String {
    match (namespace, key.strip_prefix("notes/")) {
        (Some(namespace), _) => format!("{namespace}/{key}"),
        (None, Some(name)) => format!("refs/notes/artel/{name}"),
        (None, None) => format!("refs/artel/{key}"),
    }
}

/// The reverse of [`ref_name`].
pub fn ref_key(namespace: Option<&str>, name: &str) -> Option<String> {
    match (namespace, name.strip_prefix("refs/notes/artel/")) {
        (None, Some(name)) => Some(format!("notes/{name}")),
        _ => Some(name.strip_prefix(namespace.unwrap_or("refs/artel"))?.strip_prefix('/')?.into()),
    }
}

/// A folder of branches, with or without `refs/heads/`, in its full form.
pub(super) fn namespace(word: &str) -> Result<String> {
    let folder = match word.trim().trim_end_matches(['/', '*']) {
        "refs/heads" => "artel-board",
        folder => folder.strip_prefix("refs/heads/").unwrap_or(folder),
    };
    if folder.starts_with("refs/") || folder.split('/').any(|part| part.parse::<Name>().is_err()) {
        refuse!(
            Usage,
            "{word:?} is not a folder of branches",
            "for example: git artel config namespace refs/heads/artel-board"
        );
    }
    Ok(format!("refs/heads/{folder}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespace_is_a_folder_of_branches_however_it_is_written() {
        for word in ["crew", "crew/", "refs/heads/crew", "refs/heads/crew/*"] {
            assert_eq!(namespace(word).unwrap(), "refs/heads/crew");
        }
        for word in ["refs/tags/crew", "a..b", "a:b", "a//b", "-a"] {
            assert!(namespace(word).is_err(), "{word}");
        }
    }

    #[test]
    fn a_key_comes_back_from_its_ref_in_any_namespace() {
        for namespace in [None, Some("refs/heads/crew")] {
            for key in ["board", "work/one", "notes/one"] {
                assert_eq!(ref_key(namespace, &ref_name(namespace, key)).unwrap(), key);
            }
            assert_eq!(ref_key(namespace, "refs/heads/crew-2/board"), None);
        }
    }
}
