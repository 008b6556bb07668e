//! The operations of the ring: the session's loop, its watch, mail, questions and the owner's queue.

pub(super) mod alarm;
mod instructions;
pub mod mail;
pub mod next;
pub mod owner;
pub mod panel;
pub mod question;
pub mod tick;
pub mod vote;
