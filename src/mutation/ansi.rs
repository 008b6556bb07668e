//! Removes terminal escape sequences, such as colours, from tools' output and from pasted patches.

use anstream::adapter::strip_str;

/// Returns `text` without escape sequences and ASCII control characters. Tab, line feed, form feed
/// and carriage return are kept.
///
/// Each line is stripped by itself. Otherwise a sequence that a test prints and never terminates
/// would hide all the output after it.
pub(super) fn strip_escapes(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(|line| strip_str(line).to_string())).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_and_links_go_and_white_space_stays() {
        let text = "\x1b[31m-\té\x0c\x1b(B\x1b[m\r\n\x1b]8;;file:///a\x1b\\a\x1b]8;;\x07\n";
        assert_eq!(strip_escapes(text), "-\té\x0c\r\na\n");
    }

    #[test]
    fn an_unterminated_sequence_hides_only_the_rest_of_its_line() {
        assert_eq!(strip_escapes("a\x1b]0;title\nok 1\n"), "a\nok 1\n");
    }
}
