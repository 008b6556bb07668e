//! Second opinions that hold a task, and guarded paths.

use crate::{
    assert_has,
    discussing::{audit, desk, discuss},
    unattended::{AGENT, Night, with_client},
    world::{Place, Shift, eventually},
};
use serde_json::json;

const BLOCK: &str = "C3: src/login.txt:1 reaches a shell, FINDING.";

/// Hands in the audit of security.
fn judge(desk: &Place, slug: &str, score: u8, block: &str) {
    desk.write("audit.md", audit(score, block, BLOCK));
    desk.ok(&discuss(&format!("audit {slug} --angle security audit.md --as eve")));
}

/// Has the holder change task 1 and submit it again, and the observer verify it.
fn rework(shift: &Shift, round: u32) {
    shift.one.ok(&["claim", "1"]);
    shift.one.commit(&[("tests/login.sh", &format!("grep -qx login src/login.txt # {round}\n"))]);
    shift.one.ok(&["submit"]);
    shift.eye.ok(&["verify", "1"]);
}

/// A shift in which task 1 is verified, and changes a guarded path.
fn guarded() -> (Shift, Place) {
    let shift = Shift::start();
    shift.lead.refuses(5, &["config", "guarded", "src/login*=security"], "owner");
    shift.owner.refuses(2, &["config", "guarded", "src/login*=speed"], "no checklist");
    shift.owner.ok(&["config", "guarded", "src/login*=security"]);
    shift.verified(&shift.one, "login");
    let desk = desk(&shift.owner, "en");
    (shift, desk)
}

#[test]
fn a_second_opinion_on_a_commit_holds_its_task_until_another_change_passes() {
    let shift = Shift::start();
    let (desk, id) = (desk(&shift.owner, "en"), shift.verified(&shift.one, "login"));
    desk.ok(&discuss("open sec --spec spec.md --angle security --commit artel/1/one"));
    desk.refuses(5, &discuss("brief sec --as one"), "an author");
    shift.lead.refuses(5, &["merge", &id], "held by the discussion sec");
    shift.lead.refuses(5, &discuss("close sec --reason no"), "holds task 1");
    assert_has!(desk.ok(&["show", &id]), "the second opinion sec");
    assert_has!(desk.ok(&["report"]), "git artel discuss run sec");
    assert_has!(shift.one.exits(3, &["next"]), "task 1 waits for a second opinion");

    judge(&desk, "sec", 2, "yes");
    assert_has!(shift.one.ok(&["next"]), "rework", "hard block", "FINDING");
    assert_has!(desk.ok(&discuss("list")), "holds task 1; round 1 of 3; waits on one");
    shift.one.ok(&["claim", &id]);
    shift.one.git(&["commit", "--amend", "-m", "The same in other words"]);
    shift.one.refuses(5, &["submit"], "the same change");

    rework(&shift, 1);
    shift.lead.refuses(5, &["merge", &id], "held by the discussion sec");
    let brief = desk.ok(&discuss("brief sec --as eve"));
    assert!(brief.contains("# 1") && !brief.contains("FINDING"), "{brief}");
    judge(&desk, "sec", 7, "no");
    shift.lead.ok(&["merge", &id]);
    shift.lead.ok(&["leave"]);
    desk.ok(&discuss("open late --spec spec.md --angle security --commit artel/1/one"));
    desk.refuses(5, &discuss("brief late --as one"), "an author");
    desk.ok(&["fsck"]);
}

#[test]
fn a_pass_on_guarded_paths_counts_for_one_commit_and_asks_nothing_of_the_owner() {
    let (shift, desk) = guarded();
    shift.merged(&shift.two, "other");
    judge(&desk, "task-1", 7, "no");
    assert_eq!(desk.json(&["owner"])["items"], json!([]));
    shift.eye.ok(&["reject", "1", "--reason", "One more thing"]);
    rework(&shift, 1);
    shift.lead.refuses(5, &["merge", "1"], "held by the discussion task-1-2");
    desk.ok(&discuss("close task-1-2 --reason read-it-myself"));
    shift.lead.ok(&["merge", "1"]);
}

#[test]
fn paths_that_are_guarded_after_the_verdict_hold_the_task_too() {
    let shift = Shift::start();
    shift.verified(&shift.one, "login");
    shift.owner.ok(&["config", "guarded", "src=bảo mật"]);
    assert_has!(shift.lead.exits(5, &["merge", "1"]), "held by the discussion task-1");
    assert_has!(shift.owner.ok(&discuss("brief task-1")), "soi từ một góc, bảo-mật", "Mật khẩu");
}

