//! What must never reach the remote, looked for in every object that it has.

use super::{Net, land};
use crate::{assert_has, world::text};

fn everything(net: &Net) -> String {
    text(&net.hub.try_git(&["cat-file", "--batch-all-objects", "--batch"]).stdout)
}

#[test]
fn snapshots_ignored_files_full_logs_and_local_paths_stay_at_home() {
    let net = Net::unshared();
    net.owner.write(".env", "ignored-secret");
    net.owner.ok(&["config", "copy", ".env"]);
    net.owner.ok(&["config", "check", "echo logged-secret | tr a-z A-Z; sh check.sh"]);
    let one = net.owner.with_env("ARTEL_WINDOW", "my-window").join("one", "executor");
    net.owner.ok(&["sync"]);
    let lead = net.owner.join("lead", "coordinator");
    land(&lead.add(&["Greet"]), "hello", [&one, &lead, &lead]);
    one.ok(&["claim", &lead.add(&["Wave"])]);
    let commit = one.build("wave");
    one.write("draft.txt", "unsaved-secret");
    one.ok(&["release"]);

    assert!(net.hub_has(&commit));
    assert_eq!(one.read(".env"), "ignored-secret");
    let at_home =
        net.owner.command("sh", &["-c", "cat .git/artel/logs/* .git/artel/snapshots/*"]).output();
    assert_has!(text(&at_home.unwrap().stdout), "LOGGED-SECRET", "unsaved-secret");
    let there = everything(&net);
    for private in
        ["ignored-secret", "LOGGED-SECRET", "unsaved-secret", "my-window", "project-artel"]
    {
        assert!(!there.contains(private), "{private} is on the remote");
    }
}

#[test]
fn the_first_sync_refuses_while_work_rests_on_unpushed_commits() {
    let net = Net::unshared();
    let private = net.owner.commit(&[("plan.txt", "plan")]);
    net.owner.join("one", "executor").ok(&["claim", &net.owner.add(&["Greet"])]);
    net.owner.refuses(5, &["sync"], "--publish");
    assert!(!net.owner.exits(5, &["sync"]).contains("namespace") && !net.hub_has(&private));
    net.owner.add(&["Wave"]);
    net.owner.ok(&["sync", "--publish"]);
    let two = net.session("two", "executor");
    two.ok(&["claim"]);
    assert_eq!(two.rev("HEAD"), private);
    assert_ne!(net.hub.rev("main"), private);
}

#[test]
fn a_remote_without_the_target_gives_work_no_base_until_the_owner_publishes() {
    let net = Net::unshared();
    net.hub.git(&["update-ref", "-d", "refs/heads/main"]);
    net.owner.git(&["update-ref", "-d", "refs/remotes/origin/main"]);
    net.owner.ok(&["sync"]);
    net.owner.refuses(5, &["join"], "--publish");
    net.owner.ok(&["sync", "--publish"]);
    assert_eq!(net.adopter("other").read("src/base.txt"), "base\n");
}

#[test]
fn work_that_landed_before_the_first_sync_is_not_taken_for_the_owners() {
    let net = Net::unshared();
    let (lead, one) = (net.owner.join("lead", "coordinator"), net.owner.join("one", "executor"));
    let commit = land(&lead.add(&["Greet"]), "hello", [&one, &lead, &lead]);
    net.owner.ok(&["sync"]);
    assert_eq!(net.adopter("other").rev("main"), commit);
}

#[test]
fn no_command_publishes_the_owners_commit_until_it_is_pushed() {
    let net = Net::shared();
    let private = net.owner.commit(&[("plan.txt", "plan")]);
    let (lead, one) = (net.owner.join("lead", "coordinator"), net.owner.join("one", "executor"));
    land(&lead.add(&["Greet"]), "hello", [&one, &lead, &lead]);
    assert_has!(lead.ok(&["status"]), "unpushed");
    lead.exits(3, &["merge"]);

    one.ok(&["claim", &lead.add(&["Wave"])]);
    one.build("wave");
    one.git(&["merge", "-q", "--no-edit", "main"]);
    one.refuses(5, &["submit"], "has not pushed");
    assert_has!(one.exits(0, &["release"]), "in this clone alone");
    one.ok(&["leave"]);
    net.owner.git(&["branch", "next"]);
    net.owner.refuses(5, &["retarget", "next"], "first run `git push origin next`");
    net.owner.ok(&["sync"]);
    assert!(!net.hub_has(&private) && !everything(&net).contains("plan.txt"));

    net.owner.git(&["push", "-q", "origin", "main"]);
    lead.ok(&["merge"]);
    assert_eq!(net.owner.read("plan.txt") + &net.owner.read("src/hello.txt"), "planhello\n");
}

#[test]
fn an_allowed_commit_is_where_claims_start_in_every_clone() {
    let net = Net::shared();
    let one = net.session("one", "executor");
    let commit = net.owner.commit(&[("plan.txt", "plan")]);
    net.owner.ok(&["allow", "main", "--reason", "the crew needs it"]);
    one.ok(&["claim", &net.owner.add(&["Greet"])]);
    assert_eq!(one.rev("HEAD"), commit);
}
