//! Turns the typed result of each operation into what the user reads. `reply.rs` has the `Render`
//! trait and makes the JSON; most other files implement that trait as text, for one family of
//! results.

mod agents;
mod crew;
mod demo;
mod diff;
mod discussion;
mod experiment;
mod findings;
pub mod formats;
mod gate;
mod goal;
mod import;
mod judgement;
mod page;
mod planning;
pub mod progress;
mod publication;
mod reply;
pub mod report;
mod ring;
mod settings;
mod setup;
mod signers;
mod spend;
mod sync;
mod tasks;
mod up;
mod waits;
pub mod watch;

pub use page::{Page, Printed};
pub use reply::{Format, Render, Reply};
