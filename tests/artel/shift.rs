//! A whole shift, and the record that it leaves in git.

use crate::{assert_has, world::Shift};

#[test]
fn a_shift_leaves_a_journal_notes_and_a_clean_repository() {
    let Shift { owner, lead, one, eye, world: _world, .. } = Shift::start();
    lead.ok(&["add", "Greet the user", "--scope", "src/hello.txt", "--scope", "tests/hello.sh"]);
    assert_eq!(one.json(&["claim"])["branch"], "artel/1/one");
    let commit = one.build("hello");
    assert_eq!(one.json(&["submit", "--guards", "the greeting"])["commit"], commit);
    assert_eq!(eye.json(&["verify"])["state"], "verified");
    assert_eq!(lead.json(&["merge", "1"])["state"], "merged");

    assert_eq!([owner.rev("main"), lead.rev("HEAD")], [commit.as_str(); 2]);
    assert_eq!(owner.read("src/hello.txt"), "hello\n");
    let journal =
        owner.git(&["log", "--reverse", "--format=%an %s", "refs/artel/board~5..refs/artel/board"]);
    assert_has!(
        journal,
        "one claim 1: Greet the user\none submit 1: Greet the user (",
        "eye verify 1: Greet the user (verified: 2 caught)\nlead merge 1: Greet the user"
    );
    assert_eq!(
        owner.git(&[
            "log",
            "-1",
            "--format=%(trailers:key=Artel-Task,valueonly)",
            "refs/artel/board"
        ]),
        "1"
    );
    let tree = format!("tree: {}", owner.rev("main^{tree}"));
    assert_has!(
        owner.git(&["log", "--notes=artel/*", "-1", "main"]),
        "Notes (artel/eye)",
        "guards: the greeting",
        "outcome: caught",
        "-hello",
        "sha256: ",
        tree.as_str(),
        "result: the gate is green"
    );

    owner.git(&["gc", "-q", "--prune=now"]);
    assert_eq!(crate::world::printed(&owner.try_git(&["fsck", "--strict", "--no-dangling"])), "");
    assert_eq!(owner.state("1"), "merged");
}
