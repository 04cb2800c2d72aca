//! The three tools: one with a view, one for that view alone, and one with no view.

use rmcp::{
    handler::server::{common::schema_for_output, wrapper::Parameters},
    model::{CallToolResult, ContentBlock},
    tool, tool_router,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    GroceryServer, apps, dashboard,
    inventory::{Item, OrderLine, PurchaseOrder, Store},
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct InventoryQuery {
    store: Store,
    /// Leave out the products that need no reordering.
    low_stock_only: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ExpiryQuery {
    /// List the products that expire in this many days or fewer.
    #[schemars(example = 3)]
    within_days: u16,
    #[serde(default)]
    store: Store,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OrderRequest {
    #[schemars(length(min = 1))]
    lines: Vec<OrderLine>,
    #[serde(default)]
    store: Store,
}

#[derive(JsonSchema, Serialize)]
struct Stock {
    store: Store,
    items: Vec<Item>,
}

#[tool_router(vis = "pub(crate)")]
impl GroceryServer {
    /// List a store's products with their stock levels, and say which need reordering.
    #[tool(
        name = "query-inventory",
        title = "Query inventory",
        output_schema = schema_for_output::<Stock>(),
        annotations(read_only_hint = true, destructive_hint = false, idempotent_hint = true, open_world_hint = false),
        meta = apps::ui_meta(json!({ "resourceUri": dashboard::URI, "visibility": ["model", "app"] }))
    )]
    fn query_inventory(&self, Parameters(query): Parameters<InventoryQuery>) -> CallToolResult {
        let InventoryQuery { store, low_stock_only } = query;
        let mut items = self.inventory().items(store);
        let low = bullets(items.iter().filter(|item| item.needs_reorder), |item| {
            format!("{} in stock, {} on order, reorder at {}", item.in_stock, item.on_order, item.reorder_at)
        });
        let summary = format!("{store} stocks {} products. To reorder:{low}", items.len());
        items.retain(|item| item.needs_reorder || !low_stock_only);
        answer(summary, Stock { store, items })
    }

    /// List the products in stock that expire soon, soonest first.
    #[tool(
        name = "check-expiry",
        title = "Check expiry dates",
        output_schema = schema_for_output::<Stock>(),
        annotations(read_only_hint = true, destructive_hint = false, idempotent_hint = true, open_world_hint = false)
    )]
    fn check_expiry(&self, Parameters(query): Parameters<ExpiryQuery>) -> CallToolResult {
        let ExpiryQuery { within_days, store } = query;
        let mut items = self.inventory().items(store);
        items.retain(|item| item.in_stock > 0 && item.expires_in_days <= within_days.into());
        items.sort_by_key(|item| item.expires_in_days);
        let expiring = bullets(items.iter(), |item| format!("{} units, day {}", item.in_stock, item.expires_in_days));
        answer(format!("Expiring at {store} by day {within_days} from now:{expiring}"), Stock { store, items })
    }

    /// Order products for a store. Only the dashboard calls this, so that a person decides what is bought.
    #[tool(
        name = "create-purchase-order",
        title = "Create a purchase order",
        output_schema = schema_for_output::<PurchaseOrder>(),
        annotations(read_only_hint = false, destructive_hint = false, idempotent_hint = false, open_world_hint = false),
        meta = apps::ui_meta(json!({ "visibility": ["app"] }))
    )]
    fn create_purchase_order(&self, Parameters(request): Parameters<OrderRequest>) -> Result<CallToolResult, String> {
        let order = self.inventory().order(request.store, request.lines)?;
        let (dollars, cents) = (order.total_cents / 100, order.total_cents % 100);
        Ok(answer(format!("Placed {} for {}: ${dollars}.{cents:02}.", order.order_id, order.store), order))
    }
}

/// Prose for the model and for clients with no view, then the data: as JSON text for older clients, and as
/// `structuredContent` for the view.
fn answer(summary: String, data: impl Serialize) -> CallToolResult {
    let mut result = CallToolResult::structured(json!(data));
    result.content.insert(0, ContentBlock::text(summary));
    result
}

fn bullets<'a>(items: impl Iterator<Item = &'a Item>, detail: impl Fn(&Item) -> String) -> String {
    let list: String = items.map(|item| format!("\n- {} ({}): {}", item.name, item.sku, detail(item))).collect();
    if list.is_empty() { " nothing.".to_owned() } else { list }
}
