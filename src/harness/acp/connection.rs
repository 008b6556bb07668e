//! Runs the protocol's asynchronous connection on threads of its own, and hands all that the agent
//! sends to one ordinary channel.

use crate::{board::limits, process::peer::Peer};
use agent_client_protocol::{
    Agent, Client, Error, Lines, UntypedMessage, on_receive_notification, on_receive_request,
    v1::{
        ConnectionTo,
        schema::{
            RequestPermissionRequest, RequestPermissionResponse, SessionNotification, SessionUpdate,
        },
    },
};
use anyhow::{Context, Result};
use futures::{
    SinkExt,
    channel::{mpsc as async_channel, oneshot},
    executor::block_on,
};
use serde::de::IgnoredAny;
use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    sync::mpsc::{self, Receiver, Sender},
    thread,
};

/// How many lines may wait to be parsed.
const BACKLOG: usize = 16;

pub(super) enum Incoming {
    Update(Box<SessionUpdate>),
    /// A request for permission, and the way to answer it.
    Permission(Box<RequestPermissionRequest>, Box<dyn FnOnce(RequestPermissionResponse) + Send>),
    /// A line that is no message. Some agents log to standard output.
    Stray(String),
    /// Why the connection cannot go on.
    Broken(String),
}

pub(super) struct Connection {
    pub agent: ConnectionTo<Agent>,
    pub incoming: Receiver<Incoming>,
    pub process: Peer,
    /// Dropping this closes the agent's input.
    pub open: oneshot::Sender<()>,
}

impl Connection {
    pub fn start(command: &str, dir: &Path) -> Result<Connection> {
        let (process, mut input, output) = Peer::start(command, dir)?;
        let (events, incoming) = mpsc::channel();
        let (lines_in, from_agent) = async_channel::channel(BACKLOG);
        let (to_agent, lines_out) = async_channel::unbounded::<String>();
        let (for_reader, for_updates, for_requests) =
            (events.clone(), events.clone(), events.clone());
        thread::spawn(move || read_lines(output, lines_in, &for_reader));
        thread::spawn(move || {
            futures::executor::block_on_stream(lines_out)
                .try_for_each(|line| writeln!(input, "{line}"))
        });

        let ((connected, connection), (open, closed)) = (mpsc::channel(), oneshot::channel());
        let client = Client
            .v1()
            .on_receive_notification(
                async move |notification: SessionNotification, _| {
                    for_updates.send(Incoming::Update(notification.update.into())).ok();
                    Ok(())
                },
                on_receive_notification!(),
            )
            .on_receive_request(
                async move |request: RequestPermissionRequest, responder, _| {
                    let answer = Box::new(move |response| _ = responder.respond(response));
                    for_requests.send(Incoming::Permission(request.into(), answer)).ok();
                    Ok(())
                },
                on_receive_request!(),
            )
            // The crate would keep any other request waiting, for a handler that might be added later.
            .on_receive_request(
                async |_: UntypedMessage, responder, _| {
                    responder.respond_with_error(Error::method_not_found())
                },
                on_receive_request!(),
            );
        let transport = Lines::new(to_agent.sink_map_err(io::Error::other), from_agent);
        thread::spawn(move || {
            let ended =
                block_on(client.connect_with(transport, async |agent: ConnectionTo<Agent>| {
                    connected.send(agent).ok();
                    closed.await.ok();
                    Ok(())
                }));
            ended.map_err(|error| events.send(Incoming::Broken(error.to_string())))
        });
        let agent = connection.recv().context("the connection to the agent did not open")?;
        Ok(Connection { agent, incoming, process, open })
    }
}

/// Passes on the agent's messages. One that is not JSON may have been the answer that we wait for, so it
/// ends the connection.
fn read_lines(
    output: impl Read,
    mut messages: async_channel::Sender<io::Result<String>>,
    events: &Sender<Incoming>,
) {
    let mut output = BufReader::new(output);
    let mut bytes = Vec::new();
    while let Ok(1..) =
        (&mut output).take(limits::ACP_MESSAGE.bytes as u64).read_until(b'\n', &mut bytes)
    {
        let line = String::from_utf8_lossy(&std::mem::take(&mut bytes)).trim().to_owned();
        match serde_json::from_str::<IgnoredAny>(&line) {
            _ if !line.starts_with('{') => drop(events.send(Incoming::Stray(line))),
            Ok(_) => drop(block_on(messages.send(Ok(line)))),
            Err(error) => {
                events.send(Incoming::Broken(format!("it sent a malformed message: {error}"))).ok();
                return;
            }
        }
    }
}
