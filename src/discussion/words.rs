//! Reduces text to bare words, so that case, accents and punctuation never decide a comparison.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

pub fn words(text: &str) -> Vec<String> {
    let bare: String = text.nfd().filter(|c| !is_combining_mark(*c)).collect();
    let bare = bare.to_lowercase().replace('đ', "d");
    bare.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(Into::into).collect()
}

/// The words, one space apart.
pub fn fold(text: &str) -> String {
    words(text).join(" ")
}

/// Whether `phrase` stands in `text` as whole words.
pub fn holds(text: &str, phrase: &str) -> bool {
    format!(" {} ", fold(text)).contains(&format!(" {} ", fold(phrase)))
}

/// The start of a text in curly quotes, for a message. Messages use these quotes for nothing else,
/// so `faults::without_quotations` can hide the excerpts.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(50) {
        Some((cut, _)) => format!("“{}…”", &text[..cut]),
        None => format!("“{text}”"),
    }
}
