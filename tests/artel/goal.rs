//! `goal`, and what `next` and the keepers make of it.

use crate::{
    assert_has,
    unattended::Night,
    world::{Shift, eventually},
};

const WAIT: &[&str] = &["next", "--timeout", "0s"];

#[test]
fn a_goal_is_planned_then_weighed_against_what_landed_and_ends_in_done() {
    let shift = Shift::start();
    let Shift { owner, lead, one, .. } = &shift;
    owner.git(&["config", "artel.notify", r#"echo "$ARTEL_EVENT $ARTEL_TEXT" >>../news"#]);
    owner.refuses(3, &["goal"], "no goal");
    lead.refuses(5, &["goal", "Rest"], "only the owner");
    owner.write("../goal.md", "\u{feff}# Tonight\r\n\r\nGreet \x1b[2Jthe user\r\n");
    owner.with_input(shift.world.path("goal.md")).ok(&["goal", "-"]);

    let plan = lead.ok(&["next"]);
    assert_has!(&plan, "plan: cut the goal", "\n> # Tonight\n", "the user\n", "includes its tests");
    assert!(!plan.contains(['\x1b', '\r']), "{plan:?}");
    let id = shift.verified(one, "greet");
    lead.refuses(5, &["goal", "--met", "Soon"], "task 1 is still verified");
    lead.ok(&["merge", &id]);
    assert_has!(lead.ok(WAIT), "is the goal met?", "landed:\n  task 1: greet\n");

    lead.ok(&["goal", "--met", "It greets"]);
    assert_eq!(one.json_exits(3, &["next", "--wait"])["action"], "done");
    assert_has!(owner.ok(&["goal"]), "goal (met)", "It greets");
    shift.merged(one, "wave");
    assert_eq!(lead.json_exits(3, &["next"])["action"], "done");
    eventually("both ends were told", || {
        owner.read("../news") == "done the goal is met: It greets\n".repeat(2)
    });
}

#[test]
fn a_coordinator_that_does_nothing_is_asked_three_times_and_then_the_owner_is() {
    let Shift { owner, lead, world: _world, .. } = Shift::start();
    owner.ok(&["goal", "Greet"]);
    for item in ["1", "2"] {
        // Looking without a wait is no further turn.
        (0..2).for_each(|_| assert_has!(lead.ok(&["next"]), "plan: "));
        (0..2).for_each(|_| assert_has!(lead.ok(WAIT), "plan: "));
        assert_has!(lead.exits(3, WAIT), "idle");
        assert_has!(owner.ok(&["owner"]), "asked to plan 3 times");
        owner.ok(&["answer", item, "Try again"]);
        lead.ok(&["ack", &format!("board:{item}")]);
    }
}

#[test]
fn keepers_ask_a_lazy_coordinator_again_and_stop_when_the_goal_is_met() {
    let night = Night::new();
    let agent = r#"echo $ARTEL_ACTION >>"$MISHAPS/runs"
        [ "$(grep -c . "$MISHAPS/runs")" -lt 3 ] || git artel goal --met 'Nothing to do'"#;
    let up = ["up", "--headless", "--executors", "1", "--command", agent];
    night.owner.refuses(2, &[&up[..], &["--goal", " "]].concat(), "the goal is empty");
    night.owner.ok(&[&up[..], &["--goal", "Rest"]].concat());
    night.wait_until_down(&["coordinator-1", "observer-1", "executor-1"]);
    assert_eq!(night.file("runs"), "plan\nplan\nplan\n");
    assert_has!(night.owner.ok(&["report"]), "Needs you: none");
    assert_has!(night.owner.exits(0, &["up"]), "the goal is met, so the keepers stop at once");
    night.wait_until_down(&["coordinator-1", "observer-1", "executor-1"]);
    night.owner.ok(&["up", "--goal", "Rest again"]);
    eventually("the same agent planned", || night.file("runs").lines().count() == 4);
}

#[test]
fn a_long_goal_reaches_a_keepers_agent_whole_and_prime_says_where_the_rest_is() {
    let night = Night::new();
    let goal = "word ".repeat(12_000) + "and no more";
    let agent = r#"printf %s "$ARTEL_PROMPT" >"$MISHAPS/prompt"; git artel prime >"$MISHAPS/primed"
        git artel goal --met 'It is read'"#;
    night.owner.ok(&["up", "--headless", "--executors", "1", "--command", agent, "--goal", &goal]);
    night.wait_until_down(&["coordinator-1"]);
    assert!(night.file("prompt").contains(&goal));
    assert_has!(night.file("primed"), "…\nread all of it first: git artel next\n");
}
