//! Tests of the choice of mutants, of their confirmation, and of replays.

use super::*;
use crate::board::config::Cap;
use Status::*;

fn only_mutants<'a>(change: &'a Change, check: &'a str) -> ExperimentSpec<'a> {
    ExperimentSpec::whole(change, check, TaskKind::Refactor)
}

/// Line 2 is tested, line 3 only runs, and nothing calls the second function.
const SHELL: &str = "used() {\n  echo one\n  count=1\n}\nunused() {\n  if [ $1 -gt 1 ]; then\n    echo two\n  fi\n  echo three\n}\n";
const CHECK: &str = "echo 1..1; [ \"$(. ./a.sh; used)\" = one ] && echo ok 1 - used || { echo not ok 1 - used; exit 1; }";

#[test]
fn a_block_that_no_test_runs_is_one_finding_and_so_is_a_statement_that_none_misses() {
    let scene = Scene::new();
    let report = scene.run(only_mutants(&scene.change(&[], &[("a.sh", SHELL)]), CHECK));
    let survivors = report.trials.iter().filter(|it| it.outcome == Outcome::Survived);
    let survivors = Vec::from_iter(survivors.map(|it| (it.line, &*it.what, it.run_by.join(""))));
    assert_eq!(
        survivors,
        [(3, "delete `count=1`", "used".into()), (6, "no test runs lines 6 to 9", String::new())]
    );
    let guarded = statuses(&report).into_iter().filter(|it| it.1 == Guarded).map(|it| it.0);
    assert_eq!((Vec::from_iter(guarded), statuses(&report).len()), (vec![1, 2, 4], 10));
}

#[test]
fn what_max_breaks_leaves_is_unexamined_and_further_runs_go_on_to_the_same_end() {
    let mut scene = Scene::new();
    let change = scene.change(&[], &[("a.sh", SHELL)]);
    let whole = scene.run(only_mutants(&change, CHECK));
    scene.pool.config.max_breaks = Cap(1);
    let mut report = scene.run(only_mutants(&change, CHECK));
    assert_eq!((report.trials.len(), statuses(&report)[2]), (1, (3, Unexamined)));
    for _ in 0..2 {
        assert_ne!(report.untried, 0);
        report =
            scene.run(ExperimentSpec { recorded: &report.trials, ..only_mutants(&change, CHECK) });
    }
    assert_eq!((rows(&report), report.lines, report.untried), (rows(&whole), whole.lines, 0));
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
    let report = scene.run(ExperimentSpec {
        supplied: supplied.into(),
        ..only_mutants(&change, both_or_neither)
    });
    assert_eq!(rows(&report), [(BreakKind::Executor, 1, Outcome::Caught); 2]);
}

#[test]
fn a_replay_runs_the_recorded_breaks_and_shows_what_has_changed() {
    let scene = Scene::new();
    let change = scene.change(&[("code", "1\n-\n2\n")], &[("code", "a\n-\nb\n")]);
    let check = "grep a code && { [ ! -e ../strict ] || grep b code; }";
    let recorded = scene.run(spec(&change, check));
    let replay = || {
        let labs = labs_of(&scene.pool, &["lab"]);
        experiment::replay(labs, subject(&change), check, &recorded.trials, &|_| ()).unwrap()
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
