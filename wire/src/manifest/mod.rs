//! `openclaw.mcpapp.json`, read as OpenClaw.NET's loader reads it.

mod syntax;

use std::collections::{BTreeMap, HashSet};

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use serde_json::{Map, Value};

pub const FILE_NAME: &str = "openclaw.mcpapp.json";
pub const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy)]
enum Type {
    Text,
    Texts,
    TextMap,
    Int32,
    Bool,
    Object,
}

const FIELDS: [(&str, Type); 26] = [
    ("id", Type::Text),
    ("transport", Type::Text),
    ("command", Type::Text),
    ("arguments", Type::Texts),
    ("environment", Type::TextMap),
    ("workingDirectory", Type::Text),
    ("url", Type::Text),
    ("headers", Type::TextMap),
    ("startupTimeoutSeconds", Type::Int32),
    ("requestTimeoutSeconds", Type::Int32),
    ("toolNamePrefix", Type::Text),
    ("hasUi", Type::Bool),
    ("uiResourceUri", Type::Text),
    ("capabilities", Type::Texts),
    ("version", Type::Text),
    ("protocolVersion", Type::Text),
    ("minHostVersion", Type::Text),
    ("name", Type::Text),
    ("description", Type::Text),
    ("iconUrl", Type::Text),
    ("author", Type::Text),
    ("license", Type::Text),
    ("homepageUrl", Type::Text),
    ("category", Type::Text),
    ("tags", Type::Texts),
    ("metadata", Type::Object),
];

pub fn known_keys() -> impl Iterator<Item = &'static str> {
    FIELDS.iter().map(|(key, _)| *key)
}

/// Why the loader would skip a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Rejection {
    pub line: u64,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    /// Of two members with one key, the last.
    pub members: Map<String, Value>,
    /// Each key as written, with its line.
    pub keys: Vec<(String, u64)>,
}

/// How an App's server is reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Server {
    Stdio { command: Vec<String>, environment: BTreeMap<String, String>, directory: Option<String> },
    Http { url: String, headers: BTreeMap<String, String> },
}

/// Why a manifest that parses names no server.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    #[error("the transport {0:?} is neither \"stdio\" nor \"http\"")]
    Transport(String),
    #[error("the transport is {transport}, and there is no `{key}`")]
    Missing { transport: &'static str, key: &'static str },
}

/// The loader follows a byte order mark, and replaces what is not valid.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Any object in the syntax of a manifest, which is also that of an editor's settings.
pub fn read_object(text: &str) -> Result<Value, Rejection> {
    syntax::root(text, &syntax::Lines::of(text)).map(|object| Node::Object(object).into())
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, Rejection> {
        let lines = syntax::Lines::of(text);
        let (mut members, mut keys) = (Map::new(), Vec::new());
        for member in syntax::root(text, &lines)?.properties {
            let (key, line) = (member.name.as_str().to_owned(), lines.at(member.name.start()));
            if let Some((_, expected)) = FIELDS.iter().find(|(known, _)| *known == key)
                && let Some((at, message)) = misfit(&key, *expected, &member.value)
            {
                return Err(lines.reject(at, message));
            }
            members.insert(key.clone(), member.value.into());
            keys.push((key, line));
        }
        Ok(Self { members, keys })
    }

    /// The line of the member that counts.
    pub fn line(&self, key: &str) -> Option<u64> {
        self.keys.iter().rfind(|(own, _)| own == key).map(|(_, line)| *line)
    }

    pub fn get(&self, key: &str) -> &Value {
        self.members.get(key).unwrap_or(&Value::Null)
    }

    /// A string that is not blank.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key).as_str().filter(|text| !text.trim().is_empty())
    }

    pub fn texts(&self, key: &str) -> impl Iterator<Item = &str> {
        self.get(key).as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn map(&self, key: &str) -> BTreeMap<String, String> {
        let members = self.get(key).as_object().into_iter().flatten();
        members.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect()
    }

    pub fn id(&self) -> Option<&str> {
        self.text("id")
    }

    pub fn prefix(&self) -> &str {
        self.text("toolNamePrefix").unwrap_or_default()
    }

    pub fn server(&self) -> Result<Server, Invalid> {
        let needed = |transport, key| self.text(key).map(str::to_owned).ok_or(Invalid::Missing { transport, key });
        match self.text("transport").unwrap_or("stdio") {
            name if name.eq_ignore_ascii_case("http") => {
                Ok(Server::Http { url: needed("http", "url")?, headers: self.map("headers") })
            }
            name if name.eq_ignore_ascii_case("stdio") => {
                let arguments = self.texts("arguments").map(str::to_owned);
                Ok(Server::Stdio {
                    command: std::iter::once(needed("stdio", "command")?).chain(arguments).collect(),
                    environment: self.map("environment"),
                    directory: self.text("workingDirectory").map(str::to_owned),
                })
            }
            other => Err(Invalid::Transport(other.to_owned())),
        }
    }
}

/// Where and how a value is not of its field's type.
fn misfit(key: &str, expected: Type, value: &Node) -> Option<(usize, String)> {
    let is_text = |node: &Node| matches!(node, Node::StringLit(_) | Node::NullKeyword(_));
    let inner =
        |node: &Node| (!is_text(node)).then(|| (node.start(), format!("each value in `{key}` must be in quotes")));
    let wanted = match (expected, value) {
        (Type::Text, Node::StringLit(_)) | (Type::Bool, Node::BooleanLit(_)) | (Type::Object, Node::Object(_)) => {
            return None;
        }
        (Type::Int32, Node::NumberLit(number)) if number.value.parse::<i32>().is_ok() => return None,
        (Type::Int32, _) => "a whole number below 2147483648, without quotes or a decimal point",
        (Type::Bool, _) => "true or false, without quotes",
        (_, Node::NullKeyword(_)) => return None,
        (Type::Texts, Node::Array(array)) => return array.elements.iter().find_map(inner),
        (Type::TextMap, Node::Object(object)) => {
            let (mut exact, mut folded) = (HashSet::new(), HashSet::new());
            return object.properties.iter().find_map(|member| {
                let name = member.name.as_str();
                let twice = key == "headers" && exact.insert(name) && !folded.insert(name.to_lowercase());
                let repeated = || (member.name.start(), format!("the header {name} is there twice, in different case"));
                twice.then(repeated).or_else(|| inner(&member.value))
            });
        }
        (Type::Text, _) => "a string, in quotes",
        (Type::Texts, _) => "an array of strings",
        (Type::TextMap | Type::Object, _) => "an object",
    };
    Some((value.start(), format!("`{key}` must be {wanted}")))
}

/// A tool's name as newer OpenClaw.NET gives it to the model.
pub fn sanitised_name(prefix: &str, tool: &str) -> String {
    let mut name = String::new();
    for unit in prefix.to_lowercase().encode_utf16().chain(tool.encode_utf16()) {
        match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) if byte.is_ascii_alphanumeric() || byte == b'-' => name.push(byte.into()),
            Some(_) => name.push('_'),
            None => name += &format!("_u{unit:04x}"),
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_may_end_in_any_way() {
        for end in ["\n", "\r\n", "\r"] {
            for fault in [r#""id": 7"#, r#""id": “a”"#] {
                assert_eq!(Manifest::parse(&["{", "", fault, "}"].join(end)).unwrap_err().line, 3, "{end:?}");
            }
        }
    }

    #[test]
    fn only_the_prefix_is_lowercased() {
        assert_eq!(sanitised_name("Grocery.", "get.Stores"), "grocery_get_Stores");
        assert_eq!(sanitised_name("", "é😀"), "_u00e9_ud83d_ude00");
    }
}
