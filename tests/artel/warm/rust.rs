//! One build for all breaks, with the real cargo.

use super::*;
use crate::assert_has;

pub const MANIFEST: (&str, &str) =
    ("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n");

/// Has nothing to do with the change. If `$PAUSE` is set, it sleeps that long, and leaves a mark.
pub const FAR: &str = r#"#[test]
fn far() {
    use std::{env::var, io::Write};
    let Ok(pause) = var("PAUSE") else { return };
    std::thread::sleep(std::time::Duration::from_secs(pause.parse().unwrap()));
    let marks = std::fs::File::options().create(true).append(true).open(var("MARKS").unwrap() + "/far");
    marks.unwrap().write_all(b"x").unwrap();
}
"#;

/// `Fee` has no default value, so the breaks that need one do not compile. A constant cannot be switched.
const SHOP: &str = "const FREE_FROM: u32 = 50;
pub struct Fee(pub u32);
pub fn fee(total: u32) -> Fee {
    if total >= FREE_FROM {
        return Fee(0);
    }
    Fee(5)
}
pub fn unused(n: u32) -> u32 {
    n + 1
}
";

#[test]
fn cargo_finds_what_a_cold_run_finds_with_far_fewer_builds() {
    let test =
        "#[test]\nfn fees() {\n    assert_eq!((shop::fee(49).0, shop::fee(50).0), (5, 0));\n}\n";
    let base = [MANIFEST, ("src/lib.rs", "")];
    let (world, owner) = project(&base, &[("src/lib.rs", SHOP), ("tests/fees.rs", test)]);
    let check = "printf x >>$MARKS/runs; cargo test --offline --tests";
    let evidence = agrees_with_cold(&owner, check, "one build for all breaks");
    assert_eq!(with_status(&evidence, "src/lib.rs", "unguarded"), [9, 10, 11], "{evidence:#}");
    assert!(evidence["breaks"].to_string().contains("unviable"), "{evidence:#}");

    let both = take_marks(&world, "runs");
    probe(&owner, check, &[]);
    let switched = take_marks(&world, "runs");
    assert!(switched * 3 < (both - switched) * 2, "{switched} runs of {both}");
}

const FEES: &str = "const FREE_FROM: u32 = 50;
const FEE: u32 = 5;
pub const UNUSED: bool = true;
const LAST: u8 = 255;
pub fn fee(total: u32) -> u32 {
    if total >= FREE_FROM { 0 } else { FEE }
}
pub fn last() -> u8 { LAST }
";

#[test]
fn a_break_of_a_constant_gets_a_build_of_its_own_and_only_the_likely_tests() {
    let test = "#[test]\nfn fees() { assert_eq!((shop::fee(49), shop::fee(50), shop::last()), (5, 0, 255)); }";
    let base = [MANIFEST, ("src/lib.rs", ""), ("tests/far.rs", FAR)];
    let (world, owner) = project(&base, &[("src/lib.rs", FEES), ("tests/fees.rs", test)]);
    let evidence = agrees_when_slow(&owner, "cargo test --offline --tests");
    assert_eq!(with_status(&evidence, "src/lib.rs", "unguarded"), [3], "{evidence:#}");
    // The check, the survey, and the survivor. The base runs too if the first lab has time to spare.
    assert!((3..=4).contains(&take_marks(&world, "far")));
}

#[test]
fn a_test_that_searches_the_source_catches_no_break_of_a_constant() {
    let tests = r#"#[test] fn text() { assert!(include_str!("../src/lib.rs").contains("= 5;")) }
        #[test] fn fees() { assert!(shop::fee(49) > 0 && shop::fee(50) == 0) }"#;
    let base = [MANIFEST, ("src/lib.rs", ""), ("tests/far.rs", FAR)];
    let code = String::from_iter(FEES.split_inclusive('\n').filter(|it| !it.contains("LAST")));
    let (_world, owner) = project(&base, &[("src/lib.rs", &code), ("tests/fees.rs", tests)]);
    let evidence = probe(&owner.with_env("PAUSE", "1"), "cargo test --offline --tests", &[]);
    assert!(with_status(&evidence, "src/lib.rs", "unguarded").contains(&2), "{evidence:#}");
    assert_has!(evidence["caveats"].to_string(), "read the source's text and catch nothing: text");
}

#[test]
fn the_bases_tests_are_only_listed_unless_one_is_lost() {
    let documented = "/// ```\n/// shop::fee();\n/// ```\n";
    let (near, never) =
        ("#[test] fn near() { assert!(shop::fee()) }\n", "#[test] #[ignore] fn never() {}\n");
    let code =
        |head: &str, value: &str| format!("{head}pub fn fee() -> bool {{\n    {value}\n}}\n");
    let (old, tests) = (code(documented, "1 > 0"), format!("{FAR}{never}{near}"));
    let base = [MANIFEST, ("src/lib.rs", &old), ("tests/all.rs", &tests)];
    let ignoring = tests.replace("fn near", "#[ignore] fn near")
        + &near.replace("near()", "other()").replace("fee()", "fee() | false");
    for (head, tests, lost) in [
        (documented, &tests, None),
        ("", &tests, Some("fee")),
        (documented, &ignoring, Some("near")),
    ] {
        let (world, owner) =
            project(&base, &[("src/lib.rs", &code(head, "true")), ("tests/all.rs", tests)]);
        let options = ["--jobs=1", "--refactor"];
        let evidence = probe(&owner.with_env("PAUSE", "1"), "cargo test --offline", &options);
        let findings = Vec::from_iter(evidence["survivors"].as_array().unwrap());
        match lost {
            // The check and the survey.
            None => assert_eq!((findings, take_marks(&world, "far")), (Vec::new(), 2)),
            Some(name) => {
                let what = findings[0]["what"].as_str().unwrap();
                assert!(what.contains("no longer run") && what.ends_with(name), "{evidence:#}");
            }
        }
    }
}

#[test]
fn builds_have_no_debug_information_unless_a_test_needs_it() {
    let has_lines =
        r#"std::backtrace::Backtrace::force_capture().to_string().contains("fees.rs:")"#;
    for expectation in ["!", ""] {
        let test =
            format!("#[test] fn fees() {{ assert!({expectation}{has_lines} && shop::fee()) }}");
        let change = [("src/lib.rs", "pub fn fee() -> bool { true }\n"), ("tests/fees.rs", &test)];
        let (_world, owner) = project(&[MANIFEST, ("src/lib.rs", "")], &change);
        let evidence = probe(&owner, "cargo test --offline --tests", &[]);
        assert_eq!(with_status(&evidence, "src/lib.rs", "guarded"), [1], "{evidence:#}");
    }
}
