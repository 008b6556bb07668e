//! x

/// `new`, which is all LF, with the line breaks of `old`.
pub(super) fn with_line_endings_of(old: &str, new: &str) -> String {
    if old.contains("\r\n") { new.replace('\n', "\r\n") } else { new.into() }
}
