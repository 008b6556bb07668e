//! Speaks the protocol on stdin and stdout, and tells the client when its list of tools changes.
//! This is the only file that uses rmcp and tokio.

use super::Window;
use anyhow::Result;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
        SubscriptionFilter, Tool,
    },
    service::{NotificationContext, RequestContext, ServerInitializeError, SubscriptionContext},
};
use std::{sync::Arc, time::Duration};
use tokio::sync::watch;

const INSTRUCTIONS: &str = "The crew's task board. Each tool is the verb of `git artel` with that \
name, so where a result says `git artel VERB`, call the tool VERB. Once you have joined, call next, \
do what it says, and repeat. If a call is still running, make the same call again.";

/// How often to check whether another process has changed the session's role.
const ROLE_CHECK_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone)]
struct Server {
    window: Arc<Window>,
    offered: watch::Sender<Vec<&'static str>>,
}

/// Serves one client, until it closes our standard input.
pub fn serve(window: Window) -> Result<()> {
    let server =
        Server { offered: watch::Sender::new(window.tool_names()), window: Arc::new(window) };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        let watcher = server.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(ROLE_CHECK_INTERVAL).await;
                watcher.refresh_tools();
            }
        });
        match server.serve((tokio::io::stdin(), tokio::io::stdout())).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            running => Ok(running?.waiting().await.map(drop)?),
        }
    });
    // Calls that are under way finish in their own processes.
    runtime.shutdown_background();
    served
}

impl Server {
    fn refresh_tools(&self) {
        let now = self.window.tool_names();
        self.offered.send_if_modified(|offered| std::mem::replace(offered, now) != *offered);
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("git-artel", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.window.tools().into_iter();
        Ok(ListToolsResult::with_all_items(
            tools
                .map(|tool| Tool::new(tool.name.clone(), tool.description(), tool.schema()))
                .collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let window = self.window.clone();
        let call = move || window.call(&request.name, &request.arguments.unwrap_or_default());
        let answer = tokio::task::spawn_blocking(call)
            .await
            .map_err(|panic| ErrorData::internal_error(panic.to_string(), None))?;
        self.refresh_tools();
        let result = if answer.is_error { CallToolResult::error } else { CallToolResult::success };
        Ok(result(vec![ContentBlock::text(answer.text)]).into())
    }

    /// A client that sent `initialize` is notified of changes to its tools without subscribing.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut offered = self.offered.subscribe();
        tokio::spawn(async move {
            while offered.changed().await.is_ok()
                && context.peer.notify_tool_list_changed().await.is_ok()
            {}
        });
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    /// A client that sent no `initialize` subscribes here to changes to its tools.
    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut offered = self.offered.subscribe();
        loop {
            tokio::select! {
                () = context.cancelled() => return Ok(()),
                Ok(()) = offered.changed() => drop(context.sink().notify_tool_list_changed().await),
            }
        }
    }
}
