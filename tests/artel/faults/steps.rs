//! Every writing command, killed or out of space at each step, each time from the same start. The
//! board must be sound at once, and the same command must then leave what an unharmed run leaves.

use super::{
    assert_git_finds_no_fault, files_below,
    scenes::{self, Line},
    shell, state,
    tracing::{Fault, Step, Tracer},
};
use crate::world::{Place, World, printed};
use std::{
    collections::{BTreeSet, HashSet},
    fs::File,
    path::Path,
    process::Output,
    time::Duration,
};

/// What an unharmed run does.
struct Due {
    code: Option<i32>,
    records: BTreeSet<String>,
    state: BTreeSet<String>,
}

fn play(scene: &'static [&'static str], fault: Fault) {
    let (world, owner) = World::project();
    shell(&owner, "rm -f .git/hooks/*.sample; git gc -q");
    let (tracer, shelf) = (Tracer { world: &world, fault }, tempfile::tempdir().unwrap());
    let (before, after) = (shelf.path().join("before"), shelf.path().join("after"));
    let is_unabridged = std::env::var_os("ARTEL_EVERY_STEP").is_some();
    let (mut tried, mut wrongs, mut strikes, mut hits) = (HashSet::new(), Vec::new(), 0, 0);
    for line in scenes::lines(scene) {
        let place = world.place(&line.place).with_env("TMPDIR", world.place("tmp").dir);
        if line.mark == '$' {
            let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");
            shell(&place.with_env("FIXTURES", fixtures), line.command);
            continue;
        }
        let words = shell(&place, &format!("printf '%s\\n' {}", line.command));
        let args: Vec<&str> = words.lines().collect();
        let place = if line.mark == '~' { place.with_input(world.path("input")) } else { place };
        copy(&world.path("."), &before);
        let (output, mut steps) = tracer.steps(&place, &args);
        stop_keepers(&world, &args);
        let code = output.status.code();
        assert!(
            matches!(code, Some(0 | 3 | 6)) && !steps.is_empty(),
            "{args:?}: {}",
            printed(&output)
        );
        let due = Due { code, records: state::records(&place), state: state::of(&world) };
        copy(&world.path("."), &after);
        if !is_unabridged {
            steps.retain(|step| {
                !is_like_the_next(step, fault) && tried.insert(kind_of(step, &line, fault))
            });
        }
        for step in &steps {
            copy(&before, &world.path("."));
            let (struck, is_possible) = tracer.strike(step, &place, &args);
            if !is_possible {
                stop_keepers(&world, &args);
                continue;
            }
            // What strikes a keeper does not stop `up`.
            let is_hit = struck.status.code() != code;
            strikes += usize::from(is_hit || args[0] != "up");
            hits += usize::from(is_hit);
            if let Err(wrong) = recover(&world, &place, &line, &args, &struck, &due) {
                wrongs.push(format!(
                    "{}, at {}:\n{}{wrong}",
                    line.command,
                    step.what,
                    printed(&struck)
                ));
            }
        }
        copy(&after, &world.path("."));
    }
    println!("{fault:?} at {strikes} steps stopped {hits} commands");
    assert!(wrongs.is_empty(), "{} steps go wrong:\n\n{}", wrongs.len(), wrongs.join("\n\n"));
    // A full disk is often got round, and timing can move a step.
    assert!(hits * 10 > strikes * if fault == Fault::Kill { 6 } else { 3 }, "the faults miss");
}

/// A kill while a draft is written leaves what a kill just before its rename leaves. And a file
/// that cannot be made or renamed fails as one that cannot be written does.
fn is_like_the_next(step: &Step, fault: Fault) -> bool {
    let is = |calls: &[&str]| calls.iter().any(|call| step.what.contains(&format!(" {call}")));
    let is_in = |places: &[&str]| places.iter().any(|place| step.what.contains(place));
    match fault {
        Fault::Kill => is(&["write", "fchmod"]) && is_in(&["-draft", "/objects/", ".lock"]),
        Fault::FullDisk => is(&["open", "rename"]) && is_in(&["-draft", "/objects/", ".lock"]),
    }
}

