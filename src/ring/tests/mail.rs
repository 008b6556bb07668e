//! Addresses, letters and read marks.

use super::*;
use crate::{
    board::{ids::listed, membership::Leave},
    ring::{
        mail,
        mail::{Letter, LetterId, outboxes},
    },
};

fn recipients(scene: &Scene, by: &str, address: &str) -> Result<String> {
    scene.view(by, |board, actor| mail::recipients(board, actor, address)).map(listed)
}

#[test]
fn an_address_is_a_name_the_owner_or_the_others_in_a_role_or_on_the_crew() {
    for (address, names) in [
        ("eye", "eye"),
        ("one", "one"),
        ("owner", "owner"),
        ("coordinator", "lead"),
        ("executor", "two"),
        ("ALL", "lead, eye, two"),
    ] {
        assert_eq!(recipients(&Scene::new(), "one", address).unwrap(), names);
    }
}

#[test]
fn mail_to_the_coordinator_follows_the_role_and_otherwise_a_name_comes_before_a_role() {
    let mut scene = Scene::with_crew(&["coordinator", "observer", "eye"]);
    scene.let_the_observer_stand_in();
    assert_eq!(recipients(&scene, "owner", "coordinator").unwrap(), "eye");
    assert_eq!(recipients(&scene, "owner", "observer").unwrap(), "observer");
}

#[test]
fn mail_to_nobody_or_from_a_stranger_is_refused() {
    for address in ["ann", "observer", "a b"] {
        refused(recipients(&Scene::new(), "eye", address), Kind::Usage, "is nobody to send to");
    }
    refused(recipients(&Scene::new(), "ann", "eye"), Kind::Refused, "not on the crew");
}

#[test]
fn letters_are_numbered_for_each_reader_and_filed_by_the_hundred() {
    let mut outbox = Records::default();
    let letter = |n: u32| Letter { from: name("ann"), at: Default::default(), body: n.to_string() };
    for number in 1..=101 {
        assert_eq!(outbox.post(&name("one"), letter(number)).unwrap(), number);
    }
    assert_eq!(outbox.post(&name("two"), letter(0)).unwrap(), 1);
    assert_eq!(outbox.letter(&name("one"), 1).unwrap(), letter(1));
    assert_eq!(listed(outbox.list("mail/one/001").unwrap()), "100.yaml, 101.yaml");
    assert!(outbox.letter(&name("two"), 2).is_err());
}

#[test]
fn a_letter_is_unread_until_it_is_acknowledged() {
    let mut own = Records::default();
    let acknowledged = ["ann:3", "ann:1", "ann:1", "ann:3", "bob:2"]
        .map(|id| own.acknowledge(&id.parse().unwrap()).unwrap());
    assert_eq!(acknowledged, [true, true, false, false, true]);
    let unread = |outbox| listed(own.marks(&name(outbox)).unwrap().unread(4));
    assert_eq!([unread("ann"), unread("bob")], ["2, 4", "1, 3, 4"]);
}

#[test]
fn a_letters_id_is_its_outbox_and_its_number() {
    assert_eq!(String::from("ann:3".parse::<LetterId>().unwrap()), "ann:3");
    for text in ["3", "ann", "ann:x", ":3"] {
        refused(text.parse::<LetterId>(), Kind::Usage, "is not a message id");
    }
}

#[test]
fn the_letters_of_a_session_that_has_left_stay_readable() {
    let mut scene = Scene::new();
    scene.act("one", Leave).unwrap();
    assert_eq!(listed(outboxes(&scene.board).unwrap()), "board, owner, lead, eye, two, one");
}
