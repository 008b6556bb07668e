//! Keeps the line endings of a user's file when text is added to it.

/// Converts `new`, which has LF line endings, to CRLF if `old` uses that.
pub(super) fn with_line_endings_of(old: &str, new: &str) -> String {
    if old.contains("\r\n") { new.replace('\n', "\r\n") } else { new.into() }
}