/// Steps of one kind are tried once in a scene. Each command has its own turn where its write
/// commits: a kill on either side of a ref's move, and a full disk just before it.
fn kind_of(step: &Step, line: &Line, fault: Fault) -> String {
    let call = if fault == Fault::Kill { " rename" } else { " write" };
    let moves_a_ref = step.what.contains(call) && step.what.contains("refs/artel/");
    let is_after_it = fault == Fault::Kill && step.what.contains("artel/bell");
    format!("{} {}", step.what, if moves_a_ref || is_after_it { line.command } else { "" })
}

fn recover(
    world: &World,
    place: &Place,
    line: &Line,
    args: &[&str],
    struck: &Output,
    due: &Due,
) -> Result<(), String> {
    let require = |holds: bool, wrong: String| if holds { Ok(()) } else { Err(wrong) };
    let code = struck.status.code();
    require(code == due.code || matches!(code, None | Some(1 | 7)), format!("it exits {code:?}"))?;
    stop_keepers(world, args);
    let_time_pass(world);
    let records = state::records(place);
    let is_through = records == due.records;
    require(
        code != Some(0) || is_through || line.mark == '~',
        format!("it exits 0, and the board {}", contrast(&due.records, &records)),
    )?;
    // Exit 2 is for a clone that has no board.
    let fsck = place.artel(&["fsck"]).output().unwrap();
    require(matches!(fsck.status.code(), Some(0 | 2)), printed(&fsck))?;
    let mut said = String::new();
    if line.mark == '+' && is_through {
        place.artel(&["tick"]).output().unwrap();
    } else {
        let again = place.artel(args).output().unwrap();
        stop_keepers(world, args);
        said = format!("run again, it says: {}", printed(&again));
        let is_done = is_through && matches!(again.status.code(), Some(2..=5));
        require(again.status.code() == due.code || is_done, said.clone())?;
    }
    let state = state::of(world);
    require(state == due.state, format!("{said}the world {}", contrast(&due.state, &state)))?;
    state::repositories(world).for_each(|place| assert_git_finds_no_fault(&place));
    Ok(())
}

fn contrast(due: &BTreeSet<String>, found: &BTreeSet<String>) -> String {
    let [lacks, has] =
        [due.difference(found), found.difference(due)].map(|lines| Vec::from_iter(lines.take(5)));
    format!("lacks {lacks:#?} and has {has:#?}")
}

/// A world cannot be copied or compared while they work in it.
fn stop_keepers(world: &World, args: &[&str]) {
    if args[0] == "up" {
        world.place("project").ok(&["down"]);
    }
}

/// Spares the wait in which a lock file is seen to be abandoned. The random kills do wait.
fn let_time_pass(world: &World) {
    for file in files_below(&world.path(".")) {
        let path = file.to_string_lossy();
        if [".lock", "packed-refs.new"].iter().any(|end| path.ends_with(end))
            || path.contains("/artel/steps/")
        {
            let file = File::open(&file).unwrap();
            let made = file.metadata().unwrap().modified().unwrap();
            file.set_modified(made - Duration::from_secs(3)).unwrap();
        }
    }
}

/// A world holds its own path in many places, so it is always put back where it was. A killed
/// run's reaper may still be clearing `tmp`.
fn copy(from: &Path, to: &Path) {
    let script = r#"mkdir -p "$2"; cd "$2"; rm -rf [!st]*; cp -a "$1"/[!st]* ."#;
    let mut copy = std::process::Command::new("sh");
    assert!(copy.args(["-ec", script, "sh"]).args([from, to]).status().unwrap().success());
}

macro_rules! scenes {
    ($($name:ident: $scene:ident,)*) => {$(
        mod $name {
            use super::*;

            #[test]
            #[ignore = "needs strace"]
            fn survives_a_kill_at_every_step() {
                play(scenes::$scene, Fault::Kill);
            }

            #[test]
            #[ignore = "needs strace"]
            fn survives_a_full_disk_at_every_write() {
                play(scenes::$scene, Fault::FullDisk);
            }
        }
    )*};
}

scenes! {
    a_clone_that_is_fitted_out: FITTING,
    a_discussion: DISCUSSING,
    a_merge_and_its_undo: MERGING,
    a_squash_and_its_undo: SQUASHING,
    a_rebase_and_its_undo: REBASING,
    a_plan_and_its_mail: PLANNING,
    a_shared_board: SHARING,
    a_supervisor: SUPERVISING,
    a_task_from_claim_to_merge: WORKING,
}
