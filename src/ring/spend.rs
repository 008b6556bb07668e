//! What models have cost: the usage of each run of an agent, its record on a session's ref, and sums.
//!
//! Every figure is the agent's own. One that it did not give is `None`, and is never counted as zero.

use crate::board::{
    ids::{Name, TaskId},
    journal::Verb,
    records::Records,
};
use anyhow::{Error, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

const LAST: &str = "runs/last.yaml";

/// An amount of US dollars. It is kept in billionths, so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Dollars(u64);

impl Dollars {
    const PARTS: f64 = 1e9;

    pub fn minus(self, other: Dollars) -> Dollars {
        Dollars(self.0.saturating_sub(other.0))
    }

    /// The plain number, as another program takes it.
    pub fn number(self) -> String {
        f64::from(self).to_string()
    }
}

impl TryFrom<f64> for Dollars {
    type Error = Error;
    fn try_from(amount: f64) -> Result<Dollars> {
        ensure!((0.0..=1e9).contains(&amount), "{amount} is no amount of dollars");
        Ok(Dollars((amount * Dollars::PARTS).round() as u64))
    }
}

impl From<Dollars> for f64 {
    fn from(amount: Dollars) -> f64 {
        amount.0 as f64 / Dollars::PARTS
    }
}

impl FromStr for Dollars {
    type Err = Error;
    fn from_str(text: &str) -> Result<Dollars> {
        text.trim().trim_start_matches('$').parse::<f64>()?.try_into()
    }
}

/// To the cent, but an amount below a cent is shown whole, so that it does not look like nothing.
impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match f64::from(*self) {
            amount if amount > 0.0 && amount < 0.01 => write!(f, "${amount}"),
            amount => write!(f, "${amount:.2}"),
        }
    }
}

/// What an agent says that it has used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// All that the model read, from a cache or not.
    pub input_tokens: Option<u64>,
    /// All that it wrote, with its reasoning.
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<Dollars>,
}

impl Usage {
    pub fn tokens(self) -> Option<u64> {
        sum(self.input_tokens, self.output_tokens)
    }

    pub fn plus(self, other: Usage) -> Usage {
        let parts = |usage: Usage| usage.cost_usd.map(|cost| cost.0);
        Usage {
            input_tokens: sum(self.input_tokens, other.input_tokens),
            output_tokens: sum(self.output_tokens, other.output_tokens),
            cost_usd: sum(parts(self), parts(other)).map(Dollars),
        }
    }

    /// Takes from `other` what is unknown here.
    pub fn or(self, other: Usage) -> Usage {
        let tokens = if self.tokens().is_some() { self } else { other };
        Usage { cost_usd: self.cost_usd.or(other.cost_usd), ..tokens }
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Total::of([*self]).fmt(f)
    }
}

fn sum(one: Option<u64>, other: Option<u64>) -> Option<u64> {
    one.into_iter().chain(other).reduce(u64::saturating_add)
}

/// One run of an agent: a keeper's launch, or a launched participant's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentRun {
    /// The session, or the participant.
    pub session: Name,
    /// Tells agents apart, without giving away a command line, which may hold a key.
    pub agent: String,
    /// The action of `next`, or `discuss`.
    pub job: String,
    pub task: Option<TaskId>,
    pub began: Timestamp,
    pub ended: Timestamp,
    #[serde(flatten)]
    pub usage: Usage,
    /// It was stopped, or refused by its service, so it may have had no chance to give its usage.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_short: bool,
}

impl AgentRun {
    pub fn is_same_as(&self, other: &AgentRun) -> bool {
        (&self.session, self.began) == (&other.session, other.began)
    }

    /// Adds it to a session's records, unless they have it: a keeper may be killed just after the write.
    pub fn record(&self, records: &mut Records) -> Result<()> {
        if runs_since(records, self.began)?.iter().any(|run| run.is_same_as(self)) {
            return Ok(());
        }
        let number = records.get_or_default::<u32>(LAST)?.saturating_add(1);
        records.put(LAST, number);
        records.put(&path(number), self.clone());
        let AgentRun { session, job, usage, .. } = self;
        records.log(Verb::Spend, self.task, format!("{usage} ({job} by {session})"));
        Ok(())
    }
}

fn path(number: u32) -> String {
    format!("runs/{:03}/{number}.yaml", number / 100)
}

/// The runs in a session's records that ended at `since` or later, newest first.
pub fn runs_since(records: &Records, since: Timestamp) -> Result<Vec<AgentRun>> {
    let mut runs = Vec::new();
    for number in (1..=*records.get_or_default::<u32>(LAST)?).rev() {
        match records.get::<AgentRun>(&path(number))? {
            Some(run) if run.ended >= since => runs.push(AgentRun::clone(&run)),
            _ => break,
        }
    }
    Ok(runs)
}

/// The sum of some runs. Each figure adds up those that gave it, and is `None` if none did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Total {
    #[serde(flatten)]
    pub usage: Usage,
    pub tokens: Option<u64>,
    pub runs: usize,
    pub runs_without_cost: usize,
    pub runs_without_tokens: usize,
}

impl Total {
    pub fn of(runs: impl IntoIterator<Item = Usage>) -> Total {
        runs.into_iter().fold(Total::default(), |total, run| Total {
            usage: total.usage.plus(run),
            tokens: sum(total.tokens, run.tokens()),
            runs: total.runs + 1,
            runs_without_cost: total.runs_without_cost + usize::from(run.cost_usd.is_none()),
            runs_without_tokens: total.runs_without_tokens + usize::from(run.tokens().is_none()),
        })
    }
}

impl fmt::Display for Total {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at_least = |unknown: usize| if unknown > 0 { "at least " } else { "" };
        match self.usage.cost_usd {
            Some(cost) => write!(f, "{}{cost}, ", at_least(self.runs_without_cost))?,
            None => f.write_str("cost unknown, ")?,
        }
        match self.tokens {
            Some(count) => write!(f, "{}{}", at_least(self.runs_without_tokens), tokens(count)),
            None => f.write_str("tokens unknown"),
        }
    }
}

/// Such as "1,204,000 tokens".
pub fn tokens(count: u64) -> String {
    format!("{} token{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}
