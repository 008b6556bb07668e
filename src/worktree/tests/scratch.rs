//! Tests of the labs (scratch worktrees for tests) that `probe` uses, which need no board.

use super::*;
use crate::worktree::scratch::Scratch;

#[test]
fn a_scratch_lab_has_the_checkouts_dependencies_and_siblings_and_leaves_no_trace() {
    let scene = Scene::new();
    let commit = scene.commit(&[
        (".gitignore", "node_modules/\n.env\ndist/\n.venv/\n"),
        ("packages/own/index", "committed"),
        ("node_modules/dep/index", "dep"),
        (".venv/lib", "lib"),
        (".env", "secret"),
        ("dist/stale", ""),
        ("../sibling/file", "next door"),
    ]);
    scene.sh("mkdir node_modules/@app; ln -s ../../packages/own node_modules/@app/own; echo unsaved >packages/own/index");
    let snapshot =
        || scene.sh("find .. | sort; git worktree list; git status --porcelain; cat .env");
    let before = snapshot();

    let scratch =
        Scratch::new(&scene.pool.git, &commit, Config::default(), no_sandbox(&scene.pool), Some(1))
            .unwrap();
    let check = "grep dep node_modules/dep/index &&
        grep lib .venv/lib && grep secret .env && grep door ../sibling/file && test ! -e dist || exit
        grep -q committed node_modules/@app/own/index && mkdir node_modules/.cache && echo >.env";
    let lab = scratch.labs.folders[0].clone();
    assert!(scratch.labs.open(&lab, &commit).unwrap().passes(&commit, check));
    assert_eq!(snapshot(), before);
    drop(scratch);
    assert_eq!((snapshot(), lab.exists()), (before, false));
}
