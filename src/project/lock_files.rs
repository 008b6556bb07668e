//! The lock files of package managers.

/// What to do about a conflict in these files, if all of them are lock files.
pub fn advice_on_conflict(_files: &[String]) -> Option<String> {
    None
}
