//! The verb `hook`, which an agent client runs for each of its events. Clients take a nonzero exit
//! code as an order to block the agent, so this verb exits 0 whatever goes wrong.

use super::{
    call::Call,
    help::{Example, Group},
    input::one_of,
    verb::Verb,
};
use crate::{
    board::limits,
    harness::{
        Client,
        event::{Event, HookPoint},
    },
    ops::{hook::hook, identity::Caller},
    refuse,
    view::{Format, Printed, Reply},
};
use anyhow::Result;
use std::{
    ffi::OsString,
    io::{IsTerminal, Read, Write},
    process::ExitCode,
    time::Duration,
};

const CLIENT_CHECK_INTERVAL: Duration = Duration::from_secs(3);

/// Answer one event of an agent client's hooks, given as JSON on stdin
///
/// `setup` configures the client to run this. It always exits 0, and prints nothing for an agent
/// that has not joined the crew.
#[derive(Debug, clap::Args)]
pub struct Hook {
    /// The agent client
    #[arg(ignore_case = true, value_parser = one_of::<Client>())]
    client: Client,
}

impl Verb for Hook {
    const GROUP: Group = Group::Tooling;
    const EXAMPLES: &[Example] =
        &[("Answer an event as if Claude Code had sent it", "git artel hook claude < event.json")];

    fn run(&self, call: &Call) -> Result<Reply> {
        answer(self.client, &call.caller)
    }
}

/// Runs `parse_and_run`. If the verb is `hook`, it also turns every failure and panic into exit
/// code 0, and skips the parser where it can.
pub fn intercept(parse_and_run: fn() -> ExitCode) -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let is_value = |at: usize| at > 0 && (args[at - 1] == "-C" || args[at - 1] == "--as");
    let is_option = |at: usize| args[at].as_encoded_bytes().starts_with(b"-");
    if (0..args.len())
        .find(|&at| !is_option(at) && !is_value(at))
        .is_none_or(|at| args[at] != "hook")
    {
        return parse_and_run();
    }
    let client = args.last().and_then(|word| word.to_str()?.parse().ok());
    let run = || match client.filter(|_| args.len() == 2) {
        // The client runs this after every tool call, and building a parser would double its time.
        Some(client) => {
            let reply = Caller::from_env(None).and_then(|caller| answer(client, &caller));
            Reply::of(reply).print(Format::Text).emit();
        }
        None => drop(parse_and_run()),
    };
    std::panic::catch_unwind(run).ok();
    ExitCode::SUCCESS
}

fn answer(client: Client, caller: &Caller) -> Result<Reply> {
    if std::io::stdin().is_terminal() {
        refuse!(
            Usage,
            "this command is for {client} to run, with an event on stdin",
            "have it do so: git artel setup {client}"
        );
    }
    let mut payload = Vec::new();
    std::io::stdin().take(limits::PAYLOAD.bytes as u64).read_to_end(&mut payload)?;
    let mut out = String::new();
    if let Some(event) = Event::read(client, &payload)? {
        if event.moment == HookPoint::Stop {
            std::thread::spawn(exit_when_the_client_is_gone);
        }
        let reply = hook(&event, caller)?.and_then(|outcome| event.reply(&outcome.into()));
        out.extend(reply.map(|reply| format!("{reply}\n")));
    }
    Ok(Reply::fixed(Printed { out, ..Printed::default() }))
}

/// Exits the process once nobody reads stdout. A stop hook sends heartbeats while it waits, so one
/// that outlived a killed client would keep a dead session looking live. The test is to write a
/// space, which is harmless before JSON.
fn exit_when_the_client_is_gone() {
    loop {
        std::thread::sleep(CLIENT_CHECK_INTERVAL);
        let mut stdout = std::io::stdout().lock();
        if stdout.write_all(b" ").and_then(|()| stdout.flush()).is_err() {
            std::process::exit(0);
        }
    }
}
