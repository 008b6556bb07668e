//! What the owner takes off the target does not reach the remote, and no clone puts it back.

use super::{Net, land};
use crate::{
    assert_has,
    rewriting::{assert_clean, commit, follow_hint, regret, undo},
    world::Place,
};

fn push(owner: &Place) {
    owner.git(&["push", "-q", "--force", "origin", "main"]);
}

fn is_on_a_hub_ref(net: &Net, commit: &str) -> bool {
    net.hub.git(&["rev-list", "--all"]).contains(commit)
}

#[test]
fn the_first_sync_leaves_removed_commits_at_home_with_all_that_was_pinned_on_them() {
    for sync in [&["sync"][..], &["sync", "--publish"]] {
        let net = Net::unshared();
        let (lead, one) =
            (net.owner.join("lead", "coordinator"), net.owner.join("one", "executor"));
        land(&lead.add(&["Before"]), "before", [&one, &lead, &lead]);
        let gone = regret(&net.owner);
        let unwanted = land(&lead.add(&["Unwanted"]), "unwanted", [&one, &lead, &lead]);
        one.ok(&["claim", &lead.add(&["Released"])]);
        one.build("released");
        one.ok(&["release"]);
        one.ok(&["claim", &lead.add(&["Submitted"])]);
        one.build("submitted");
        one.ok(&["submit"]);
        net.owner.git(&["reset", "-q", "--hard", "HEAD~2"]);
        net.owner.refuses(5, sync, "git artel retarget");
        net.owner.ok(&["retarget"]);
        net.owner.ok(sync);

        assert_eq!(lead.state("4"), "rework");
        one.ok(&["submit"]);
        let other = net.adopter("other");
        other.join("eye", "observer").ok(&["verify", "4"]);
        assert_has!(other.join("two", "executor").exits(0, &["claim", "3"]), "starts afresh");
        lead.ok(&["merge"]);
        assert_clean(&net.owner, &["before", "submitted"]);
        assert!(!net.hub_has(&gone));
        assert_has!(net.owner.git(&["rev-list", "--glob=refs/artel-kept/*"]), &unwanted);
        net.owner.ok(&["fsck"]);
        other.ok(&["fsck"]);
    }
}

#[test]
fn an_unpushed_commit_that_the_owner_removes_no_longer_holds_up_the_task() {
    let net = Net::shared();
    let one = net.owner.join("one", "executor");
    one.ok(&["claim", &net.owner.add(&["Greet"])]);
    let gone = regret(&net.owner);
    one.git(&["merge", "-q", "main"]);
    one.build("hello");
    one.refuses(5, &["submit"], "has not pushed");
    undo(&net.owner);
    one.ok(&["submit"]);
    assert!(net.hub_has(&one.rev("HEAD")) && !net.hub_has(&gone));
}

#[test]
fn after_a_force_push_no_clone_pins_the_removed_commit_again() {
    let net = Net::shared();
    let (one, two) = (net.session("one", "executor"), net.session("two", "executor"));
    let gone = regret(&net.owner);
    push(&net.owner);
    for (session, name) in [(&one, "alpha"), (&two, "beta")] {
        session.ok(&["claim", &net.owner.add(&[name])]);
        session.build(name);
        assert_eq!(session.rev("HEAD^"), gone);
    }
    undo(&net.owner);
    push(&net.owner);
    one.ok(&["submit"]);
    two.ok(&["release"]);
    two.ok(&["leave"]);
    assert!(!is_on_a_hub_ref(&net, &gone));
    one.ok(&["claim", "2"]);
    assert_eq!(one.read("src/beta.txt"), "beta\n");
}

#[test]
fn a_clone_that_never_saw_the_removed_commit_leaves_it_out_of_handed_over_work() {
    let net = Net::shared();
    regret(&net.owner);
    push(&net.owner);
    let one = net.session("one", "executor");
    one.ok(&["claim", &net.owner.add(&["alpha"])]);
    one.build("alpha");
    one.ok(&["release"]);
    undo(&net.owner);
    push(&net.owner);
    let two = net.session("two", "executor");
    two.ok(&["claim"]);
    assert_eq!(two.rev("HEAD^"), net.hub.rev("main"));
}

