//! Clones that write at the same moment, or from old copies.

use super::{Net, land};
use crate::world::{Place, printed, race};

fn eight_executors(net: &Net) -> Vec<Place> {
    (0..8).map(|nth| net.session(&format!("e{nth}"), "executor")).collect()
}

fn race_for_one_task(rounds: usize) {
    let net = Net::shared();
    let crew = eight_executors(&net);
    for round in 0..rounds {
        let id = net.owner.add(&[&format!("Round {round}")]);
        let outputs = race(crew.iter().map(|one| one.artel(&["claim", &id])));
        let with = |code| (0..8).filter(|&nth| outputs[nth].status.code() == Some(code)).collect();
        let (won, lost): (Vec<usize>, Vec<usize>) = (with(0), with(4));
        let said: String = outputs.iter().map(printed).collect();
        assert_eq!((won.len(), lost.len()), (1, 7), "round {round}:\n{said}");
        for one in &crew {
            assert_eq!(one.json(&["show", &id])["holder"], format!("e{}", won[0]));
        }
        net.owner.ok(&["drop", &id]);
    }
}

#[test]
fn of_eight_clones_that_race_for_a_task_one_wins() {
    race_for_one_task(2);
}

#[test]
#[ignore = "takes minutes"]
fn of_eight_clones_one_wins_in_each_of_200_rounds() {
    race_for_one_task(200);
}

#[test]
fn eight_clones_that_claim_eight_tasks_all_succeed() {
    let net = Net::shared();
    let crew = eight_executors(&net);
    let ids: Vec<String> = (0..8).map(|nth| net.owner.add(&[&format!("Task {nth}")])).collect();
    for output in race(crew.iter().zip(&ids).map(|(one, id)| one.artel(&["claim", id]))) {
        assert!(output.status.success(), "{}", printed(&output));
    }
    net.owner.ok(&["sync"]);
    for (nth, id) in ids.iter().enumerate() {
        assert_eq!(net.owner.json(&["show", id])["holder"], format!("e{nth}"));
    }
}

#[test]
fn an_old_copy_with_a_clock_ahead_cannot_reopen_a_merged_task() {
    let net = Net::shared();
    let skewed = |name: &str, seconds: &str| {
        net.wire.write(name, seconds);
        net.session(name, "executor").with_env("ARTEL_CLOCK", net.wire.dir.join(name))
    };
    let lead = net.owner.join("lead", "coordinator");
    let id = lead.add(&["Greet"]);
    let (behind, ahead) = (skewed("behind", "-86400"), skewed("ahead", "86400"));
    land(&id, "hello", [&behind, &lead, &lead]);
    assert_eq!(ahead.state(&id), "open");
    ahead.exits(5, &["claim", &id]);
    for clone in [&ahead, &lead, &behind, &ahead] {
        clone.ok(&["sync"]);
        assert_eq!(clone.rev("refs/artel/board"), net.hub.rev("refs/artel/board"));
        assert_eq!(clone.state(&id), "merged");
    }
}
