//! The stored format, and records as a rule sees them: a tree with its own changes on top.

use super::{Kind::*, State::*, *};
use crate::board::{card_path, ids::sha256, journal::Verb, sealed::Envelope, yaml};

fn tree(files: &[(&str, &str)]) -> Records {
    let files = files.iter().map(|(path, text)| (path.to_string(), text.to_string()));
    Records::over(Rc::new(Tree(files.collect())))
}

#[test]
fn a_board_is_stored_as_the_documented_files_and_a_card_leaves_out_its_empty_fields() {
    let mut scene = Scene::with_crew(&[]);
    assert_eq!(scene.journal(), ["init: a board for main"]);
    let card = Card::new(TaskId(12345), "Fix  It".into());
    scene.board.save(&Card { origin: Some("gh:7".into()), ..card }).unwrap();
    scene.reopen();
    scene.tree.0.remove("config.yaml").unwrap();
    let (title, origin) = (sha256("fix it"), sha256("gh:7"));
    let card = "id: 12345\ntitle: Fix  It\nstate: open\nkind: feature\npriority: 2\norigin: gh:7\n";
    let files = [
        ("format.yaml".into(), "version: 2\n".into()),
        ("ledger.yaml".into(), "last_id: 0\ncounts:\n  open: 1\n".into()),
        ("tasks/01/23/12345.yaml".into(), card.into()),
        ("index/open-2/0012.yaml".into(), "'12345'\n".into()),
        (format!("titles/{}.yaml", &title[..2]), format!("{}: '12345'\n", &title[2..18])),
        (format!("origins/{}.yaml", &origin[..2]), format!("{}: 12345\n", &origin[2..18])),
    ];
    assert_eq!(scene.tree.0, files.into());
    assert_eq!(card_path(TaskId(1)), "tasks/00/00/1.yaml");
}

#[test]
fn a_board_of_a_newer_format_or_of_none_is_not_opened() {
    let newer = Board::open(tree(&[("format.yaml", "version: 3")]));
    refused(newer, Environment, "has format 3 and this program reads up to 2: upgrade git-artel");
    refused(Board::open(tree(&[])), Environment, "the board has no format.yaml");
}

#[test]
fn a_task_is_unlanded_from_its_first_pinned_commit_until_it_merges_even_if_dropped() {
    let mut scene = Scene::new();
    let [_, submitted, dropped, _] =
        [Merged, Submitted, Verified, Claimed].map(|it| scene.task_in(it));
    scene.bring(dropped, Dropped);
    scene.reopen();
    assert_eq!(
        Vec::from_iter(scene.board.index().unlanded().map(Result::unwrap)),
        [submitted, dropped]
    );
}

#[test]
fn a_broken_index_is_an_error_and_not_an_empty_shelf() {
    let files = [("format.yaml", "version: 1"), ("index/claimed/0000.yaml", "1 x")];
    let held = Board::open(tree(&files)).unwrap().held();
    refused(held, Environment, "cannot read the record index/claimed/0000.yaml");
}

#[test]
fn changes_hide_the_tree_below_them() {
    let mut records = tree(&[("d/kept", "1"), ("d/changed", "2"), ("d/gone", "3")]);
    records.put("d/changed", 4_u32);
    records.put("d/sub/new", 5_u32);
    records.put("e/apart", 6_u32);
    records.remove("d/gone");
    assert_eq!(Vec::from_iter(records.list("d").unwrap()), ["changed", "kept", "sub"]);
    for (path, value, text) in [
        ("d/kept", Some(1), Some("1")),
        ("d/changed", Some(4), Some("4\n")),
        ("d/gone", None, None),
    ] {
        assert_eq!(records.get::<u32>(path).unwrap().map(|it| *it), value);
        assert_eq!(records.text(path).unwrap(), text.map(Vec::from));
    }
    refused(records.get::<String>("d/changed"), Environment, "holds another kind of record");
}

#[test]
fn a_record_that_ends_up_empty_has_no_file() {
    let mut records = tree(&[("a", "1"), ("b", "2")]);
    for path in ["a", "b"] {
        records.update(path, |count: &mut u32| *count -= 1).unwrap();
    }
    assert_eq!(records.changes().unwrap(), [("a".into(), None), ("b".into(), Some("1\n".into()))]);
}

#[test]
fn a_copy_knows_which_files_it_has_changed_since() {
    let mut earlier = Records::default();
    ["kept", "put", "removed"].into_iter().for_each(|path| earlier.put(path, 1));
    earlier.remove("long gone");
    let mut later = earlier.clone();
    later.put("put", 2);
    later.put("new", 2);
    later.remove("removed");
    assert_eq!(later.changed_since(&earlier), ["new", "put", "removed"]);
}

#[test]
fn an_outcome_can_name_the_commit_ahead_of_its_causes() {
    let mut records = Records::default();
    records.log(Verb::Vote, None, "");
    records.log(Verb::Send, None, "");
    records.log_first(Verb::Decide, None, "");
    let operations = Vec::from_iter(records.events().iter().map(|event| event.verb.into_str()));
    assert_eq!(operations, ["decide", "vote", "send"]);
}

#[test]
fn a_sealed_record_is_named_by_the_sha256_of_its_file() {
    let mut records = Records::default();
    let seal = records.put_sealed(Envelope { salt: "pepper".into(), content: 7 }).unwrap();
    let text = "salt: pepper\ncontent: 7\n";
    let path = format!("sealed/{}.yaml", sha256(text));
    assert_eq!(records.changes().unwrap(), [(path.clone(), Some(text.into()))]);
    assert_eq!(tree(&[(&path, text)]).unseal(&seal).unwrap(), Some(7));
    assert_eq!(tree(&[]).unseal::<u32>(&seal).unwrap(), None);
}

#[test]
fn a_note_reads_as_a_stream_of_documents() {
    assert_eq!(yaml::decode_all::<u32>(b"---\n1\n---\n2\n").unwrap(), [1, 2]);
}

/// Every record is 1 in YAML, and has this copy.
struct Copied(&'static str);

impl Source for Copied {
    fn read(&self, _: &str) -> Result<Option<Vec<u8>>> {
        Ok(Some("1".into()))
    }

    fn read_json(&self, path: &str) -> Option<String> {
        (path != "plain").then(|| self.0.into())
    }

    fn list(&self, _: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

#[test]
fn a_copy_stands_for_its_record_unless_it_does_not_parse() {
    let read = |copy| *Records::over(Rc::new(Copied(copy))).get::<u8>("a").unwrap().unwrap();
    assert_eq!([read("2"), read("\"two\"")], [2, 1]);
    assert_eq!(yaml::to_json(b"a: '1'\nb: |\n  x\n").unwrap(), r#"{"a":"1","b":"x\n"}"#);
}

#[test]
fn past_five_hundred_records_only_those_without_a_copy_stay_in_memory() {
    let records = Records::over(Rc::new(Copied("2")));
    let read = |path: &str| records.get::<u8>(path).unwrap().unwrap();
    let is_kept = |path: &str| Rc::ptr_eq(&read(path), &read(path));
    assert!((0..500).all(|nth| is_kept(&nth.to_string())));
    assert!(!is_kept("one more") && is_kept("plain"));
}
