//! JSON-RPC, and the HTTP headers that mirror a request. The input is one payload.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage};
use serde_json::Value;
use serde_json::value::RawValue;
use wire::mcp;
use wire::rpc::{self, Kind, Unreadable};

pub fn check(payload: &[u8]) {
    let text = String::from_utf8_lossy(payload);
    header_survives(&text);
    let parsed = rpc::parse(&text);
    let is_json = serde_json::from_str::<&RawValue>(&text).is_ok();
    assert_eq!(matches!(parsed, Err(Unreadable::NotJson(_))), !is_json);
    if let Ok(strict) = serde_json::from_str::<Value>(&text) {
        assert_eq!(parsed, Ok(strict));
    }
    let Ok(value) = parsed else { return };

    assert_eq!(rpc::duplicate_key(&value.to_string()), None);
    let twice = format!(r#"{{"a": {text}, "a": 0}}"#);
    assert!(rpc::parse(&twice).is_err() || rpc::duplicate_key(&twice).is_some(), "a repeated key was missed");

    let messages = rpc::unbatch(value.clone());
    assert!(value.as_array() == Some(&messages) || messages == [value]);
    for message in &messages {
        agrees_with_rmcp(message);
        for (name, value) in mcp::parameter_headers(&message["inputSchema"], &message["params"]["arguments"]) {
            assert!(mcp::is_token(&name) && fits_a_header(&value), "{name:?}: {value:?}");
        }
    }
}

fn agrees_with_rmcp(message: &Value) {
    let Ok(typed) = serde_json::from_value::<ClientJsonRpcMessage>(message.clone()) else { return };
    // rmcp skips members that do not belong, so only what it writes is known to be valid.
    let Ok(valid) = serde_json::to_value(&typed) else { return };
    let (kind, id) = match typed {
        JsonRpcMessage::Request(request) => (Kind::Request, Some(request.id)),
        JsonRpcMessage::Notification(_) => (Kind::Notification, None),
        JsonRpcMessage::Response(response) => (Kind::Response, Some(response.id)),
        JsonRpcMessage::Error(error) => (Kind::Response, error.id),
    };
    assert_eq!(rpc::kind(&valid), kind, "{valid}");
    assert_eq!(rpc::id_key(&valid["id"]).is_some(), id.is_some(), "{valid}");
}

fn fits_a_header(value: &str) -> bool {
    value.trim() == value && value.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic())
}

fn header_survives(text: &str) {
    let sent = mcp::header_value(text);
    assert!(fits_a_header(&sent), "{sent:?}");
    let encoded = sent.strip_circumfix("=?base64?", "?=");
    assert_eq!(
        encoded.map_or(sent.clone().into(), |encoded| BASE64_STANDARD.decode(encoded).unwrap()),
        text.as_bytes()
    );
}
