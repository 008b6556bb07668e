//! The real binary, in scratch repositories, against real git.

mod architecture;
mod asking;
mod claiming;
mod crew;
mod demo;
mod discussing;
mod docs;
mod fsck;
mod gate;
mod hooks;
mod input;
mod launching;
mod manual;
mod merging;
mod pace;
mod planning;
mod probe;
mod real_input;
mod remote;
mod ring;
mod runners;
mod running;
mod shift;
mod storage;
mod submitting;
mod verdicts;
pub mod world;
