//! Tests of single runs: isolation, time limits, teardown and kills.

use super::*;
use crate::{
    mutation::runs::blame::Judged,
    process::{lock::Lock, usage::Stop},
};
use std::process::{Child, Command, Stdio};

/// Whether the process whose id is in this file is running. A zombie is not.
fn is_alive(scene: &Scene, file: &str) -> bool {
    let pid = scene.read(file);
    assert!(!pid.is_empty(), "{file} was never written");
    let state = scene.sh(&format!("ps -o stat= -p {} || true", pid.trim()));
    !state.is_empty() && !state.trim().starts_with('Z')
}

/// A process of its own, which can be killed or given another environment. It runs `check` on the
/// revert of the last commit.
fn another_artel(scene: &Scene, check: &str, environment: &[(&str, PathBuf)]) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "mutation::tests::runs::a_break_runs_in_a_process_of_its_own"]);
    command.env("SCENE_HOME", &scene.pool.home).env("SCENE_CHECK", check);
    command.envs(environment.iter().cloned()).stdout(Stdio::null()).spawn().unwrap()
}

#[test]
fn a_break_runs_in_a_process_of_its_own() {
    let (Some(home), Ok(check)) = (std::env::var_os("SCENE_HOME"), std::env::var("SCENE_CHECK"))
    else {
        let scene = Scene::new();
        scene.change(&[("a", "old")], &[("a", "new")]);
        let passes = |check| another_artel(&scene, check, &[]).wait().unwrap().success();
        return assert!(passes("grep old a") && !passes("grep new a"));
    };
    let mut pool = pool_in(home.into());
    pool.config.check_slots = 1;
    pool.config.teardown = Some("sleep 0.2; echo $ARTEL_RUN_ID >>../torn".into());
    let [base, commit] = ["HEAD^", "HEAD"].map(|name| pool.git.commit(name).unwrap());
    let revert = Change::between(&pool.git, &base, &commit, &pool.config).unwrap().revert();
    let name = std::env::var("SCENE_LAB").unwrap_or("lab".into());
    assert!(is_green_with(&mut checker(&pool, &name, &commit), &commit, &revert.unwrap(), &check));
}

#[test]
fn a_kill_during_a_break_leaves_no_process_and_no_break_and_still_tears_down() {
    let scene = Scene::new();
    let change = scene.change(&[("a", "old")], &[("a", "new")]);
    let check =
        "echo $ARTEL_RUN_ID >../id; printf %s $TMPDIR >../tmp; sleep 100 & echo $! >../pid; wait";
    let mut artel = another_artel(&scene, check, &[]);
    wait_until("the check runs", || !scene.read("pid").is_empty());
    artel.kill().unwrap();
    artel.wait().unwrap();
    assert_eq!(scene.read("lab/a"), "old");

    let _slot = Lock::take(&scene.pool.lock_path("slot-0")).unwrap();
    assert!(
        scene.read("torn").ends_with(&scene.read("id")),
        "the slot is held until the teardown ends"
    );
    assert!(!is_alive(&scene, "pid") && !PathBuf::from(scene.read("tmp")).exists());
    assert!(scene.lab(&change.commit).check(&change.commit, "grep new a").unwrap().green);
}

#[test]
fn a_check_started_from_a_hook_cannot_touch_the_real_repository_or_a_shared_build() {
    let scene = Scene::new();
    scene.change(
        &[("a", "old"), ("pyproject.toml", ""), ("src/p/__init__.py", "")],
        &[("a", "new")],
    );
    let home = &scene.pool.home;
    let inherited = [
        ("GIT_DIR", home.join(".git")),
        ("GIT_INDEX_FILE", home.join(".git/index")),
        ("CARGO_TARGET_DIR", scene.root.join("shared")),
        ("PYTHONPATH", home.join("src")),
    ];
    let before = scene.sh("cat .git/config; git ls-files -s");
    let check = r#"echo "$CARGO_TARGET_DIR" >../target; echo "$PYTHONPATH" >../python
        cd "$TMPDIR" && git init -q --bare b && git init -q && echo >x && git add x"#;
    assert!(another_artel(&scene, check, &inherited).wait().unwrap().success());
    assert_eq!(scene.sh("cat .git/config; git ls-files -s"), before);
    assert!(scene.read("target").contains("worktrees/lab/"));
    let python = scene.read("python");
    assert!(
        python.contains(scene.root.join("lab/src").to_str().unwrap())
            && !python.contains("home/src")
    );
}

#[test]
fn a_run_inside_a_run_shares_its_slot() {
    let scene = Scene::new();
    scene.change(&[("a", "old")], &[("a", "new")]);
    let nested = format!(
        "SCENE_LAB=inner SCENE_CHECK='echo >../ran' '{}' a_break_runs_in_a_process_of_its_own",
        std::env::current_exe().unwrap().display()
    );
    assert!(another_artel(&scene, &nested, &[]).wait().unwrap().success());
    assert_eq!(scene.read("ran"), "\n");
}

fn run_two_at_once(scene: &Scene, script: &str) {
    let argv = ["sh", "-ec", script].map(String::from);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope
                .spawn(|| assert_eq!(scene.pool.run_attached(&scene.pool.home, &argv).unwrap(), 0));
        }
    });
}

