//! A first sync: finding the board among a remote's branches, and a remote that takes none.

use super::Net;
use crate::{assert_has, world::Place};

/// A board that is kept in the folder of branches `folder`.
fn share_in(place: &Place, folder: &str) {
    place.ok(&["config", "namespace", folder]);
    place.ok(&["sync"]);
}

#[test]
fn a_branch_called_board_is_the_board_only_if_it_says_that_it_lives_there() {
    let net = Net::unshared();
    share_in(&net.owner, "crew");
    net.hub.git(&["branch", "copy/board", "crew/board"]);
    let user = net.plain_clone("user");
    let push = |branch: &str, files: &[(&str, &str)]| {
        user.commit(files);
        user.git(&["push", "-q", "origin", &format!("HEAD:refs/heads/{branch}/board")]);
    };
    push("half", &[("format.yaml", "version: 1\n")]);
    push("paper", &[("format.yaml", "version: A4\n"), ("config.yaml", "colour: red\n")]);
    assert_eq!(net.adopter("other").rev("refs/artel/board"), net.hub.rev("crew/board"));
    push("newer", &[("format.yaml", "version: 99\n")]);
    net.plain_clone("late").refuses(1, &["sync"], "upgrade git-artel");
}

#[test]
fn of_two_boards_on_one_remote_neither_is_adopted() {
    let net = Net::unshared();
    share_in(&net.owner, "crew");
    net.hub.git(&["branch", "--move", "crew/board", "aside"]);
    let second = net.plain_clone("second");
    second.ok(&["init", "--check", "true"]);
    share_in(&second, "team");
    net.hub.git(&["branch", "--move", "aside", "crew/board"]);
    net.plain_clone("late").refuses(2, &["sync"], "several boards");
}

#[test]
fn a_first_sync_that_the_remote_does_not_take_leaves_the_board_local() {
    let net = Net::unshared();
    net.wire.write("deaf", "");
    assert_has!(net.owner.exits(5, &["sync"]), "cannot reach", "config namespace");
    net.owner.ok(&["config", "namespace", "crew"]);
    assert!(!net.owner.exits(7, &["sync"]).contains("config namespace"));
    assert_eq!(net.calls(|| _ = net.owner.add(&["Greet"])), (0, 0));
}
