//! A remote board that was deleted, rewound, replaced, or written by a newer program.

use super::Net;
use crate::assert_has;
use git_artel::store::BOARD_REF as BOARD;

#[test]
fn a_deleted_board_is_reported_and_comes_back_only_on_request() {
    let net = Net::shared();
    let one = net.session("one", "executor");
    net.owner.add(&["Greet"]);
    let refs = net.hub.git(&["show-ref"]);
    net.plain_clone("careless").git(&["push", "-q", "--mirror"]);
    net.owner.refuses(5, &["add", "Wave"], "has been deleted");
    one.refuses(5, &["sync"], "sync --recover");
    one.refuses(5, &["sync", "--recover"], "only the owner");
    assert!(!net.hub_has(BOARD));
    assert_eq!(net.owner.json(&["sync", "--recover"])["outcome"], "recovered");
    refs.lines().for_each(|line| assert_has!(net.hub.git(&["show-ref"]), line));
    one.ok(&["claim", "1"]);
}

#[test]
fn a_rewound_board_is_not_adopted() {
    let net = Net::shared();
    net.owner.add(&["Greet"]);
    net.hub.git(&["update-ref", BOARD, &format!("{BOARD}^")]);
    net.owner.refuses(5, &["add", "Wave"], "was rewound");
    assert_has!(net.owner.exits(0, &["status"]), "was rewound");
    net.owner.ok(&["sync", "--recover"]);
    assert_eq!(net.owner.add(&["Wave"]), "2");
    assert_eq!(net.owner.json(&["sync", "--recover"])["outcome"], "synced");
}

#[test]
fn after_a_divergence_one_side_stands_both_are_kept_and_every_clone_follows() {
    for (side, tasks, void) in [("ours", 1, "join: one"), ("theirs", 0, "add 1: Greet")] {
        let net = Net::shared();
        let other = net.adopter("other");
        net.owner.add(&["Greet"]);
        net.hub.git(&["update-ref", BOARD, &format!("{BOARD}^")]);
        other.join("one", "executor");
        net.owner.refuses(5, &["sync"], "has diverged");
        assert_has!(net.owner.ok(&["sync", "--recover", side]), void);
        other.ok(&["sync"]);
        assert_eq!(other.ids(&["list"]).len(), tasks);
        assert_has!(net.journal(), "join: one", "add 1: Greet");
    }
}

#[test]
fn a_board_made_by_mistake_in_a_second_clone_gives_way() {
    let net = Net::shared();
    net.owner.add(&["Greet"]);
    let other = net.plain_clone("other");
    other.ok(&["init", "--check", "true"]);
    other.add(&["Mine"]);
    other.refuses(5, &["sync"], "another board");
    other.refuses(5, &["sync", "--recover", "ours"], "never shared");
    other.ok(&["sync", "--recover"]);
    assert_eq!(other.json(&["show", "1"])["title"], "Greet");
    assert_has!(other.git(&["log", "--format=%s", "--glob=refs/artel-kept/*"]), "Mine");
    assert!(!net.journal().contains("Mine"));
}

#[test]
fn a_fetched_board_of_a_newer_format_is_refused() {
    let net = Net::shared();
    let newer = net.plain_clone("newer");
    newer.git(&["fetch", "-q", "origin", BOARD]);
    newer.git(&["checkout", "-q", "FETCH_HEAD"]);
    newer.commit(&[("format.yaml", "version: 99\n")]);
    newer.git(&["push", "-q", "origin", &format!("HEAD:{BOARD}")]);
    net.owner.refuses(1, &["add", "Greet"], "upgrade git-artel");
    net.owner.refuses(1, &["sync", "--recover"], "upgrade git-artel");
    net.plain_clone("late").refuses(1, &["sync"], "upgrade git-artel");
}
