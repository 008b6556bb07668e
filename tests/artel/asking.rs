//! Mail, questions put to the vote, and the owner's queue.

use crate::{
    assert_has,
    world::{Place, Shift, eventually},
};
use git_artel::{board::journal::Verb, ring::mail::Letter, store::Store};
use serde_json::json;
use std::{io::Read, process::Stdio, time::Duration};

fn bodies(session: &Place) -> Vec<String> {
    session.json(&["inbox"])["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| message["body"].as_str().unwrap().into())
        .collect()
}

#[test]
fn mail_goes_to_a_name_a_role_or_all_and_outlives_its_sender() {
    let Shift { owner, lead, one, two, eye, world: _world } = Shift::start();
    assert_eq!(lead.json(&["send", "executor", "to executors"])["to"], json!(["one", "two"]));
    owner.ok(&["send", "one", "$(to one)\n\x1b[2J"]);
    eye.ok(&["send", "all", "to all"]);
    eye.ok(&["leave"]);
    two.ok(&["send", "Coordinator", "to the lead"]);
    two.refuses(2, &["send", "nobody", "x"], "lead, one, two");
    two.refuses(2, &["send", "one", " "], "empty");
    assert_eq!(bodies(&one), ["to executors", "$(to one)\n\x1b[2J", "to all"]);
    assert_eq!(bodies(&lead), ["to all", "to the lead"]);
    assert!(!one.ok(&["inbox"]).contains('\x1b'));
    assert_eq!(one.json(&["next"])["action"], "read");
    one.refuses(2, &["ack", "lead:1", "lead:2"], "no message lead:2");
    one.ok(&["ack", "eye:1", "owner:1"]);
    assert_eq!((bodies(&one), bodies(&two).len()), (vec!["to executors".to_owned()], 2));

    lead.ok(&["send", "two", "after the inbox"]);
    let acknowledged = two.ok(&["ack", "--all"]);
    assert_has!(&acknowledged, "lead:2; 0 unread", "after the inbox");
    assert!(!acknowledged.contains("to executors"), "{acknowledged}");
}

#[test]
fn of_5000_messages_all_that_a_dying_reader_did_not_acknowledge_show_again() {
    let Shift { lead, one, world: _world, .. } = Shift::start();
    let (store, from, to) = (
        Store::open(&lead.dir).unwrap(),
        "lead".parse::<git_artel::board::ids::Name>().unwrap(),
        "one".parse().unwrap(),
    );
    let posted = store.sessions().write(&from, |records| {
        records.log(Verb::Send, None, "5000 letters");
        (1..=5000).try_for_each(|n| {
            records
                .post(
                    &to,
                    Letter {
                        from: from.clone(),
                        at: jiff::Timestamp::UNIX_EPOCH,
                        body: format!("letter {n}"),
                    },
                )
                .map(drop)
        })
    });
    posted.unwrap();
    one.ok(&["ack", "lead:1", "lead:3"]);
    let mut reader =
        one.artel(&["inbox", "--all", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    reader.stdout.as_mut().unwrap().read_exact(&mut [0; 1000]).unwrap();
    reader.kill().unwrap();
    reader.wait().unwrap();
    assert_eq!(one.json(&["inbox"])["omitted"], 4998 - 20);
    assert_eq!(bodies(&one)[..2], ["letter 2", "letter 4"]);
}

const ASK: &[&str] = &[
    "ask",
    "Which store?",
    "--option",
    "Redis",
    "--option",
    "Postgres",
    "--option",
    "Files",
    "--default",
    "files",
    "--undo-cost",
    "one migration",
];

#[test]
fn ballots_stay_sealed_until_two_agree_and_the_asker_hears_by_mail() {
    let Shift { owner, lead, one, two, eye, world: _world } = Shift::start();
    let asked = one.json(ASK);
    assert_eq!(
        [&asked["id"], &asked["state"], &asked["decision"]],
        [&json!(1), &json!("open"), &json!(null)]
    );
    assert_eq!(two.json(&["next"])["action"], "vote");
    one.refuses(5, &["vote", "1", "Redis", "--reason", "r"], "the asker does not vote");
    two.refuses(2, &["vote", "1", "Mongo", "--reason", "r"], "not an option");
    two.refuses(2, &["vote", "2", "Redis", "--reason", "r"], "no question 2");
    two.ok(&["vote", "1", "postgres", "--reason", "MARKER"]);
    two.refuses(5, &["vote", "1", "Redis", "--reason", "r"], "already voted");
    assert_eq!(lead.json(&["vote", "1", "Redis", "--reason", "fast"])["state"], "open");
    let public = [
        &["questions", "--json"][..],
        &["next", "--json"],
        &["log"],
        &["log", "--session", "two"],
        &["inbox"],
    ]
    .map(|args| eye.exits(0, args));
    assert!(
        !(public.concat()
            + &owner.git(&["log", "-p", "refs/artel/board"])
            + &owner.git(&["log", "--all"]))
            .contains("MARKER")
    );

    let settled = eye.json(&["vote", "1", "Postgres", "--reason", "we have one"]);
    assert_eq!([&settled["state"], &settled["decision"]], ["decided", "Postgres"]);
    assert_has!(one.ok(&["inbox"]), "decided by vote: Postgres", "two, for Postgres: MARKER");
    owner.refuses(5, &["vote", "1", "Redis", "--reason", "late"], "is closed");
}

#[test]
fn without_two_that_agree_the_default_stands_with_its_cost() {
    let Shift { lead, one, two, eye, world, .. } = Shift::start();
    one.ok(ASK);
    one.ok(ASK);
    for (voter, option) in [(&lead, "Redis"), (&two, "Postgres"), (&eye, "Files")] {
        voter.ok(&["vote", "1", option, "--reason", "r"]);
    }
    lead.ok(&["vote", "2", "Redis", "--reason", "r"]);
    assert_eq!(bodies(&one).len(), 1);
    world.set_clock(Duration::from_mins(5));
    assert_has!(two.ok(&["tick"]), "question 2");
    for question in one.json(&["questions"])["questions"].as_array().unwrap() {
        assert_eq!([&question["state"], &question["decision"]], ["default", "Files"]);
    }
    assert_has!(bodies(&one).remove(1), "the default stands: Files; to undo: one migration");
}

#[test]
fn a_question_needs_distinct_options_and_a_default_among_them() {
    let shift = Shift::start();
    shift.one.refuses(
        2,
        &["ask", "?", "--option", "a", "--option", "A ", "--default", "a", "--undo-cost", "x"],
        "options that differ",
    );
    shift.one.refuses(
        2,
        &["ask", "?", "--option", "a", "--option", "b", "--default", "c", "--undo-cost", "x"],
        "not an option",
    );
}

#[test]
fn an_escalation_parks_one_task_until_the_owner_and_nobody_else_answers() {
    let Shift { owner, lead, one, two, world, .. } = Shift::start();
    owner.git(&["config", "artel.notify", "printf %s \"$ARTEL_TEXT\" > ../notified"]);
    lead.add(&["deploy", "--scope", "src/**", "--scope", "tests/**"]);
    lead.add(&["other", "--scope", "src/**"]);
    one.ok(&["claim"]);
    let commit = one.build("deploy");
    two.refuses(5, &["escalate", "x", "--task", "1"], "another session's task");
    one.ok(&["escalate", "May I push? `touch ../pwned`", "--task", "1"]);
    eventually("the owner was notified", || {
        owner.read("../notified").ends_with("May I push? `touch ../pwned`")
    });
    assert!(!world.path("pwned").exists());
    assert_eq!(one.json(&["claim"])["id"], 2);
    one.ok(&["release"]);

    world.set_clock(Duration::from_hours(9));
    assert_eq!(lead.json(&["edit", "1", "--priority", "0"])["state"], "parked");
    lead.refuses(5, &["assign", "1", "two"], "until the owner answers");
    lead.refuses(5, &["answer", "1", "yes"], "only the owner");
    assert_eq!(owner.json(&["owner"])["items"][0]["task"], 1);
    assert_has!(owner.ok(&["status"]), "1 item waits for the owner");
    owner.ok(&["answer", "1", "Yes, to staging"]);
    owner.refuses(2, &["answer", "1", "again"], "no item 1");
    assert_has!(one.ok(&["inbox"]), "Answer: Yes, to staging");
    assert_has!(two.ok(&["claim"]), "task 1", "Answer: Yes, to staging");
    assert_eq!(two.rev("HEAD"), commit);
}
