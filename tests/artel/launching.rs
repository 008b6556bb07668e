//! `artel.launch`: scripted participants for `discuss run`, and scripted voters for `ask`.

use crate::{
    assert_has,
    discussing::{OPEN, audit, desk, discuss},
    world::{Place, Shift, World, eventually},
};
use serde_json::json;
use std::{fs, process::Stdio};

/// Keeps all that a process can see in `$T/seen`, runs `first`, and answers from the fixtures.
pub fn script(desk: &Place, first: &str) {
    let script = format!(
        r#"T='{}'; mkdir -p "$T/seen"; brief=$(cat)
        {{ echo "$brief"; env; echo "folder: $(ls -A)"; }} >"$T/seen/$$"
        {first}
        case $brief in
        '# Your job: propose'*)
            for n in 1 2 3; do mkdir "$T/took-$n" 2>/dev/null && break; done
            until [ -d "$T/took-3" ]; do sleep 0.02; done
            sed "s/^## Will not do/&: MARK/" "$T/candidate-$n.md";;
        '# Your job: group'*) printf '## One (candidate-1, candidate-3)\n## Two (candidate-2)\n';;
        *'angle, security'*) sed 's/- S4:/& SECRET/' "$T/audit-security.md";;
        *) sed 's/After the request/One/; s/In the request/Two/; s/- C2:/& SECRET/' "$T/audit-cost.md";;
        esac"#,
        desk.dir.display()
    );
    desk.git(&["config", "artel.launch", &script]);
}

fn opened(first: &str) -> (World, Place) {
    let (world, owner) = World::board();
    let desk = desk(&owner, "en");
    desk.ok(&discuss(OPEN));
    script(&desk, first);
    (world, desk)
}

fn seen(desk: &Place, job: &str) -> Vec<String> {
    let files = fs::read_dir(desk.dir.join("seen")).unwrap();
    let texts = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    texts.filter(|text| text.starts_with(&format!("# Your job: {job}"))).collect()
}

/// Waits for a process that wrote its id to `file` to be gone.
fn ends(desk: &Place, file: &str) {
    let alive = || {
        desk.command(
            "sh",
            &["-c", &format!("kill -0 $(cat {file}) && ! grep -qs ') Z' /proc/$(cat {file})/stat")],
        )
        .output()
        .unwrap()
    };
    eventually("the process ended", || !alive().status.success());
}

#[test]
fn run_plays_each_step_apart_and_side_by_side_and_stops_at_the_decision() {
    let (_world, desk) = opened(r#"git-artel -C "$T" add Mine 2>>"$T/tried""#);
    let ran = desk.with_env("ARTEL_SESSION", "lead").json(&discuss("run csv"));
    assert_eq!((&ran["phase"], &ran["waits_on"][0]["who"]), (&json!("decide"), &json!("owner")));
    assert_eq!(["propose", "group", "audit"].map(|job| seen(&desk, job).len()), [3, 1, 2]);
    assert!(seen(&desk, "propose").iter().all(|seen| !seen.contains("MARK")));
    for seen in seen(&desk, "") {
        assert!(seen.ends_with("folder: brief.md\n"), "{seen}");
        let seen = seen.replace("\nARTEL_USAGE=", "\n");
        for leak in ["\nARTEL_", "SECRET", "proposer-", "/project"] {
            assert!(!seen.contains(leak), "{leak} in {seen}");
        }
    }
    assert_eq!(desk.read("tried").matches("neither a session nor the owner").count(), 6);
    desk.ok(&discuss("run csv"));
    assert_eq!(seen(&desk, "").len(), 6);
}

#[test]
fn an_invalid_answer_gets_one_retry_with_its_faults() {
    let (_world, desk) = opened(
        r#"case $brief in
        *'angle, security'*) echo 'Score: SECRET'; exit;;
        *'line 1: there is no candidate-7'*) ;;
        '# Your job: group'*) echo '## All (candidate-7)'; exit;;
        esac"#,
    );
    let said = desk.exits(2, &discuss("run csv"));
    assert_has!(&said, "stopped at audit: after its retry", "line 1: [sealed] is not a score");
    assert!(!said.contains("SECRET"), "{said}");
    assert_eq!(["group", "audit"].map(|job| seen(&desk, job).len()), [2, 3]);
    assert_has!(desk.ok(&discuss("list")), "1 sealed; waits on an auditor of security");
}

