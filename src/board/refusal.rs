//! Refusals: the errors that a command expects to give. Each has a kind, which is its exit code, a
//! message, and a hint that names the next step.

use serde::Serialize;

/// Why a command did not do what was asked. The discriminant is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Environment = 1,
    Usage = 2,
    Nothing = 3,
    Held = 4,
    Refused = 5,
    Failed = 6,
    Unreachable = 7,
    Running = 8,
}

impl Kind {
    /// `message` names the cause, and `hint` the next command.
    pub fn because(self, message: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
        Refusal { kind: self, message: message.into(), hint: hint.into() }.into()
    }
}

/// A typed "no". It travels inside `anyhow::Error`; any other error is the environment's fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Refusal {
    pub kind: Kind,
    pub message: String,
    pub hint: String,
}

impl Refusal {
    pub fn of(error: &anyhow::Error) -> Refusal {
        let message = format!("{error:#}");
        match error.downcast_ref::<Refusal>() {
            Some(refusal) => Refusal { message, ..refusal.clone() },
            None => {
                let hint = "fix the cause and run the command again; -v shows each step".into();
                Refusal { kind: Kind::Environment, message, hint }
            }
        }
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

/// Returns early with a [`Refusal`]: `refuse!(Held, "task {id} is held", "run: git artel claim")`.
/// Both texts are format strings.
#[macro_export]
macro_rules! refuse {
    ($kind:ident, $message:literal, $hint:literal $(,)?) => {
        return Err($crate::board::refusal::Kind::$kind.because(format!($message), format!($hint)))
    };
}
