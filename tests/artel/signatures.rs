//! Signed boards: real commands pass every check, and commits made by hand do not.

use crate::{
    assert_has,
    discussing::{OPEN, desk, discuss},
    launching::script,
    server::{ARTEL_REFS, push, refused, remote},
    world::{Place, Shift, World},
};
use git_artel::store::BOARD_REF as BOARD;

const CARD: &str = "tasks/00/00/1.yaml";

/// A commit on `parent` with these files, by `author`, signed by git with the key of `signer`.
pub fn by_hand(owner: &Place, parent: &str, who: (&str, &str), files: &[(&str, String)]) -> String {
    let (author, signer) = who;
    let git = owner.with_env("GIT_INDEX_FILE", owner.dir.join(".git/by-hand"));
    git.git(&["read-tree", parent]);
    for (path, text) in files {
        git.write(".git/blob", text);
        let entry = format!("100644,{},{path}", git.git(&["hash-object", "-w", ".git/blob"]));
        git.git(&["update-index", "--add", "--cacheinfo", &entry]);
    }
    let sign = match signer {
        "" => "--no-gpg-sign".into(),
        _ => format!("-S{}/.git/artel/keys/{signer}/key", owner.dir.display()),
    };
    let args = ["-c", "gpg.format=ssh", "commit-tree", &sign, "-m", "by hand", "-p", parent];
    git.with_env("GIT_AUTHOR_NAME", author).git(&[&args[..], &[&git.git(&["write-tree"])]].concat())
}

