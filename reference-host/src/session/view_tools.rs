//! The tools that a view itself provides to the model.

use std::time::Duration;

use serde_json::{Value, json};

use super::Session;
use super::calls::Caller;
use crate::Bridge;
use crate::upstream::failure;

const MOST_TOOLS: usize = 50;
const CALL_LIMIT: Duration = Duration::from_secs(30);

impl Session {
    pub fn list_view_tools(&mut self) {
        if !self.bridge().is_some_and(Bridge::has_tools) {
            return;
        }
        let keep = |session: &mut Self, response: Value| {
            if let (Some(view), Some(tools)) = (&mut session.view, response["result"]["tools"].as_array()) {
                view.tools = tools.iter().take(MOST_TOOLS).cloned().collect();
            }
        };
        self.ask_view("tools/list", json!({}), CALL_LIMIT, Box::new(keep));
    }

    pub fn call_view_tool(&mut self, tool: Value, arguments: Value, caller: Caller) {
        let question = format!("The model wants to run the view's tool {}, which may change things.", tool["name"]);
        let (is_read_only, asked_of) = (wire::mcp::is_read_only(&tool), self.view.as_ref().map(|view| view.serial));
        let run = move |session: &mut Self, allowed: bool| {
            if !allowed || session.view.as_ref().map(|view| view.serial) != asked_of {
                return caller(session, failure("the user declined the call, or closed the view"));
            }
            let params = json!({"name": tool["name"], "arguments": arguments});
            let then = move |session: &mut Self, response| caller(session, validated(&tool, response));
            session.ask_view("tools/call", params, CALL_LIMIT, Box::new(then));
        };
        if is_read_only { run(self, true) } else { self.ask_user(question, run) }
    }
}

fn validated(tool: &Value, response: Value) -> Value {
    let (Some(schema), Some(result)) = (tool.get("outputSchema"), response.get("result")) else { return response };
    let fits = wire::schema::misfit(schema, &result["structuredContent"]) == Ok(None);
    if fits || result["isError"] == true {
        response
    } else {
        failure("the result does not fit the tool's outputSchema")
    }
}
