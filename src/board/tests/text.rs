//! Ids, names, durations, limits and refusals, as people write and read them.

use super::{Kind::*, *};
use crate::board::{
    evidence::Run, ids::sha256, journal, journal::Verb, limits, records::MAX_RECORD_BYTES,
    span::Span,
};

#[test]
fn a_task_id_may_have_a_hash_sign() {
    assert_eq!("#12".parse::<TaskId>().unwrap(), TaskId(12));
    refused("twelve".parse::<TaskId>(), Usage, "\"twelve\" is not a task id");
}

#[test]
fn a_name_has_up_to_100_bytes_and_no_space_of_any_script() {
    assert_eq!(name(&"я".repeat(50)).as_str().len(), 100);
    for text in [&"я".repeat(51), "a\u{a0}b"] {
        refused(text.parse::<Name>(), Usage, "cannot be a name");
    }
}

#[test]
fn an_object_id_is_a_whole_sha1_or_sha256_in_lower_case() {
    let empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    assert_eq!(sha256(""), empty);
    assert_eq!(empty.parse::<Oid>().unwrap().short(), "e3b0c44298");
    assert_eq!(Oid::of_bytes(&[0xab; 20]), "ab".repeat(20).parse().unwrap());
    for text in [&empty[..39], &empty[..41], &empty.to_uppercase()] {
        assert!(text.parse::<Oid>().is_err(), "{text}");
    }
    assert!(oid(0).is_zero() && !oid(1).is_zero());
}

#[test]
fn a_duration_lasts_up_to_366_days() {
    assert_eq!("8784h".parse::<Span>().unwrap(), Span::minutes(527_040));
    refused("8784h1s".parse::<Span>(), Usage, "not a duration of up to a year");
}

#[test]
fn the_time_between_is_in_whole_seconds_and_zero_if_the_clock_went_back() {
    let (earlier, later) = (Timestamp::UNIX_EPOCH, Timestamp::from_millisecond(90_900).unwrap());
    assert_eq!(Span::between(earlier, later).to_string(), "1m30s");
    assert_eq!(Span::between(later, earlier).to_string(), "0s");
}

#[test]
fn input_is_taken_up_to_its_documented_limit() {
    for (limit, kib, words) in [
        (limits::OPTION, 2, "2 KiB"),
        (limits::DISCUSSION_FILE, 128, "128 KiB"),
        (limits::MESSAGE, 256, "256 KiB"),
        (limits::DESIGN, 512, "512 KiB"),
        (limits::PATCH, 1024, "1 MiB"),
        (limits::CHANGE, 1024, "1 MiB"),
        (limits::IMPORT, 65_536, "64 MiB"),
    ] {
        limit.fits(kib * 1024).unwrap();
        refused(limit.fits(kib * 1024 + 1), Usage, &format!("the limit of {words}"));
    }
    assert_eq!(MAX_RECORD_BYTES, 16 * 1024 * 1024);
}

#[test]
fn a_refusal_keeps_its_kind_and_hint_under_context_and_any_other_error_is_the_environment_s() {
    let error = Held.because("it is held", "wait").context("line 3");
    let expected =
        Refusal { kind: Held, message: "line 3: it is held".into(), hint: "wait".into() };
    assert_eq!(Refusal::of(&error), expected);
    assert_eq!(Refusal::of(&anyhow::anyhow!("the disk is full")).kind, Environment);
}

#[test]
fn a_red_run_is_summed_up_with_its_failing_tests() {
    let (command, summary, sha256) = ("make".into(), "2 failed".into(), "0123456789abcdef".into());
    let run = Run {
        known_failures: Vec::new(),
        flaky: Vec::new(),
        more_failing: 0,
        command,
        exit: Some(1),
        summary,
        failing: Vec::new(),
        millis: 1,
        sha256,
        confinement: None,
    };
    assert_eq!(run.brief(), "2 failed (see artel/logs/0123456789ab* in the git directory)");
    let mut many = run.clone();
    many.set_failing((0..25).map(|nth| nth.to_string()));
    assert!(many.failing.len() == 20 && many.brief().ends_with("8, 9 and 15 more)"));
    assert_eq!(Run { failing: words(&["a", "b"]), ..run }.brief(), "2 failed (failing: a, b)");
}

#[test]
fn a_commit_is_named_by_its_first_operation_and_has_a_trailer_for_each_task() {
    let event =
        |verb, task, text: &str| Event { verb, task: Some(TaskId(task)), text: text.into() };
    let (claim, mail) = (event(Verb::Claim, 12, "Limit"), event(Verb::Send, 3, "to one"));
    assert_eq!(
        journal::message(&claim, &[], "5f"),
        "claim 12: Limit\n\nArtel-Op: claim\nArtel-Task: 12\nArtel-Nonce: 5f\n"
    );
    assert_eq!(
        journal::message(&claim, &[mail], "5f"),
        "claim 12: Limit\n\n- claim 12: Limit\n- send 3: to one\n\n\
         Artel-Op: claim\nArtel-Task: 3\nArtel-Task: 12\nArtel-Nonce: 5f\n"
    );
}