pub fn file(owner: &Place, path: &str) -> String {
    owner.git(&["show", &format!("{BOARD}:{path}")]) + "\n"
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_signed_shift_passes_git_the_server_and_fsck() {
    let shift = Shift::start();
    let Shift { owner, lead, one, two, eye, world } = &shift;
    let server = remote(world, owner);
    let unsigned = owner.rev(BOARD);
    assert_has!(owner.ok(&["enrol"]), "owner, lead, one, eye, two");

    let ids = [shift.verified(one, "first"), shift.submitted(two, "second")];
    eye.ok(&["reject", &ids[1], "--reason", "once more"]);
    two.ok(&["claim"]);
    two.ok(&["submit"]);
    eye.ok(&["verify"]);
    lead.ok(&["merge"]);
    let third = lead.add(&["third", "--scope", "a"]);
    lead.add(&["fourth", "--after", &third]);
    one.ok(&["claim"]);
    one.ok(&["scope", &third, "--add", "b"]);
    one.ok(&["escalate", "deploy?", "--task", &third]);
    owner.ok(&["answer", "1", "no"]);
    one.ok(&["ask", "which?", "--option=a", "--option=b", "--default=a", "--undo-cost=none"]);
    two.ok(&["vote", "1", "b", "--reason", "short"]);
    eye.ok(&["vote", "1", "b", "--reason", "plain"]);
    lead.ok(&["drop", &third]);
    two.ok(&["leave"]);

    owner.ok(&["fsck"]);
    push(owner, &[ARTEL_REFS[0], ARTEL_REFS[1], "main"]);
    assert_eq!(server.rev("main"), owner.rev("main"));
    owner.write(".git/allowed", owner.ok(&["config", "signers"]));
    let range = format!("{unsigned}..{BOARD}");
    let allowed = "gpg.ssh.allowedSignersFile=.git/allowed";
    for line in owner.git(&["-c", allowed, "log", "--format=%G? %GS %ae", &range]).lines() {
        let words: Vec<&str> = line.split(' ').collect();
        assert_eq!((words[0], words[1]), ("G", words[2]));
    }
    owner.git(&["-c", allowed, "verify-commit", "main", "refs/notes/artel/eye"]);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_server_and_fsck_refuse_what_a_signer_may_not_write() {
    let shift = Shift::start();
    let owner = &shift.owner;
    remote(&shift.world, owner);
    owner.ok(&["enrol"]);
    shift.submitted(&shift.one, "hello");
    push(owner, &ARTEL_REFS);
    let try_board = |who, files: &[(&str, String)], cause| {
        let commit = by_hand(owner, BOARD, who, files);
        refused(owner, &[&format!("{commit}:{BOARD}")], cause);
        commit
    };

    let verdict = "verdict:\n  by: eye\n  summary: fine\n  untried: 0\n  breaks:\n  \
        - {id: a, kind: hunk, file: a, line: 1, outcome: caught, waived: false, what: a}\n";
    let verified = [(CARD, file(owner, CARD).replace("submitted", "verified") + verdict)];
    let forged = try_board(("one", "one"), &verified, "may not give a verdict on its own task 1");
    try_board(("eye", "one"), &verified, "not signed with an enrolled key of eye");
    try_board(("eye", ""), &verified, "not signed");
    let config = file(owner, "config.yaml");
    let open = [(
        "config.yaml",
        config
            .lines()
            .filter(|line| !line.contains("ssh-ed") && *line != "signers:")
            .map(|line| format!("{line}\n"))
            .collect::<String>(),
    )];
    try_board(("lead", "lead"), &open, "only the owner may make this change to signers");
    // A line of history with no signers, joined to the real one, is a fast-forward too.
    let tree = format!("{}^{{tree}}", by_hand(owner, BOARD, ("lead", ""), &open));
    let root = owner.git(&["commit-tree", "-m", "root", &tree]);
    let joined = owner.git(&["commit-tree", "-m", "join", "-p", &root, "-p", BOARD, &tree]);
    refused(owner, &[&format!("{joined}:{BOARD}")], "enrolled key of owner");

    let eyes = "refs/artel/sessions/eye";
    let marks = [("read/one.yaml", "through: 1\n".to_owned())];
    let foreign = by_hand(owner, eyes, ("eye", "one"), &marks);
    refused(owner, &[&format!("{foreign}:{eyes}")], "only eye may write");
    push(owner, &[&format!("{}:{eyes}", by_hand(owner, eyes, ("eye", "eye"), &marks))]);

    owner.git(&["update-ref", BOARD, &forged]);
    owner.git(&["update-ref", eyes, &foreign]);
    assert_has!(owner.exits(6, &["fsck"]), "verdict on its own task", "only eye may write");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_session_joins_in_the_role_that_the_owner_enrolled() {
    let (_world, owner) = World::board();
    owner.ok(&["enrol"]);
    owner.refuses(5, &["join", "eye"], "git artel key eye");
    let line = owner.ok(&["key", "eye", "--role", "observer"]);
    assert_eq!(owner.ok(&["key", "eye", "--role", "observer"]), line);
    owner.write("../crew keys", format!("\u{feff}# the crew\r\n{}\r\n", line.trim()));
    owner.ok(&["enrol", "../crew keys"]);
    owner.ok(&["enrol", owner.ok(&["key", "lead", "--role", "coordinator"]).trim()]);
    owner.refuses(5, &["join", "eye", "--role", "executor"], "enrolled as observer");
    assert_eq!(owner.json(&["join", "eye"])["role"], "observer");
    let lead = owner.join("lead", "coordinator");
    lead.refuses(5, &["config", "signers", "--unset"], "only the owner");
    lead.refuses(5, &["enrol"], "only the owner");
    std::fs::remove_dir_all(owner.dir.join(".git/artel/keys/lead")).unwrap();
    lead.refuses(5, &["add", "task"], "no enrolled key for lead");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_owner_is_never_locked_out() {
    let (world, owner) = World::board();
    let server = remote(&world, &owner);
    let other = owner.ok(&["key", "one"]);
    owner.refuses(5, &["config", "signers", &other], "lock the owner out");
    owner.refuses(
        5,
        &["config", "signers", &other.replace("one@", "owner@")],
        "lock the owner out",
    );
    owner.ok(&["config", "signers", &owner.ok(&["key"]), &other]);
    push(&owner, &ARTEL_REFS);

    std::fs::remove_dir_all(owner.dir.join(".git/artel/keys/owner")).unwrap();
    owner.refuses(5, &["add", "task"], "artel.ownerKey");
    let fresh = owner.ok(&["key"]);
    owner.git(&["config", "artel.ownerKey", fresh.trim()]);
    owner.ok(&["enrol"]);
    refused(&owner, &[BOARD], "enrolled key of owner");
    server.git(&["config", "artel.ownerKey", fresh.trim()]);
    push(&owner, &[BOARD]);
    owner.ok(&["config", "signers", "--unset"]);
    push(&owner, &[BOARD]);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn clones_share_a_signed_board_and_refuse_a_forged_one_until_the_owner_sets_it_aside() {
    let (world, owner) = World::board();
    let server = remote(&world, &owner);
    owner.ok(&["config", "namespace", "crew"]);
    owner.ok(&["config", "push_target", "true"]);
    owner.ok(&["sync"]);
    let other = world.place("other");
    other.git(&["clone", "-q", server.dir.to_str().unwrap(), "."]);
    other.ok(&["sync"]);
    let one = other.join("one", "executor");
    // A letter waits unsigned in the clone while signatures are turned on.
    other.git(&["remote", "set-url", "origin", "missing"]);
    one.ok(&["send", "owner", "early"]);
    other.git(&["remote", "set-url", "origin", server.dir.to_str().unwrap()]);
    owner.ok(&["enrol", &one.ok(&["key"])]);

    let id = owner.add(&["hello"]);
    one.ok(&["claim"]);
    let commit = one.build("hello");
    one.ok(&["submit"]);
    owner.ok(&["verify", &id]);
    owner.ok(&["merge"]);
    assert_eq!(server.rev("main"), commit);
    assert_has!(owner.ok(&["inbox"]), "early");

    server.ok(&["hooks", "uninstall", "--server"]);
    one.ok(&["sync"]);
    let config = file(&other, "config.yaml").replace("sh check.sh", "'true'");
    let forged = by_hand(&other, BOARD, ("one", "one"), &[("config.yaml", config)]);
    let foreign = by_hand(&other, "refs/notes/artel/owner", ("owner", "one"), &[]);
    push(&other, &[&format!("{foreign}:refs/heads/crew/notes/owner")]);
    assert_has!(owner.exits(0, &["sync"]), "only owner may write");
    assert_eq!(server.rev("crew/notes/owner^2"), foreign);
    push(&other, &[&format!("{forged}:refs/heads/crew/board")]);
    owner.refuses(5, &["sync"], "may not change the settings");
    owner.refuses(5, &["sync", "--recover", "theirs"], "may not change the settings");
    owner.ok(&["sync", "--recover"]);
    one.ok(&["sync"]);
    assert_eq!(other.ok(&["config", "check"]), "sh check.sh\n");
    owner.ok(&["fsck"]);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn launched_participants_sign_with_their_launchers_key_and_only_the_owner_decides() {
    let (world, owner) = World::board();
    let lead = owner.join("lead", "coordinator");
    remote(&world, &owner);
    owner.ok(&["enrol"]);
    let desk = desk(&owner, "en");
    desk.ok(&discuss(OPEN));
    script(&desk, "");
    lead.ok(&discuss("run csv"));
    push(&owner, &ARTEL_REFS);

    let path = "discussions/csv.yaml";
    let decided = [(path, file(&owner, path).replace("phase: decide\n", "phase: decided\n"))];
    let forged = by_hand(&owner, BOARD, ("lead", "lead"), &decided);
    refused(&owner, &[&format!("{forged}:{BOARD}")], "may not decide");
    owner.refuses(5, &["join", "helper.by.lead"], "not enrolled");
}
