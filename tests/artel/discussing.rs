//! Discussions, with each participant's file handed in by a command.

use crate::{
    assert_has,
    world::{Place, Shift, World, race},
};
use serde_json::json;
use std::{fs, path::Path, time::Duration};

pub const OPEN: &str = "open csv --spec spec.md --angle security --angle cost=cost.md";
pub const STEPS: [&str; 6] = [
    "propose csv candidate-1.md --as ann",
    "propose csv candidate-2.md --as bob",
    "propose csv candidate-3.md --as cyd",
    "cluster csv clustering.md --as dee",
    "audit csv --angle security audit-security.md --as eve",
    "audit csv --angle cost audit-cost.md --as fay",
];

pub fn discuss(line: &str) -> Vec<&str> {
    ["discuss"].into_iter().chain(line.split(' ')).collect()
}

/// A folder of the repository that holds the case's files.
pub fn desk(place: &Place, language: &str) -> Place {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/discussion").join(language);
    for file in fs::read_dir(fixtures).unwrap().map(Result::unwrap) {
        place
            .write(&format!("talk/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    place.at("talk")
}

/// The English case, after so many of its steps.
fn case(steps: usize) -> (World, Place) {
    let (world, owner) = World::board();
    let desk = desk(&owner, "en");
    [OPEN].iter().chain(&STEPS[..steps]).for_each(|line| _ = desk.ok(&discuss(line)));
    (world, desk)
}

pub fn audit(score: u8, block: &str, reason: &str) -> String {
    format!("Score: {score}\nHard block: {block}\nReasons:\n- {reason}\n")
}

#[test]
fn the_worker_is_blocked_whatever_it_scores_and_the_owner_chooses_the_request() {
    for (language, group, signal, kept) in [
        ("en", "in the request", "P95 of an import passes 25 seconds.", "- No token is stored."),
        ("vi", "trong request", "P95 của một lần nhập vượt 25 giây.", "- Không lưu token."),
    ] {
        let (_world, owner) = World::board();
        let desk = desk(&owner, language);
        assert_has!(desk.ok(&discuss(OPEN)), "S4  forbids", "C7");
        STEPS.iter().for_each(|line| _ = desk.ok(&discuss(line)));
        assert_has!(
            desk.ok(&discuss("show csv")),
            "             security        cost\ncandidate-1  2 BLOCKED (S4)  8\ncandidate-2  7               6\ncandidate-3  5               8\n",
            "hard block by security, S4: "
        );
        assert_eq!(desk.json(&["status"])["for_owner"], 1);
        assert_has!(desk.ok(&["owner"]), "discuss decide csv");
        desk.refuses(2, &["answer", "1", "the second"], "discuss decide csv");
        desk.refuses(5, &["add", "Import", "--from", "csv"], "not decided");
        desk.refuses(
            5,
            &discuss("decide csv decision.md --choose candidate-1 --accept-risk"),
            "hard-blocked",
        );
        desk.refuses(2, &discuss("decide csv decision.md"), "exactly one");
        desk.refuses(5, &discuss("decide csv decision.md --choose 2 --as ann"), "only the owner");

        desk.ok(&["discuss", "decide", "csv", "decision.md", "--choose", group]);
        assert_eq!(
            desk.ok(&discuss("list")),
            format!("csv  decided  candidate-2; revisit when: {signal}\n")
        );
        assert_eq!(desk.json(&["owner"])["items"], json!([]));
        assert_has!(desk.ok(&["show", &desk.add(&["Import", "--from", "csv"])]), kept);
        assert_eq!(
            desk.git(&["log", "--format=%an %s", "refs/artel/sessions/eve"]),
            "eve audit: csv: a sealed audit of security"
        );
    }
}

#[test]
fn nothing_sealed_shows_before_its_phase_closes_and_no_brief_names_anyone() {
    let (_world, desk) = case(0);
    let plant = |file: &str, before: &str| {
        desk.write(file, desk.read(file).replacen(before, &format!("{before} MARK-{file}"), 1))
    };
    ["candidate-1.md", "candidate-2.md"].iter().for_each(|file| plant(file, "## Assumes\n-"));
    plant("audit-security.md", "- S4:");
    let seen = |name: &str| {
        let commands = [
            "discuss show csv",
            "discuss list",
            "discuss export csv out",
            "log",
            "status",
            "owner",
        ];
        let mut seen = desk.git(&["log", "-p", "refs/artel/board"]) + &desk.git(&["log", "--all"]);
        for command in
            commands.iter().flat_map(|command| [command.to_string(), format!("{command} --json")])
        {
            seen += &desk.exits(0, &Vec::from_iter(command.split(' ')));
        }
        for file in fs::read_dir(desk.dir.join("out")).unwrap() {
            seen += &fs::read_to_string(file.unwrap().path()).unwrap();
        }
        let brief = desk.ok(&["discuss", "brief", "csv", "--as", name]);
        let named = regex::Regex::new(r"\b(ann|bob|cyd|dee|eve|fay)\b").unwrap();
        assert!(!named.is_match(&brief), "{brief}");
        seen + &brief
    };
    let play = |steps: &[&str]| steps.iter().for_each(|line| _ = desk.ok(&discuss(line)));
    play(&STEPS[..2]);
    assert!(!seen("cyd").contains("MARK"));
    play(&STEPS[2..3]);
    assert_has!(seen("dee"), "MARK-candidate-1", "MARK-candidate-2");
    play(&STEPS[3..5]);
    assert!(!seen("fay").contains("MARK-audit"));
    play(&STEPS[5..]);
    assert_has!(desk.ok(&discuss("show csv")), "MARK-audit");
}

#[test]
fn of_four_who_propose_at_once_one_is_refused() {
    let (_world, desk) = case(0);
    let propose = |name| desk.artel(&["discuss", "propose", "csv", "candidate-1.md", "--as", name]);
    let mut codes = Vec::from_iter(
        race(["a", "b", "c", "d"].map(propose)).iter().map(|output| output.status.code()),
    );
    codes.sort();
    assert_eq!(codes, [0, 0, 0, 5].map(Some));
    desk.refuses(5, &discuss("propose csv candidate-1.md --as e"), "no fourth");
}

#[test]
fn a_brief_keeps_a_place_until_its_participant_has_been_silent() {
    let (world, desk) = case(2);
    desk.refuses(5, &discuss(STEPS[0]), "each participant gives one");
    desk.ok(&discuss("brief csv"));
    desk.ok(&discuss("brief csv --as slow"));
    assert_has!(desk.ok(&discuss("list")), "2 sealed; waits on slow");
    desk.refuses(4, &discuss(STEPS[2]), "waits for slow");
    world.set_clock(Duration::from_mins(21));
    desk.ok(&discuss("brief csv --as cyd"));
    desk.refuses(4, &discuss("propose csv candidate-3.md --as slow"), "waits for cyd");
    assert_eq!(desk.json(&discuss(STEPS[2]))["phase"], "cluster");
}

#[test]
fn an_author_neither_groups_nor_audits_and_an_auditor_has_one_angle() {
    let (_world, desk) = case(3);
    desk.refuses(5, &discuss("cluster csv clustering.md --as ann"), "an author may not cluster");
    desk.ok(&discuss(STEPS[3]));
    desk.refuses(5, &discuss("brief csv --as bob"), "an author may not audit");
    desk.refuses(
        5,
        &discuss("audit csv --angle cost audit-cost.md --as bob"),
        "an author may not audit",
    );
    assert_eq!(desk.json(&discuss("brief csv --as eve"))["angle"], "security");
    desk.refuses(5, &discuss("brief csv --angle cost --as eve"), "one angle");
    desk.ok(&discuss(STEPS[4]));
    desk.refuses(5, &discuss("audit csv --angle cost audit-cost.md --as eve"), "gives one");
    desk.refuses(
        5,
        &discuss("audit csv --angle security audit-security.md --as gus"),
        "each angle has one",
    );
    desk.refuses(5, &discuss("decide csv decision.md --choose 2"), "audits come first");
}

#[test]
fn all_options_blocked_or_a_single_group_sends_the_spec_back() {
    let (_world, desk) = case(5);
    desk.write("blocks.md", desk.read("audit-cost.md").replace("block: no", "block: yes, C1"));
    assert_eq!(desk.json(&discuss("audit csv --angle cost blocks.md --as fay"))["phase"], "respec");
    desk.refuses(5, &discuss("decide csv decision.md --choose 2"), "all options are hard-blocked");
    assert_has!(desk.ok(&["owner"]), "discuss respec csv");
    desk.refuses(5, &discuss("respec csv spec.md"), "says the same");
    desk.refuses(5, &discuss("respec csv spec.md --forbid S1 --as ann"), "not on the crew");
    desk.ok(&discuss("respec csv spec.md --forbid S1"));
    assert_eq!(desk.json(&discuss("show csv"))["options"], json!([]));

    desk.ok(&discuss("brief csv --as ann"));
    desk.write("spec.md", desk.read("spec.md").replace("two people", "three people"));
    desk.ok(&discuss("respec csv spec.md"));
    desk.refuses(5, &discuss(STEPS[0]), "has changed since ann took its brief");
    assert_has!(desk.ok(&discuss("brief csv --as ann")), "S1 (forbids)", "three people");
    STEPS[..3].iter().for_each(|line| _ = desk.ok(&discuss(line)));
    desk.write("one.md", "## Batches (candidate-1, candidate-2, candidate-3)\n");
    assert_has!(desk.ok(&discuss("cluster csv one.md --as dee")), "the spec needs fixing");
}

#[test]
fn a_design_goes_round_three_times_and_then_the_owner_may_accept_the_risk() {
    let shift = Shift::start();
    let (lead, owner) = (desk(&shift.lead, "en"), desk(&shift.owner, "en"));
    lead.ok(&discuss("open plan --spec spec.md --angle security --design candidate-1.md"));
    lead.write("audit.md", audit(2, "yes", "S4: it keeps the token, EARLIER."));
    lead.refuses(5, &discuss("audit plan --angle security audit.md"), "an author");
    for round in 1..=3 {
        assert!(!lead.ok(&discuss("brief plan --as eve")).contains("EARLIER"));
        assert_eq!(
            lead.json(&discuss("audit plan --angle security audit.md --as eve"))["round"],
            round
        );
        if round < 3 {
            assert_has!(lead.ok(&discuss("brief plan")), "Your job: revise", "EARLIER");
            lead.refuses(5, &discuss("revise plan candidate-1.md"), "changes nothing");
            lead.write("candidate-1.md", format!("Draft {round}\n"));
            lead.refuses(5, &discuss("revise plan candidate-1.md --as eve"), "an auditor may not");
            lead.ok(&discuss("revise plan candidate-1.md"));
        }
    }
    assert_has!(lead.ok(&["inbox"]), "Discussion plan needs a revision");
    lead.refuses(5, &discuss("revise plan candidate-2.md"), "no fourth");
    lead.refuses(5, &discuss("audit plan --angle security audit.md --as gus"), "no fourth");
    lead.refuses(5, &discuss("respec plan spec.md --forbid S1"), "only the owner");
    lead.refuses(5, &discuss("decide plan decision.md --accept-risk"), "only the owner");
    owner.refuses(5, &discuss("decide plan decision.md"), "--accept-risk");
    assert_has!(
        owner.ok(&discuss("decide plan decision.md --accept-risk")),
        "accepted risk: security, S4"
    );
}

#[test]
fn findings_on_code_cite_a_file_and_a_line_of_the_change() {
    let shift = Shift::start();
    let (owner, id) = (desk(&shift.owner, "en"), shift.submitted(&shift.one, "import"));
    owner.ok(&discuss(&format!("open code --spec spec.md --angle cost --task {id}")));
    owner.refuses(5, &discuss("brief code --as one"), "an author");
    assert_has!(owner.ok(&discuss("brief code --as eve")), "=== src/import.txt\n    1 +import\n");
    let hand_in = discuss("audit code --angle cost audit.md --as eve");
    for place in ["", "src/import.txt:9", "src/base.txt:1"] {
        owner.write("audit.md", audit(3, "no", &format!("S6: no failed rows {place}")));
        owner.refuses(5, &hand_in, "points at no line of the change");
    }
    owner.write("audit.md", audit(3, "no", "S6: no failed rows at line 1 of import.txt"));
    assert_eq!(owner.json(&hand_in)["phase"], "revise");
    shift.one.refuses(5, &discuss("revise code"), "has not changed");
    shift.one.commit(&[("src/rows.txt", "failed rows\n")]);
    shift.one.ok(&discuss("revise code --commit HEAD"));
    assert_has!(owner.git(&["for-each-ref", "refs/artel-kept"]), &shift.one.rev("HEAD"));
    assert_has!(
        owner.ok(&discuss("brief code --as eve")),
        "=== src/import.txt",
        "=== src/rows.txt"
    );

    owner.ok(&discuss("open root --spec spec.md --commit main"));
    assert_has!(owner.ok(&discuss("brief root --angle operations")), "=== src/base.txt");
}

#[test]
fn export_replaces_only_its_own_untouched_files() {
    let (_world, desk) = case(6);
    let before = desk.read("spec.md");
    desk.write("candidate-2.md", "mine");
    desk.refuses(5, &discuss("export csv ."), "candidate-2.md");
    assert!(!desk.dir.join("discussion.md").exists());
    assert_eq!((desk.read("candidate-2.md").as_str(), desk.read("spec.md")), ("mine", before));

    desk.ok(&discuss("export csv out"));
    desk.ok(&discuss("decide csv decision.md --choose 2"));
    let files = "discussion spec candidate-1 candidate-2 candidate-3 clustered-options audit-security audit-cost decision";
    assert_eq!(
        desk.json(&discuss("export csv out"))["files"],
        json!(Vec::from_iter(files.split(' ').map(|file| format!("{file}.md"))))
    );
    assert_has!(
        desk.read("out/discussion.md"),
        "Decided for candidate-2",
        "| candidate-1 | 2 BLOCKED (S4) | 8 |"
    );
    desk.write("out/decision.md", desk.read("out/decision.md").replace("25", "20"));
    desk.refuses(5, &discuss("export csv out"), "decision.md");
}
