//! Snapshots of what users read: lists, verdicts, merges, refusals and the report.

use crate::world::{Place, Shift, World, text};
use regex::Regex;
use std::path::PathBuf;

/// Reports each `tests/*.sh` in TAP.
const CHECK: &str = "for t in tests/*.sh; do sh $t && echo ok - $t || { echo not ok - $t; red=1; }; done; echo 1..9; exit $red";
const FLAT_FEE: &str = "fee() {\n  echo 5\n}\n";
const FREE_FROM_50: &str =
    "fee() {\n  if [ $1 -ge 50 ]; then\n    echo 0\n    return\n  fi\n  echo 5\n}\n";

/// Patterns for what differs between runs or machines, each with its replacement.
const MASKS: &[(&str, &str)] = &[
    // Progress is printed only by a run that is slow.
    (r"(?m)^! progress: .*\n", ""),
    (r"\b[0-9a-f]{64}\.log", "[hash].log"),
    (r"(?m)^sandbox: .*", "sandbox: [mechanism]"),
    (r"\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun) \d+ \w{3} \d\d:\d\d", "[date] [time]"),
    (r"\b\d\d-\d\d \d\d:\d\d", "[date] [time]"),
    (r"\b\d\d:\d\d\b", "[time]"),
    (r"(?m)^Verifying: \w+ (.*) and \w+", "Verifying: [duration] $1 and [duration]"),
    // The column after a duration moves with its length.
    (r"(?m)\bsilent (\d+(ms|[hms]))+ *$", "silent [duration]"),
    (r"\bsilent (\d+(ms|[hms]))+ +", "silent [duration]  "),
];

/// Commands with what they printed. A line of stderr begins with `!`.
struct Transcript {
    root: PathBuf,
    text: String,
}

impl Transcript {
    fn new(world: &World) -> Transcript {
        Transcript { root: world.path("project").parent().unwrap().into(), text: String::new() }
    }

    /// Runs `git artel` with the arguments in `line`, which are split as a shell splits them.
    fn run(&mut self, place: &Place, line: &str) {
        let words = shlex::split(line).unwrap();
        let output =
            place.artel(&Vec::from_iter(words.iter().map(String::as_str))).output().unwrap();
        let folder = place.dir.file_name().unwrap().to_str().unwrap();
        let who = folder.trim_start_matches("project-artel-").replace("project", "owner");
        self.text += &format!("{who}$ git artel {line}\n{}", text(&output.stdout));
        let stderr = text(&output.stderr);
        self.text.extend(stderr.lines().map(|it| format!("! {it}").trim_end().to_owned() + "\n"));
        match output.status.code().unwrap() {
            0 => self.text += "\n",
            code => self.text += &format!("[exit {code}]\n\n"),
        }
    }

    /// The text with its masks. Hashes are masked only if they name commits of `repository`, so the
    /// ids of breaks, which must not vary, stay.
    fn masked(&self, repository: &Place) -> String {
        let commits = repository.git(&["rev-list", "--all", "--reflog"]);
        let text = self.text.replace(self.root.to_str().unwrap(), "[tmp]");
        let hash = Regex::new(r"\b[0-9a-f]{7,64}\b").unwrap();
        let text = hash.replace_all(&text, |found: &regex::Captures| {
            let is_commit = commits.lines().any(|commit| commit.starts_with(&found[0]));
            if is_commit { "[commit]".into() } else { found[0].to_owned() }
        });
        MASKS.iter().fold(text.into(), |text: String, (pattern, mask)| {
            Regex::new(pattern).unwrap().replace_all(&text, *mask).into()
        })
    }
}

/// The usual crew, on a project with one tested shell function.
fn shop() -> (Shift, Transcript) {
    let (world, owner) = World::project();
    owner.commit(&[("src/fee.sh", FLAT_FEE), ("tests/flat.sh", &fee_test(10, 5))]);
    owner.ok(&["init", "--check", CHECK]);
    let transcript = Transcript::new(&world);
    (Shift::on(world, owner), transcript)
}

fn fee_test(total: u32, fee: u32) -> String {
    format!(". src/fee.sh; [ \"$(fee {total})\" = {fee} ]\n")
}

