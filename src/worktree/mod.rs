//! The trees that artel makes: a worktree for each session, and the labs in which checks run.

mod borrow;
mod frame;
mod inventory;
pub mod isolation;
pub mod lab;
mod labs;
mod links;
pub mod logs;
pub mod pool;
mod provision;
pub mod reports;
mod reset;
pub mod sandbox;
pub mod scratch;
mod staged;
mod supply;
mod walls;
pub mod warm;
mod warm_runner;

#[cfg(test)]
pub(crate) mod tests;
