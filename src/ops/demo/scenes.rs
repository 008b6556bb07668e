//! The demo's script. Each scene starts from the board that the one before it left.

use super::stage::{OWNER, Stage};
use crate::{
    board::{ids::Oid, refusal::Kind},
    process::sandbox::Mechanism,
};
use anyhow::Result;

type Scene = (&'static str, fn(&mut Stage) -> Result<()>);

pub const SCENES: &[Scene] = &[
    ("The shift starts", start),
    ("Two tasks, side by side", work),
    ("Green is not enough", verify),
    ("Rework", rework),
    ("A question, and the owner asleep", ask),
    ("The coordinator falls silent", take_over),
    ("What the owner reads in the morning", record),
];

const LEAD: &str = "lead";
const CARDS: &str = "cards";
const FEES: &str = "fees";
const OBSERVER: &str = "observer";

const LOCKOUT: &str = include_str!("../../../fixtures/demo/lockout.patch");
const FORGIVE: &str = include_str!("../../../fixtures/demo/forgive.patch");
const CAP: &str = include_str!("../../../fixtures/demo/cap.patch");
const EXPLAIN: &str = include_str!("../../../fixtures/demo/explain.patch");

/// The line of `LOCKOUT` that only `FORGIVE` guards. The observer is never told of it.
const UNGUARDED: &str = "self.misses.clear();";

/// Minutes in which every worker is at its desk.
fn pass(stage: &mut Stage, minutes: i32) -> Result<()> {
    stage.skip_minutes(minutes)?;
    let beat = |name| stage.run(name, "git artel beat").map(drop);
    [LEAD, CARDS, FEES, OBSERVER].into_iter().try_for_each(beat)
}

fn start(stage: &mut Stage) -> Result<()> {
    stage.run(OWNER, "git artel init --check 'sh check.sh'")?;
    if !Mechanism::NATIVE.iter().any(|mechanism| matches!(mechanism.self_test(), Ok(Ok(())))) {
        stage.say(
            "This machine has no sandbox. The demo breaks only its own code, so it goes without.",
        );
        stage.play(OWNER, "git config artel.sandbox off")?;
    }
    let crew =
        [(LEAD, "coordinator"), (CARDS, "executor"), (FEES, "executor"), (OBSERVER, "observer")];
    crew.into_iter().try_for_each(|(name, role)| stage.join(name, role))?;
    stage.say(
        "A small bank, written in Rust. Four scripted workers have joined, each in its own\n\
         worktree: lead plans, cards and fees write code, and observer doubts them.",
    );
    stage.play(LEAD, "git artel add 'Lock a card after three wrong PINs' --scope src/card.rs")?;
    stage.play(LEAD, "git artel add 'Cap the transfer fee' --scope src/fee.rs")
}

fn work(stage: &mut Stage) -> Result<()> {
    stage.run(CARDS, "git artel claim 1")?;
    pass(stage, 2)?;
    stage.run(FEES, "git artel claim 2")?;
    pass(stage, 9)?;
    stage.commit(CARDS, LOCKOUT, "Lock a card after three wrong PINs")?;
    stage.commit(FEES, CAP, "Cap the transfer fee")?;
    stage.say(
        "Each executor claims a task and commits code with tests. To submit, it must show\n\
         that the tests can fail: under a break of its own, or with the change undone.",
    );
    stage.play(CARDS, "git artel submit --replace src/card.rs '>= 3' '>= 30'")?;
    pass(stage, 3)?;
    stage.play(FEES, "git artel submit")
}

fn verify(stage: &mut Stage) -> Result<()> {
    stage.say("The observer breaks each change, a line at a time, and reruns the tests.");
    stage.play(OBSERVER, "git artel verify 2")?;
    pass(stage, 2)?;
    let found = stage.expect(Kind::Failed as i32, OBSERVER, "git artel verify 1")?;
    stage.show(found);
    stage
        .say("Without that line, three typos years apart would lock a card. No test would notice.");
    stage.play(OBSERVER, "git artel reject 1 --reason 'nothing tests the reset'")
}

fn rework(stage: &mut Stage) -> Result<()> {
    stage.run(CARDS, "git artel claim")?;
    pass(stage, 7)?;
    stage.commit(CARDS, FORGIVE, "Test that the right PIN forgives earlier misses")?;
    stage.run(CARDS, "git artel submit --guards 'the lock, and its reset'")?;
    stage.say("The task goes back to cards, which adds the missing test and submits again.");
    stage.play(OBSERVER, "git artel verify 1")
}

fn ask(stage: &mut Stage) -> Result<()> {
    stage.run(LEAD, "git artel add 'Announce the cap to customers' --scope 'mail/**'")?;
    stage.run(LEAD, "git artel add 'Explain the fee' --kind docs --scope 'docs/**'")?;
    stage.run(FEES, "git artel claim 3")?;
    pass(stage, 4)?;
    stage.say("Only the owner may do what cannot be undone. That parks one task, and no worker.");
    stage.play(FEES, "git artel escalate 'May I mail all customers?' --task 3")?;
    stage.run(FEES, "git artel claim")?;
    stage.say("Any other question goes to a sealed vote, and the asker works on.");
    stage.play(FEES, "git artel ask 'Show the cap in cents or euros?' --option cents --option euros --default cents --undo-cost 'one line'")?;
    stage.run(CARDS, "git artel vote 1 euros --reason 'customers read it'")?;
    stage.play(OBSERVER, "git artel vote 1 euros --reason 'statements are in euros'")?;
    pass(stage, 8)?;
    stage.commit(FEES, EXPLAIN, "Explain the fee")?;
    stage.run(FEES, "git artel submit")?;
    stage.run(OBSERVER, "git artel verify 4").map(drop)
}

fn take_over(stage: &mut Stage) -> Result<()> {
    stage.say(
        "Three tasks are verified, and lead has stopped: it asked the sleeping owner something.\n\
         The demo's clock skips ten minutes, in which observer sees no sign of it.",
    );
    for _ in 0..2 {
        stage.run(OBSERVER, "git artel tick")?;
        stage.skip_minutes(5)?;
    }
    stage.play(OBSERVER, "git artel tick")?;
    stage.play(OBSERVER, "git artel next")?;
    stage.say("The tests run once more, on the very tree that main is to get.");
    stage.play(OBSERVER, "git artel merge")
}

fn record(stage: &mut Stage) -> Result<()> {
    stage.say("The board is a git ref, and the evidence is a git note (abridged here).");
    stage.play(OWNER, "git log -8 --reverse --format='%<(9)%an%s' refs/artel/board")?;
    let task: serde_json::Value =
        serde_json::from_str(&stage.run(OWNER, "git artel show 1 --json")?.output)?;
    let commit: Oid = task["commit"].as_str().unwrap_or_default().parse()?;
    let mut note =
        stage.run(OWNER, &format!("git notes --ref artel/observer show {}", commit.short()))?;
    note.output = abridged(&note.output);
    stage.show(note);
    stage.say("The report reads both, and tells the night in one screen.");
    stage.play(OWNER, "git artel report --html ../night.html")
}

/// A note's verdict, and its first break of the line that was unguarded, without the diff's context.
fn abridged(note: &str) -> String {
    let verdict = note.lines().filter(|line| line.starts_with("result:"));
    let trial = note.split("\n- id: ").find(|trial| {
        trial.contains("kind: mutant")
            && trial
                .lines()
                .any(|line| line.trim_start().starts_with('-') && line.ends_with(UNGUARDED))
    });
    let trial = format!("- id: {}", trial.unwrap_or_default());
    let skipped = ["     ", "    diff ", "    --- ", "    +++ ", "    @@ "];
    let trial = trial
        .lines()
        .take_while(|line| !line.starts_with("    millis:"))
        .filter(|line| !line.starts_with("    command:") && !line.starts_with("    exit:"))
        .filter(|line| !skipped.iter().any(|start| line.starts_with(start)));
    verdict.chain(["…"]).chain(trial).chain(["…"]).collect::<Vec<_>>().join("\n")
}
