//! The MCP methods. Each answer depends only on its own request, so one handler serves both protocol eras.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    handler::server::{common::reject_cursor, router::tool::ToolRouter, tool::ToolCallContext},
    model::{
        CallToolRequestParams, CallToolResponse, Implementation, JsonObject, ListResourceTemplatesResult,
        ListResourcesResult, ListToolsResult, MetaObject, PaginatedRequestParams, ReadResourceRequestParams,
        ReadResourceResponse, ReadResourceResult, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
};
use serde_json::json;

use crate::{apps, dashboard, inventory::Inventory};

type Context = RequestContext<RoleServer>;

/// The grocery App. Clones share one inventory.
#[derive(Clone)]
pub struct GroceryServer {
    inventory: Arc<Mutex<Inventory>>,
    tools: Arc<ToolRouter<Self>>,
}

impl Default for GroceryServer {
    fn default() -> Self {
        Self { inventory: Arc::default(), tools: Arc::new(Self::tool_router()) }
    }
}

impl GroceryServer {
    pub(crate) fn inventory(&self) -> MutexGuard<'_, Inventory> {
        self.inventory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tools_for(&self, context: &Context) -> Vec<Tool> {
        let tools = self.tools.list_all();
        if context.client_capabilities().is_some_and(|client| apps::shows_views(&client)) {
            tools
        } else {
            tools.into_iter().filter_map(apps::text_only).collect()
        }
    }
}

impl ServerHandler for GroceryServer {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder().enable_tools().enable_resources().build();
        capabilities.extensions = Some(apps::extensions());
        ServerConfig::new(capabilities)
            .with_server_info(identity())
            .with_instructions("Stock levels of three grocery stores. The user places orders from the dashboard.")
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        Ok(ListToolsResult { meta: result_meta(&context), ..ListToolsResult::with_all_items(self.tools_for(&context)) })
    }

    async fn call_tool(&self, call: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        if !self.tools_for(&context).iter().any(|tool| tool.name == call.name) {
            return Err(ErrorData::invalid_params(format!("Unknown tool: {}", call.name), None));
        }
        let meta = result_meta(&context);
        Ok(match self.tools.call(ToolCallContext::new(self, call, context)).await? {
            CallToolResponse::Complete(result) => result.with_meta(meta).into(),
            unfinished => unfinished,
        })
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        Ok(ListResourcesResult {
            meta: result_meta(&context),
            ..ListResourcesResult::with_all_items(vec![dashboard::listing()])
        })
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        Ok(ListResourceTemplatesResult { meta: result_meta(&context), ..Default::default() })
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        if request.uri != dashboard::URI {
            // rmcp picks the code for the client's era: -32002, or -32602 from 2026-07-28.
            return Err(ErrorData::resource_not_found("Resource not found", Some(json!({ "uri": request.uri }))));
        }
        let mut result = ReadResourceResult::new(vec![dashboard::contents()]);
        result.meta = result_meta(&context);
        Ok(result.into())
    }
}

fn identity() -> Implementation {
    Implementation::new("grocery-inventory", env!("CARGO_PKG_VERSION")).with_title("Grocery inventory")
}

/// With no handshake to name the server, 2026-07-28 asks every result to do so.
fn result_meta(context: &Context) -> Option<MetaObject> {
    let stateless = context.protocol_version().is_some_and(|version| !version.has_initialize());
    let server_info = || ("io.modelcontextprotocol/serverInfo".to_owned(), json!(identity()));
    stateless.then(|| MetaObject(JsonObject::from_iter([server_info()])))
}
