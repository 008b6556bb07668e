//! The verbs as tools of the Model Context Protocol.
//!
//! A tool is derived from its verb's clap definition, and a call runs that verb in a child process.
//! So the two front ends cannot differ, and no verb can touch the protocol's standard streams.

mod calls;
mod menu;
mod server;
mod tool;
mod window;

pub use server::serve;
pub use window::Window;