#[test]
fn a_task_that_stays_blocked_lands_only_when_the_owner_accepts_the_risk() {
    let (shift, desk) = guarded();
    for round in 1..=2 {
        judge(&desk, "task-1", 2, "yes");
        rework(&shift, round);
    }
    judge(&desk, "task-1", 2, "yes");
    assert_has!(desk.ok(&["report"]), "Needs you", "still objects to task 1");
    assert_has!(desk.ok(&["show", "1"]), "parked", "the owner's decision in task-1", "FINDING");
    let main = desk.rev("main");
    shift.lead.ok(&["edit", "1", "--priority", "0"]);
    shift.two.refuses(5, &["claim", "1"], "parked");
    shift.lead.refuses(5, &["merge", "1"], "parked");
    desk.refuses(5, &["allow", "artel/1/one", "--reason", "hurry"], "--accept-risk");
    assert!(!shift.owner.try_git(&["merge", "--ff-only", "artel/1/one"]).status.success());
    shift.owner.git(&["reset", "--hard"]);
    desk.refuses(5, &discuss("decide task-1 decision.md"), "--accept-risk");
    assert_eq!(desk.rev("main"), main);

    desk.write("decision.md", desk.read("decision.md").replace("andidate-2", "andidate-1"));
    desk.ok(&discuss("decide task-1 decision.md --accept-risk"));
    shift.lead.ok(&["merge", "1"]);
    desk.ok(&["fsck"]);
}

#[test]
fn closing_a_discussion_that_objects_parks_its_task_for_the_owner() {
    let (shift, desk) = guarded();
    judge(&desk, "task-1", 3, "no");
    assert_has!(desk.ok(&discuss("close task-1 --reason unsafe")), "task-1: closed; unsafe");
    shift.lead.ok(&["edit", "1", "--priority", "0"]);
    shift.one.refuses(5, &["claim", "1"], "the owner closed task-1");
    desk.refuses(5, &["add", "More", "--from", "task-1"], "not decided");
    desk.ok(&["edit", "1"]);
    rework(&shift, 1);
    shift.lead.refuses(5, &["merge", "1"], "held by the discussion task-1-2");
}

/// Scripted sessions, whose executor changes a line of the test whenever it gets rework.
fn scripted_crew() -> String {
    format!(
        r##"if [ $ARTEL_ACTION = rework ]; then
            git artel claim $ARTEL_TASK && echo "# mended" >>tests/part$ARTEL_TASK.sh
            git -c user.name=Test -c user.email=test@example.invalid commit -qam Mend && exec git artel submit
        fi
        {AGENT}"##
    )
}

/// A scripted auditor. It waits until task 3 has landed, blocks task 2 always, and task 1 until it is mended.
const AUDITOR: &str = r#"brief=$(cat)
    until [ -e "$PROJECT/src/part3.txt" ]; do sleep 0.1; done
    case $brief in
    *src/part2.txt*) block=yes file=part2 ;;
    *'# mended'*) block=no file=part1 ;;
    *) block=yes file=part1 ;;
    esac
    answer="Score: 6\nHard block: $block\nReasons:\n- C3: see src/$file.txt:1 for the input."
"#;

#[test]
fn in_a_night_a_guarded_task_is_blocked_reworked_and_landed_and_one_that_stays_blocked_is_not() {
    let night = Night::new();
    let owner = night.owner.with_env("PROJECT", &night.owner.dir);
    night.add_parts(3);
    owner.ok(&["config", "guarded", "src/part[12].txt=security"]);
    owner.git(&["config", "artel.launch", &format!("{AUDITOR}printf \"$answer\"")]);
    let crew = format!("[ $ARTEL_ROLE = executor ] || exit 0; {}", scripted_crew());
    owner.ok(&["up", "--headless", "--executors", "1", "--command", &crew]);
    eventually("the night ends", || {
        ["1", "2", "3"].map(|id| owner.state(id)) == ["merged", "parked", "merged"]
    });
    assert_eq!(owner.json(&discuss("show task-1"))["round"], 2);
    assert_has!(owner.ok(&["report"]), "Needs you", "still objects to task 2");
    assert_eq!(owner.git(&["ls-tree", "main", "src/part2.txt"]), "");
    owner.ok(&["fsck"]);
}

#[test]
fn with_no_launch_setting_the_crews_own_client_audits_with_its_model() {
    let night = Night::new();
    let client = format!(
        r#"case "$*" in *--no-session-persistence*--model*small*)
            exec printf '%s\n' '{{"type":"result","result":"Score: 7\nHard block: no\nReasons:\n- C3: src/part1.txt:1 is data."}}'
        esac
        [ $ARTEL_ROLE = executor ] || exit 0
        {AGENT}"#
    );
    let owner = with_client(&night, "claude", &client);
    night.add_parts(1);
    owner.ok(&["config", "guarded", "src/**=security"]);
    owner.ok(&["up", "--headless", "--executors", "1", "--agent", "claude", "--model", "small"]);
    eventually("it lands", || owner.state("1") == "merged");
    assert_eq!(owner.json(&discuss("show task-1"))["phase"], "closed");
}

#[test]
fn auditors_that_keep_failing_put_the_task_before_the_owner() {
    let (shift, desk) = guarded();
    desk.ok(&["config", "tick", "1s"]);
    desk.git(&["config", "artel.launch", "exit 9"]);
    shift.lead.artel(&["next"]).output().unwrap();
    eventually("it is parked", || desk.state("1") == "parked");
    assert_has!(desk.ok(&["owner"]), "the auditors of task-1 failed");
}
