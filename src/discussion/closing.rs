//! What happens when a phase's last place is filled: the seals open, and the next phase follows.

use super::{
    places::Shelves,
    state::{Discussion, Paper, Phase, Place, ROUNDS, USABLE},
};
use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};

impl Discussion {
    /// Opens every sealed file of the phase, in the order of handing in.
    fn unseal<T>(&self, shelves: Shelves) -> Result<Result<Vec<Paper<T>>, Place>>
    where
        T: Clone + Serialize + DeserializeOwned + 'static,
    {
        let mut papers = Vec::new();
        for place in &self.places {
            match place
                .seal
                .as_ref()
                .map(|seal| shelves(&place.by)?.unseal(seal))
                .transpose()?
                .flatten()
            {
                Some(paper) => papers.push(paper),
                None => return Ok(Err(place.clone())),
            }
        }
        Ok(Ok(papers))
    }

    /// Reveals the phase's files and names the next phase; or names a place whose file is missing.
    pub(super) fn close(&mut self, shelves: Shelves) -> Result<Result<Phase, Place>> {
        Ok(match self.phase {
            Phase::Propose => self.unseal(shelves)?.map(|candidates| {
                self.authors.extend(self.places.iter().map(|place| place.by.clone()));
                self.candidates = candidates;
                Phase::Cluster
            }),
            Phase::Cluster => self.unseal(shelves)?.map(|mut papers| {
                self.clustering = papers.pop();
                if self.groups().len() > 1 { Phase::Audit } else { Phase::Respec }
            }),
            _ => self.unseal(shelves)?.map(|audits| {
                let angles = self.places.iter().filter_map(|place| place.angle.clone());
                self.rounds.push(angles.zip(audits).collect());
                self.phase = Phase::Decide;
                self.after_audits()
            }),
        })
    }

    fn after_audits(&self) -> Phase {
        let all_blocked = (1..=self.options()).all(|number| !self.blocks(number).is_empty());
        let is_unusable = self.findings(1).iter().any(|(_, finding)| finding.score < USABLE);
        match self.subject {
            None if all_blocked => Phase::Respec,
            Some(_) if (all_blocked || is_unusable) && self.rounds.len() < ROUNDS => Phase::Revise,
            _ => Phase::Decide,
        }
    }
}
