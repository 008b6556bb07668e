//! The real binary, in scratch repositories, against real git.

mod manual;
mod shift;
pub mod world;
