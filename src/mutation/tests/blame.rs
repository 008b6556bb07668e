//! Tests of whose fault a red run is: known failures, flakes, outages, and a project's first tests.

use super::*;
use crate::{
    board::evidence::Breakdown,
    mutation::{
        experiment::Ending,
        findings::is_changed_test,
        runners::lenient::{may_have_stopped_early, steps},
        runs::{
            blame::Judged,
            gate::{Gate, GateChecker, GateSpec},
        },
    },
};

/// A runner of the tests `a` to `f`, twice `a`. They fail if the file `fails` names them, or if this
/// run's line of `../trouble` does. Test `f` also guards the word `new` in `code`.
const RUNNER: &str = r#"echo >>../runs; n=$(wc -l <../runs); s=0
bad="$(cat fails) $(sed -n "${n}p" ../trouble) $(cat ../down 2>/dev/null)"
! grep -q old fails code || grep -q base code || bad="$bad f"
echo 1..7
for t in a a2 b c d e f; do
  case " $bad " in *" $t "*) s=1; echo "not ok 1 - ${t%2}"; echo "  location: '$t:1:1'";; *) echo "ok - ${t%2}";; esac
done
exit $s"#;
const CHECK: &str = "sh tests/run.sh";

/// A change from a base on which `before` fail to a commit on which `after` do. `trouble` has the
/// further failures of each run, with commas between the runs.
fn scene(before: &str, after: &str, trouble: &str) -> (Scene, Change) {
    let scene = Scene::new();
    fs::write(scene.root.join("trouble"), trouble.replace(',', "\n") + "\n").unwrap();
    let base = [("tests/run.sh", RUNNER), ("fails", before), ("code", "base\n")];
    let change = scene.change(&base, &[("fails", after), ("code", "new\n")]);
    (scene, change)
}

fn describe(judged: &Judged) -> String {
    let (word, run) = match judged {
        Judged::Green(it) => ("green", &it.run),
        Judged::Red(it) => ("red", &it.run),
        Judged::BaseRed(_, why) => return format!("{why:?}"),
    };
    let lists = [("", &run.failing), ("known ", &run.known_failures), ("flaky ", &run.flaky)];
    let lists = lists.iter().filter(|it| !it.1.is_empty());
    lists.fold(word.into(), |text, (label, names)| format!("{text} {label}{}", names.join("+")))
}

fn verdict(before: &str, after: &str, trouble: &str, check: &str) -> String {
    let (scene, change) = scene(before, after, trouble);
    describe(&scene.lab(&change.commit).judge(subject(&change), check).unwrap())
}

#[test]
fn only_what_fails_steadily_on_the_commit_alone_is_its_fault() {
    // The runs are: the commit twice, once more without hooks, and then base and commit in turn.
    for (before, after, trouble, expected) in [
        ("a", "a", "", "green known a"),
        ("a", "a b", "", "red b known a"),
        ("a", "a a2", "", "red a"),
        ("a", "a2", "", "red a"),
        ("a", "a", "b", "green known a flaky b"),
        ("", "", "b c d e f", "green flaky the check"),
        ("", "b", ",,,b", "red b"),
        ("a b c d e", "a b c d e", "", "MostFail"),
        ("a b c d e", "a", "", "green known a"),
    ] {
        assert_eq!(verdict(before, after, trouble, CHECK), expected, "{before}|{after}|{trouble}");
    }
}

#[test]
fn a_service_that_comes_back_or_goes_down_between_any_two_runs_blames_nobody() {
    for runs in 1..5 {
        assert_eq!(verdict("", "", &"b,".repeat(runs), CHECK), "green flaky b", "{runs}");
    }
    for runs in 3..5 {
        let verdict = verdict("a", "a", &(",".repeat(runs) + &"b,".repeat(9)), CHECK);
        assert!(verdict.starts_with("green known a"), "{runs}: {verdict}");
    }
}

#[test]
fn a_known_failure_hides_no_later_step() {
    let chain = format!("{CHECK} && test ! -e lint");
    assert_eq!(verdict("a", "a", "", &chain), "green known a");
    assert_eq!(verdict("a", "a", "", &format!("{CHECK} && grep base code")), "red known a");
    assert_eq!(verdict("a", "a", "", &format!("({chain})")), "CutShort");
    assert_eq!(verdict("", "", "", "echo 1..2; echo not ok 1 - a; exit 1"), "CutShort");
}

