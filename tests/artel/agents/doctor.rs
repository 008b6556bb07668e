//! `doctor` names each thing that would stall the night, and nothing else.

use crate::{
    assert_has,
    world::{Place, Shift},
};
use std::time::Duration;

fn problems(owner: &Place) -> Vec<String> {
    let report = owner.json_exits(6, &["doctor"]);
    let findings = report["findings"].as_array().unwrap().iter();
    let problems = findings.filter(|finding| finding["level"] == "problem");
    problems.map(|finding| finding["check"].as_str().unwrap().into()).collect()
}

#[test]
fn doctor_is_content_only_when_nothing_would_stall_the_night() {
    let Shift { world, owner, one, .. } = Shift::start();
    assert_eq!(problems(&owner), ["hooks", "notify"]);
    owner.ok(&["setup", "claude"]);
    owner.git(&["config", "artel.notify", "true"]);
    assert_has!(owner.ok(&["doctor"]), "base: green at", "hooks: claude");
    assert!(!world.path("project-lab-owner").exists());

    owner.ok(&["hooks", "uninstall"]);
    one.write(".claude/settings.local.json", "{}");
    owner.commit(&[("tests/base.sh", "false\n")]);
    owner.write("src/base.txt", "unsaved\n");
    world.set_clock(Duration::from_hours(1));
    assert_eq!(problems(&owner), ["gate", "hooks", "target", "observer", "base"]);
    assert_has!(
        owner.exits(6, &["doctor"]),
        "FAILED tests/base.sh",
        "src/base.txt",
        "fix: git artel hooks install"
    );
    assert!(!owner.exits(6, &["doctor", "--quick"]).contains("base:"));
}