#[test]
fn a_new_board_and_its_lists() {
    let (world, owner) = World::project();
    let mut said = Transcript::new(&world);
    said.run(&owner, "init --check 'sh check.sh'");
    said.run(&owner, "status");
    said.run(&owner, "list");
    said.run(&owner, "join lead");
    said.run(&owner, "join dev");
    let (lead, dev) = (world.place("project-artel-lead"), world.place("project-artel-dev"));
    said.run(&lead, "add 'Limit logins' --scope 'src/auth/**' --body 'At most five a minute.'");
    said.run(&lead, "add 'Document the limit' --kind docs --after 1");
    said.run(&lead, "add 'Fix the crash on empty carts' --priority 0");
    said.run(&lead, "add 'Support fax orders'");
    said.run(&lead, "drop 4 --reason 'Nobody has a fax'");
    said.run(&lead, "add 'Lock accounts' --scope src/auth/lock.rs");
    said.run(&dev, "next");
    said.run(&dev, "claim 1");
    said.run(&dev, "note 1 'The limit is also read at start-up'");
    said.run(&dev, "status");
    for line in
        ["list", "ready", "show 1", "show 2", "show 4", "log", "list --state claimed --json"]
    {
        said.run(&owner, line);
    }
    said.run(&lead, "drop 3");
    said.run(&owner, "ready");
    insta::assert_snapshot!("lists", said.masked(&owner));
}

#[test]
fn a_task_with_a_survivor_is_rejected_verified_merged_and_reported() {
    let (Shift { owner, lead, one, eye, world: _world, .. }, mut said) = shop();
    lead.add(&["Ship free from 50", "--scope", "src/fee.sh", "--scope", "tests/**"]);
    one.ok(&["claim"]);
    one.commit(&[("src/fee.sh", FREE_FROM_50), ("tests/free.sh", &fee_test(80, 0))]);
    said.run(&one, "submit --guards 'free shipping'");
    said.run(&eye, "verify");
    said.run(&eye, "reject 1 --reason 'Test an order of exactly 50'");
    said.run(&one, "claim");
    one.commit(&[("tests/fifty.sh", &fee_test(50, 0))]);
    said.run(&one, "submit --guards 'free shipping, from exactly 50'");
    said.run(&eye, "verify");
    said.run(&lead, "merge");
    said.run(&owner, "show 1 --caught");
    insta::assert_snapshot!("verdicts", said.masked(&owner));

    said.text.clear();
    lead.add(&["Deploy the new fees"]);
    said.run(&one, "escalate 'May I deploy to staging?' --task 2");
    said.run(&owner, "report");
    said.run(&owner, "answer 1 Yes");
    insta::assert_snapshot!("report", said.masked(&owner));
}

#[test]
fn a_survivor_is_waived_and_a_conflict_goes_back_to_its_holder() {
    let (Shift { owner, lead, one, eye, world: _world, .. }, mut said) = shop();
    lead.add(&["Ship free from 50"]);
    one.ok(&["claim"]);
    one.commit(&[("src/fee.sh", FREE_FROM_50), ("tests/free.sh", &fee_test(80, 0))]);
    one.ok(&["submit"]);
    let verdict = eye.json_exits(6, &["verify"]);
    let survivor = verdict["survivors"][0]["id"].as_str().unwrap();
    said.run(&lead, "merge 1");
    said.run(&eye, &format!("waive 1 {survivor} --reason 'No order totals exactly 50'"));
    owner.commit(&[("src/fee.sh", "fee() { echo 5; }\n")]);
    said.run(&lead, "merge");
    said.run(&owner, "report");
    insta::assert_snapshot!("waiver_and_conflict", said.masked(&owner));
}

#[test]
fn refusals_say_why_and_what_to_do_next() {
    let (Shift { owner, lead, one, two, eye, world }, mut said) = shop();
    let (outside, boardless) = (world.place("outside"), world.place("boardless"));
    boardless.git(&["init", "-q"]);
    boardless.fill();
    said.run(&outside, "status");
    said.run(&boardless, "status");
    for line in ["stauts", "show", "show 7", "show 7 --json", "list --state done", "config chek"] {
        said.run(&owner, line);
    }
    said.run(&owner, "watch");
    said.run(&one, "next");
    said.run(&one, "claim");
    said.run(&one, "submit");
    said.run(&one, "add 'A task of my own'");
    said.run(&eye, "verify");
    said.run(&lead, "merge");
    said.run(&lead, "config check true");

    lead.add(&["Ship free from 50", "--scope", "src/fee.sh", "--scope", "tests/**"]);
    lead.add(&["Raise the fee", "--scope", "src/fee.sh"]);
    lead.add(&["Announce free shipping", "--after", "1"]);
    one.ok(&["claim", "1"]);
    said.run(&lead, "add 'Raise the fee'");
    for line in ["claim 1", "claim 2", "claim 3", "release 1"] {
        said.run(&two, line);
    }
    said.run(&eye, "claim 2");
    said.run(&one, "submit");
    one.write("src/fee.sh", FREE_FROM_50);
    said.run(&one, "submit");
    one.commit(&[]);
    said.run(&one, "submit");
    one.commit(&[("tests/free.sh", &fee_test(80, 1))]);
    said.run(&one, "submit");
    one.commit(&[("src/base.txt", "changed\n")]);
    said.run(&one, "submit");
    insta::assert_snapshot!("refusals", said.masked(&owner));
}
