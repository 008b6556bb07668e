//! Tests of the mutants of each language, and of literals.

use super::{literals::*, *};
use crate::mutation::languages::Language;
use std::{fs, path::Path};

/// Each mutant as the line that it gives. Every one must parse.
fn mutated(path: &str, text: &str) -> Vec<String> {
    let source = Source::parse(Language::of(path, text).unwrap(), path, &text.into()).unwrap();
    assert!(parses(path, text), "{path}");
    let traps = (1..source.statements.len()).filter_map(|it| source.trap(it));
    let shown = |Mutant { range, replacement, .. }: Mutant| {
        let result = format!("{}{replacement}{}", &text[..range.start], &text[range.end..]);
        assert!(parses(path, &result), "{result}");
        let line = source.line_of(range.start);
        format!("{line}: {}", result.lines().nth(line as usize - 1).unwrap().trim())
    };
    traps.for_each(|trap| drop(shown(trap)));
    source.mutants(|_| true).into_iter().map(shown).collect()
}

#[test]
fn each_language_has_its_mutants_however_its_lines_end() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/languages");
    let mut files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()));
    files.sort();
    let mut all = String::new();
    for file in files {
        let (name, text) =
            (file.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&file).unwrap());
        let mutants = mutated(name, &text);
        // A shell takes a carriage return for a part of the command.
        if !name.ends_with(".sh") {
            assert_eq!(
                mutated(&name.to_uppercase().replace(".RS", ".rs"), &text.replace('\n', "\r\n")),
                mutants
            );
        }
        all += &format!("== {name}\n{}\n", mutants.join("\n"));
    }
    insta::assert_snapshot!(all);
}

#[test]
fn a_character_beyond_ascii_is_read_like_any_letter() {
    for (path, text) in [
        ("a.sh", "echo {é,b} {1..é}\nx=1\n"),
        ("a.rs", "/* éé/ /é */\nfn f() -> (char, u8) {\n    ('é', 1)\n}\n"),
        ("a.rb", "x = \"#@é\"\n"),
    ] {
        let language = Language::of(path, text).unwrap();
        let structure = |text: &str| parse::parse(language, text).unwrap().root_node().to_sexp();
        let expected = mutated(path, text);
        assert!(!expected.is_empty());
        // The low bytes of the last three are `*`, `/` and `(`.
        for other in ["\u{10FFFF}", "\u{E0067}", "😀", "ệ", "个", "是", "用"] {
            let changed = text.replace('é', other);
            assert_eq!(structure(&changed), structure(text), "{changed}");
            let mutants = mutated(path, &changed).into_iter().map(|it| it.replace(other, "é"));
            assert_eq!(Vec::from_iter(mutants), expected);
        }
    }
}

#[test]
fn a_byte_order_mark_is_no_part_of_the_first_word() {
    for (path, text) in [("a.rs", "fn f() {\n    g();\n}\n"), ("a.rb", "def f\n  g(1)\nend\n")] {
        assert_eq!(mutated(path, &format!("\u{FEFF}{text}")), mutated(path, text));
    }
}

#[test]
fn a_script_goes_by_its_first_line() {
    assert_eq!(mutated("bin/run", "#!/usr/bin/env python3\nx = 1\n"), ["2: x = 2"]);
    assert!(Language::of("bin/run", "x = 1\n").is_none());
}

#[test]
fn a_boundary_that_makes_no_difference_is_not_moved() {
    let moves = |path, text| mutated(path, text).iter().any(|line| line.contains(">="));
    assert!(!moves("a.js", "m = a > b ? a : b") && !moves("a.py", "if x > top:\n    x = top"));
    assert!(moves("a.js", "m = a > b ? a : c") && moves("a.py", "if x > top:\n    x = top - 1"));
}

#[test]
fn a_jump_is_not_deleted_where_the_code_would_go_the_same_way() {
    for (path, text, is_deleted) in [
        ("a.py", "def f(a):\n    if a:\n        return None\n    else:\n        g()\n", false),
        ("a.py", "def f(a):\n    if a:\n        return None\n    g()\n", true),
        ("a.py", "def f(a):\n    while a:\n        return\n", true),
        ("a.js", "for (a of b) {\n  if (a) {\n    continue;\n  }\n}\n", false),
        ("a.js", "switch (a) {\n  case b:\n    break;\n}\n", false),
        ("a.js", "switch (a) {\n  case b:\n    break;\n  default: g();\n}\n", true),
    ] {
        assert_eq!(
            mutated(path, text).iter().any(|it| it == "3: pass" || it == "3: ;"),
            is_deleted,
            "{text}"
        );
    }
}

#[test]
fn a_number_moves_by_one_in_its_last_digit() {
    for (number, up, down) in [
        ("0.10", "0.11", Some("0.09")),
        ("1_000u64", "1001u64", Some("999u64")),
        ("0", "1", Some("-1")),
        ("0xff", "0x100", Some("0xfe")),
        ("0b0u8", "0b1u8", None),
        ("1e3", "2e3", Some("0e3")),
    ] {
        assert_eq!(
            (shifted(number, 1).as_deref(), shifted(number, -1).as_deref()),
            (Some(up), down)
        );
    }
}

#[test]
fn a_string_keeps_its_quotes_and_its_placeholders() {
    for (string, other) in [
        ("'a'", "'XX'"),
        ("\"\"", "\"XX\""),
        ("r#\"a\"#", "r#\"XX\"#"),
        ("f'{a}'", "f'XX{a}'"),
        ("'XX'", "'XXXX'"),
    ] {
        assert_eq!(mutated_string(string).unwrap(), other);
    }
}

#[test]
fn sql_has_its_boundaries_moved() {
    let text = "-- a > 1\nCHECK (age >= 18 AND n BETWEEN 1 AND 5), name VARCHAR(20)";
    let whats = Vec::from_iter(sql_mutants(text).into_iter().map(|it| it.what));
    assert_eq!(whats, ["`>=` becomes `>`", "`1` becomes `2`", "`5` becomes `4`"]);
}

#[test]
fn a_file_that_nests_deeply_needs_no_deep_stack() {
    let text = format!("x = {}1{}\n", "(".repeat(3000), ")".repeat(3000));
    let source = Source::parse(Language::of("a.js", "").unwrap(), "a.js", &text.into()).unwrap();
    assert_eq!(source.mutants(|_| true).len(), 2);
}
