//! The crew's work across clones, and what each command costs on the network.

use super::{Net, land};
use crate::{assert_has, world::Place};

/// Each place is the main checkout of a clone that has the shared board.
pub fn play_a_shift([first, second, third]: [&Place; 3]) {
    let (lead, one) = (first.join("lead", "coordinator"), second.join("one", "executor"));
    let eye = third.join("eye", "observer");
    lead.add(&["Greet"]);
    lead.add(&["Wave", "--after", "1"]);
    assert_eq!(one.json(&["next"])["action"], "claim");
    let commit = land("1", "hello", [&one, &eye, &lead]);

    // This clone has not heard of the merge, and must start from it all the same.
    assert_eq!(one.json(&["claim"])["id"], 2);
    assert_eq!(one.read("src/hello.txt"), "hello\n");
    one.ok(&["send", "lead", "on it"]);
    assert_eq!(lead.json(&["inbox"])["messages"][0]["body"], "on it");

    for clone in [first, second, third] {
        clone.ok(&["sync"]);
        assert_eq!(clone.rev("main"), commit);
        assert_eq!(clone.rev("refs/artel/board"), first.rev("refs/artel/board"));
        assert_has!(
            clone.git(&["log", "--notes=artel/*", "-1", "main"]),
            "Notes (artel/eye)",
            "outcome: caught"
        );
        clone.ok(&["fsck"]);
    }
}

#[test]
fn a_shift_runs_in_three_clones_and_pushes_no_branch() {
    let net = Net::shared();
    let (before, second) = (net.hub.git(&["show-ref", "--heads"]), net.adopter("second"));
    assert_eq!(second.json(&["hooks", "status"])["on"], true);
    let config = second.read(".git/config");
    play_a_shift([&net.owner, &second, &net.adopter("third")]);
    assert_eq!(net.hub.git(&["show-ref", "--heads"]), before);
    assert_eq!(second.read(".git/config"), config);
}

#[test]
fn a_write_costs_one_push_and_a_read_nothing_but_says_its_age() {
    let net = Net::shared();
    let one = net.session("one", "executor");
    net.owner.ok(&["sync"]);
    assert_eq!(net.calls(|| _ = net.owner.add(&["Greet"])), (0, 1));
    assert_eq!(net.calls(|| _ = one.ok(&["claim"])), (1, 1));
    assert_eq!(net.calls(|| _ = net.owner.ok(&["sync"])), (1, 0));
    // A command that a busy machine holds up may fetch again.
    let refusal = || net.owner.refuses(2, &["answer", "9", "no"], "9");
    assert!((0..9).any(|_| net.calls(refusal) == (1, 0)));
    net.world.set_clock(std::time::Duration::from_mins(10));
    let reads = || {
        for read in [&["show", "1"][..], &["list"], &["ready"], &["status"], &["log"]] {
            assert_has!(one.exits(0, read), "as of 10m", "on origin");
        }
        assert!(one.json(&["list"])["remote"]["age"].as_u64().unwrap() >= 600);
    };
    assert_eq!(net.calls(reads), (0, 0));
}

#[test]
fn an_old_copy_refuses_nothing_and_a_rule_with_nothing_to_do_pushes_nothing() {
    let net = Net::shared();
    let lead = net.session("lead", "coordinator");
    lead.ok(&["edit", &net.owner.add(&["Greet"]), "--title", "Wave"]);
    assert_eq!(net.owner.add(&["Greet"]), "2");
    let number = || _ = lead.ok(&["number", "step", "--task", "1"]);
    lead.ok(&["config", "counters", "step=db/*.sql"]);
    assert_eq!([net.calls(number).1, net.calls(number).1], [1, 0]);
}

#[test]
fn an_import_is_known_in_the_other_clones() {
    let net = Net::shared();
    let issues = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/import/beads.jsonl");
    net.owner.ok(&["import", issues]);
    let (lead, tasks) = (net.session("lead", "coordinator"), net.owner.ids(&["list"]));
    lead.ok(&["import", issues]);
    assert_eq!(lead.ids(&["list"]), tasks);
}

#[test]
fn a_ballot_arrives_with_the_board_that_names_it() {
    let net = Net::shared();
    let (one, two) = (net.session("one", "executor"), net.session("two", "executor"));
    let options = ["--option", "a", "--option", "b", "--default", "a", "--undo-cost", "none"];
    net.owner.ok(&[&["ask", "Which?"][..], &options].concat());
    one.ok(&["vote", "1", "b", "--reason", "shorter"]);
    assert_eq!(two.json(&["vote", "1", "b", "--reason", "plainer"])["decision"], "b");
}

