//! The account of a change, as an observer and an executor meet it.

use crate::{assert_has, world::Shift};
use serde_json::Value;

const FEE: &str = "fee() {\n  echo 5\n}\nold() {\n  echo 1\n}\n";
/// Reports each `tests/*.sh` in TAP.
const CHECK: &str = "echo 1..9; for t in tests/*.sh; do sh $t && echo ok - $t || { echo not ok - $t; red=1; }; done; exit $red";

/// A shift whose base has a tested shell function, and whose first task `one` has claimed.
fn claimed() -> Shift {
    let (world, owner) = crate::world::World::project();
    owner.commit(&[
        ("src/shop.sh", FEE),
        ("src/other.txt", "other\n"),
        ("tests/flat.sh", ". src/shop.sh; [ $(fee 1) = 5 ]\n"),
    ]);
    owner.ok(&["init", "--check", CHECK]);
    let shift = Shift::on(world, owner);
    shift.lead.add(&["work"]);
    shift.one.ok(&["claim"]);
    shift
}

/// Adds free shipping with a test at its boundary, and `more` to the same file.
fn submit_free_shipping(shift: &Shift, more: &str) {
    let code = FEE
        .replace("  echo 5", "  if [ $1 -ge 50 ]; then\n    echo 0\n    return\n  fi\n  echo 5")
        + more;
    shift.one.commit(&[
        ("src/shop.sh", &code),
        ("tests/free.sh", ". src/shop.sh; [ \"$(fee 50)\" = 0 ]\n"),
    ]);
    shift.one.ok(&["submit"]);
}

fn statuses(task: &Value) -> Vec<&str> {
    task["evidence"]["lines"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["status"].as_str().unwrap())
        .collect()
}

#[test]
fn a_verdict_shows_each_finding_with_what_to_do_and_show_lists_the_catches() {
    let shift = claimed();
    shift.one.write("src/latin.py", b"name = '\xe9'\n");
    shift.one.write("src/site.css", "a { color: red }\n");
    submit_free_shipping(&shift, "refund() {\n  echo 2\n  echo 3\n}\n");
    // A slow machine prints its progress too.
    let printed = shift.eye.exits(6, &["verify"]);
    let printed =
        regex::Regex::new("(?m)^progress: .*\n").unwrap().replace_all(&printed, "").into_owned();
    let shown = shift.eye.ok(&["show", "1", "--caught"]);
    insta::assert_snapshot!(printed + &shown[shown.find("\ncaught ").unwrap()..]);
}

#[test]
fn an_unexamined_line_blocks_until_it_is_waived_and_the_note_and_the_report_have_the_account() {
    let shift = claimed();
    let Shift { lead, eye, one, .. } = &shift;
    one.write("src/latin.py", b"name = '\xe9'\n");
    submit_free_shipping(&shift, "");
    let task = eye.json_exits(6, &["verify"]);
    assert_eq!(statuses(&task), ["unexamined", "guarded", "guarded", "guarded", "guarded"]);
    assert_has!(eye.ok(&["next"]), "not examined: src/latin.py:1");
    let id = task["evidence"]["lines"][0]["findings"][0].as_str().unwrap();
    assert_eq!(eye.json(&["waive", "1", id, "--reason", "a name"])["state"], "verified");
    lead.ok(&["merge"]);
    assert_has!(
        one.git(&["notes", "--ref", "artel/eye", "show"]),
        "status: unexamined",
        "why: caught by tests/f"
    );
    assert_has!(lead.ok(&["report"]), "lines: 4 guarded, 1 unexamined (1 waived)");
    lead.ok(&["fsck"]);
}

#[test]
fn a_further_verify_goes_on_where_the_budget_ended() {
    let shift = claimed();
    shift.owner.ok(&["config", "verify_budget", "1ns"]);
    submit_free_shipping(&shift, "");
    let mut untried = Vec::new();
    while shift.eye.state("1") == "submitted" {
        assert_has!(shift.eye.ok(&["next"]), "git artel verify 1");
        let output = shift.eye.artel(&["verify", "1", "--json"]).output().unwrap();
        let task: Value = serde_json::from_slice(&output.stdout).unwrap();
        let left = task["evidence"]["untried"].as_u64().unwrap();
        assert_eq!(statuses(&task).contains(&"unexamined"), left > 0);
        assert!(untried.last().is_none_or(|before| left < *before), "{untried:?}, {left}");
        untried.push(left);
    }
    assert!(untried.len() > 2 && shift.eye.state("1") == "verified");
}

#[test]
fn ordinary_work_passes_with_no_waiver() {
    let renamed = FEE.replace("fee", "shipping");
    for (files, rule) in [
        (&[("src/shop.sh", "fee() {\n  echo 5\n}\n")][..], "dead code"),
        (
            &[
                ("src/shop.sh", &renamed),
                ("tests/flat.sh", ". src/shop.sh; [ $(shipping 1) = 5 ]\n"),
            ],
            "same behaviour",
        ),
        (&[("src/a.py", "import os\n")], "import"),
        (&[("site.css", "a {}\n")], "styles or markup"),
        (&[("requirements.txt", "tenacity>=9\n")], "project settings"),
    ] {
        let Shift { one, eye, world: _world, .. } = claimed();
        one.commit(files);
        one.ok(&["submit"]);
        assert_has!(
            eye.ok(&["verify"]),
            "verified: no breaks, since there is nothing to break",
            rule
        );
    }
}

#[test]
fn an_observer_can_withdraw_its_own_break_and_no_other() {
    let shift = claimed();
    let (eye, other) = (&shift.eye, shift.owner.join("other", "observer"));
    submit_free_shipping(&shift, "");
    let task = eye.json_exits(6, &["verify", "1", "--replace", "src/shop.sh", "echo 0", "echo  0"]);
    let id = task["survivors"][0]["id"].as_str().unwrap();
    assert_eq!(statuses(&task), ["guarded", "unguarded", "guarded", "guarded"]);
    other.refuses(5, &["verify", "1", "--withdraw", id], "only they can withdraw it");
    eye.refuses(
        2,
        &["verify", "1", "--withdraw", "deadbeef"],
        "no break that an observer supplied",
    );
    assert_eq!(statuses(&eye.json(&["verify", "1", "--withdraw", &id[..3]])), ["guarded"; 4]);
    assert_eq!(eye.json(&["verify", "1"])["state"], "verified");
}

#[test]
fn a_break_outside_the_task_blocks_nothing_and_proposes_a_task() {
    let shift = claimed();
    submit_free_shipping(&shift, "");
    let printed = shift.eye.exits(0, &["verify", "1", "--replace", "src/other.txt", "other", "x"]);
    assert_has!(printed, "(verified", "1 survived outside the task");
    assert_has!(
        shift.lead.ok(&["inbox"]),
        "src/other.txt:1",
        "git artel add TITLE --kind test --from 1"
    );
    shift.lead.add(&["guard it", "--kind", "test", "--from", "1"]);
    assert_has!(shift.lead.ok(&["show", "2"]), "Unguarded at src/other.txt:1");
}

#[test]
fn a_catch_elsewhere_counts_for_no_changed_line() {
    let shift = claimed();
    shift.owner.ok(&["config", "max_breaks", "0"]);
    shift.one.commit(&[("src/new.sh", "new() {\n  echo 1\n}\n")]);
    shift.one.ok(&["submit", "--replace", "src/shop.sh", "5", "6"]);
    assert_eq!(statuses(&shift.eye.json_exits(6, &["verify"])), ["unexamined"; 3]);
}
