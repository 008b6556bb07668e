//! The real binary, in scratch repositories, against real git.

mod claiming;
mod crew;
mod input;
mod manual;
mod merging;
mod pace;
mod planning;
mod probe;
mod runners;
mod running;
mod shift;
mod storage;
mod submitting;
mod verdicts;
pub mod world;
