//! The real binary, in scratch repositories, against real git.

mod claiming;
mod crew;
mod input;
mod manual;
mod merging;
mod planning;
mod running;
mod pace;
mod probe;
mod runners;
mod shift;
mod storage;
mod submitting;
mod verdicts;
pub mod world;
