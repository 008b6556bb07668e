//! When a clone pauses for others, as `-v` tells it.

use super::Net;
use crate::{assert_has, world::Place};
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    time::Duration,
};

/// Whether an `add` leaves a gap, when the last push has just ended and took eight seconds.
fn gives_way(owner: &Place) -> bool {
    let file = ".git/artel/contact.json";
    let mut contact: Value = serde_json::from_str(&owner.read(file)).unwrap();
    contact["won"][1] = json!({"secs": 8, "nanos": 0});
    owner.write(file, contact.to_string());
    let mut add = owner.artel(&["-v", "add", "Greet", "--again"]);
    let mut add = add.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(add.stderr.take().unwrap()).lines();
    let pauses = said.any(|line| line.unwrap().contains("on a streak"));
    if pauses {
        add.kill().unwrap();
    }
    assert_eq!(add.wait().unwrap().success(), !pauses);
    pauses
}

#[test]
fn after_four_writes_in_a_row_a_clone_leaves_a_gap_unless_it_is_alone() {
    let net = Net::shared();
    assert!(!(0..5).any(|_| gives_way(&net.owner)));
    net.session("one", "executor");
    net.owner.add(&["Wave"]);
    assert!(!(0..3).any(|_| gives_way(&net.owner)));
    net.world.set_clock(Duration::from_secs(3));
    assert!(gives_way(&net.owner));
    net.world.set_clock(Duration::from_mins(1));
    assert!(!gives_way(&net.owner));
}

#[test]
fn a_push_that_is_not_taken_is_tried_four_times_with_a_pause_after_all_but_the_first() {
    let net = Net::shared();
    net.wire.write("deaf", "");
    let mut said = String::new();
    assert_eq!(net.calls(|| said = net.owner.exits(7, &["-v", "add", "Greet"])), (4, 4));
    assert_has!(&said, "cannot reach origin");
    assert_eq!(said.matches("lost again").count(), 3, "{said}");
}
