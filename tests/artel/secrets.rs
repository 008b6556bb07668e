//! What a check prints stays in the clone: no ref, note or page has more than counts and masked names.

use crate::{
    assert_has,
    world::{Shift, World, text},
};

const SECRETS: [&str; 3] = ["in-the-file", "in-the-environment", "in-no-setting"];
/// Puts the first two in `$leak`, and the third in `$other`, without spelling any of them.
const LEAK: &str = r#"leak="$(cat .env) $TOKEN"; other=in-no-'setting'"#;

/// Takes a task through a refused submission, caught breaks and a red gate, under a check that ends
/// with `red` when it fails.
fn night_with(red: &str) -> Shift {
    let (world, owner) = World::project();
    let owner = owner.with_env("TOKEN", SECRETS[1]);
    owner.write(".env", format!("DATABASE_URL=postgres://app:{}@db.invalid/app\n", SECRETS[0]));
    owner.commit(&[("leaky.sh", &format!("{LEAK}\nsh check.sh >/dev/null && [ -z \"$1\" -o ! -e src/a.txt ] || {{ {red}; exit 1; }}\n"))]);
    owner.ok(&["init", "--check", "sh leaky.sh", "--gate", "sh leaky.sh gate"]);
    owner.ok(&["config", "copy", ".env"]);
    let shift = Shift::on(world, owner);
    shift.owner.add(&["work"]);
    shift.one.ok(&["claim"]);
    shift.one.commit(&[("tests/a.sh", "grep -qs a src/a.txt\n")]);
    shift.one.exits(6, &["submit"]);
    shift.one.build("a");
    shift.one.ok(&["submit"]);
    shift.eye.ok(&["verify"]);
    shift.lead.exits(6, &["merge"]);
    shift
}

/// Every object of the repository, and the morning's page.
fn all_that_can_leave(shift: &Shift) -> String {
    shift.owner.ok(&["report", "--html", "../page.html"]);
    let objects = shift.owner.try_git(&["cat-file", "--batch-all-objects", "--batch"]).stdout;
    text(&objects) + &shift.owner.read("../page.html")
}

#[test]
fn the_output_of_an_unknown_runner_or_of_a_compiler_stays_in_the_logs() {
    for red in ["echo $leak $other", "[ -z \"$1\" ] || echo error: could not compile $leak $other"]
    {
        let shift = night_with(red);
        let public = all_that_can_leave(&shift);
        assert!(!SECRETS.iter().any(|secret| public.contains(secret)), "{public}");
        let reason = shift.owner.json(&["show", "1"])["reason"].to_string();
        let log = reason.split("see artel/logs/").nth(1).unwrap().split(' ').next().unwrap();
        let read =
            shift.owner.command("sh", &["-c", &format!("cat .git/artel/logs/{log}")]).output();
        assert_has!(text(&read.unwrap().stdout), SECRETS[0], SECRETS[1], SECRETS[2]);
    }
}

#[test]
fn a_tests_name_is_kept_with_the_values_masked() {
    let shift =
        night_with("echo TAP version 13; echo $other; echo not ok 1 - uses $leak; echo 1..1");
    let public = all_that_can_leave(&shift);
    assert!(!SECRETS.iter().any(|secret| public.contains(secret)), "{public}");
    assert_has!(public, "uses DATABASE_URL=*** ***", "1 failed");
}
