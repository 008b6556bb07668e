//! One session with an agent: the handshake, prompts, progress, permissions, usage and cancellation.

use super::{
    connection::{Connection, Incoming},
    tool_call::Wish,
    usage::tokens_of,
};
use crate::{
    board::{ids::listed, limits},
    refuse,
    ring::spend::Usage,
};
use agent_client_protocol::{
    INCOMING_TRANSPORT_CLOSED_REASON, JsonRpcRequest,
    schema::ProtocolVersion,
    v1::schema::{
        CancelNotification, ContentBlock, Implementation, InitializeRequest, NewSessionRequest,
        PermissionOptionKind, PromptRequest, RequestPermissionOutcome, RequestPermissionRequest,
        RequestPermissionResponse, SelectedPermissionOutcome, SessionConfigKind,
        SessionConfigOption, SessionConfigOptionCategory, SessionConfigSelectOptions, SessionId,
        SessionUpdate, SetSessionConfigOptionRequest, SetSessionModeRequest, StopReason, ToolCall,
        ToolCallId, ToolCallStatus, ToolCallUpdate,
    },
};
use anyhow::{Context, Result};
use futures::FutureExt;
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    pin::pin,
    time::Duration,
};

const POLL: Duration = Duration::from_millis(25);
/// How long an agent gets to exit once its input is closed, or its output has ended.
const TIME_TO_EXIT: Duration = Duration::from_secs(1);
/// The mode in which Claude's adapter and Gemini CLI ask before each edit. They may start in another.
const ASKING_MODE: &str = "default";
const SEE_THE_LOG: &str = "see the agent's own words above, and try its command by hand";

/// The side that the agent works for.
pub trait Host {
    /// A line of what the agent says or does.
    fn show(&self, line: &str);
    /// The agent has made progress.
    fn beat(&self);
    /// `title` is the agent's own name for the tool call.
    fn permits(&self, wish: &Wish, title: &str) -> bool;
    /// All that the conversation has used so far.
    fn record_usage(&self, usage: Usage) -> Result<()>;
    fn is_cancelled(&self) -> bool;
}

/// What a conversation starts with.
pub struct Opening<'a> {
    pub command: &'a str,
    pub dir: &'a Path,
    /// Folders besides `dir` that the agent's own sandbox must let it write to.
    pub more_dirs: Vec<PathBuf>,
    pub model: Option<&'a str>,
}

pub struct Conversation<'a> {
    host: &'a dyn Host,
    connection: Connection,
    session: Option<SessionId>,
    /// The tool calls that have not ended. A request for permission may give only what has changed.
    calls: HashMap<ToolCallId, ToolCall>,
    /// The agent's words since its last line break.
    said: String,
    /// Its words since its last tool call, up to just past the longest answer that is taken.
    answer: String,
    usage: Usage,
    is_cancelled: bool,
}

