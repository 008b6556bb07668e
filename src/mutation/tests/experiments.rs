//! Tests of whole experiments: outcomes, their confirmation, and the number of runs.

use super::*;
use crate::mutation::experiment::Ending;
use BreakKind::*;
use Outcome::*;
use Status::*;

/// Changes lines 1, 3, 5 and 7 of `code`, from `old` to `a`, `b`, `c` and `d`.
fn four_hunks(scene: &Scene) -> Change {
    scene.change(
        &[("code", "old1\n1\nold2\n2\nold3\n3\nold4\n")],
        &[("code", "a\n1\nb\n2\nc\n3\nd\n")],
    )
}

/// A check that speaks TAP, and guards the lines of `code` that hold these words.
fn guarding(words: &str) -> String {
    format!(
        "echo TAP version 13; s=0; n=0; for w in {words}; do n=$((n+1))
        if grep -qx $w code; then echo ok $n - $w; else echo not ok $n - $w; s=1; fi; done; echo 1..$n; exit $s"
    )
}

fn hunk_outcomes(report: &Report) -> Vec<Outcome> {
    report.trials.iter().filter(|trial| trial.kind == Hunk).map(|trial| trial.outcome).collect()
}

#[test]
fn an_unguarded_hunk_survives_and_the_rest_are_caught() {
    let scene = Scene::new();
    let change = four_hunks(&scene);
    let supplied = vec![scene.replace(&change.commit, "code", "b", "x").unwrap()];
    let report = scene.run(ExperimentSpec { supplied, ..spec(&change, &guarding("a b d")) });
    let hunks = [(Hunk, 1, Caught), (Hunk, 3, Caught), (Hunk, 5, Survived), (Hunk, 7, Caught)];
    assert_eq!(rows(&report), [&[(Executor, 3, Caught), (Revert, 1, Caught)][..], &hunks].concat());
    assert_eq!((report.ending, report.untried), (Ending::Complete, 0));
    assert_eq!(report.trials[0].run.as_ref().unwrap().failing, ["b"]);
    assert_eq!(scene.sh("git -C ../lab status --porcelain"), "");
}

#[test]
fn one_patch_under_three_names_runs_once_and_has_three_rows() {
    let scene = Scene::new();
    let change = scene.change(&[("code", "old\n")], &[("code", "new\n")]);
    let supplied = vec![scene.replace(&change.commit, "code", "new", "old").unwrap()];
    let report = scene
        .run(ExperimentSpec { supplied, ..spec(&change, "cat code >>../runs; grep new code") });
    assert_eq!(rows(&report), [(Executor, 1, Caught), (Revert, 1, Caught), (Hunk, 1, Caught)]);
    assert_eq!(scene.read("runs"), "new\nold\nnew\nold\n");
    let ids: std::collections::HashSet<_> = report.trials.iter().map(|trial| &trial.id).collect();
    assert_eq!(ids.len(), 3);
}

#[test]
fn a_break_that_does_not_build_or_runs_no_test_proves_nothing_and_one_that_hangs_is_noticed() {
    let mut scene = Scene::new();
    let change = four_hunks(&scene);
    scene.pool.config.build = Some("grep -x a code".into());
    scene.pool.config.check_timeout = "2s".parse().unwrap();
    let check = format!(
        "grep -qx b code || exit 1; grep -qx c code || {{ echo TAP version 13; echo 1..0; exit; }}
        grep -qx d code || sleep 100; {}",
        guarding("a b c d")
    );
    let report = scene.run(spec(&change, &check));
    assert_eq!(hunk_outcomes(&report), [Unviable, Unviable, Unviable, Timeout]);
    assert_eq!(
        statuses(&report),
        [(1, Unexamined), (3, Unexamined), (5, Unexamined), (7, Guarded)]
    );
}

#[test]
fn a_break_that_does_not_parse_is_not_run() {
    let scene = Scene::new();
    let change = scene.change(&[("a.py", "x = 1\n")], &[("a.py", "x = 2\n")]);
    let supplied = vec![scene.replace(&change.commit, "a.py", "2", "((").unwrap()];
    let report = scene.run(ExperimentSpec { supplied, ..spec(&change, "grep 2 a.py") });
    assert_eq!((report.trials[0].outcome, &report.trials[0].run), (Unviable, &None));
}

