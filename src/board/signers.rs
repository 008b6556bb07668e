//! The list of who may sign for which name. The board keeps it in the format of git's SSH
//! allowed-signers file.

use super::{crew::Role, ids::Name};
use crate::{refuse, text_type};
use anyhow::{Error, Result};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// What follows a session's name in its commits' address.
pub const DOMAIN: &str = "@artel.invalid";
/// Separates a launched participant's name from that of its launcher, whose key signs for it. Such
/// a name cannot join the crew.
pub const LAUNCHED_BY: &str = ".by.";

/// An SSH public key's type and its base64, with no comment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicKey(String);
text_type!(PublicKey);

impl FromStr for PublicKey {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self> {
        let is_made_of = |word: &str, marks: &str| {
            word.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        };
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [kind, key, ..]
                if ["ssh-", "ecdsa-", "sk-"].iter().any(|family| kind.starts_with(family))
                    && is_made_of(kind, "-@.")
                    && key.starts_with("AAAA")
                    && key.len() % 4 == 0
                    && is_made_of(key, "+/=") =>
            {
                Ok(PublicKey(format!("{kind} {key}")))
            }
            _ => refuse!(
                Usage,
                "a signer's name must be followed by a whole SSH public key, with no options",
                "write NAME ssh-ed25519 AAAA... [ROLE], as `git artel key NAME` prints it"
            ),
        }
    }
}

/// One line of the list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Signer {
    pub name: Name,
    pub key: PublicKey,
    /// The role in which it may join, kept as the line's comment. With none it may be an executor.
    pub role: Option<Role>,
}

impl FromStr for Signer {
    type Err = Error;
    fn from_str(line: &str) -> Result<Self> {
        let mut words = line.split_whitespace().filter(|word| *word != "namespaces=\"git\"");
        let principal = words.next().unwrap_or_default().trim_matches('"');
        let Ok(name) = principal.trim_end_matches(DOMAIN).parse() else {
            refuse!(
                Usage,
                "the signer {principal:?} is not one session's name",
                "begin each line with owner or a session's name, as `git artel key NAME` prints it"
            );
        };
        let rest: Vec<&str> = words.collect();
        let role = rest.get(2).and_then(|comment| comment.parse().ok());
        Ok(Signer { name, key: rest.join(" ").parse()?, role })
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{DOMAIN} {}", self.name, self.key)?;
        self.role.map_or(Ok(()), |role| write!(f, " {role}"))
    }
}

impl TryFrom<String> for Signer {
    type Error = Error;
    fn try_from(line: String) -> Result<Self> {
        line.parse()
    }
}

impl From<Signer> for String {
    fn from(signer: Signer) -> String {
        signer.to_string()
    }
}

/// The whole list. An empty list means that signatures are off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signers(pub Vec<Signer>);

impl Signers {
    pub fn are_on(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn keys_of(&self, name: &Name) -> Vec<PublicKey> {
        self.of(&self.signs_for(name)).map(|signer| signer.key.clone()).collect()
    }

    /// Whose key signs for a name: its own, or for a launched participant its launcher's.
    pub fn signs_for(&self, name: &Name) -> Name {
        let launcher = name.as_str().split_once(LAUNCHED_BY).and_then(|(_, by)| by.parse().ok());
        launcher.filter(|_| self.role_of(name).is_none()).unwrap_or_else(|| name.clone())
    }

    /// The role in which `name` may join, if it is enrolled.
    pub fn role_of(&self, name: &Name) -> Option<Role> {
        self.of(name).next()?;
        Some(self.of(name).filter_map(|signer| signer.role).last().unwrap_or(Role::Executor))
    }

    /// Adds a signer. If the name already has this key, only the role is updated, and only if
    /// `signer` gives one.
    pub fn add(&mut self, signer: Signer) -> Result<()> {
        match self.0.iter_mut().find(|known| known.key == signer.key) {
            None => self.0.push(signer),
            Some(known) if known.name == signer.name => known.role = signer.role.or(known.role),
            Some(Signer { name: first, .. }) => {
                let second = signer.name;
                refuse!(
                    Usage,
                    "{first} and {second} have the same key, so each could sign as the other",
                    "give each its own: git artel key {second}"
                );
            }
        }
        Ok(())
    }

    fn of(&self, name: &Name) -> impl Iterator<Item = &Signer> {
        self.0.iter().filter(move |signer| signer.name == *name)
    }
}

/// Joins a command's arguments into the text of a list. Either each argument holds whole lines, or
/// together they are the words of one line.
pub fn lines_of(words: &[String]) -> String {
    words.join(if words.iter().any(|word| word.contains(" AAAA")) { "\n" } else { " " })
}

impl FromStr for Signers {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self> {
        let mut signers = Signers::default();
        for line in text.lines().map(str::trim) {
            if !line.is_empty() && !line.starts_with('#') {
                signers.add(line.parse()?)?;
            }
        }
        Ok(signers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_as_people_write_it_reads_as_one_line_a_key() {
        let text = "# crew\r\n\r\nowner ssh-ed25519 AAAAb3du me@laptop\r\n\
            eye@artel.invalid namespaces=\"git\"  ssh-ed25519 AAAAZXll Observer\r\n";
        let lines: Vec<String> =
            text.parse::<Signers>().unwrap().0.into_iter().map(String::from).collect();
        assert_eq!(
            lines,
            [
                "owner@artel.invalid ssh-ed25519 AAAAb3du",
                "eye@artel.invalid ssh-ed25519 AAAAZXll observer"
            ]
        );
    }

    #[test]
    fn a_line_that_would_let_one_key_be_several_names_or_that_is_cut_short_is_refused() {
        for text in [
            "* ssh-ed25519 AAAAb3du",
            "one,eye ssh-ed25519 AAAAb3du",
            "one cert-authority ssh-ed25519 AAAAb3du",
            "one ssh-ed25519 AAAAb3du\neye ssh-ed25519 AAAAb3du",
            "one ssh-ed25519 AAAAb3",
            "ssh-ed25519 AAAAb3du",
        ] {
            assert!(text.parse::<Signers>().is_err(), "{text}");
        }
    }
}
