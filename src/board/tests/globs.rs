//! Globs: how they are written, what they cover, and when two could cover the same file.

use super::{Kind::*, *};
use crate::board::scope::Matcher;

fn glob(text: &str) -> Glob {
    text.parse().unwrap()
}

#[test]
fn a_folder_however_it_is_written_covers_all_below_it() {
    for (text, stored) in [(".", "**"), ("src/", "src/**"), ("./src/a.rs", "src/a.rs")] {
        assert_eq!(glob(text).as_str(), stored);
    }
    assert_eq!(Glob::folder("app/[id]").as_str(), r"app/\[id\]/**");
}

#[test]
fn a_glob_has_at_most_1024_bytes_and_64_alternatives() {
    let choice = |count| format!("{{{}}}", vec!["a"; count].join(","));
    for (most, more, words) in [
        ("x".repeat(1024), "x".repeat(1025), "longer than 1024 bytes"),
        (choice(64), choice(65), "more than 64 patterns"),
        (choice(8).repeat(2), choice(8) + &choice(9), "more than 64 patterns"),
    ] {
        assert_eq!(glob(&most).as_str(), most);
        refused(more.parse::<Glob>(), Usage, words);
    }
}

#[test]
fn the_fixed_folders_end_before_the_first_wildcard() {
    for (text, fixed) in
        [("db/v2/m*.sql", "db/v2/"), ("db/{a,b}/x", "db/"), ("a/b", "a/"), ("*", "")]
    {
        assert_eq!(glob(text).fixed_folder(), fixed);
    }
}

#[test]
fn braces_classes_and_escapes_work_as_in_a_shell_both_to_cover_and_to_overlap() {
    for (pattern, inside, outside) in [
        ("x{a,b}y", "xby", "xy"),
        ("x{a,}", "x", "xb"),
        ("{a,{b,c}d,e}f", "cdf", "cf"),
        ("{{a,b}c,d}", "ac", "a"),
        ("a,{b,c}", "a,c", "c"),
        ("[ab]{c,d}", "bd", "b"),
        ("{a[,]b,c}", "a,b", "b"),
        (r"\{a,b\}", "{a,b}", "a"),
        (r"{a\,b,c}", "a,b", "b"),
        (r"a\*", "a*", "ab"),
        ("a?c", "abc", "a/c"),
        ("[b-d]", "c", "-"),
        ("[bdf]", "d", "c"),
        ("[b-]", "-", "c"),
        ("[]a]", "]", "b"),
        ("[^b-d]", "e", "d"),
        ("a[!x]b", "ayb", "a/b"),
        ("a[+-9]b", "a.b", "a/b"),
        ("a/**/z", "a/z", "a/bz"),
    ] {
        let (glob, matcher) = (glob(pattern), Matcher::new(&globs(&[pattern])).unwrap());
        for (path, expected) in [(inside, true), (outside, false)] {
            assert_eq!(matcher.covers(path), expected, "{pattern} covers {path}");
            assert_eq!(glob.overlaps(&Glob::file(path)), expected, "{pattern} and {path}");
            assert_eq!(Glob::file(path).overlaps(&glob), expected, "{path} and {pattern}");
        }
    }
}

#[test]
fn globs_overlap_exactly_when_some_path_could_match_both() {
    for (a, b, expected) in [
        ("src/**", "src/auth/login.rs", true),
        ("src/*.rs", "src/auth/*.rs", false),
        ("**/*.rs", "docs/**", true),
        ("**/*.rs", "**/*.md", false),
        ("src/a*", "src/*z", true),
        ("src/a*", "src/b*", false),
        ("src/{a,b}/**", "src/b/x", true),
        ("src/{a,{b,c}}/**", "src/d/x", false),
        ("m/[0-4]*", "m/[5-9]*", false),
        ("m/[!0-4]*", "m/[4-9]*", true),
        ("src/**", "src", false),
        ("src/", "src/x", true),
        ("a?", "a", false),
        ("[a-e]", "[!a-bd-e]", true),
        ("[a-e]", "[!a-cd-e]", false),
        ("[a-c]", "[c-e]", true),
        ("[!a]", "[!b]", true),
        ("?", "?", true),
    ] {
        assert_eq!(glob(a).overlaps(&glob(b)), expected, "{a} and {b}");
        assert_eq!(glob(b).overlaps(&glob(a)), expected, "{b} and {a}");
    }
}
