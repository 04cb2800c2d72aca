//! The grocer's data and rules. Nothing here knows about MCP.

use std::{collections::HashMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MAX_ORDER_QUANTITY: u32 = 1000;

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Store {
    #[default]
    Downtown,
    Harbour,
    Hillside,
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// One product in one store.
#[derive(Debug, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
pub struct Item {
    pub sku: &'static str,
    pub name: &'static str,
    pub category: &'static str,
    pub in_stock: u32,
    /// Units ordered and not yet delivered.
    pub on_order: u32,
    /// Stock is low at this level or below.
    pub reorder_at: u32,
    /// Whether stock is low even when what is on order is counted.
    pub needs_reorder: bool,
    pub unit_cost_cents: u32,
    pub expires_in_days: u32,
}

#[derive(Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct OrderLine {
    #[schemars(example = &"DAI-001")]
    pub sku: String,
    #[schemars(range(min = 1, max = MAX_ORDER_QUANTITY))]
    pub quantity: u32,
}

#[derive(Debug, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PurchaseOrder {
    pub order_id: String,
    pub store: Store,
    pub lines: Vec<OrderLine>,
    pub total_cents: u64,
}

/// SKU, name, category, unit cost in cents, reorder level, days to expiry, and stock in the order of [`Store`].
type Product = (&'static str, &'static str, &'static str, u32, u32, u32, [u32; 3]);

const PRODUCTS: [Product; 12] = [
    ("BAK-001", "Sourdough loaf", "Bakery", 240, 12, 2, [5, 20, 14]),
    ("BAK-002", "Butter croissant", "Bakery", 65, 24, 1, [48, 10, 30]),
    ("DAI-001", "Whole milk, 1 l", "Dairy", 89, 30, 6, [12, 64, 28]),
    ("DAI-002", "Greek yoghurt", "Dairy", 135, 15, 12, [41, 33, 19]),
    ("DAI-003", "Mature cheddar", "Dairy", 320, 10, 45, [26, 8, 17]),
    ("FRO-001", "Garden peas", "Frozen", 110, 15, 300, [52, 37, 44]),
    ("PAN-001", "Basmati rice, 1 kg", "Pantry", 185, 20, 540, [73, 46, 9]),
    ("PAN-002", "Olive oil, 500 ml", "Pantry", 560, 8, 400, [0, 15, 22]),
    ("PAN-003", "Ground coffee", "Pantry", 410, 12, 180, [34, 29, 13]),
    ("PRO-001", "Bananas, 1 kg", "Produce", 95, 25, 4, [60, 18, 42]),
    ("PRO-002", "Baby spinach", "Produce", 120, 14, 3, [9, 21, 16]),
    ("PRO-003", "Vine tomatoes", "Produce", 175, 18, 5, [37, 40, 0]),
];

#[derive(Debug, Default)]
pub struct Inventory {
    on_order: HashMap<(Store, &'static str), u32>,
    orders_placed: u64,
}

impl Inventory {
    pub fn items(&self, store: Store) -> Vec<Item> {
        let item = |(sku, name, category, unit_cost_cents, reorder_at, expires_in_days, stock): Product| {
            let in_stock = stock[store as usize];
            let on_order = self.on_order.get(&(store, sku)).copied().unwrap_or(0);
            let needs_reorder = in_stock.saturating_add(on_order) <= reorder_at;
            Item {
                sku,
                name,
                category,
                in_stock,
                on_order,
                reorder_at,
                needs_reorder,
                unit_cost_cents,
                expires_in_days,
            }
        };
        PRODUCTS.map(item).into()
    }

    /// Places the whole order or none of it. The error is a sentence for whoever asked.
    pub fn order(&mut self, store: Store, lines: Vec<OrderLine>) -> Result<PurchaseOrder, String> {
        if lines.is_empty() {
            return Err("An order needs at least one line.".to_owned());
        }
        let items = self.items(store);
        let mut accepted = Vec::new();
        for OrderLine { sku, quantity } in &lines {
            let item = items.iter().find(|item| item.sku == sku).ok_or_else(|| format!("No product has SKU {sku}."))?;
            if !(1..=MAX_ORDER_QUANTITY).contains(quantity) {
                return Err(format!("The quantity of {sku} must be from 1 to {MAX_ORDER_QUANTITY}."));
            }
            accepted.push((item, *quantity));
        }

        let mut total_cents = 0;
        for (item, quantity) in accepted {
            let on_order = self.on_order.entry((store, item.sku)).or_default();
            *on_order = on_order.saturating_add(quantity);
            total_cents += u64::from(item.unit_cost_cents * quantity);
        }
        self.orders_placed += 1;
        Ok(PurchaseOrder { order_id: format!("PO-{:04}", self.orders_placed), store, lines, total_cents })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(sku: &str, quantity: u32) -> OrderLine {
        OrderLine { sku: sku.to_owned(), quantity }
    }

    fn milk(inventory: &Inventory, store: Store) -> Item {
        inventory.items(store).into_iter().find(|item| item.sku == "DAI-001").unwrap()
    }

    #[test]
    fn an_order_covers_low_stock_in_its_own_store() {
        let mut inventory = Inventory::default();
        let order = inventory.order(Store::Downtown, vec![line("DAI-001", 48)]).unwrap();
        assert_eq!((order.order_id.as_str(), order.total_cents), ("PO-0001", 48 * 89));
        assert!(!milk(&inventory, Store::Downtown).needs_reorder);
        assert!(milk(&inventory, Store::Hillside).needs_reorder);
    }

    #[test]
    fn one_bad_line_refuses_the_whole_order() {
        let mut inventory = Inventory::default();
        for bad in [line("XXX-000", 1), line("DAI-002", 0), line("DAI-002", MAX_ORDER_QUANTITY + 1)] {
            assert!(inventory.order(Store::Downtown, vec![line("DAI-001", 48), bad]).is_err());
        }
        assert_eq!(milk(&inventory, Store::Downtown).on_order, 0);
    }
}
