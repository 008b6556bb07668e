//! The owner's morning review: `diff`, `reject` and `undo`.

use crate::{
    assert_has,
    landing::{STYLES, shift_with},
    world::Shift,
};

#[test]
fn diff_shows_a_task_in_every_state_and_marks_its_lines_once_it_has_a_verdict() {
    let Shift { owner, lead, one, eye, world: _world, .. } = &shift_with("squash");
    lead.add(&["alpha"]);
    owner.refuses(3, &["diff", "1"], "has no commit");
    one.ok(&["claim"]);
    one.build("alpha");
    one.commit(&[("src/loose.txt", "loose\x1b[2J\n"), ("docs/logo.png", "\0\x01")]);
    owner.commit(&[("mine.txt", "mine\n")]);
    let plain = owner.ok(&["diff", "1"]);
    assert!(plain.contains("+alpha") && !plain.contains("mine"), "{plain}");
    assert!(!owner.at("tests").ok(&["diff", "1", "."]).contains("loose"));
    one.ok(&["submit"]);
    let survivor = &eye.json_exits(6, &["verify"])["survivors"][0]["id"];
    let lines = owner.ok(&["diff", "1", "--lines"]);
    assert!(
        lines.starts_with(
            "src/loose.txt\nunguarded 1 +loose\\u{1b}[2J\nsrc/alpha.txt\nguarded   1 +alpha\n"
        ),
        "{lines}"
    );
    assert_has!(&lines, "docs/logo.png\n    no lines to show");
    eye.ok(&["waive", "1", survivor.as_str().unwrap(), "--reason", "fine"]);
    lead.ok(&["merge"]);
    assert_eq!(owner.json(&["diff", "1"])["files"][0]["hunks"][0][0]["mark"], "waived");
    assert_eq!(owner.ok(&["diff", "1"]), plain);
    owner.ok(&["report", "--html", "../night.html"]);
    assert_has!(owner.read("../night.html"), r#"<b class="waived">waived</b><i>1</i>+loose"#);
}

#[test]
fn the_owner_rejects_verified_work_beside_a_live_observer_and_the_coordinator_does_not() {
    let shift @ Shift { owner, lead, one, .. } = &Shift::start();
    shift.verified(one, "alpha");
    lead.refuses(5, &["reject", "1", "--reason", "no"], "only an observer");
    owner.refuses(5, &["undo", "1", "--reason", "no"], "git artel reject 1");
    owner.ok(&["reject", "1", "--reason", "Use a constant"]);
    assert_has!(one.ok(&["next"]), "Use a constant");
    let id = shift.merged(&shift.two, "beta");
    owner.refuses(5, &["reject", &id, "--reason", "no"], "git artel undo 2");
}

#[test]
fn undo_reverts_and_parks_a_task_until_the_owner_opens_it_and_then_it_starts_afresh() {
    for style in STYLES {
        let shift @ Shift { owner, lead, one, two, eye, .. } = &shift_with(style);
        shift.merged(one, "alpha");
        shift.merged(two, "beta");
        lead.add(&["gamma", "--after", "1"]);
        two.ok(&["claim", "3"]);
        let begun = two.build("gamma");
        lead.refuses(5, &["undo", "1", "--reason", "no"], "only the owner");

        let undone = owner.ok(&["undo", "1", "--reason", "We sell no alphas"]);
        assert_has!(&undone, "task 1 (parked)", "task 3 waits for it again");
        assert_eq!(owner.git(&["ls-files", "src"]), "src/base.txt\nsrc/beta.txt", "{style}");
        assert_has!(
            owner.git(&["log", "-1", "--format=%an %B"]),
            "Owner Revert \"alpha\"\n\nWe sell no"
        );
        assert_eq!(owner.json(&["show", "3"])["commit"], begun);
        let reverted = owner.rev("main");
        owner.ok(&["undo", "1", "--reason", "again"]);
        assert_eq!(owner.rev("main"), reverted);
        owner.ok(&["fsck"]);

        lead.ok(&["edit", "1", "--priority", "0"]);
        one.refuses(5, &["claim", "1"], "undone by the owner");
        lead.refuses(5, &["assign", "1", "one"], "undone by the owner");
        one.refuses(3, &["claim"], "no task is ready");
        assert_has!(
            owner.ok(&["report", "--all"]),
            "We sell no alphas",
            "git artel edit 1",
            "Landed: 1 task,"
        );

        owner.ok(&["edit", "1"]);
        one.ok(&["claim", "1"]);
        assert_eq!(one.rev("HEAD"), reverted, "{style}");
        one.build("alpha");
        one.ok(&["claim", "1"]);
        one.ok(&["submit"]);
        eye.ok(&["verify"]);
        lead.ok(&["merge"]);
        assert_eq!(
            (owner.read("src/alpha.txt"), owner.ids(&["ready"])),
            ("alpha\n".into(), vec![3])
        );
        owner.ok(&["fsck"]);
    }
}

#[test]
fn an_undo_that_conflicts_or_turns_the_gate_red_changes_nothing_and_names_the_later_task() {
    let shift @ Shift { owner, lead, one, eye, .. } = &Shift::start();
    let land = |options: &[&str], files: &[(&str, &str)]| {
        one.ok(&["claim", &lead.add(options)]);
        one.commit(files);
        one.ok(&["submit"]);
        eye.ok(&["verify"]);
        lead.ok(&["merge"]);
    };
    shift.merged(one, "alpha");
    shift.merged(one, "beta");
    land(
        &["edit"],
        &[("src/alpha.txt", "alpha two\n"), ("tests/two.sh", "grep -q two src/alpha.txt\n")],
    );
    let uses_beta = "grep -qs beta src/beta.txt && grep -qs use src/use.txt\n";
    land(&["use", "--after", "2"], &[("src/use.txt", "use\n"), ("tests/use.sh", uses_beta)]);
    let before = owner.rev("main");
    owner.refuses(6, &["undo", "1", "--reason", "no"], "task 3 builds on it");
    owner.refuses(6, &["undo", "2", "--reason", "no"], "task 4 builds on it");
    assert_eq!(owner.rev("main"), before);
    ["3", "1"].iter().for_each(|id| _ = owner.ok(&["undo", id, "--reason", "no"]));
    assert!(!owner.dir.join("src/alpha.txt").exists());
}
