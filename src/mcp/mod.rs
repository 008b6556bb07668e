//! A server that offers the verbs as tools of the Model Context Protocol (MCP). Each tool is
//! derived from its verb's clap definition, and a call runs that verb in a child process. So the
//! tools cannot differ from the command line, and no verb can write to the protocol's streams.

mod access;
mod calls;
mod server;
mod tool;
mod window;

pub use server::serve;
pub use window::Window;