#[test]
fn a_waiter_hears_of_work_from_another_clone() {
    let net = Net::shared();
    let one = net.session("one", "executor");
    let (fetches, _) = net.calls(|| _ = one.exits(3, &["next", "--timeout", "2s"]));
    assert!(fetches <= 3, "{fetches} fetches");
    net.wire.write("calls", "");
    let waiter = std::thread::spawn(move || one.json(&["next", "--timeout", "50s"]));
    crate::world::eventually("it polls", || net.wire.read("calls").matches("upload").count() > 1);
    net.owner.add(&["Greet"]);
    assert_eq!(waiter.join().unwrap()["action"], "claim");
}

#[test]
fn push_target_pushes_landed_work_and_only_that_meets_the_pre_push_hook() {
    let net = Net::shared();
    net.owner.script(".git/hooks/pre-push", "#!/bin/sh\necho not today >&2\nexit 1\n");
    let (lead, one) = (net.owner.join("lead", "coordinator"), net.session("one", "executor"));
    assert_has!(lead.exits(5, &["config", "push_target", "true"]), "only the owner");
    net.owner.ok(&["config", "push_target", "true"]);
    let commit = land(&lead.add(&["Greet"]), "hello", [&one, &lead, &lead]);
    assert_has!(net.owner.exits(0, &["sync"]), "main was not pushed", "not today");
    assert_ne!(net.hub.rev("main"), commit);
    std::fs::remove_file(net.owner.dir.join(".git/hooks/pre-push")).unwrap();
    lead.ok(&["tick"]);
    assert_eq!(net.hub.rev("main"), commit);
}

#[test]
fn a_refused_push_needs_the_owner_in_every_clone_until_the_remote_has_the_work() {
    let net = Net::shared();
    net.hub.script("hooks/update", "#!/bin/sh\n[ $1 != refs/heads/main ] || ! echo protected\n");
    let (lead, one) = (net.owner.join("lead", "coordinator"), net.session("one", "executor"));
    net.owner.ok(&["config", "push_target", "true"]);
    land(&lead.add(&["Greet"]), "hello", [&one, &lead, &lead]);
    let report = net.owner.ok(&["report", "--all"]);
    assert_has!(report, "Needs you: 1\n  main was not pushed", "protected");
    assert_eq!(net.owner.finding("target", &["--quick"])["level"], "note");
    one.ok(&["send", "lead", "This fetches the board, and pushes no branch"]);
    assert_has!(one.ok(&["report"]), "main has landed work that was not pushed to origin");
    std::fs::remove_file(net.hub.dir.join("hooks/update")).unwrap();
    net.owner.git(&["push", "-q", "origin", "main"]);
    assert_has!(net.owner.ok(&["report"]), "Needs you: none");
}

#[test]
fn a_host_that_takes_only_branches_is_met_with_a_namespace() {
    let net = Net::unshared();
    net.hub.script("hooks/pre-receive", "#!/bin/sh\n! grep -qv ' refs/heads/'\n");
    let lead = net.owner.join("lead", "coordinator");
    net.owner.refuses(5, &["sync"], "config namespace");
    net.owner.ok(&["config", "namespace", "crew"]);
    net.owner.ok(&["sync"]);
    net.owner.git(&["push", "-q", "origin", "main:refs/heads/feature/board"]);
    let one = net.session("one", "executor");
    land(&lead.add(&["Greet"]), "hello", [&one, &lead, &lead]);
    assert_eq!(net.hub.rev("crew/board"), lead.rev("refs/artel/board"));
    assert_eq!(net.hub.rev("crew/notes/one"), lead.rev("refs/notes/artel/one"));
    net.owner.refuses(5, &["config", "namespace", "other"], "before the first sync");
}

#[test]
fn a_host_without_atomic_pushes_and_a_clone_that_prunes_lose_nothing() {
    let net = Net::shared();
    net.hub.git(&["config", "receive.advertiseAtomic", "false"]);
    for key in ["fetch.prune", "fetch.pruneTags", "push.followTags", "remote.origin.mirror"] {
        net.owner.git(&["config", key, "true"]);
    }
    net.owner.git(&["tag", "-m", "mine", "mine"]);
    net.owner.join("one", "executor").ok(&["send", "owner", "hello"]);
    assert_eq!(net.hub.rev("refs/artel/sessions/one"), net.owner.rev("refs/artel/sessions/one"));
    assert_eq!((net.owner.git(&["tag"]), net.hub.git(&["tag"])), ("mine".into(), "".into()));
}
