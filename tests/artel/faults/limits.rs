//! The table of limits in the reference, against the constants and against the binary.

use crate::{discussing::desk, world::Shift};
use git_artel::board::{limits::*, records::MAX_RECORD_BYTES};

const REFERENCE: &str = include_str!("../../../docs/reference.md");

/// The numbers in a row of the table, with sizes in bytes.
fn stated(row: &str) -> Vec<usize> {
    let table = REFERENCE.split("\n## Limits\n").nth(1).unwrap();
    let cell = table.lines().find_map(|line| line.strip_prefix(&format!("| {row} |"))).expect(row);
    let number = regex::Regex::new("([0-9][0-9,]*)(?: ([KMG])iB)?").unwrap();
    let value = |found: regex::Captures| {
        let unit = found.get(2).map_or(0, |unit| 1 + "KMG".find(unit.as_str()).unwrap());
        found[1].replace(',', "").parse::<usize>().unwrap() << (10 * unit)
    };
    number.captures_iter(cell).map(value).collect()
}

#[test]
fn the_reference_states_every_limit_as_it_is() {
    let mut unchecked =
        include_str!("../../../src/board/limits.rs").matches("pub const ").count() + 1;
    for (row, due) in [
        ("A title", &[TITLE.bytes][..]),
        ("A body", &[BODY.bytes]),
        ("A patch", &[PATCH.bytes]),
        ("A reason, a remark, a command", &[TEXT.bytes]),
        ("A goal", &[GOAL.bytes]),
        ("A message", &[MESSAGE.bytes]),
        ("A question", &[OPTION.bytes]),
        ("A discussion", &[DISCUSSION_FILE.bytes, DESIGN.bytes, CHANGE.bytes]),
        ("An import", &[IMPORT.bytes, IMPORTED_TASKS]),
        ("A scope", &[SCOPE_GLOBS]),
        ("A record, such as a card, or one session's note on a commit", &[MAX_RECORD_BYTES]),
        ("What one fetch adds to a ref", &[ARRIVING_RECORDS, ARRIVAL.bytes]),
        ("An agent hook's payload", &[PAYLOAD.bytes]),
        ("A file of test results", &[REPORT.bytes]),
        ("An agent's file of usage", &[USAGE.bytes]),
        ("A launched participant's output", &[LAUNCHED_OUTPUT.bytes]),
        ("A message of an ACP agent", &[ACP_MESSAGE.bytes]),
        ("A check's output", &[OUTPUT.bytes]),
    ] {
        assert!(stated(row).ends_with(due), "{row}");
        unchecked -= due.len();
    }
    assert_eq!(unchecked, 0, "a limit is missing from this test");
}

#[test]
fn endless_input_is_refused_without_being_read_to_its_end() {
    let shift = Shift::start();
    shift.one.ok(&["claim", &shift.lead.add(&["alpha"])]);
    let desk = desk(&shift.owner, "en");
    for (line, cause) in [
        ("add x --body-file /dev/zero", "1 MiB"),
        ("note 1 --body-file /dev/zero", "64 KiB"),
        ("send one --body-file /dev/zero", "256 KiB"),
        ("reject 1 --reason-file /dev/zero", "64 KiB"),
        ("submit --as one --break /dev/zero", "1 MiB"),
        ("import /dev/zero", "64 MiB"),
        ("discuss open x --spec /dev/zero", "128 KiB"),
        ("discuss open x --spec spec.md --design /dev/zero", "512 KiB"),
    ] {
        desk.refuses(2, &Vec::from_iter(line.split(' ')), &format!("limit of {cause}"));
    }
}

#[test]
fn the_binary_takes_what_the_reference_allows_and_no_more() {
    let shift = Shift::start();
    let desk = desk(&shift.owner, "en");
    fn many(option: &str, count: usize) -> String {
        (0..count).map(|nth| format!(" {}", option.replace('N', &nth.to_string()))).collect()
    }
    type Line = fn(usize) -> String;
    let cases: [(&str, usize, Line); 9] = [
        ("A title", 0, |n| format!("add {}", "x".repeat(n))),
        ("A reason, a remark, a command", 0, |n| format!("note 1 {}", "x".repeat(n))),
        ("A name", 0, |n| format!("join {} --role executor", "x".repeat(n))),
        ("A scope", 0, |n| format!("add scope{}", many("--scope=aN", n))),
        ("A glob", 0, |n| format!("add long --scope {}", "x".repeat(n))),
        ("A glob", 1, |n| format!("add wide --scope {{a{}}}", many(",N", n - 1).replace(' ', ""))),
        ("A duration", 0, |n| format!("config verify_budget {}h", n * 24)),
        ("A question", 0, |n| {
            format!("ask which --default o0 --undo-cost none{}", many("--option=oN", n))
        }),
        ("A discussion", 0, |n| {
            format!("discuss open x --spec spec.md{}", many("--angle=aN=cost.md", n))
        }),
    ];
    for (row, nth, line) in cases {
        let most = stated(row)[nth];
        desk.refuses(2, &Vec::from_iter(line(most + 1).split(' ')), "");
        desk.ok(&Vec::from_iter(line(most).split(' ')));
    }
    let labs = stated("Labs for one `verify`")[0];
    shift.eye.exits(3, &["verify", "--jobs", &labs.to_string()]);
    shift.eye.exits(2, &["verify", "--jobs", &(labs + 1).to_string()]);
}