#[test]
fn a_database_that_dies_during_one_break_never_passes_for_a_catch() {
    for recovers in ["rm -f ../down", ":"] {
        let scene = Scene::new();
        let change = four_hunks(&scene);
        let check = format!(
            "grep -qx c code || ! grep -qx a code || ! mkdir ../once || : >../down
            if [ -e ../down ]; then {recovers}; echo TAP version 13; echo not ok 1 - connection refused; exit 1; fi; {}",
            guarding("a b d")
        );
        let report = scene.run(spec(&change, &check));
        match report.ending {
            Ending::Complete => {
                assert_eq!(hunk_outcomes(&report), [Caught, Caught, Survived, Caught])
            }
            ending => assert!(matches!(ending, Ending::BaseRed(_)) && recovers == ":"),
        }
    }
}

#[test]
fn a_test_that_fails_or_hangs_only_once_catches_nothing() {
    for trouble in ["echo TAP version 13; echo not ok 1 - other; exit 1", "sleep 100"] {
        let mut scene = Scene::new();
        scene.pool.config.check_timeout = "2s".parse().unwrap();
        let change = four_hunks(&scene);
        let check = format!(
            "grep -qx c code || ! grep -qx a code || ! mkdir ../once || {{ {trouble}; }}; {}",
            guarding("a b d")
        );
        let report = scene.run(spec(&change, &check));
        assert_eq!(hunk_outcomes(&report), [Caught, Caught, Survived, Caught]);
        assert_eq!(report.baseline.run.flaky == ["other"], trouble.contains("other"));
    }
}

#[test]
fn a_linter_before_or_after_the_tests_catches_nothing_and_hides_no_catch() {
    let lint = "grep -qx a code && grep -qx c code";
    for check in [format!("{lint} && sh tests/run"), format!("sh tests/run && {lint}")] {
        let scene = Scene::new();
        scene.commit(&[("tests/run", &guarding("a b"))]);
        let report = scene.run(spec(&four_hunks(&scene), &check));
        assert_eq!(hunk_outcomes(&report), [Caught, Caught, Survived, Survived], "{check}");
        assert!(report.trials.iter().all(|it| it.run.as_ref().unwrap().command == check));
    }
}

#[test]
fn a_test_that_reads_the_source_catches_nothing_whether_or_not_it_has_a_name() {
    let named = |test| {
        format!("echo 1..1; {test} && echo ok 1 - reads || {{ echo not ok 1 - reads; exit 1; }}")
    };
    for test in
        ["cmp a.py tests/copy", "grep -q 'x = 2' a.py", "! grep -q -e 'x = 1' -e 'x = 3' a.py"]
    {
        for check in [named(test), test.into()] {
            let scene = Scene::new();
            let change = scene
                .change(&[("a.py", "x = 1\n")], &[("a.py", "x = 2\n"), ("tests/copy", "x = 2\n")]);
            let report = scene.run(spec(&change, &check));
            assert!(
                report.trials.iter().all(|it| it.outcome != Caught),
                "{check}: {:?}",
                rows(&report)
            );
            assert!(report.caveats.iter().any(|it| it.contains("the source's text")), "{check}");
            assert_eq!(report.baseline.run.flaky, [""; 0], "{check}");
            assert_eq!(report.caveats[0].contains("only its exit code"), check == test);
        }
    }
}

#[test]
fn a_red_commit_gets_no_breaks() {
    let scene = Scene::new();
    let change = four_hunks(&scene);
    for (check, ending) in [
        ("grep old code", Ending::Red),
        ("false", Ending::BaseRed(crate::board::evidence::Breakdown::Unnamed)),
    ] {
        let report = scene.run(spec(&change, check));
        assert_eq!((report.ending, report.trials.len()), (ending, 0));
    }
}

#[test]
fn a_spent_budget_skips_hunks_but_never_a_supplied_break_or_the_revert() {
    let mut scene = Scene::new();
    scene.pool.config.verify_budget = "1ns".parse().unwrap();
    let change = four_hunks(&scene);
    let supplied = vec![scene.replace(&change.commit, "code", "b", "x").unwrap()];
    let report = scene.run(ExperimentSpec { supplied, ..spec(&change, &guarding("b")) });
    assert_eq!(
        (rows(&report), report.untried),
        (vec![(Executor, 3, Caught), (Revert, 1, Caught)], 4)
    );
    assert!(statuses(&report).iter().all(|line| line.1 == Unexamined));
}

