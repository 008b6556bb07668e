//! The commands by which sessions coordinate: `next`, `tick`, mail, questions and the owner's
//! queue. The rules that they apply are in `crate::ring`.

pub(super) mod alarm;
mod instructions;
pub mod mail;
pub mod next;
pub mod owner;
pub mod panel;
mod plan_offers;
mod planning_instructions;
pub mod question;
pub mod rework;
mod task_instructions;
pub mod tick;
pub mod vote;