#[test]
fn runs_side_by_side_share_no_id_port_project_or_temporary_folder() {
    let scene = Scene::new();
    scene.commit(&[]);
    let script = r#"printf '%s\n' $ARTEL_RUN_ID $ARTEL_PORT $COMPOSE_PROJECT_NAME "$TMPDIR" $ARTEL_SESSION >>../seen
        until [ $(wc -l <../seen) -eq 10 ]; do sleep 0.02; done"#;
    run_two_at_once(&scene, script);
    assert_eq!(scene.sh("sort ../seen | uniq -d"), "obs");
}

#[test]
fn with_one_slot_a_fixed_label_is_never_shared_even_with_a_teardown() {
    let mut scene = Scene::new();
    scene.commit(&[]);
    scene.pool.config.check_slots = 1;
    scene.pool.config.teardown = Some("sleep 0.2; rmdir ../label".into());
    run_two_at_once(&scene, "mkdir ../label; sleep 0.2");
}

#[test]
fn an_attached_run_reports_its_exit_as_a_shell_would() {
    let scene = Scene::new();
    scene.commit(&[]);
    for (script, code) in [("exit 7", 7), ("kill $$", 143)] {
        let argv = ["sh", "-c", script].map(String::from);
        assert_eq!(scene.pool.run_attached(&scene.pool.home, &argv).unwrap(), code);
    }
}

#[test]
fn a_time_out_ends_even_what_ignores_term() {
    let mut scene = Scene::new();
    let commit = scene.commit(&[]);
    scene.pool.config.check_timeout = "1s".parse().unwrap();
    let checked = scene
        .lab(&commit)
        .check(&commit, "trap '' TERM; sleep 100 & echo $! >../pid; wait")
        .unwrap();
    assert_eq!((checked.green, checked.stop, checked.run.exit), (false, Some(Stop::Time), None));
    wait_until("it is gone", || !is_alive(&scene, "pid"));
}

#[test]
fn what_a_finished_check_left_running_is_ended() {
    let scene = Scene::new();
    let commit = scene.commit(&[]);
    assert!(scene.lab(&commit).check(&commit, "sleep 100 & echo $! >../pid").unwrap().green);
    assert!(!is_alive(&scene, "pid"));
}

#[test]
fn a_flood_of_output_keeps_its_beginning_and_its_end() {
    let scene = Scene::new();
    let commit = scene.commit(&[]);
    let flood = "echo first; yes $(printf %01000d 0) | head -n 6000; printf 'last\\033[31m\\007'";
    let checked = scene.lab(&commit).check(&commit, flood).unwrap();
    let log = fs::read_to_string(checked.log).unwrap();
    assert!(log.len() < 5 << 20 && log.starts_with("first") && log.contains("bytes left out"));
    assert!(checked.tail.ends_with("\nlast\\u{7}") && checked.tail.lines().count() == 15);
}

#[test]
fn a_red_base_is_told_from_a_red_commit() {
    let scene = Scene::new();
    let change = scene.change(&[("a", "old")], &[("a", "new"), ("new.sh", "false")]);
    let mut lab = scene.lab(&change.commit);
    let mut judge = |check| lab.judge(subject(&change), check).unwrap();
    assert!(matches!(judge("grep new a"), Judged::Green(_)));
    assert!(matches!(judge("grep old a"), Judged::Red(_)));
    assert!(matches!(judge("false"), Judged::BaseRed(..)));
    assert!(matches!(judge("sh ./new.sh"), Judged::Red(_)));
    assert!(matches!(judge("echo 'TAP version 13'; echo 1..0"), Judged::Red(_)));
}

#[test]
fn a_commit_that_breaks_setup_is_red() {
    let mut scene = Scene::new();
    scene.pool.config.setup = Some("grep good x.lock".into());
    let change = scene.change(&[("x.lock", "good")], &[("x.lock", "bad")]);
    let judged = scene.lab(&change.commit).judge(subject(&change), "true").unwrap();
    assert!(matches!(judged, Judged::Red(red) if red.run.command == "grep good x.lock"));
}

#[test]
fn what_another_commit_left_in_the_lab_turns_no_commit_red() {
    let scene = Scene::new();
    let change = scene.change(&[(".gitignore", "dist\n"), ("a", "old")], &[("a", "new")]);
    let mut lab = scene.lab(&change.base);
    lab.check(&change.base, "mkdir dist && : >dist/stale").unwrap();
    let judged = lab.judge(subject(&change), "test ! -e dist/stale").unwrap();
    assert!(matches!(judged, Judged::Green(_)), "{judged:?}");
}

#[test]
fn a_green_run_is_reused_by_its_own_session_only_and_a_damaged_cache_is_harmless() {
    let mut scene = Scene::new();
    let runs = |scene: &Scene| {
        let same_tree = scene.commit(&[("a", "1")]);
        assert!(scene.lab(&same_tree).check(&same_tree, "printf x >>../runs").unwrap().green);
        scene.read("runs").len()
    };
    assert_eq!([runs(&scene), runs(&scene)], [1, 1]);
    scene.sh("for entry in .git/artel/cache/green/*; do sed s/true/false/ $entry >../x; mv ../x $entry; done");
    assert_eq!(runs(&scene), 2);
    scene.pool.session = "other".parse().unwrap();
    assert_eq!(runs(&scene), 3);
}
