//! Sealed records: stored at once on their author's ref, with only their SHA-256 on the board.
//!
//! That hash, the seal, shows that a record was not changed after others became known. It hides
//! nothing from someone who reads the author's ref by hand.

use super::{ids::sha256, records::Records, yaml};
use anyhow::Result;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// The SHA-256 of a sealed record's file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seal(String);

/// A record with a random salt. The salt keeps a record with few possible values, such as a ballot,
/// from being guessed from its hash.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Envelope<T> {
    pub salt: String,
    pub content: T,
}

impl<T: Serialize> Envelope<T> {
    /// The SHA-256 of the file that holds it.
    pub fn seal(&self) -> Result<Seal> {
        Ok(Seal(sha256(yaml::encode(self)?)))
    }
}

impl Seal {
    fn path(&self) -> String {
        format!("sealed/{}.yaml", self.0)
    }
}

impl Records {
    pub fn put_sealed<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        envelope: Envelope<T>,
    ) -> Result<Seal> {
        let seal = envelope.seal()?;
        self.put(&seal.path(), envelope);
        Ok(seal)
    }

    /// `None` if the record is not here, or is not the one that was sealed.
    pub fn unseal<T: Clone + Serialize + DeserializeOwned + 'static>(
        &self,
        seal: &Seal,
    ) -> Result<Option<T>> {
        let Some(envelope) = self.get::<Envelope<T>>(&seal.path())? else { return Ok(None) };
        Ok((envelope.seal()? == *seal).then(|| envelope.content.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_that_was_changed_after_sealing_does_not_open() {
        let mut records = Records::default();
        let envelope = |content: &str| Envelope { salt: "s".into(), content: content.to_owned() };
        let seal = records.put_sealed(envelope("yes")).unwrap();
        assert_eq!(records.unseal::<String>(&seal).unwrap().as_deref(), Some("yes"));
        records.put(&seal.path(), envelope("no"));
        assert_eq!(records.unseal::<String>(&seal).unwrap(), None);
    }
}
