//! Labs that work side by side, and what a caller sees meanwhile.

use super::{
    python::{UNITTEST, shop},
    *,
};
use crate::{assert_has, world::text};

const FEE: &str = "def fee(n):\n    note = 1\n    return n + 5\n";

#[test]
#[ignore = "needs python3"]
fn tests_that_share_something_get_one_lab_and_the_same_outcomes() {
    // Until runs have met twice, the one that gets the lock holds it while it waits for another.
    let body = "import fcntl; at = os.environ['MARKS']; size = os.path.getsize; \
        met, came, lock = [open(f'{at}/{name}', 'ab', 0) for name in ('met', 'came', 'lock')]; \
        before = size(came.name); came.write(b'x'); fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB); \
        has_met = size(met.name) < 2 and any(time.sleep(0.1) or size(came.name) > before + 1 for _ in range(30)); \
        time.sleep(0.1 * has_met); met.write(b'x' * has_met); lock.close(); assert shop.fee(1) == 6";
    let (_world, owner) = shop(FEE, &[("fee", body)]);
    let evidence = probe(&owner, UNITTEST, &["--jobs=2"]);
    assert_eq!(evidence["method"], "a warm unittest; one lab, since tests failed side by side");
    assert_eq!(with_status(&evidence, "shop.py", "unguarded"), [1, 2]);
    assert!(evidence["caveats"].is_null(), "{evidence:#}");
}

#[test]
#[ignore = "needs python3"]
fn a_flake_beside_another_lab_is_not_taken_for_interference() {
    let once = "import os, unittest\nclass T(unittest.TestCase):\n    def test_once(self):\n        \
        try: os.mkdir(os.environ['MARKS'] + '/once')\n        except OSError: return\n        self.fail()\n";
    let (_world, owner) = project(&[("test_old.py", once)], &[("shop.py", FEE)]);
    let evidence = probe(&owner, "python3 -m unittest", &["--jobs=2"]);
    assert!(!evidence["method"].to_string().contains("side by side"), "{evidence:#}");
    assert_eq!(evidence["flaky"][0], "test_old.T.test_once");
}

#[test]
fn a_slow_run_does_not_hold_up_the_breaks_of_other_code() {
    let code =
        "slow() {\n  echo 1\n}\nquick() {\n  a=$(($1 + 2))\n  b=$((a * 3))\n  echo $((b - 4))\n}\n";
    // The first run sets a generous time limit. Of `quick`, one break is tried before the others, and
    // the first break of `slow` waits for those.
    let test = r#"mkdir $MARKS/first && sleep 3
        . ./lib.sh; touch $MARKS/quick
        [ "$(quick 5)" = 17 ] || { echo >>$MARKS/quick; exit 1; }
        [ "$(slow)" = 1 ] && exit
        mkdir $MARKS/slow || exit 1
        for _ in $(seq 100); do
            [ $(wc -l <$MARKS/quick) -lt 4 ] || { printf x >$MARKS/met; break; }
            sleep 0.1
        done
        exit 1"#;
    let (world, owner) = project(&[("tests/all.sh", test)], &[("lib.sh", code)]);
    probe(&owner, "sh tests/all.sh", &["--jobs=2"]);
    assert_eq!(take_marks(&world, "met"), 1);
}

#[test]
#[ignore = "needs python3"]
fn survivors_that_fail_only_together_are_split_after_one_shared_run() {
    let code = "def a():\n    return 'one'\ndef b():\n    return 'two'\n";
    let body = "assert shop.a() or shop.b() or not open(os.environ['MARKS'] + '/both', 'ab', 0).write(b'x')";
    let (world, owner) = shop(code, &[("either", body)]);
    let breaks = ["'one'", "'two'"].map(|old| ["--replace", "shop.py", old, "''"]).concat();
    let evidence = probe(&owner, UNITTEST, &breaks);
    let survivors = evidence["survivors"].as_array().unwrap().iter();
    assert_eq!(survivors.filter(|it| it["kind"] == "observer").count(), 2, "{evidence:#}");
    assert_eq!(evidence["error"]["message"], "no test guards shop.py:2, shop.py:4");
    assert_eq!(take_marks(&world, "both"), 1);
}

#[test]
fn without_a_terminal_a_long_run_prints_its_progress_and_each_survivor_before_its_end() {
    let base = [("a.txt", "1\n-\n2\n")];
    let (_world, owner) = project(&base, &[("a.txt", "one\n-\ntwo\n")]);
    // The run that repeats the catch, and so comes after the survivor, takes long.
    let check =
        "grep -q one a.txt && exit; grep -q two a.txt && ! mkdir $MARKS/once && sleep 4.5; exit 1";
    let check = format!("sleep 0.3; {check}");
    let output = owner.artel(&["probe", "--json", "--jobs=1", "--check", &check]).output().unwrap();
    assert_has!(text(&output.stderr), "progress: not caught so far: a.txt:3 ", " steps done");
    assert!(serde_json::from_slice::<Value>(&output.stdout).is_ok());
}

#[test]
#[ignore = "needs python3"]
fn a_terminal_shows_a_bar_with_counts_and_each_survivor_at_once() {
    let (_world, owner) = project(&[("a.txt", "1\n-\n2\n")], &[("a.txt", "one\n-\ntwo\n")]);
    let spawn = "import pty, sys; pty.spawn(sys.argv[1:])";
    let probe = ["-c", spawn, "git", "artel", "probe", "--check", "sleep 0.6; grep -q one a.txt"];
    let output = owner.with_env("TERM", "xterm").command("python3", &probe).output().unwrap();
    let screen = text(&output.stdout);
    assert_has!(&screen, "█", " steps done", "not caught so far: a.txt:3 ");
    assert!(!screen.contains("progress: "), "{screen}");
}
