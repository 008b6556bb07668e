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
    // It holds a lock for long enough that two runs which start together meet.
    let body = "import fcntl; lock = open(os.environ['MARKS'] + '/lock', 'a'); \
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB); \
        time.sleep(0 if os.path.getsize(lock.name) else 4); lock.write('x'); lock.close(); assert shop.fee(1) == 6";
    let (_world, owner) = shop(FEE, &[("fee", body)]);
    let evidence = probe(&owner, UNITTEST, &["--jobs=2"]);
    assert_eq!(evidence["method"], "a warm unittest; one lab, since tests failed side by side");
    assert_eq!(with_status(&evidence, "shop.py", "unguarded"), [1, 2]);
    assert!(evidence["caveats"].is_null(), "{evidence:#}");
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
