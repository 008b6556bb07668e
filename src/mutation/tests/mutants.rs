//! The choice of mutants, their confirmation, and replays.

use super::*;
use crate::mutation::selection;

fn only_mutants<'a>(change: &'a Change, check: &'a str) -> Plan<'a> {
    Plan { revert: false, hunks: false, mutants: true, ..plan(change, check) }
}

#[test]
fn a_few_mutants_are_spread_over_files_and_hunks_and_the_rest_are_counted() {
    let scene = Scene::new();
    let calls = |name: &str| (0..10).map(|n| format!("    {name}{n}()\n")).collect::<String>();
    let big = format!("def f():\n{}    return\ndef g():\n    one()\n    return\n", calls("many"));
    let before = [("a.py", "def f():\n    return\ndef g():\n    return\n")];
    let change =
        scene.change(&before, &[("a.py", &big), ("z.py", "def h():\n    last()\n    return\n")]);
    let selection = selection::select(&only_mutants(&change, ""), 3);
    let mut places: Vec<_> =
        selection.breaks.iter().map(|broken| (&*broken.file, broken.line)).collect();
    places.sort();
    assert_eq!((places, selection.left_out), (vec![("a.py", 2), ("a.py", 14), ("z.py", 2)], 9));
}

#[test]
fn a_number_is_unguarded_only_if_it_can_shift_both_ways() {
    for quick in [None, Some(": {files}".to_owned())] {
        let mut scene = Scene::new();
        scene.pool.config.quick_check = quick;
        let change = scene.change(&[], &[("rules.yaml", "a: 10\nb: 20\nc: 30\n")]);
        let check = "set -- $(cat rules.yaml); [ $2 -ge 10 ] && [ $4 -le 20 ]";
        let report = scene.run(only_mutants(&change, check));
        let outcomes: Vec<_> = report.trials.iter().map(|trial| trial.outcome).collect();
        assert_eq!(outcomes, [Outcome::Caught, Outcome::Caught, Outcome::Survived]);
        assert!(
            report.trials[0].patch.contains("+a: 9") && report.trials[1].patch.contains("+b: 21")
        );
    }
}

#[test]
fn breaks_of_one_line_never_share_a_full_run() {
    let mut scene = Scene::new();
    scene.pool.config.quick_check = Some(": {files}".into());
    let change = scene.change(&[], &[("code", "a b\n")]);
    let supplied = ["a", "b"].map(|old| scene.replace(&change.commit, "code", old, "x").unwrap());
    let both_or_neither = "grep -x -e 'a b' -e 'x x' code";
    let report =
        scene.run(Plan { supplied: supplied.into(), ..only_mutants(&change, both_or_neither) });
    assert_eq!(rows(&report), [(BreakKind::Executor, 1, Outcome::Caught); 2]);
}

#[test]
fn a_replay_runs_the_recorded_breaks_and_shows_what_has_changed() {
    let scene = Scene::new();
    let change = scene.change(&[("code", "1\n-\n2\n")], &[("code", "a\n-\nb\n")]);
    let check = "grep a code && { [ ! -e ../strict ] || grep b code; }";
    let recorded = scene.run(plan(&change, check));
    let replay = || {
        let labs = labs_of(&scene.pool, &["lab"]);
        experiment::replay(labs, &change.commit, check, &recorded.trials, &|_| ()).unwrap()
    };
    assert_eq!(rows(&replay()), rows(&recorded));
    scene.sh(": >../strict");
    let last = |report: &Report| (report.trials[2].id.clone(), report.trials[2].outcome);
    let id = recorded.trials[2].id.clone();
    assert_eq!(
        [last(&recorded), last(&replay())],
        [(id.clone(), Outcome::Survived), (id, Outcome::Caught)]
    );
}

#[test]
fn two_survivors_settle_a_line() {
    let scene = Scene::new();
    let change = scene.change(&[], &[("a.js", "f(a && b, c === 3);\ng();\n")]);
    let report = scene.run(only_mutants(&change, "true"));
    let lines: Vec<u32> = report.trials.iter().map(|trial| trial.line).collect();
    assert_eq!((lines, report.untried), (vec![1, 1, 2], 2));
}