impl<'a> Conversation<'a> {
    /// Starts the agent, and a session in it. We offer it no files and no terminal, so it uses its own.
    pub fn open(host: &'a dyn Host, opening: Opening) -> Result<Conversation<'a>> {
        let mut this = Conversation {
            host,
            connection: Connection::start(opening.command, opening.dir)?,
            session: None,
            calls: HashMap::new(),
            said: String::new(),
            answer: String::new(),
            usage: Usage::default(),
            is_cancelled: false,
        };
        let we = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        let agent = this.ask(InitializeRequest::new(ProtocolVersion::V1).client_info(we))?;
        if agent.protocol_version != ProtocolVersion::V1 {
            let version = agent.protocol_version;
            refuse!(
                Environment,
                "the agent speaks version {version} of the protocol, not 1",
                "use another version of the agent"
            );
        }
        let mut request = NewSessionRequest::new(opening.dir);
        if agent.agent_capabilities.session_capabilities.additional_directories.is_some() {
            request = request.additional_directories(opening.more_dirs);
        }
        let session = this.ask(request)?;
        let mut others = session.modes.iter().flat_map(|modes| {
            modes.available_modes.iter().filter(|mode| mode.id != modes.current_mode_id)
        });
        if let Some(mode) = others.find(|mode| &*mode.id.0 == ASKING_MODE) {
            this.ask(SetSessionModeRequest::new(session.session_id.clone(), mode.id.clone()))?;
        }
        if let Some(model) = opening.model {
            this.ask(choice_of_model(
                &session.session_id,
                &session.config_options.unwrap_or_default(),
                model,
            )?)?;
        }
        this.session = Some(session.session_id);
        Ok(this)
    }

    /// Sends a prompt, and returns the words with which the agent ends its turn.
    pub fn prompt(&mut self, text: &str) -> Result<String> {
        // An agent may have spoken while its session opened.
        self.answer.clear();
        let session = self.session.clone().context("there is no session")?;
        let response = self.ask(PromptRequest::new(session, vec![text.into()]))?;
        self.usage = self.usage.plus(tokens_of(&response));
        self.record_usage();
        if response.stop_reason == StopReason::Refusal {
            refuse!(Environment, "the agent refused to go on", "{SEE_THE_LOG}");
        }
        Ok(std::mem::take(&mut self.answer))
    }

    /// Closes the agent's input, and gives it a moment to exit.
    pub fn close(self) {
        let Connection { open, mut process, .. } = self.connection;
        drop(open);
        process.ending_within(TIME_TO_EXIT);
    }

    /// Sends a request, and serves the agent until its response comes.
    fn ask<R: JsonRpcRequest>(&mut self, request: R) -> Result<R::Response> {
        let method = request.method().to_owned();
        let mut response = pin!(self.connection.agent.send_request(request).block_task());
        let mut has_exited = false;
        let result = loop {
            let result = response.as_mut().now_or_never();
            // What was sent before the response is in the channel by now.
            let patience = if result.is_some() {
                Duration::ZERO
            } else if has_exited {
                TIME_TO_EXIT
            } else {
                POLL
            };
            match (self.connection.incoming.recv_timeout(patience), result) {
                (Ok(first), Some(result)) => {
                    let rest = Vec::from_iter(self.connection.incoming.try_iter());
                    let served = [first].into_iter().chain(rest).try_for_each(|it| self.serve(it));
                    break result
                        .map_err(|error| served.err().unwrap_or_else(|| error.to_string()));
                }
                (Err(_), Some(result)) => break result.map_err(|error| error.to_string()),
                (Ok(incoming), None) => {
                    if let Err(why) = self.serve(incoming) {
                        break Err(why);
                    }
                }
                // A process of the agent's may keep its output open.
                (Err(_), None) if has_exited => break Err("it gave no answer".into()),
                _ => {}
            }
            has_exited = self.connection.process.ending_within(Duration::ZERO).is_some();
            self.pass_on_cancellation()?;
        };
        self.end_line();
        result.or_else(|why| {
            let ending = self.connection.process.ending_within(POLL * 4);
            let ending = ending.map(|status| format!(" ({status})")).unwrap_or_default();
            let why = match why.contains(INCOMING_TRANSPORT_CLOSED_REASON) {
                true => "its output ended".into(),
                false => Vec::from_iter(why.split_whitespace()).join(" "),
            };
            refuse!(
                Environment,
                "the agent failed at {method}{ending}: {why:.1000}",
                "{SEE_THE_LOG}"
            )
        })
    }

    fn pass_on_cancellation(&mut self) -> Result<()> {
        if self.is_cancelled || !self.host.is_cancelled() {
            return Ok(());
        }
        self.is_cancelled = true;
        let session =
            self.session.clone().context("the agent was stopped before its session began")?;
        Ok(self.connection.agent.send_notification(CancelNotification::new(session))?)
    }

    /// The error says why the connection is broken.
    fn serve(&mut self, incoming: Incoming) -> Result<(), String> {
        match incoming {
            Incoming::Update(update) => self.follow(*update),
            Incoming::Permission(request, answer) => {
                answer(RequestPermissionResponse::new(self.decide(*request)))
            }
            Incoming::Stray(line) => self.host.show(&line),
            Incoming::Broken(why) => return Err(why),
        }
        Ok(())
    }

    fn follow(&mut self, update: SessionUpdate) {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                if let ContentBlock::Text(content) = chunk.content {
                    if self.answer.len() <= limits::DESIGN.bytes {
                        self.answer += &content.text;
                    }
                    for piece in content.text.split_inclusive('\n') {
                        self.said += piece;
                        if piece.ends_with('\n') {
                            self.end_line();
                        }
                    }
                }
            }
            SessionUpdate::ToolCall(call) => {
                self.end_line();
                self.answer.clear();
                self.host.show(&call.title);
                self.calls.insert(call.tool_call_id.clone(), call);
            }
            SessionUpdate::ToolCallUpdate(update) => {
                let call = self.updated(update);
                if matches!(call.status, ToolCallStatus::Completed | ToolCallStatus::Failed) {
                    self.calls.remove(&call.tool_call_id);
                }
            }
            SessionUpdate::AgentThoughtChunk(_) | SessionUpdate::Plan(_) => {}
            // The cost is that of the whole session.
            SessionUpdate::UsageUpdate(update) => {
                let cost = update.cost.filter(|cost| cost.currency.eq_ignore_ascii_case("USD"));
                self.usage.cost_usd =
                    self.usage.cost_usd.max(cost.and_then(|it| it.amount.try_into().ok()));
                return self.record_usage();
            }
            _ => return,
        }
        self.host.beat();
    }

    fn updated(
        &mut self,
        ToolCallUpdate { tool_call_id: id, fields, .. }: ToolCallUpdate,
    ) -> ToolCall {
        let call = self.calls.entry(id.clone()).or_insert_with(|| ToolCall::new(id, ""));
        // A call may be announced under a general title before its input is known.
        fields
            .title
            .iter()
            .filter(|title| **title != call.title)
            .for_each(|title| self.host.show(title));
        call.update(fields);
        call.clone()
    }

    /// An answer that holds always would keep later calls from coming to us, so none is ever chosen.
    fn decide(&mut self, request: RequestPermissionRequest) -> RequestPermissionOutcome {
        self.answer.clear();
        let call = self.updated(request.tool_call);
        let kind = match self.host.permits(&Wish::of(&call), &call.title) {
            true => PermissionOptionKind::AllowOnce,
            false => PermissionOptionKind::RejectOnce,
        };
        let option = request.options.into_iter().find(|it| it.kind == kind && !self.is_cancelled);
        option.map_or(RequestPermissionOutcome::Cancelled, |option| {
            RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id))
        })
    }

    fn record_usage(&self) {
        if self.usage != Usage::default()
            && let Err(error) = self.host.record_usage(self.usage)
        {
            self.host.show(&format!("the usage is not recorded: {error:#}"));
        }
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.said);
        if !line.trim().is_empty() {
            self.host.show(line.trim_end());
        }
    }
}

