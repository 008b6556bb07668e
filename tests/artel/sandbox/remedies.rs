//! Where the sandbox is in the way, or is not there: what is said, and what the owner can do.

use super::{
    breaks,
    machines::{Machine, on_each, skip},
    outcomes, probe, project_running,
};
use crate::{
    assert_has,
    world::{Place, Shift, World},
};
use tempfile::TempDir;

/// A scratch folder that the sandbox of `mechanism` keeps read-only.
fn closed_folder(mechanism: &str) -> Option<TempDir> {
    if mechanism != "namespaces" {
        return Some(tempfile::tempdir().unwrap());
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).ok();
    let overlaid = ["/tmp".into(), "/var/tmp".into(), std::env::temp_dir()];
    let folder = folder.filter(|it| !overlaid.iter().any(|place| it.path().starts_with(place)));
    if folder.is_none() {
        skip("every folder that we can write to has an overlay");
    }
    folder
}

fn path_of(folder: &TempDir) -> String {
    folder.path().canonicalize().unwrap().display().to_string()
}

/// A task that its executor has built, and has yet to submit.
fn built(world: World, owner: Place) -> Shift {
    let shift = Shift::on(world, owner);
    shift.owner.add(&["work"]);
    shift.one.ok(&["claim"]);
    shift.one.build("alpha");
    shift
}

#[test]
fn tests_that_must_write_elsewhere_stop_before_any_break_until_the_owner_allows_it() {
    on_each(|_, mechanism| {
        let Some(folder) = closed_folder(mechanism) else { return };
        let path = path_of(&folder);
        let (world, owner) =
            project_running(&format!(": >$ROOT/marks/$mode; echo x >'{path}/db' || exit"));
        let shift = built(world, owner);
        let submit = [&["submit"], &breaks(&["broken"])[..]].concat();
        let remedy = format!("git config --add artel.writable {path};");
        assert_has!(
            shift.one.exits(1, &submit),
            &format!("a write to {path}/db"),
            "git artel escalate",
            &remedy
        );
        assert!(!shift.world.path("marks/broken").exists() && !folder.path().join("db").exists());
        assert_eq!(shift.owner.state("1"), "claimed");
        let finding = shift.owner.finding("base", &[]);
        assert_has!(finding["fix"].as_str().unwrap(), &remedy);

        shift.owner.git(&["config", "--add", "artel.writable", &path]);
        assert_eq!(shift.one.json(&submit)["evidence"]["confinement"], mechanism);
        assert_has!(shift.owner.finding("sandbox", &["--quick"])["text"].to_string(), &path);
    });
}

#[test]
fn a_break_that_is_red_for_a_denial_is_no_catch() {
    on_each(|_, mechanism| {
        let Some(folder) = closed_folder(mechanism) else { return };
        let script = format!("[ $mode = safe ] || {{ echo x >'{}/log'; exit; }}", path_of(&folder));
        let (_world, owner) = project_running(&script);
        assert_eq!(outcomes(&probe(&owner, &["elsewhere"], &[])), ["unviable"]);
        owner.git(&["config", "artel.sandbox", "off"]);
        assert_eq!(outcomes(&probe(&owner, &["elsewhere"], &[])), ["survived"]);
    });
}

#[test]
fn a_denial_that_does_not_come_again_hides_no_survivor() {
    on_each(|_, mechanism| {
        let Some(folder) = closed_folder(mechanism) else { return };
        let once =
            format!("mkdir $ROOT/marks/once 2>&- && {{ : >'{}/log'; exit 1; }}", path_of(&folder));
        let (world, owner) = project_running(&format!("[ $mode = safe ] || {{ {once}; exit 0; }}"));
        assert_eq!(outcomes(&probe(&owner, &["unnoticed"], &[])), ["survived"]);
        assert!(world.path("marks/once").exists());
    });
}

#[test]
fn with_no_mechanism_no_break_runs_until_the_owner_turns_the_sandbox_off() {
    Machine::WithNeither.run(|| {
        let (world, owner) = project_running(": >$ROOT/marks/$mode");
        owner.try_git(&["config", "--unset", "artel.sandbox"]);
        let shift = built(world, owner);
        let Shift { world, owner, one, eye, lead, .. } = &shift;
        let remedy = "git config artel.sandbox off";
        assert_has!(one.exits(1, &["submit"]), "has no sandbox", "git artel escalate", remedy);
        assert_has!(probe(owner, &["broken"], &[])["error"]["hint"].to_string(), remedy);
        owner.refuses(1, &["up", "--headless", "--command", "true"], remedy);
        assert_eq!(owner.finding("sandbox", &["--quick"])["level"], "problem");
        assert_eq!(std::fs::read_dir(world.path("marks")).unwrap().count(), 0);

        owner.git(&["config", "artel.sandbox", "Off"]);
        one.ok(&["submit"]);
        assert_eq!(eye.json(&["verify"])["evidence"]["confinement"], "off");
        assert_has!(lead.ok(&["show", "1"]), "sandbox: off");
        assert_has!(one.git(&["log", "--notes=artel/*", "-1"]), "confinement: off");
        assert_eq!(owner.finding("sandbox", &["--quick"])["level"], "note");
    });
}

#[test]
fn the_demo_plays_on_a_machine_with_no_mechanism() {
    Machine::WithNeither.run(|| {
        let world = World::empty();
        let temp = world.place("temp");
        assert_has!(
            temp.with_env("TMPDIR", &temp.dir).ok(&["demo"]),
            "has no sandbox",
            "Landed: 3 tasks"
        );
    });
}

#[test]
fn a_bad_value_is_refused_with_its_name_and_a_relative_path_starts_at_the_checkout() {
    Machine::AsItIs.with_sandbox(|_| {
        let (world, owner) = project_running("");
        let probe = ["probe", "--check", "true"];
        owner.git(&["config", "artel.sandbox", "of"]);
        owner.refuses(2, &probe, "which is none of on, off");
        owner.git(&["config", "artel.sandbox", "on"]);
        for (value, place) in [("../data", "data"), ("~/my data", "home/my data")] {
            owner.git(&["config", "--add", "artel.writable", value]);
            owner.refuses(1, &probe, "which does not exist");
            let path = world.place(place).dir.display().to_string();
            assert_has!(
                owner.at("src").finding("sandbox", &["--quick"])["text"].to_string(),
                &path
            );
        }
    });
}

#[test]
#[ignore = "needs strace"]
fn an_error_of_artels_own_never_makes_it_choose_a_weaker_sandbox() {
    let (_world, owner) = World::board();
    let strongest = owner.finding("sandbox", &["--quick"])["text"].clone();
    let findings = (1..40).map(|nth| {
        let fault = format!("inject=openat:error=EMFILE:when={nth}");
        let strace = [
            "-o",
            "../trace",
            "-P",
            "/dev/null",
            "-e",
            &fault,
            "git-artel",
            "doctor",
            "--quick",
            "--json",
        ];
        let report: serde_json::Value =
            serde_json::from_slice(&owner.command("strace", &strace).output().unwrap().stdout)
                .unwrap();
        report["findings"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|it| it["check"] == "sandbox")
            .cloned()
    });
    let (fine, struck): (Vec<_>, Vec<_>) = findings.flatten().partition(|it| it["level"] == "ok");
    assert!(fine.iter().all(|it| it["text"] == strongest), "{fine:?}");
    assert_has!(format!("{struck:?}"), "cannot test the sandbox");
}
