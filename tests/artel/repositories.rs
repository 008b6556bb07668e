//! A task goes from claim to merge in each kind of repository that users have.

use crate::world::{Place, Shift, World, printed, race};
use std::time::{Duration, SystemTime};

/// Two tasks from one base, so that the second lands by a merge commit. Each edits an old file too.
fn carry(world: World, owner: Place, check: &str) -> Shift {
    owner.ok(&["init", "--check", check]);
    let shift = Shift::on(world, owner);
    let first = shift.verified(&shift.one, "first");
    let second = shift.lead.add(&["second"]);
    shift.two.ok(&["claim", &second]);
    shift.two.write("src/base.txt", "second\n");
    shift.two.write("tests/base.sh", "grep -q second src/base.txt\n");
    shift.two.build("second");
    shift.two.ok(&["submit"]);
    shift.eye.ok(&["verify", &second]);
    assert!(!shift.owner.try_git(&["merge", "artel/2/two"]).status.success(), "the gate is off");
    shift.lead.ok(&["merge"]);

    let owner = &shift.owner;
    assert_eq!([owner.state(&first), owner.state(&second)], ["merged", "merged"]);
    assert_eq!(owner.read("src/first.txt") + &owner.read("src/base.txt"), "first\nsecond\n");
    assert_eq!(owner.git(&["status", "--porcelain"]), "");
    owner.git(&["gc", "-q", "--prune=now"]);
    owner.ok(&["fsck"]);
    assert_eq!(
        printed(&owner.try_git(&["fsck", "--no-dangling", "--no-progress"])).find("error"),
        None
    );
    shift.one.ok(&["leave"]);
    shift
}

/// A clone, at `folder`, of a project with some history.
fn cloned(options: &[&str], folder: &str) -> (World, Place) {
    let (world, origin) = World::project();
    origin.commit(&[("src/base.txt", "older\n"), ("src/gone.txt", "gone\n")]);
    origin.git(&["rm", "-q", "src/gone.txt"]);
    origin.commit(&[("src/base.txt", "base\n")]);
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", origin.dir.display());
    let clone = world.place(folder);
    clone.git(&[&["clone", "-q"], options, &[&url, "."]].concat());
    (world, clone)
}

#[test]
fn in_a_sha256_repository() {
    let world = World::empty();
    let owner = world.place("project");
    owner.git(&["init", "-q", "--object-format=sha256"]);
    owner.fill();
    assert_eq!(carry(world, owner, "sh check.sh").owner.rev("refs/artel/board").len(), 64);
}

#[test]
#[ignore = "needs git 2.45"]
fn in_a_reftable_with_racing_writers_and_an_abandoned_lock() {
    if !World::empty().place("probe").try_git(&["init", "--ref-format=reftable"]).status.success() {
        return eprintln!("skipped: this git has no reftable");
    }
    let (world, owner) = cloned(&["--ref-format=reftable"], "clone");
    let Shift { owner, lead, two, eye, world: _world, .. } = carry(world, owner, "sh check.sh");
    // Each writes a ref of its own, and all contend for the table's one lock.
    let senders = [&owner, &lead, &two, &eye].into_iter().cycle().take(16);
    for output in race(senders.map(|place| place.artel(&["send", "owner", "hello"]))) {
        assert!(output.status.success(), "{}", printed(&output));
    }
    let lock = std::fs::File::create(owner.dir.join(".git/reftable/tables.list.lock")).unwrap();
    lock.set_modified(SystemTime::now() - Duration::from_hours(1)).unwrap();
    assert_eq!(owner.add(&["after the crash"]), "3");
}

#[test]
fn in_a_shallow_clone() {
    let (world, owner) = cloned(&["--depth=1"], "clone");
    let shift = carry(world, owner, "sh check.sh");
    assert_eq!(shift.owner.git(&["rev-parse", "--is-shallow-repository"]), "true");
}

#[test]
fn in_a_clone_without_blobs() {
    let (world, owner) = cloned(&["--filter=blob:none"], "clone");
    carry(world, owner, "sh check.sh");
}

#[test]
fn in_a_clone_without_trees() {
    let (world, owner) = cloned(&["--filter=tree:0"], "clone");
    carry(world, owner, "sh check.sh");
}

#[test]
fn init_reads_a_manifest_that_a_partial_clone_has_yet_to_fetch() {
    let (world, origin) = World::project();
    origin.commit(&[("package.json", r#"{"scripts": {"test": "node t.js"}}"#)]);
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let (url, clone) = (format!("file://{}", origin.dir.display()), world.place("clone"));
    clone.git(&["clone", "-q", "--filter=blob:none", "--no-checkout", &url, "."]);
    assert_eq!(clone.json(&["init"])["config"]["check"], origin.json(&["init"])["config"]["check"]);
}

#[test]
fn in_a_bare_repository_with_worktrees() {
    let (world, bare) = cloned(&["--bare"], "bare.git");
    bare.git(&["worktree", "add", "-q", "../main", "main"]);
    let owner = world.place("main");
    carry(world, owner, "sh check.sh");
}

#[test]
fn under_a_path_with_spaces_and_quotes() {
    let (world, owner) = cloned(&[], "my work/Ann's $app");
    carry(world, owner, "sh check.sh");
}

/// The project with a submodule `lib`, which is a copy of itself.
fn with_submodule() -> (World, Place) {
    let (world, owner) = cloned(&[], "clone");
    owner.git(&["config", "--global", "protocol.file.allow", "always"]);
    owner.git(&["submodule", "-q", "add", "../project", "lib"]);
    owner.commit(&[]);
    (world, owner)
}

#[test]
fn in_a_repository_whose_check_needs_a_submodule() {
    let (world, owner) = with_submodule();
    let library = world.place("project");
    let shift = carry(world, owner, "test -f lib/check.sh && sh check.sh");

    // A task moves the submodule on, and the next claim in another tree finds it moved.
    let newer = library.commit(&[("new.txt", "new\n")]);
    let (id, three) =
        (shift.lead.add(&["bump", "--kind", "chore"]), shift.owner.join("three", "executor"));
    shift.two.ok(&["claim", &id]);
    shift.two.at("lib").git(&["fetch", "-q"]);
    shift.two.at("lib").git(&["checkout", "-q", &newer]);
    shift.two.commit(&[("tests/lib.sh", "test -f lib/new.txt\n")]);
    shift.two.ok(&["submit"]);
    shift.eye.ok(&["verify", &id]);
    shift.lead.ok(&["merge"]);
    shift.verified(&three, "third");
    assert_eq!(three.read("lib/new.txt"), "new\n");
}

#[test]
fn inside_a_submodule() {
    let (world, outer) = with_submodule();
    carry(world, outer.at("lib"), "sh check.sh");
}