/// Verifies with a quick check, and also gives the number of full runs.
fn quickly(quick: &str, full: &str) -> (Vec<Outcome>, usize) {
    let mut scene = Scene::new();
    scene.pool.config.quick_check = Some(format!("test {{files}} = code || exit; {quick}"));
    let change = four_hunks(&scene);
    let report = scene.run(spec(&change, &format!("printf x >>../full; {}", guarding(full))));
    assert_eq!(report.ending, Ending::Complete);
    (hunk_outcomes(&report), scene.read("full").len())
}

#[test]
fn with_a_quick_check_the_commit_and_its_base_have_a_full_run_each_and_there_is_one_more_for_all_survivors()
 {
    assert_eq!(quickly(&guarding("a b c d"), "a b c d"), (vec![Caught; 4], 2));
    assert_eq!(quickly(&guarding("a"), "a"), (vec![Caught, Survived, Survived, Survived], 3));
}

#[test]
fn what_only_the_full_check_catches_is_found_by_splitting() {
    assert_eq!(quickly(&guarding("a"), "a c").0, [Caught, Survived, Caught, Survived]);
}

#[test]
fn a_quick_check_that_is_red_or_finds_no_tests_catches_nothing() {
    let no_tests = format!(
        "grep -qx b code || {{ echo TAP version 13; echo 1..0; exit 1; }}; {}",
        guarding("a")
    );
    for quick in ["false", &no_tests] {
        assert_eq!(quickly(quick, "a").0, [Caught, Survived, Survived, Survived]);
    }
}

#[test]
fn a_submission_whose_control_the_quick_check_catches_needs_no_full_run() {
    let mut scene = Scene::new();
    scene.pool.config.quick_check = Some("grep -x a {files}".into());
    let change = four_hunks(&scene);
    let report = scene
        .run(ExperimentSpec { extent: Extent::Control, ..spec(&change, "printf x >>../full") });
    assert_eq!((rows(&report), scene.read("full")), (vec![(Revert, 1, Caught)], String::new()));
}

#[test]
fn labs_work_at_once_and_one_that_is_red_unbroken_is_left_out() {
    let scene = Scene::new();
    let change = four_hunks(&scene);
    // No break ends until one has started in each good lab.
    let check = format!(
        "lab=$(basename \"$PWD\"); [ $lab != bad ] || exit 1
        git diff --quiet || {{ : >../in-$lab; until [ -e ../in-one -a -e ../in-two ]; do sleep 0.02; done; }}; {}",
        guarding("a d")
    );
    let labs = labs_of(&scene.pool, &["one", "bad", "two"]);
    let report = experiment::run(labs, spec(&change, &check), &|_| ()).unwrap();
    assert_eq!(hunk_outcomes(&report), [Caught, Survived, Survived, Caught]);
    assert_eq!((report.trials[0].outcome, report.ending), (Caught, Ending::Complete));
}

#[test]
fn the_caller_hears_why_breaks_are_tried_cold_and_gets_counts_after_the_first_run() {
    let mut scene = Scene::new();
    let change = scene.change(&[("a.py", "x = 1\n")], &[("a.py", "x = 2\n")]);
    scene.pool.config.build = Some("true".into());
    let heard = std::sync::Mutex::new(Vec::new());
    let hear = |progress| heard.lock().unwrap().push(progress);
    experiment::run(labs_of(&scene.pool, &["lab"]), spec(&change, "true"), &hear).unwrap();
    let heard = heard.into_inner().unwrap();
    use experiment::Progress::{Cold, Run, Survivor};
    let [
        Run { steps: None, .. },
        Cold(why),
        Run { steps: Some(first), .. },
        Survivor(_),
        second,
        ..,
    ] = &heard[..]
    else {
        panic!("{heard:#?}");
    };
    assert!(first.done == 0 && first.total > 2, "{heard:#?}");
    assert!(matches!(second, Run { steps: Some(it), .. } if it.done == 1), "{heard:#?}");
    assert_eq!(why, "the setting `build` has to pass on each");
}
