//! `probe`, and through it what the breaks find with no patch from anyone.

use crate::{
    assert_has,
    world::{Place, World, eventually},
};
use serde_json::Value;
use std::{fs, process::Stdio};

/// The lines of the breaks that came out as `outcome`, each once.
pub fn lines(evidence: &Value, outcome: &str) -> Vec<u64> {
    let rows =
        evidence["breaks"].as_array().unwrap().iter().filter(|row| row["outcome"] == outcome);
    let mut lines: Vec<u64> = rows.map(|row| row["line"].as_u64().unwrap()).collect();
    lines.sort();
    lines.dedup();
    lines
}

/// The 1-based places, among 18 rules, of the 7 that have no test at their boundary.
pub const UNTESTED: [u64; 7] = [2, 3, 7, 10, 11, 15, 18];

/// Everything that a probe must leave as it is.
fn snapshot(owner: &Place) -> [String; 5] {
    let files =
        owner.command("sh", &["-c", "find . -type f -exec cksum {} + | sort"]).output().unwrap();
    let git = |args: &[&str]| owner.git(args);
    [
        crate::world::text(&files.stdout),
        git(&["for-each-ref"]),
        git(&["worktree", "list"]),
        git(&["diff-files", "-p"]),
        git(&["stash", "list"]),
    ]
}

#[test]
fn after_a_test_is_added_the_hinted_range_rechecks_the_survivor_and_a_bare_probe_says_it_did_not() {
    let (_world, owner) = World::project();
    let base = owner.commit(&[("src/a.txt", "1\n")]);
    owner.commit(&[("src/a.txt", "one\n")]);
    let range = format!("{}..HEAD", &base[..10]);
    let probe = |code, range| owner.exits(code, &["probe", range, "--check", "sh check.sh"]);
    assert_has!(probe(6, "HEAD"), &format!("commit, and probe {range}"));
    owner.commit(&[("tests/a.sh", "grep -q one src/a.txt\n")]);
    assert_has!(probe(0, "HEAD"), "this says nothing of your tests");
    let rechecked = probe(0, &range);
    assert!(rechecked.contains("1 guarded") && !rechecked.contains("hint"), "{rechecked}");
}

#[test]
fn a_probe_shows_each_survivor_and_leaves_the_repository_as_it_was() {
    let (_world, owner) = World::project();
    owner.commit(&[("src/a.txt", "1\n-\n2\n")]);
    owner.commit(&[("src/a.txt", "one\n-\ntwo\n"), ("tests/a.sh", "grep -q one src/a.txt\n")]);
    owner.write("src/a.txt", "unsaved\n");
    let before = snapshot(&owner);
    let printed = owner.at("src").exits(6, &["probe", "HEAD~1..", "--check", "sh check.sh"]);
    assert_has!(printed, "2 caught, 1 survived", "src/a.txt:3 (hunk", "    -two\n    +2\n");
    let evidence = owner.json_exits(6, &["probe", "--check", "sh check.sh", "-j2"]);
    assert_eq!((lines(&evidence, "survived"), &evidence["untried"]), (vec![3], &0.into()));
    assert_eq!(evidence["breaks"][0]["waived"], false);
    assert_eq!(snapshot(&owner), before);
}

#[test]
fn a_guarded_change_passes_and_so_does_one_with_nothing_to_break() {
    let (_world, owner) = World::project();
    owner.git(&["switch", "-qc", "topic"]);
    owner.build("a");
    owner.commit(&[("README.md", "words\n")]);
    assert_has!(owner.ok(&["probe", "main..topic", "--check", "sh check.sh"]), ": 2 caught");
    assert_has!(owner.ok(&["probe", "--check", "sh check.sh"]), ": no breaks");
}

#[test]
fn a_probe_that_cannot_start_says_why() {
    let (world, owner) = World::project();
    owner.refuses(2, &["probe", "--check", "true"], "no parent");
    owner.build("a");
    owner.refuses(2, &["probe", "nowhere..HEAD", "--check", "true"], "not a commit");
    owner.refuses(3, &["probe", "HEAD..HEAD~1", "--check", "true"], "no commits");
    owner.refuses(2, &["probe", "--check", " "], "empty");
    owner.refuses(2, &["probe", "--check", "true", "--quick-check", "true"], "{files}");
    owner.refuses(1, &["probe", "--check", "no-such-runner"], "no-such-runner");
    owner.refuses(6, &["probe", "--check", "! ls src/a.*"], "before any break");
    owner.refuses(
        6,
        &["probe", "--check", "true", "--build", "ls src/a.*"],
        "not examined: src/a.txt:1",
    );
    world.place("empty").refuses(2, &["probe", "--check", "true"], "repository");
}

#[test]
fn a_killed_probe_leaves_no_process_no_folder_and_no_trace() {
    let (world, owner) = World::project();
    owner.build("a");
    let (temporary, marks) = (world.place("tmp").dir, world.place("marks").dir);
    owner.git(&["config", "artel.writable", marks.to_str().unwrap()]);
    let (before, pid) = (snapshot(&owner), marks.join("pid"));
    let check = format!("sh check.sh || {{ sleep 100 & echo $! >'{}'; wait; }}", pid.display());
    let mut probe = owner.with_env("TMPDIR", &temporary).artel(&["probe", "--check", &check]);
    let mut probe = probe.stdout(Stdio::null()).spawn().unwrap();
    eventually("a break runs", || fs::read_to_string(&pid).is_ok_and(|pid| pid.ends_with('\n')));
    probe.kill().unwrap();
    probe.wait().unwrap();
    eventually("the folders are gone", || fs::read_dir(&temporary).unwrap().next().is_none());
    assert!(!crate::pace::is_alive(&owner, &fs::read_to_string(&pid).unwrap()));
    assert_eq!(snapshot(&owner), before);
}

#[test]
fn of_eighteen_threshold_rules_exactly_the_seven_without_a_boundary_test_survive() {
    let (_world, owner) = World::project();
    let rules: String =
        (1..=18).map(|n| format!("- {{ name: r{n}, expr: load > {n}0 }}\n")).collect();
    let mut tests = String::from(
        "fires() { set -- $2 $(grep \"r$1,\" rules.yaml); case $8 in '>') [ $1 -gt $9 ];; *) [ $1 -ge $9 ];; esac; }\n",
    );
    for n in 1..=18 {
        let (quiet, loud) = if UNTESTED.contains(&n) { (0, 999) } else { (n * 10, n * 10 + 1) };
        tests += &format!("! fires {n} {quiet} && fires {n} {loud} || exit 1\n");
    }
    owner.commit(&[("rules.yaml", &rules), ("tests/rules.sh", &tests)]);
    let evidence = owner.json_exits(6, &["probe", "--check", "sh check.sh"]);
    assert_eq!(
        (lines(&evidence, "survived"), lines(&evidence, "caught").len()),
        (UNTESTED.into(), 11)
    );
}
