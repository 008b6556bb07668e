//! The rules that keep a night moving: watching, takeover, mail, votes, the owner's queue, and
//! what each session does next. Pure, and on top of the board.

pub mod mail;
pub mod next;
pub mod owner;
pub mod pacing;
pub mod question;
pub mod takeover;
pub mod voting;
pub mod watch;

#[cfg(test)]
mod simulation;
#[cfg(test)]
pub(crate) mod tests;
