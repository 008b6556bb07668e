//! What goes wrong in an ordinary night: a red base, an outage, a flake, a job that keeps failing and a
//! late commit. The last test plays them all in one night.

use crate::{
    assert_has,
    unattended::Night,
    world::{Place, Shift, World, eventually},
};
use serde_json::json;
use std::{fs, time::Duration};

const AGENT: &str = concat!("exec sh '", env!("CARGO_MANIFEST_DIR"), "/tests/artel/goal-agent.sh'");
const WAIT: &[&str] = &["next", "--timeout", "0s"];

/// Gives the project a check that names its tests, and tests that files in `outside` make fail:
/// `midnight` one until the certificate is renewed, `down` all of them, and `marks/flake` one, in the
/// first run that has part 8.
fn add_fragile_tests(world: &World, owner: &Place) -> Place {
    let (outside, marks) = (world.place("outside"), world.place("outside/marks"));
    let path = outside.dir.display();
    let check = format!(
        r#"set -- tests/*.sh; echo "1..$#"; code=0
        for t; do if [ ! -e '{path}/down' ] && sh "$t"; then echo "ok - $t"; else echo "not ok - $t"; code=1; fi; done
        exit $code"#
    );
    let expiry = format!("[ ! -e '{path}/midnight' ] || grep -qs renewed src/certificate.txt\n");
    (1..=3).for_each(|nth| owner.write(&format!("tests/steady{nth}.sh"), "true\n"));
    owner.write("check.sh", check);
    owner.write("tests/expiry.sh", expiry);
    owner.write(
        "tests/timing.sh",
        format!("! {{ [ -e src/part8.txt ] && rm '{path}/marks/flake'; }}\n"),
    );
    owner.commit(&[("package-lock.json", "\n")]);
    owner.git(&["config", "artel.writable", marks.dir.to_str().unwrap()]);
    owner.git(&["config", "artel.notify", &format!(r#"echo "$ARTEL_EVENT" >>'{path}/news'"#)]);
    owner.ok(&["init", "--check", "sh check.sh"]);
    outside
}

fn fragile_shift() -> (Shift, Place) {
    let (world, owner) = World::project();
    let outside = add_fragile_tests(&world, &owner);
    (Shift::on(world, owner), outside)
}

fn assert_told(outside: &Place, events: &str) {
    eventually(events, || {
        fs::read_to_string(outside.dir.join("news")).is_ok_and(|it| it == events)
    });
}

#[test]
fn a_red_base_blocks_only_its_mend_and_no_new_failure_gets_past_it() {
    let (shift, outside) = fragile_shift();
    let Shift { owner, lead, one, two, eye, .. } = &shift;
    outside.write("midnight", "");
    shift.merged(one, "greet");
    let mend = owner.json(&["show", "2"]);
    assert_eq!((&mend["priority"], owner.ids(&["ready"])), (&json!(0), vec![2]));
    assert_has!(mend["body"].as_str().unwrap(), "- tests/expiry.sh\n");
    assert_has!(owner.ok(&["report"]), "tests/expiry.sh");
    assert_told(&outside, "red\n");

    one.ok(&["claim", &lead.add(&["Spoil"])]);
    one.commit(&[("src/greet.txt", "spoilt\n")]);
    assert_has!(one.exits(6, &["submit"]), "tests/greet.sh");

    two.ok(&["claim"]);
    assert_has!(two.exits(6, &["submit"]), "still fail: tests/expiry.sh");
    two.build("other");
    assert_has!(two.exits(6, &["submit"]), "that it is to mend still fail");
    two.commit(&[("src/certificate.txt", "renewed\n")]);
    two.ok(&["submit"]);
    eye.ok(&["verify"]);
    assert_eq!(lead.json(&["merge"])["known_failures"], json!([]));
    assert_eq!(owner.ids(&["list", "--state", "open"]), [0; 0]);
    assert_has!(owner.ok(&["report"]), "Needs you: none");
}

#[test]
fn a_mend_whose_tests_pass_again_by_themselves_is_dropped_by_its_submit() {
    let (shift, outside) = fragile_shift();
    outside.write("midnight", "");
    shift.submitted(&shift.one, "greet");
    shift.two.ok(&["claim", "2"]);
    fs::remove_file(outside.dir.join("midnight")).unwrap();
    assert_has!(shift.two.exits(3, &["submit"]), "pass again");
    assert_eq!(shift.owner.state("2"), "dropped");
}

#[test]
fn an_outage_pauses_each_kind_of_run_blames_nobody_and_ends_by_itself() {
    let (shift, outside) = fragile_shift();
    let Shift { owner, lead, one, two, eye, .. } = &shift;
    shift.verified(one, "greet");
    shift.submitted(one, "wave");
    two.ok(&["claim", &lead.add(&["Bow"])]);
    two.build("bow");
    outside.write("down", "");
    assert_has!(lead.exits(1, &["merge"]), "most of its tests fail");
    assert_has!(lead.ok(&["inbox"]), "No work can be tested");
    // The run at `submit` is cached for its session alone.
    eye.exits(1, &["verify"]);
    two.exits(1, &["submit"]);
    for session in [eye, two] {
        assert_has!(session.exits(3, &["next"]), "task 1, 2, 3 is paused");
    }
    assert_eq!(["1", "2", "3"].map(|id| owner.state(id)), ["verified", "submitted", "claimed"]);
    assert_has!(owner.ok(&["report"]), "most of its tests fail");
    assert_told(&outside, "outage\n");

    fs::remove_file(outside.dir.join("down")).unwrap();
    shift.world.set_clock(Duration::from_mins(3));
    assert_has!(two.ok(WAIT), "work: task 3");
    two.ok(&["submit"]);
    assert!(!owner.ok(&["status"]).contains("most of its tests fail"));
    lead.ok(&["merge"]);
}

#[test]
fn an_outage_is_shown_while_the_target_has_diverged_from_the_landed_work() {
    let (shift, outside) = fragile_shift();
    let Shift { owner, lead, one, two, .. } = &shift;
    owner.write("src/greet.txt", "the owner's, and in the way\n");
    shift.merged(one, "greet");
    fs::remove_file(owner.dir.join("src/greet.txt")).unwrap();
    owner.commit(&[("own", "")]);
    two.ok(&["claim", &lead.add(&["Bow"])]);
    two.build("bow");
    outside.write("down", "");
    two.exits(1, &["submit"]);
    assert_eq!(owner.json(&["status"])["target"]["standing"], "diverged");
    assert_eq!(owner.json(&["show", "2"])["wait"]["for"], "outage");
    assert_has!(owner.ok(&["status"]), "most of its tests fail");
}

#[test]
fn a_mend_of_a_broken_base_goes_through_and_work_that_began_on_that_is_told_to_rebase() {
    let (world, owner) = World::project();
    owner.commit(&[("tests/broken.sh", "grep -qs mended src/mended.txt\n")]);
    owner.ok(&["init", "--check", "sh check.sh"]);
    let Shift { lead, one, eye, world: _world, .. } = Shift::on(world, owner);
    one.ok(&["claim", &lead.add(&["Greet"])]);
    one.build("greet");
    assert_has!(one.exits(1, &["submit"]), "without naming a test");
    lead.add(&["Mend", "--priority", "0"]);
    assert_has!(one.ok(&["claim"]), "task 2");
    one.build("mended");
    one.ok(&["submit"]);
    eye.ok(&["verify"]);
    lead.ok(&["merge"]);

    assert_has!(one.ok(&["next"]), "rework: task 1");
    one.ok(&["claim"]);
    assert_has!(one.exits(6, &["submit"]), "has been mended since", "git rebase");
    one.git(&["rebase", "-q", "main"]);
    one.ok(&["submit"]);
}

#[test]
fn a_merge_that_keeps_failing_hides_no_mail_and_reaches_the_owner() {
    let shift = Shift::start();
    let Shift { owner, lead, one, .. } = &shift;
    shift.verified(one, "greet");
    one.ok(&["send", "lead", "The disk is nearly full"]);
    // A file in the way of the coordinator's lab.
    owner.write("../project-lab-lead", "");
    for _ in 0..3 {
        lead.artel(&["merge"]).output().unwrap();
    }
    assert_has!(lead.ok(&["next"]), "read: 1 unread");
    lead.ok(&["ack", "one:1"]);
    assert_has!(lead.ok(&["next"]), "run: git artel merge 1");
    assert_has!(lead.ok(WAIT), "plan: ");
    assert_has!(lead.exits(3, WAIT), "merge 1 failed");
    assert_has!(owner.ok(&["report"]), "lead has failed 3 times to merge");
    shift.world.set_clock(Duration::from_mins(5));
    assert_has!(lead.ok(WAIT), "merge: task 1");
}

#[test]
fn a_commit_made_after_submit_is_asked_for_and_if_it_is_too_late_its_author_and_the_task_are_told()
{
    let shift = Shift::start();
    let Shift { owner, lead, one, .. } = &shift;
    shift.verified(one, "greet");
    let late = one.build("forgotten");
    assert_has!(one.ok(&["next"]), "has changed since you submitted", "run: git artel submit");
    lead.ok(&["merge"]);
    assert_has!(owner.ok(&["show", "1"]), &late[..7], "did not land");
    assert_has!(one.ok(&["next"]), "read: 1 unread", &late[..7]);

    let later = one.build("afterthought");
    assert_has!(one.ok(&["next"]), "read: 2 unread");
    assert_has!(one.ok(&["inbox"]), &later[..7]);
}

/// Part 1 kills its executor and its keeper, 2 and 3 need each
/// other's files, 4 sees the base turn red, 6 and 7 change the lock file, 8 meets a flake, and 20 an outage.
#[test]
#[ignore = "takes a minute"]
fn a_night_of_thirty_tasks_gets_from_a_goal_to_done_through_every_trouble() {
    let parts: u32 = 30;
    let (world, owner) = World::project();
    let outside = add_fragile_tests(&world, &owner);
    let night = Night::on(world, owner.with_env("PARTS", parts.to_string()));
    let owner = &night.owner;
    owner.ok(&["config", "tick", "5s"]);
    owner.ok(&["config", "stale_after", "10s"]);
    let start = owner.rev("main");
    owner.ok(&[
        "up",
        "--headless",
        "--executors",
        "4",
        "--command",
        AGENT,
        "--goal",
        "Build the parts",
    ]);

    // The service comes back after the third try. Each wait is for one more commit on the board.
    let tip = || owner.rev("refs/artel/board");
    while !night.file("news").contains("done") {
        let before = tip();
        let health = owner.try_git(&["show", "refs/artel/board:health.yaml"]).stdout;
        if String::from_utf8_lossy(&health).contains("tries: 3") {
            fs::remove_file(outside.dir.join("down")).ok();
        }
        eventually("the night went on", || {
            std::thread::sleep(Duration::from_millis(200));
            tip() != before || night.file("news").contains("done")
        });
    }
    night.wait_until_down(&[
        "coordinator-1",
        "observer-1",
        "executor-1",
        "executor-2",
        "executor-3",
    ]);

    assert_eq!(owner.ids(&["list", "--all", "--state", "merged"]).len() as u32, parts + 1);
    assert_eq!(owner.read("package-lock.json"), "src/part6.txt\nsrc/part7.txt\n");
    for commit in owner.git(&["rev-list", "--first-parent", &format!("{start}..main")]).lines() {
        let run = format!(
            "git archive {commit} | tar -xC ../outside/tree && cd ../outside/tree && sh check.sh"
        );
        let run = format!("rm -rf ../outside/tree; mkdir ../outside/tree; {run}");
        let tests =
            String::from_utf8(owner.command("sh", &["-c", &run]).output().unwrap().stdout).unwrap();
        assert_has!(&tests, "ok - tests/base.sh");
        assert!(
            !tests.replace("not ok - tests/expiry.sh", "").contains("not ok"),
            "{commit}: {tests}"
        );
    }
    let report = owner.ok(&["report", "--all"]);
    assert_has!(
        report,
        "Build the parts",
        format!("All {parts} parts landed"),
        "tests/expiry.sh",
        "tests/timing.sh",
        "gave way",
        "package-lock.json",
        "most of its tests fail",
        "took task 1 from",
    );
    assert_has!(night.file("news"), "red\n", "outage\n");
    assert!(!night.file("news").contains("crash"), "{}", night.file("news"));
    owner.ok(&["fsck"]);
}
