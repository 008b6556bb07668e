//! The list of signers: whose key signs for a name, and in which role that name joins.

use super::{Kind::*, *};
use crate::board::{
    crew::Role,
    membership::Join,
    settings::{SetSigners, vouched},
    signers::{PublicKey, Signers},
};

const LIST: [&str; 3] =
    ["ann ssh-ed25519 AAAAann1 observer", "ann ssh-ed25519 AAAAann2", "bob ssh-ed25519 AAAAbob1"];

fn signers(more: &str) -> Result<Signers> {
    format!("{}\n{more}", LIST.join("\n")).parse()
}

#[test]
fn a_key_is_a_known_type_and_whole_base64_and_loses_its_comment() {
    for key in ["ssh-rsa AAAAb+/=", "ecdsa-sha2-nistp256 AAAA", "sk-ssh-ed25519@openssh.com AAAA"] {
        assert_eq!(format!("{key} me@laptop").parse::<PublicKey>().unwrap().as_str(), key);
    }
    for text in ["rsa AAAA", "ssh-r,a AAAA", "ssh-rsa BBBB", "ssh-rsa AAAAb", "ssh-rsa AAAAb,cd"] {
        refused(text.parse::<PublicKey>(), Usage, "a whole SSH public key");
    }
}

#[test]
fn the_list_is_given_as_lines_or_as_the_words_of_one_line() {
    for (value, count) in [(&LIST[..], 3), (&["ann", "ssh-ed25519", "AAAAann1", "observer"], 1)] {
        let mut scene = Scene::new();
        scene.set("signers", value);
        scene.reopen();
        let lines = scene.board.config().unwrap().get("signers").unwrap();
        assert_eq!(lines.len(), count);
        assert_eq!(lines[0], "ann@artel.invalid ssh-ed25519 AAAAann1 observer");
    }
}

#[test]
fn a_name_signs_with_its_own_keys_and_a_launched_participant_with_its_launcher_s() {
    let signers = signers("own.by.bob ssh-ed25519 AAAAown1").unwrap();
    for (who, keys) in [
        ("ann", &["AAAAann1", "AAAAann2"][..]),
        ("voter.1.by.bob", &["AAAAbob1"]),
        ("own.by.bob", &["AAAAown1"]),
        ("cat", &[]),
    ] {
        let keys = keys.iter().map(|key| format!("ssh-ed25519 {key}").parse().unwrap());
        assert_eq!(signers.keys_of(&name(who)), Vec::<PublicKey>::from_iter(keys), "{who}");
    }
}

#[test]
fn a_key_that_is_listed_again_may_change_its_role_but_not_its_name() {
    for (again, role) in [("", Role::Observer), ("coordinator", Role::Coordinator)] {
        let signers = signers(&format!("ann ssh-ed25519 AAAAann1 {again}")).unwrap();
        assert_eq!((signers.0.len(), signers.role_of(&name("ann"))), (3, Some(role)));
    }
    refused(signers("cat ssh-ed25519 AAAAann1"), Usage, "ann and cat have the same key");
}

#[test]
fn with_signatures_on_a_name_joins_only_in_the_role_that_it_is_enrolled_for() {
    let mut scene = Scene::with_crew(&[]);
    scene.set("signers", &LIST);
    let mut join = |who, role| scene.act(who, Join { role, clone: None });
    refused(join("cat", None), Refused, "cat is not enrolled");
    refused(join("bob", Some(Role::Observer)), Refused, "enrolled as executor, and cannot join as");
    assert_eq!(join("ann", None).unwrap().role, Role::Observer);
    assert_eq!(join("bob", None).unwrap().role, Role::Executor);
}

#[test]
fn vouching_again_moves_the_tips_that_it_names_and_keeps_the_rest() {
    let mut scene = Scene::new();
    for (key, tips) in
        [("b3du", &[("work/ann", 1), ("work/bob", 2)][..]), ("bmV3", &[("work/ann", 3)])]
    {
        let tips = tips.iter().map(|(key, tip)| (key.to_string(), oid(*tip))).collect();
        scene
            .act("owner", SetSigners { words: vec![format!("owner ssh-ed25519 AAAA{key}")], tips })
            .unwrap();
    }
    let vouched = vouched(&scene.board).unwrap();
    let tips = ["work/ann", "work/bob", "work/cat"].map(|key| vouched.get(key).cloned());
    assert_eq!(tips, [Some(oid(3)), Some(oid(2)), None]);
}
