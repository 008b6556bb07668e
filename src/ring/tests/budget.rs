//! Sums of spend, and when a budget halts the crew.

use crate::{
    board::records::Records,
    ring::{
        budget::{Budget, Halt},
        spend::{AgentRun, Total, Usage, runs_since},
    },
};
use jiff::Timestamp;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

/// A run in each second, with an agent, a cost, and ten tokens.
fn runs(runs: &[(&str, Option<f64>)]) -> Vec<AgentRun> {
    let run = |(second, (agent, cost)): (i64, &(&str, Option<f64>))| AgentRun {
        session: agent.parse().unwrap(),
        agent: agent.to_string(),
        job: "work".into(),
        task: None,
        began: at(second),
        ended: at(second),
        usage: Usage {
            input_tokens: Some(9),
            output_tokens: Some(1),
            cost_usd: cost.map(|it| it.try_into().unwrap()),
        },
        cut_short: false,
    };
    (0..).zip(runs).map(run).collect()
}

fn dollars(limit: f64) -> Budget {
    Budget { usd: Some(limit.try_into().unwrap()), tokens: None }
}

#[test]
fn a_limit_halts_exactly_when_it_is_reached() {
    let tenths = runs(&[("a", Some(0.1)); 10]);
    assert_eq!(dollars(1.0).halt(&tenths[1..], at(0)), None);
    assert!(matches!(dollars(1.0).halt(&tenths, at(0)), Some(Halt::Usd { .. })));
    let tokens = |limit| Budget { usd: None, tokens: Some(limit) }.halt(&tenths, at(0));
    assert_eq!([tokens(101), tokens(100)], [None, Some(Halt::Tokens { spent: 100, limit: 100 })]);
}

#[test]
fn trust_ends_for_one_agents_runs_in_a_row_that_had_their_chance() {
    let (silent, honest) = (("a", None), ("b", Some(0.0)));
    let is_halted = |runs: &[AgentRun], since| dollars(1.0).halt(runs, at(since)).is_some();
    let mut mixed = runs(&[silent, honest, silent, honest, silent]);
    assert!(is_halted(&mixed, 0) && !is_halted(&mixed, 1));
    assert_eq!(Budget { usd: None, tokens: Some(99) }.halt(&mixed, at(0)), None);
    mixed[2].cut_short = true;
    assert!(!is_halted(&mixed, 0));
    assert!(!is_halted(&runs(&[silent, silent, ("a", Some(0.0)), silent]), 0));
}

#[test]
fn a_sum_never_passes_an_unknown_cost_off_as_zero() {
    let total = |costs: &[Option<f64>]| {
        let all = runs(&Vec::from_iter(costs.iter().map(|cost| ("a", *cost))));
        Total::of(all.iter().map(|run| run.usage)).to_string()
    };
    assert_eq!(total(&[None]), "cost unknown, 10 tokens");
    assert_eq!(total(&[None, Some(0.004)]), "at least $0.004, 20 tokens");
    assert_eq!(total(&[Some(0.0)]), "$0.00, 10 tokens");
}

#[test]
fn a_run_is_recorded_once_and_read_back_by_its_end() {
    let (mut records, all) = (Records::default(), runs(&[("a", None); 3]));
    all.iter().chain(&all[1..]).for_each(|run| run.record(&mut records).unwrap());
    assert_eq!(runs_since(&records, at(1)).unwrap(), [all[2].clone(), all[1].clone()]);
}
