//! The ring is how sessions watch each other. Its rules keep a crew working unattended: watching
//! for silent sessions, takeover, mail, votes, the owner's queue, and each session's next job. They
//! build on `board`, and like it they do no I/O and read no clock.

pub mod action;
pub mod automatic;
pub mod budget;
pub mod health;
pub mod mail;
pub mod needs;
pub mod next;
pub mod owner;
pub mod pacing;
pub mod planning_need;
pub mod question;
pub mod setbacks;
pub mod spend;
pub mod takeover;
pub mod voting;
pub mod waits;
pub mod watch;

#[cfg(test)]
pub(crate) mod tests;
