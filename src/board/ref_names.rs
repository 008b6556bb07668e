//! The names of artel's refs. In a clone they are under `refs/artel/` and `refs/notes/artel/`. On a
//! host that takes only branches, they are in a folder of branches: the setting `namespace`.

use super::ids::Name;
use crate::refuse;
use anyhow::Result;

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
