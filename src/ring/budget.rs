//! The owner's limits on spend, and the rule that says when no further run may start.

use super::spend::{self, AgentRun, Dollars, Total, Usage};
use crate::board::ids::Name;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

/// An agent is trusted until this many of its runs in a row have ended with no usage given.
const RUNS_ON_TRUST: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub usd: Option<Dollars>,
    pub tokens: Option<u64>,
}

/// Why no further run may start.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "cause", rename_all = "kebab-case")]
pub enum Halt {
    Usd {
        spent: Dollars,
        limit: Dollars,
    },
    Tokens {
        spent: u64,
        limit: u64,
    },
    /// The agent of this session does not say what it uses, so the budget cannot be kept.
    NoUsage {
        session: Name,
        missing: &'static str,
    },
}

impl Budget {
    pub fn is_set(self) -> bool {
        self != Budget::default()
    }

    /// What is left after `spent`.
    pub fn minus(self, spent: Usage) -> Budget {
        Budget {
            usd: self.usd.map(|limit| limit.minus(spent.cost_usd.unwrap_or_default())),
            tokens: self.tokens.map(|limit| limit.saturating_sub(spent.tokens().unwrap_or(0))),
        }
    }

    /// `runs` are all that count, oldest first. Those that began before `trusted_since` are not held
    /// against their agent, since the owner may have mended it.
    pub fn halt(self, runs: &[AgentRun], trusted_since: Timestamp) -> Option<Halt> {
        let total = Total::of(runs.iter().map(|run| run.usage));
        let usd = self.usd.zip(total.usage.cost_usd).filter(|(limit, spent)| spent >= limit);
        let tokens = self.tokens.zip(total.tokens).filter(|(limit, spent)| spent >= limit);
        usd.map(|(limit, spent)| Halt::Usd { spent, limit })
            .or(tokens.map(|(limit, spent)| Halt::Tokens { spent, limit }))
            .or_else(|| self.broken_trust(runs.iter().filter(|run| run.began >= trusted_since)))
    }

    fn broken_trust<'a>(self, runs: impl Iterator<Item = &'a AgentRun>) -> Option<Halt> {
        let mut in_a_row = BTreeMap::new();
        for run in runs.filter(|run| !run.cut_short) {
            let count = in_a_row.entry(&run.agent).or_insert(0);
            match self.missing_from(run.usage) {
                Some(missing) if *count + 1 == RUNS_ON_TRUST => {
                    return Some(Halt::NoUsage { session: run.session.clone(), missing });
                }
                Some(_) => *count += 1,
                None => *count = 0,
            }
        }
        None
    }

    fn missing_from(self, usage: Usage) -> Option<&'static str> {
        let cost = (self.usd.is_some() && usage.cost_usd.is_none()).then_some("cost");
        cost.or((self.tokens.is_some() && usage.tokens().is_none()).then_some("tokens"))
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limits = [self.usd.map(|usd| usd.to_string()), self.tokens.map(spend::tokens)];
        f.write_str(&Vec::from_iter(limits.into_iter().flatten()).join(" and "))
    }
}

impl Halt {
    /// The command with which the owner goes on.
    pub fn remedy(&self) -> &'static str {
        match self {
            Halt::Usd { .. } => "git artel up --budget-usd MORE",
            Halt::Tokens { .. } => "git artel up --budget-tokens MORE",
            Halt::NoUsage { .. } => "git artel up --no-budget    # or have it write $ARTEL_USAGE",
        }
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Halt::Usd { spent, limit } => {
                write!(f, "the budget of {limit} is spent ({spent}), so no model starts")
            }
            Halt::Tokens { spent, limit } => {
                let [spent, limit] = [*spent, *limit].map(spend::tokens);
                write!(f, "the budget of {limit} is spent ({spent}), so no model starts")
            }
            Halt::NoUsage { session, missing } => write!(
                f,
                "the budget cannot be kept, so no model starts: the agent of {session} gave no usage ({missing}) in {RUNS_ON_TRUST} runs in a row"
            ),
        }
    }
}