/// The request that picks `model`, by its id or its name, among a session's options.
fn choice_of_model(
    session: &SessionId,
    options: &[SessionConfigOption],
    model: &str,
) -> Result<SetSessionConfigOptionRequest> {
    let option = options.iter().find(|it| it.category == Some(SessionConfigOptionCategory::Model));
    let Some(SessionConfigOption { id, kind: SessionConfigKind::Select(select), .. }) = option
    else {
        refuse!(
            Environment,
            "the agent offers no choice of model",
            "leave out --model, and name the model in the agent's own command"
        );
    };
    let choices = match &select.options {
        SessionConfigSelectOptions::Ungrouped(choices) => Vec::from_iter(choices),
        SessionConfigSelectOptions::Grouped(groups) => {
            groups.iter().flat_map(|it| &it.options).collect()
        }
        _ => Vec::new(),
    };
    match choices.iter().find(|it| &*it.value.0 == model || it.name.eq_ignore_ascii_case(model)) {
        Some(choice) => Ok(SetSessionConfigOptionRequest::new(
            session.clone(),
            id.clone(),
            choice.value.clone(),
        )),
        None => {
            let known = listed(choices.iter().map(|it| &it.value));
            refuse!(Environment, "the agent has no model {model:?}", "give --model one of: {known}")
        }
    }
}
