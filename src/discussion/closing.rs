//! Closes a phase of a discussion once its last place is filled. The sealed files (kept hidden
//! until now) are read from their authors' refs and stored on the board, and they decide which
//! phase comes next.

use super::{
    candidate::Candidate,
    clustering::Group,
    state::{Audits, Contribution, Discussion, Phase, Place, ROUNDS},
};
use crate::board::{ids::Name, records::Records};
use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};

/// Fetches the records of a participant's own ref.
type OwnRecords<'a> = &'a dyn Fn(&Name) -> Result<Records>;

/// The sealed files of a phase whose places are all filled.
pub enum Revealed {
    Candidates(Vec<Contribution<Candidate>>),
    Clustering(Option<Contribution<Vec<Group>>>),
    Audits(Audits),
    /// The file of this place is not on its author's ref.
    Missing(Place),
}

impl Revealed {
    /// Opens the files on their authors' refs.
    pub fn from_refs(discussion: &Discussion, records: OwnRecords) -> Result<Revealed> {
        let places = &discussion.places;
        let revealed = match discussion.phase {
            Phase::Propose => unseal(places, records)?.map(Revealed::Candidates),
            Phase::Cluster => unseal(places, records)?.map(|mut it| Revealed::Clustering(it.pop())),
            _ => unseal(places, records)?.map(|audits| {
                let angles = places.iter().filter_map(|place| place.angle.clone());
                Revealed::Audits(angles.zip(audits).collect())
            }),
        };
        Ok(revealed.unwrap_or_else(Revealed::Missing))
    }

    /// For a replay: the files that the writer must have unsealed to turn `before` into `after`.
    pub(super) fn as_shown_by(after: &Discussion, before: &Discussion) -> Revealed {
        let gone = before.places.iter().find(|place| !after.places.contains(place));
        match (gone.filter(|_| after.stage == before.stage), before.phase) {
            (Some(place), _) => Revealed::Missing(place.clone()),
            (None, Phase::Propose) => Revealed::Candidates(after.candidates.clone()),
            (None, Phase::Cluster) => Revealed::Clustering(after.clustering.clone()),
            (None, _) => Revealed::Audits(after.rounds.last().cloned().unwrap_or_default()),
        }
    }
}

/// The file of each place, in the order of handing in; or the first place whose file is missing.
fn unseal<T>(places: &[Place], records: OwnRecords) -> Result<Result<Vec<Contribution<T>>, Place>>
where
    T: Clone + Serialize + DeserializeOwned + 'static,
{
    let mut documents = Vec::new();
    for place in places {
        let document = place.seal.as_ref().map(|seal| records(&place.by)?.unseal(seal));
        match document.transpose()?.flatten() {
            Some(document) => documents.push(document),
            None => return Ok(Err(place.clone())),
        }
    }
    Ok(Ok(documents))
}

impl Discussion {
    /// Stores the phase's files, and returns the next phase. The error is a place whose file is
    /// missing.
    pub(super) fn close(&mut self, revealed: Revealed) -> Result<Phase, Place> {
        match revealed {
            Revealed::Missing(place) => Err(place),
            Revealed::Candidates(candidates) => {
                self.authors.extend(self.places.iter().map(|place| place.by.clone()));
                self.candidates = candidates;
                Ok(Phase::Cluster)
            }
            Revealed::Clustering(clustering) => {
                self.clustering = clustering;
                Ok(if self.groups().len() > 1 { Phase::Audit } else { Phase::Respec })
            }
            Revealed::Audits(audits) => {
                self.rounds.push(audits);
                self.phase = Phase::Decide;
                Ok(self.after_audits())
            }
        }
    }

    fn after_audits(&self) -> Phase {
        let all_blocked = (1..=self.options()).all(|number| !self.blocks(number).is_empty());
        match self.subject {
            None if all_blocked => Phase::Respec,
            Some(_) if self.objects() && self.rounds.len() < ROUNDS => Phase::Revise,
            _ => Phase::Decide,
        }
    }
}
