//! Refuses YAML that costs far more to read than its size suggests. Aliases can repeat a long text
//! without end, and the scanner takes quadratic time on deeply nested brackets.
//!
//! Only a parser can tell whether a `*` or a `[` is syntax or part of a string. So each suspect
//! byte is replaced by `@`, which is harmless in a string but may not begin a token. That copy is
//! read in linear time, and parses only if none of the suspect bytes was syntax.

use super::yaml;
use anyhow::{Result, ensure};
use serde::{
    Deserialize, Deserializer,
    de::{self, EnumAccess, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor},
};

/// How many lists and maps in brackets a record may have, and how deep a user's may nest.
const BRACKETS: usize = 64;
/// How many times its own size a user's file may grow by its aliases, beyond a first mebibyte.
const GROWTH: usize = 16;

/// The strict check, for a record that came from another clone. Artel writes no aliases, and no
/// brackets except empty ones.
pub fn require_plain(bytes: &[u8]) -> Result<()> {
    let mut brackets = 0;
    let is_text = is_text(bytes, |byte, next| match (byte, next) {
        (b'[', b']') | (b'{', b'}') => false,
        (b'[' | b'{', _) => {
            brackets += 1;
            brackets > BRACKETS
        }
        _ => byte == b'*',
    });
    ensure!(is_text, "it is not plain YAML: it has an alias, many brackets, or bad syntax");
    Ok(())
}

/// The lenient check, for a file that a user wrote, where aliases and brackets have honest uses.
pub fn require_modest(bytes: &[u8]) -> Result<()> {
    let mut depth = 0usize;
    let is_shallow = is_text(bytes, |byte, next| {
        let opens = matches!(byte, b'[' | b'{');
        depth = (depth + usize::from(opens)).saturating_sub(matches!(byte, b']' | b'}').into());
        opens && !matches!(next, b']' | b'}') && depth > BRACKETS * BRACKETS
    });
    ensure!(is_shallow, "its brackets nest too deep");
    if bytes.contains(&b'&') && bytes.contains(&b'*') {
        BUDGET.set(bytes.len() * GROWTH + (1 << 20));
        // Leave other errors to the caller's parser, which knows the format and explains them
        // better.
        let is_read = yaml::decode::<Measured>(bytes).is_ok();
        ensure!(is_read || BUDGET.get() > 0, "its aliases make it over {GROWTH} times as long");
    }
    Ok(())
}

/// Whether every suspect byte is inside a string or a comment. `is_suspect` gets each byte and the
/// one after it.
fn is_text(bytes: &[u8], mut is_suspect: impl FnMut(u8, u8) -> bool) -> bool {
    let next = bytes.iter().skip(1).chain(b"\n");
    let masked = bytes.iter().zip(next).map(|(a, b)| if is_suspect(*a, *b) { b'@' } else { *a });
    let masked: Vec<u8> = masked.collect();
    masked == bytes || yaml::decode_all::<IgnoredAny>(&masked).is_ok()
}

thread_local! {
    static BUDGET: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// Deserialises any value and keeps nothing. It subtracts the value's size, with aliases expanded,
/// from `BUDGET`.
struct Measured;

impl Measured {
    fn spend<E: de::Error>(bytes: usize) -> Result<Measured, E> {
        BUDGET.set(BUDGET.get().saturating_sub(bytes));
        if BUDGET.get() == 0 { Err(E::custom("too long")) } else { Ok(Measured) }
    }
}

impl<'de> Deserialize<'de> for Measured {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Measured, D::Error> {
        from.deserialize_any(Measured::spend::<D::Error>(1)?)
    }
}

macro_rules! free_of_charge {
    ($($visit:ident($($kind:ty)?))*) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<Measured, E> {
            Ok(self)
        })*
    };
}

impl<'de> Visitor<'de> for Measured {
    type Value = Measured;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("any value")
    }

    free_of_charge! {
        visit_unit() visit_bool(bool) visit_f64(f64)
        visit_i64(i64) visit_u64(u64) visit_i128(i128) visit_u128(u128)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Measured, E> {
        Measured::spend(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Measured, A::Error> {
        while items.next_element::<Measured>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Measured, A::Error> {
        while entries.next_entry::<Measured, Measured>()?.is_some() {}
        Ok(self)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Measured, A::Error> {
        tagged.variant::<Measured>()?.1.newtype_variant()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeating(times: usize) -> String {
        format!("- !tag &a {}\n- [1, true, ~]\n{}", "x".repeat(50_000), "- k: *a\n".repeat(times))
    }

    #[test]
    fn marks_in_a_text_are_no_bomb() {
        for text in ["[".repeat(9000), "*a &b {[\n".repeat(3000), "a *b* [c] {d}".repeat(99)] {
            let record = yaml::encode(&(vec![text], [0u8; 0])).unwrap();
            require_plain(record.as_bytes()).unwrap();
            require_modest(record.as_bytes()).unwrap();
        }
    }

    #[test]
    fn a_record_has_no_alias_and_few_brackets() {
        let is_plain = |text: String| require_plain(text.as_bytes()).is_ok();
        assert!(is_plain("- [a]\n".repeat(BRACKETS) + &"- []\n- {}\n".repeat(99)));
        assert!(!is_plain("- {a: b}\n".repeat(BRACKETS + 1)));
        assert!(!is_plain(repeating(1)) && !is_plain("[\"]\",".repeat(100_000)));
    }

    #[test]
    fn a_users_file_may_repeat_and_nest_within_reason() {
        let is_modest = |text: String| require_modest(text.as_bytes()).is_ok();
        assert!(is_modest(repeating(30)) && is_modest("- {a: [b]}\n".repeat(5000)));
        assert!(!is_modest(repeating(50)) && !is_modest("[".repeat(1 << 20)));
    }
}
