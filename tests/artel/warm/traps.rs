//! Many survivors of one line, which a run with traps confirms unless that could miss something.

use super::{python::tests, *};

/// Passes after `$PAUSE` seconds, and has nothing to do with the change.
const FAR: (&str, &str) = ("far", "time.sleep(float(os.environ.get('PAUSE', 0)))");
const RATES: &str = "import functools\n@functools.cache\ndef rates():\n    return (5, 7, 11, 13)\n";

fn rates_with(files: &[(&str, &str)]) -> (World, Place) {
    let (stub, far) = (RATES.replace("(5, 7, 11, 13)", "()"), tests(&[FAR]));
    let base = [("tests/__init__.py", ""), ("shop.py", &*stub), ("tests/test_far.py", &*far)];
    project(&base, &[&[("shop.py", RATES)], files].concat())
}

/// The breaks of the quick probe that had this outcome.
fn having<'a>(evidence: &'a Value, outcome: &str) -> Vec<&'a str> {
    let rows = evidence["breaks"].as_array().unwrap().iter().filter(|it| it["outcome"] == outcome);
    rows.map(|it| it["what"].as_str().unwrap()).collect()
}

fn has_used_traps(evidence: &Value) -> bool {
    evidence["survivors"].to_string().contains("no other test depends on this code")
}

#[test]
#[ignore = "needs python3"]
fn they_share_two_runs_of_the_check_and_the_reader_of_a_cache_still_catches_one() {
    let cases =
        tests(&[("a_fills", "assert shop.rates()"), ("b_reads", "assert shop.rates()[3] == 13")]);
    let (world, owner) = rates_with(&[("tests/test_shop.py", &cases)]);
    let count = r#"[ -z "$PAUSE" ] || [ -d "$ARTEL_RESULTS/warm" ] || printf x >>$MARKS/runs"#;
    let evidence = agrees_when_slow(&owner, &format!("{count}; {}", python::UNITTEST));
    assert!(having(&evidence, "caught").contains(&"`13` becomes `14`"), "{evidence:#}");
    assert_eq!(having(&evidence, "survived").len(), 3, "{evidence:#}");
    // The unbroken commit, the first survivor, and the trap.
    assert_eq!((has_used_traps(&evidence), take_marks(&world, "runs")), (true, 3));
}

#[test]
#[ignore = "needs python3"]
fn a_test_that_the_trap_finds_is_also_tried_on_the_lines_first_survivor() {
    let cases =
        tests(&[("a_fills", "assert shop.rates()"), ("b_reads", "assert shop.rates()[0] == 5")]);
    let (_world, owner) = rates_with(&[("tests/test_shop.py", &cases)]);
    let evidence = probe(&owner.with_env("PAUSE", "2"), python::UNITTEST, &["--jobs=1"]);
    assert!(having(&evidence, "caught").contains(&"`5` becomes `6`"), "{evidence:#}");
}

#[test]
#[ignore = "needs python3"]
fn a_second_runner_whose_test_passes_under_any_error_still_gets_each_break() {
    let fails = "assert subprocess.run([sys.executable, '-c', 'import shop; exit(shop.rates()[3] == 13)']).returncode";
    let (unit, whole) = (tests(&[("some", "assert shop.rates()")]), tests(&[("fails", fails)]));
    let (_world, owner) = rates_with(&[("tests/test_shop.py", &unit), ("tests/whole.py", &whole)]);
    let check = format!("{} && python3 -m unittest tests.whole", python::UNITTEST);
    let evidence = agrees_when_slow(&owner, &check);
    assert!(having(&evidence, "caught").contains(&"`13` becomes `14`"), "{evidence:#}");
}

#[test]
#[ignore = "needs python3"]
fn a_trap_whose_error_is_swallowed_confirms_nothing() {
    let body = |claim: &str| {
        format!(
            "try: rates = shop.rates()\n        except: rates = [13] * 4\n        assert {claim}"
        )
    };
    // The trap in this other block does fail a test.
    let code = format!("{RATES}def sizes():\n    return (1, 2, 3)\n");
    let (fills, reads) = (body("rates"), body("rates[3] == 13"));
    let cases =
        tests(&[("a_fills", &fills), ("b_reads", &reads), ("sizes", "assert shop.sizes()")]);
    let (_world, owner) = rates_with(&[("shop.py", &code), ("tests/test_shop.py", &cases)]);
    let evidence = agrees_when_slow(&owner, python::UNITTEST);
    assert!(having(&evidence, "caught").contains(&"`13` becomes `14`"), "{evidence:#}");
}

#[test]
#[ignore = "needs tsc"]
fn a_break_that_the_type_checker_rejects_is_still_unviable() {
    let code =
        |body: &str| format!("exports.size = function size(n = 1) {{\n  return {body};\n}};\n");
    let test = "const { it } = require('node:test');\nconst { size } = require('../size.js');
        it('has a size', () => { size().toFixed(); });
        it('is far', () => new Promise((end) => setTimeout(end, 1000 * (process.env.PAUSE ?? 0))));";
    let (old, new) = (code("n"), code("3 * 5 * Math.pow(n, n)"));
    let (_world, owner) =
        project(&[("size.js", &old), ("test/size.test.js", test)], &[("size.js", &new)]);
    let tests = "node --test test/*.js";
    assert!(has_used_traps(&agrees_when_slow(&owner, tests)));
    let types = "tsc --noEmit --allowJs --checkJs --skipLibCheck --lib es5 size.js";
    let evidence = agrees_when_slow(&owner, &format!("{tests} && {types}"));
    assert!(!having(&evidence, "unviable").is_empty(), "{evidence:#}");
}

#[test]
fn a_break_that_a_denied_lint_rejects_is_still_unviable() {
    let code = |head: &str, body: &str| {
        format!("{head}\npub fn size(a: u32, b: bool) -> [u32; 3] {{\n    {body}\n}}\n")
    };
    let test = format!("#[test]\nfn has_a_size() {{ shop::size(1, true); }}\n{}", rust::FAR);
    for (head, is_denied) in [("", false), ("#![deny(unused_variables)]", true)] {
        let [old, new] = ["[a + b as u32; 3]", "[3, 5, (a.is_power_of_two() && b) as u32]"]
            .map(|body| code(head, body));
        let base = [rust::MANIFEST, ("src/lib.rs", &old), ("tests/size.rs", &test)];
        let (_world, owner) = project(&base, &[("src/lib.rs", &new)]);
        let evidence = agrees_when_slow(&owner, "cargo test --offline --tests");
        let is_rejected = having(&evidence, "unviable").contains(&"drop the operand `b`");
        assert_eq!(
            (is_rejected, has_used_traps(&evidence)),
            (is_denied, !is_denied),
            "{evidence:#}"
        );
    }
}
