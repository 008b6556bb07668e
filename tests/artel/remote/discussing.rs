//! A discussion whose participants are in two clones.

use super::Net;
use crate::{
    assert_has,
    discussing::{OPEN, STEPS, desk, discuss},
};

#[test]
fn sealed_files_travel_with_the_board_and_open_in_the_other_clone() {
    let net = Net::shared();
    let (here, there) = (desk(&net.owner, "en"), desk(&net.adopter("far"), "en"));
    here.ok(&discuss(OPEN));
    there.ok(&discuss(STEPS[0]));
    assert!(net.hub_has(&there.rev("refs/artel/sessions/ann")));
    here.ok(&discuss(STEPS[1]));
    assert!(!here.ok(&discuss("show csv --json")).contains("worker"));
    there.ok(&discuss("brief csv --as cyd"));
    assert_has!(here.exits(4, &discuss("brief csv --as late")), "waits for cyd");
    for (step, clone) in STEPS[2..].iter().zip([&there, &here].iter().cycle()) {
        clone.ok(&discuss(step));
    }
    assert_has!(there.exits(4, &discuss("decide csv decision.md --choose 2")), "another clone");
    here.ok(&discuss("decide csv decision.md --choose 2"));
    assert_has!(there.ok(&discuss("show csv")), "csv: decided", "2 BLOCKED (S4)  8");
}

#[test]
fn a_second_opinion_does_not_publish_the_owners_unpushed_commit() {
    let net = Net::shared();
    net.owner.commit(&[("src/private.txt", "private\n")]);
    let (desk, open) = (desk(&net.owner, "en"), discuss("open it --spec spec.md --commit main"));
    desk.refuses(5, &open, "has not pushed");
    net.owner.git(&["push", "-q", "origin", "main"]);
    desk.ok(&open);
}

#[test]
fn the_first_sync_does_not_publish_an_unpushed_commit_that_is_under_review() {
    let net = Net::unshared();
    net.owner.commit(&[("src/private.txt", "private\n")]);
    net.owner.write("../plan.yaml", "- {title: Finished elsewhere, done: true}\n");
    net.owner.ok(&["import", "../plan.yaml"]);
    desk(&net.owner, "en").ok(&discuss("open it --spec spec.md --commit main"));
    net.owner.refuses(5, &["sync"], "--publish");
    net.owner.git(&["push", "-q", "origin", "main"]);
    net.owner.ok(&["sync"]);
}
