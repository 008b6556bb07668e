//! The demo's script. Each scene starts from the board that the one before it left.

use super::repo::{DemoRepo, OWNER};
use crate::{
    board::{ids::Oid, refusal::Kind},
    process::sandbox::Mechanism,
};
use anyhow::Result;

type Scene = (&'static str, fn(&mut DemoRepo) -> Result<()>);

pub const SCENES: &[Scene] = &[
    ("The shift starts", start),
    ("Two tasks, side by side", work),
    ("Green is not enough", verify),
    ("Rework", rework),
    ("A question, and the owner asleep", ask),
    ("The coordinator falls silent", take_over),
    ("The goal is met", finish),
    ("What the owner reads in the morning", record),
];

const LEAD: &str = "lead";
const CARDS: &str = "cards";
const FEES: &str = "fees";
const OBSERVER: &str = "observer";

const GOAL: &str = "git artel goal 'Lock a card after three wrong PINs. Cap the transfer fee, and tell customers.'";

const LOCKOUT: &str = include_str!("../../../fixtures/demo/lockout.patch");
const FORGIVE: &str = include_str!("../../../fixtures/demo/forgive.patch");
const CAP: &str = include_str!("../../../fixtures/demo/cap.patch");
const EXPLAIN: &str = include_str!("../../../fixtures/demo/explain.patch");

/// The line of `LOCKOUT` that has no test until `FORGIVE` adds one. The script does not point the
/// observer to it: `verify` has to find it.
const UNGUARDED: &str = "self.misses.clear();";

/// Advances the clock, and has every worker beat so that none looks silent.
fn work_for_minutes(repo: &mut DemoRepo, minutes: i32) -> Result<()> {
    repo.skip_minutes(minutes)?;
    let beat = |name| repo.run(name, "git artel beat").map(drop);
    [LEAD, CARDS, FEES, OBSERVER].into_iter().try_for_each(beat)
}

fn start(repo: &mut DemoRepo) -> Result<()> {
    repo.run(OWNER, "git artel init --check 'sh check.sh'")?;
    if !Mechanism::NATIVE.iter().any(|mechanism| matches!(mechanism.self_test(), Ok(Ok(())))) {
        repo.narrate(
            "This machine has no sandbox. The demo breaks only its own code, so it goes without.",
        );
        repo.run_and_show(OWNER, "git config artel.sandbox off")?;
    }
    let crew =
        [(LEAD, "coordinator"), (CARDS, "executor"), (FEES, "executor"), (OBSERVER, "observer")];
    crew.into_iter().try_for_each(|(name, role)| repo.join(name, role))?;
    repo.narrate(
        "A small bank, written in Rust. Four scripted workers have joined, each in its own\n\
         worktree: lead plans, cards and fees write code, and observer doubts them.",
    );
    repo.narrate(
        "The owner says what is wanted, and goes to bed. Cutting it into tasks is lead's job.",
    );
    repo.run_and_show(OWNER, GOAL)?;
    repo.run_and_show(LEAD, "git artel next")?;
    repo.run_and_show(
        LEAD,
        "git artel add 'Lock a card after three wrong PINs' --scope src/card.rs",
    )?;
    repo.run_and_show(LEAD, "git artel add 'Cap the transfer fee' --scope src/fee.rs")
}

fn work(repo: &mut DemoRepo) -> Result<()> {
    repo.run(CARDS, "git artel claim 1")?;
    work_for_minutes(repo, 2)?;
    repo.run(FEES, "git artel claim 2")?;
    work_for_minutes(repo, 9)?;
    repo.commit(CARDS, LOCKOUT, "Lock a card after three wrong PINs")?;
    repo.commit(FEES, CAP, "Cap the transfer fee")?;
    repo.narrate(
        "Each executor claims a task and commits code with tests. To submit, it must show\n\
         that the tests can fail: under a break of its own, or with the change undone.",
    );
    repo.run_and_show(CARDS, "git artel submit --replace src/card.rs '>= 3' '>= 30'")?;
    work_for_minutes(repo, 3)?;
    repo.run_and_show(FEES, "git artel submit")
}

fn verify(repo: &mut DemoRepo) -> Result<()> {
    repo.narrate("The observer breaks each change, a line at a time, and reruns the tests.");
    repo.run_and_show(OBSERVER, "git artel verify 2")?;
    work_for_minutes(repo, 2)?;
    let found = repo.expect(Kind::Failed as i32, OBSERVER, "git artel verify 1")?;
    repo.show(found);
    repo.narrate(
        "Without that line, three typos years apart would lock a card. No test would notice.",
    );
    repo.run_and_show(OBSERVER, "git artel reject 1 --reason 'nothing tests the reset'")
}

fn rework(repo: &mut DemoRepo) -> Result<()> {
    repo.run(CARDS, "git artel claim")?;
    work_for_minutes(repo, 7)?;
    repo.commit(CARDS, FORGIVE, "Test that the right PIN forgives earlier misses")?;
    repo.run(CARDS, "git artel submit --guards 'the lock, and its reset'")?;
    repo.narrate("The task goes back to cards, which adds the missing test and submits again.");
    repo.run_and_show(OBSERVER, "git artel verify 1")
}

fn ask(repo: &mut DemoRepo) -> Result<()> {
    repo.run(LEAD, "git artel add 'Announce the cap to customers' --scope 'mail/**'")?;
    repo.run(LEAD, "git artel add 'Explain the fee' --kind docs --scope 'docs/**'")?;
    repo.run(FEES, "git artel claim 3")?;
    work_for_minutes(repo, 4)?;
    repo.narrate(
        "Only the owner may do what cannot be undone. That parks one task, and no worker.",
    );
    repo.run_and_show(FEES, "git artel escalate 'May I mail all customers?' --task 3")?;
    repo.run(FEES, "git artel claim")?;
    repo.narrate("Any other question goes to a sealed vote, and the asker works on.");
    repo.run_and_show(FEES, "git artel ask 'Show the cap in cents or euros?' --option cents --option euros --default cents --undo-cost 'one line'")?;
    repo.run(CARDS, "git artel vote 1 euros --reason 'customers read it'")?;
    repo.run_and_show(OBSERVER, "git artel vote 1 euros --reason 'statements are in euros'")?;
    work_for_minutes(repo, 8)?;
    repo.commit(FEES, EXPLAIN, "Explain the fee")?;
    repo.run(FEES, "git artel submit")?;
    repo.run(OBSERVER, "git artel verify 4").map(drop)
}

fn take_over(repo: &mut DemoRepo) -> Result<()> {
    repo.narrate(
        "Three tasks are verified, and lead has stopped: it asked the sleeping owner something.\n\
         The demo's clock skips ten minutes, in which observer sees no sign of it.",
    );
    for _ in 0..2 {
        repo.run(OBSERVER, "git artel tick")?;
        repo.skip_minutes(5)?;
    }
    repo.run_and_show(OBSERVER, "git artel tick")?;
    repo.run_and_show(OBSERVER, "git artel next")?;
    repo.narrate("The tests run once more, on the very tree that main is to get.");
    repo.run_and_show(OBSERVER, "git artel merge")
}

fn finish(repo: &mut DemoRepo) -> Result<()> {
    repo.narrate("No task can go on, so whoever coordinates weighs what landed against the goal.");
    repo.run_and_show(OBSERVER, "git artel next")?;
    repo.run(OBSERVER, "git artel goal --met 'Both landed, and the docs tell customers.'")?;
    repo.narrate("It calls the goal met. That ends the night for every session.");
    let done = repo.expect(Kind::Nothing as i32, CARDS, "git artel next")?;
    repo.show(done);
    Ok(())
}

fn record(repo: &mut DemoRepo) -> Result<()> {
    repo.narrate("The board is a git ref, and the evidence is a git note (abridged here).");
    repo.run_and_show(OWNER, "git log -9 --reverse --format='%<(9)%an%s' refs/artel/board")?;
    let task: serde_json::Value =
        serde_json::from_str(&repo.run(OWNER, "git artel show 1 --json")?.output)?;
    let commit: Oid = task["commit"].as_str().unwrap_or_default().parse()?;
    let mut note =
        repo.run(OWNER, &format!("git notes --ref artel/observer show {}", commit.short()))?;
    note.output = abridged(&note.output);
    repo.show(note);
    repo.narrate("The report reads both, and tells the night in one screen.");
    repo.run_and_show(OWNER, "git artel report --html ../night.html")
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
