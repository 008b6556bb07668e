//! Adapts artel to the agent clients Claude Code, Codex and Gemini CLI: what each sends to its
//! hooks, what it accepts back, where it keeps its settings, and how it is launched.
//!
//! Each client has a file with its [`Dialect`]. The operations in `ops` see only the client-neutral
//! types of [`event`].

pub mod acp;
mod claude;
mod client;
mod codex;
mod dialect;
pub mod event;
mod gemini;
pub mod git_config;
pub mod launch;
mod lexer;
mod payload;
mod replies;
mod rules;
pub mod settings;
pub mod shell;

pub use client::{Client, STOP_WAIT, STOP_WAIT_VARIABLE};
pub use dialect::Dialect;
pub use rules::rules;

impl Client {
    pub fn dialect(self) -> &'static Dialect {
        match self {
            Client::Claude => &claude::DIALECT,
            Client::Codex => &codex::DIALECT,
            Client::Gemini => &gemini::DIALECT,
        }
    }
}
