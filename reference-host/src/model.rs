//! A client of the OpenAI Chat Completions API, which most model servers speak.

use anyhow::ensure;
use serde_json::{Value, json};
use wire::framing::SseEvents;

const MOST_REPLY_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub struct Model {
    /// The base URL, such as `http://localhost:11434/v1`.
    pub url: String,
    pub name: String,
    pub key: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    /// JSON, or the start of it.
    pub arguments: String,
}

impl Model {
    /// `request` lacks only `model` and `stream`. `drafting` is shown the first tool call each time it grows.
    pub(crate) async fn complete(&self, mut request: Value, drafting: impl Fn(&ToolCall)) -> anyhow::Result<Reply> {
        (request["model"], request["stream"]) = (self.name.clone().into(), true.into());
        let url = format!("{}/chat/completions", self.url.trim_end_matches('/')).parse()?;
        let mut post = crate::http::client(&url).build()?.post(url);
        if let Some(key) = &self.key {
            post = post.bearer_auth(key);
        }
        let mut response = post.json(&request).send().await.map_err(reqwest::Error::without_url)?;
        ensure!(response.status().is_success(), "the model answered {}", response.status());
        let (mut events, mut total, mut reply) = (SseEvents::default(), 0, Reply::default());
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            total += chunk.len();
            ensure!(total <= MOST_REPLY_BYTES, "the model's reply is over {} MiB", MOST_REPLY_BYTES >> 20);
            for event in events.feed(&chunk)? {
                // The last event is `[DONE]`, which is not JSON.
                let Ok(data) = serde_json::from_slice::<Value>(&event.data) else { continue };
                reply.add(&data["choices"][0]["delta"]);
                reply.calls.first().map(&drafting);
            }
        }
        Ok(reply)
    }
}

impl Reply {
    fn add(&mut self, delta: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        self.text += &text(&delta["content"]);
        for part in delta["tool_calls"].as_array().into_iter().flatten() {
            let index = (part["index"].as_u64().unwrap_or_default() as usize).min(self.calls.len());
            if index == self.calls.len() {
                self.calls.push(ToolCall::default());
            }
            let call = &mut self.calls[index];
            call.id += &text(&part["id"]);
            call.name += &text(&part["function"]["name"]);
            call.arguments += &text(&part["function"]["arguments"]);
        }
    }

    /// The reply as a message of the conversation.
    pub fn message(&self) -> Value {
        let mut message = json!({"role": "assistant", "content": self.text});
        let call = |call: &ToolCall| json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}});
        if !self.calls.is_empty() {
            message["tool_calls"] = self.calls.iter().map(call).collect();
        }
        message
    }
}

impl ToolCall {
    /// The arguments so far, with what is open closed. `None` when they were cut where that is not enough.
    pub fn partial_arguments(&self) -> Option<Value> {
        let (mut closers, mut escaped) = (Vec::new(), false);
        for character in self.arguments.chars() {
            match (closers.last(), character) {
                _ if escaped => escaped = false,
                (Some('"'), '\\') => escaped = true,
                (Some(closer), _) if *closer == character => drop(closers.pop()),
                (Some('"'), _) => {}
                (_, '"') => closers.push('"'),
                (_, '{') => closers.push('}'),
                (_, '[') => closers.push(']'),
                _ => {}
            }
        }
        let closed: String = self.arguments.chars().chain(closers.into_iter().rev()).collect();
        serde_json::from_str(&closed).ok().filter(Value::is_object)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn joins_the_parts_of_a_streamed_reply() {
        let part = |text: &str| json!({"content": text, "tool_calls": [{"index": 0, "function": {"arguments": text}}]});
        let events = ["{", "}"].map(|text| format!("data: {}\r\n\r\n", json!({"choices": [{"delta": part(text)}]})));
        let routes = axum::Router::new().fallback(async move || events.concat() + "data: [DONE]\n\n");
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let model = Model { url: format!("http://{}", listener.local_addr().unwrap()), name: String::new(), key: None };
        tokio::spawn(axum::serve(listener, routes).into_future());
        let reply = model.complete(json!({}), |_| {}).await.unwrap();
        assert_eq!((&*reply.text, &*reply.calls[0].arguments), ("{}", "{}"));
    }

    #[test]
    fn closes_what_a_stream_left_open() {
        let partial = |text: &str| ToolCall { arguments: text.to_owned(), ..ToolCall::default() }.partial_arguments();
        assert_eq!(partial(r#"{"a": [1, {"b": "x}\"y"#), Some(json!({"a": [1, {"b": "x}\"y"}]})));
        assert_eq!(partial(r#"{"a":"#), None);
    }
}