#[test]
fn a_step_is_trusted_to_have_finished_only_if_it_is_the_runner_itself() {
    assert_eq!(steps("a 'x && y' && (b && c) 2>&1"), ["a 'x && y' ", " (b && c) 2>&1"]);
    assert_eq!(steps("a && b || c").len(), 1);
    let folder = tempfile::tempdir().unwrap();
    for (script, may) in [
        ("#!/bin/sh\nset -e\nbats tests\n", false),
        ("set -e\nbats tests\nlint\n", true),
        (RUNNER, false),
        ("echo 'not ok 1'\n[ $s = 0 ] || exit 1\nlint\n", true),
        ("make test\n", true),
    ] {
        fs::write(folder.path().join("t.sh"), script).unwrap();
        assert_eq!(may_have_stopped_early("./t.sh", folder.path()), may, "{script}");
    }
}

#[test]
fn the_gate_sets_known_failures_aside_and_repeats_a_flake() {
    let (scene, change) = scene("a", "a", "b");
    let (labs, config) = (labs_of(&scene.pool, &["lab"]), &scene.pool.config);
    for (base, flaky) in [(&change.base, &["b"][..]), (&change.commit, &[])] {
        let (commit, commands) = (&change.commit, &[CHECK.into()][..]);
        let spec = GateSpec { commit, base, commands, config, flaked_before: &[] };
        let gate = GateChecker::open(labs, commit).unwrap().judge(spec).unwrap();
        let Gate::Green(runs) = gate else { panic!("the gate is red") };
        assert!(runs[0].known_failures == ["a"] && runs[0].flaky == flaky, "{runs:?}");
    }
}

#[test]
fn a_test_that_turns_red_after_a_cached_run_is_set_aside_and_catches_nothing() {
    for extent in [Extent::Control, Extent::Whole] {
        let (scene, change) = scene("", "", "");
        assert!(scene.lab(&change.commit).check(&change.commit, CHECK).unwrap().green);
        fs::write(scene.root.join("down"), "c").unwrap();
        let supplied =
            ["other", "old"].map(|new| scene.replace(&change.commit, "code", "new", new));
        let supplied = supplied.into_iter().map(Result::unwrap).collect();
        let report = scene.run(ExperimentSpec { extent, supplied, ..spec(&change, CHECK) });
        let supplied = report.trials.iter().filter(|it| it.kind == BreakKind::Executor);
        let mut catchers =
            Vec::from_iter(supplied.map(|it| it.run.as_ref().unwrap().failing.concat()));
        catchers.sort();
        assert_eq!((report.ending, catchers), (Ending::Complete, vec!["".into(), "f".into()]));
        assert_eq!(report.caveats, ["set aside, since they fail on the base too: c"]);
    }
}

#[test]
fn a_flaky_test_is_the_fault_of_the_change_that_adds_it() {
    for (trouble, expected) in
        [("e", "red e flaky e"), ("d", "green flaky d"), ("d e", "green flaky d+e")]
    {
        let (scene, first) = scene("", "", trouble);
        let change = scene.change_since(&first.base, &[("tests/a.js", "test('e', f)\n")]);
        let judged = scene.lab(&change.commit).judge(subject(&change), CHECK).unwrap();
        assert_eq!(describe(&judged), expected);
    }
}

#[test]
fn a_test_is_changed_if_its_own_case_is_and_else_if_its_file_is() {
    let old =
        "class T:\n    def test_a(self):\n        one()\n    def test_b(self):\n        two()\n";
    let new = old.replace("one", "three") + "\nclass U:\n    def test_c(self):\n        four()\n";
    let change = Scene::new().change(&[("tests/test_x.py", old)], &[("tests/test_x.py", &new)]);
    for (name, expected) in [
        ("tests.test_x.T.test_a", true),
        ("tests/test_x.py::U::test_c[1]", true),
        ("tests/test_x.py::generated", true),
        ("tests.test_x.T.test_b", false),
        ("tests.test_y.T.test_a", false),
        ("tests/test_y.py::T::test_a", false),
    ] {
        assert_eq!(is_changed_test(&change, name), expected, "{name}");
    }
}

#[test]
fn a_base_without_tests_or_a_manifest_is_no_outage() {
    for (base, expected) in
        [("README.md", Ending::Red), ("tests/a", Ending::BaseRed(Breakdown::Unnamed))]
    {
        let scene = Scene::new();
        let change = scene.change(&[(base, "")], &[("package.json", "{}")]);
        assert_eq!(scene.run(spec(&change, "false")).ending, expected);
    }
}
