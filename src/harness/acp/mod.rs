//! Drives an agent over version 1 of the Agent Client Protocol (ACP): JSON-RPC on the agent's standard
//! streams. This folder is the only user of the protocol's crate.

pub mod answering;
mod connection;
mod conversation;
mod tool_call;
mod usage;

pub use conversation::{Conversation, Host, Opening};
pub use tool_call::Wish;