#[test]
fn retarget_waits_for_the_force_push_and_then_every_clone_follows() {
    let net = Net::shared();
    regret(&net.owner);
    push(&net.owner);
    net.owner.ok(&["config", "push_target", "true"]);
    let other = net.adopter("other");
    let (lead, one) = (other.join("lead", "coordinator"), other.join("one", "executor"));
    land(&lead.add(&["alpha"]), "alpha", [&one, &lead, &lead]);
    undo(&net.owner);
    let own = commit(&net.owner, "stays.txt", "stays\n");
    assert!(follow_hint(&net.owner, &net.owner.exits(5, &["retarget"]), "git push"));

    lead.ok(&["tick"]);
    lead.refuses(5, &["merge"], "rewound on origin");
    assert_eq!(net.hub.rev("main"), own);
    assert_eq!(net.owner.json(&["retarget"])["carried"].to_string(), "[1]");
    lead.ok(&["tick"]);
    for place in [&net.owner, &other, &net.hub] {
        assert_clean(place, &["alpha"]);
    }
    assert!(!other.dir.join("regret.txt").exists());
    land(&lead.add(&["beta"]), "beta", [&one, &lead, &lead]);
    assert_clean(&net.hub, &["alpha", "beta"]);
}

#[test]
fn a_rewrite_that_was_made_in_another_clone_is_accepted_with_the_unpushed_work_on_top() {
    let net = Net::shared();
    regret(&net.owner);
    push(&net.owner);
    let (lead, one) = (net.owner.join("lead", "coordinator"), net.owner.join("one", "executor"));
    land(&lead.add(&["alpha"]), "alpha", [&one, &lead, &lead]);
    let laptop = net.plain_clone("laptop");
    undo(&laptop);
    push(&laptop);
    net.owner.ok(&["config", "push_target", "true"]);
    assert_eq!(net.owner.json(&["sync"])["target"]["rewound_on"], "origin");
    assert_eq!(net.hub.rev("main"), laptop.rev("main"));
    net.owner.write("src/base.txt", "an edit\n");
    assert_eq!(net.owner.json(&["retarget"])["target"]["standing"], "current");
    assert_clean(&net.owner, &["alpha"]);
    assert_eq!(net.owner.read("src/base.txt"), "an edit\n");
}

#[test]
fn a_force_push_during_the_gate_is_not_undone_by_the_landing() {
    let net = Net::shared();
    let gone = regret(&net.owner);
    push(&net.owner);
    let hub = net.hub.dir.display();
    net.owner.ok(&["config", "gate", &format!("git -C '{hub}' branch -f main {gone}^")]);
    let other = net.adopter("other");
    other.git(&["config", "artel.sandbox", "off"]);
    let (lead, one) = (other.join("lead", "coordinator"), other.join("one", "executor"));
    one.ok(&["claim", &lead.add(&["alpha"])]);
    one.build("alpha");
    one.ok(&["submit"]);
    lead.ok(&["verify"]);
    assert_has!(lead.exits(6, &["merge"]), "main no longer has");
}

#[test]
fn a_clone_that_did_not_fetch_between_the_push_and_the_force_push_does_not_follow_the_old_tip() {
    // The owner rewrites the branch in the board's first clone, or in one that has no board.
    for is_at_home in [true, false] {
        let net = Net::shared();
        let other = net.adopter("other");
        let (lead, one) = (other.join("lead", "coordinator"), other.join("one", "executor"));
        let desk = if is_at_home { net.owner.clone() } else { net.plain_clone("laptop") };
        regret(&desk);
        push(&desk);
        lead.ok(&["tick"]);
        land(&lead.add(&["alpha"]), "alpha", [&one, &lead, &lead]);
        undo(&desk);
        push(&desk);
        assert_eq!(net.owner.json(&["sync"])["target"]["standing"], "rewound");
        net.owner.ok(&["retarget"]);
        assert_clean(&net.owner, &["alpha"]);
    }
}

#[test]
fn taking_back_a_published_commit_leaves_those_published_before_it() {
    let net = Net::shared();
    let stays = commit(&net.owner, "stays.txt", "stays\n");
    regret(&net.owner);
    net.owner.ok(&["sync", "--publish"]);
    let one = net.session("one", "executor");
    one.ok(&["claim", &net.owner.add(&["alpha"])]);
    one.build("alpha");
    undo(&net.owner);
    net.owner.ok(&["retarget"]);
    one.ok(&["submit"]);
    assert_eq!(one.rev("HEAD^"), stays);
}