#[test]
fn a_killed_run_takes_its_processes_along_and_goes_on_with_what_is_missing() {
    let (_world, desk) =
        opened(r#"case $brief in *'angle, cost'*) sleep 600 & echo $! >"$T/pid"; wait;; esac"#);
    let mut run = desk.artel(&discuss("run csv")).stderr(Stdio::null()).spawn().unwrap();
    eventually("one audit is in", || {
        desk.dir.join("pid").exists() && desk.json(&discuss("show csv"))["handed_in"] == 1
    });
    desk.refuses(4, &discuss("run csv"), "being run already");
    run.kill().and_then(|()| run.wait()).unwrap();
    ends(&desk, "pid");
    script(&desk, "");
    assert_eq!(desk.json(&discuss("run csv"))["phase"], "decide");
    assert_eq!(["propose", "audit"].map(|job| seen(&desk, job).len()), [3, 3]);
}

#[test]
fn a_process_that_writes_fails_or_hangs_is_stopped_and_its_place_is_freed() {
    let (_world, desk) = opened("echo x >notes.txt; sleep 600");
    assert_has!(desk.exits(5, &discuss("run csv")), "wrote \"notes.txt\", and was stopped");
    script(&desk, "echo 'not signed in' >&2; exit 9");
    assert_has!(desk.exits(1, &discuss("run csv")), "exited 9", "not signed in");
    assert_has!(desk.ok(&discuss("list")), "waits on 3 participants");
    desk.ok(&["config", "stale_after", "1s"]);
    script(&desk, "sleep 600");
    assert_has!(desk.exits(1, &discuss("run csv")), "no answer within 1s");
    desk.git(&["config", "--unset", "artel.launch"]);
    desk.refuses(2, &discuss("run csv"), "git config artel.launch");
}

#[test]
fn run_revises_a_design_until_its_audits_pass() {
    let (_world, desk) = opened(
        r#"case $brief in
        '# Your job: revise'*) echo 'Keep only the id. MENDED';;
        *MENDED*) cat "$T/good.md";;
        *) cat "$T/bad.md";;
        esac; exit"#,
    );
    desk.write("bad.md", audit(2, "yes", "S4: it keeps the token."));
    desk.write("good.md", audit(8, "no", "S4: it keeps none."));
    desk.ok(&discuss("open plan --spec spec.md --angle security --design candidate-1.md"));
    assert_has!(desk.ok(&discuss("run plan")), "plan: decide; round 2 of 3", "MENDED");
}

const ASK: &[&str] = &[
    "ask",
    "Commit it?",
    "--option",
    "commit",
    "--option",
    "ignore",
    "--default",
    "ignore",
    "--undo-cost",
    "a commit",
];

#[test]
fn ask_returns_at_once_and_three_fresh_voters_decide_it() {
    let shift = Shift::start();
    let desk = desk(&shift.owner, "en");
    script(
        &desk,
        r#"until [ -e "$T/go" ]; do sleep 0.02; done; printf '**Option:** Commit.\nReason: CI needs it\n'; exit"#,
    );
    assert_eq!(shift.one.json(ASK)["state"], "open");
    assert_eq!(shift.two.json_exits(3, &["next"])["action"], "idle");
    shift.two.refuses(5, &["vote", "1", "ignore", "--reason", "why not"], "fresh voters");
    desk.write("go", "");
    eventually("the vote closes", || desk.json(&["questions"])["questions"][0]["state"] != "open");
    assert_has!(shift.one.ok(&["inbox"]), "decided by vote: commit", "CI needs it");
    assert!(seen(&desk, "cast").iter().all(|seen| !seen.contains("default")));
}

#[test]
fn when_the_launch_fails_the_crew_is_asked() {
    let shift = Shift::start();
    shift.owner.git(&["config", "artel.launch", "exit 9"]);
    shift.one.ok(ASK);
    eventually("the crew is asked", || {
        shift.owner.ok(&["log"]).contains("goes to the crew: artel.launch exited 9")
    });
    assert_eq!(shift.two.json(&["next"])["action"], "vote");
}
