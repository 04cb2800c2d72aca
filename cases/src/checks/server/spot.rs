//! A place in a server's response, which can quote itself in a finding.

use std::fmt::Display;
use std::ops::Deref;
use std::rc::Rc;

use serde_json::Value;

use super::traffic::Exchange;
use crate::evidence::Evidence;
use crate::verdict::Finding;

/// Dereferences to the value there, which is null if there is none.
#[derive(Clone)]
pub struct Spot<'a> {
    pub exchange: &'a Exchange<'a>,
    pub pointer: String,
    value: Option<&'a Value>,
    subject: Option<Rc<str>>,
}

impl Deref for Spot<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.value()
    }
}

impl<'a> Spot<'a> {
    /// The whole response.
    pub fn of(exchange: &'a Exchange<'a>) -> Self {
        Self { exchange, pointer: String::new(), value: Some(exchange.response()), subject: None }
    }

    /// Makes findings here, and below here, about `subject`.
    pub fn about(self, subject: &str) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    pub fn value(&self) -> &'a Value {
        self.value.unwrap_or(&Value::Null)
    }

    pub fn text(&self) -> Option<&'a str> {
        self.value().as_str()
    }

    fn step(&self, pointer: String, value: Option<&'a Value>) -> Self {
        Self { exchange: self.exchange, pointer, value, subject: self.subject.clone() }
    }

    pub fn at(&self, key: &str) -> Self {
        self.step(wire::json::member(&self.pointer, key), self.value().get(key))
    }

    /// The member, if it is there at all, even as null.
    pub fn member(&self, key: &str) -> Option<Self> {
        self.value().get(key).map(|_| self.at(key))
    }

    pub fn item(&self, index: usize) -> Self {
        self.step(format!("{}/{index}", self.pointer), self.value().get(index))
    }

    /// The spot that a JSON Pointer leads to from here.
    pub fn within(&self, pointer: &str) -> Self {
        self.step(format!("{}{pointer}", self.pointer), self.value().pointer(pointer))
    }

    pub fn items(&self) -> impl Iterator<Item = Self> + use<'a> {
        let array = self.clone();
        (0..self.as_array().map_or(0, Vec::len)).map(move |index| array.item(index))
    }

    pub fn members(&self) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        let object = self.clone();
        self.value().as_object().into_iter().flatten().map(move |(key, _)| (key.as_str(), object.at(key)))
    }

    /// Its `_meta.ui`, if it has one.
    pub fn ui(&self) -> Option<Self> {
        self.member("_meta")?.member("ui")
    }

    pub fn evidence(&self) -> Evidence {
        Evidence::json(self.exchange.source(), self.exchange.response(), &self.pointer)
    }

    /// A finding about this spot's subject, without a quotation.
    pub fn remark(&self, words: impl Into<String>) -> Finding {
        match &self.subject {
            Some(subject) => Finding::new(words).about(&**subject),
            None => Finding::new(words),
        }
    }

    pub fn finding(&self, words: impl Into<String>) -> Finding {
        self.remark(words).evidence(self.evidence())
    }

    /// A finding that shows the keys of an object, but none of its data.
    pub fn outlined(&self, words: impl Into<String>) -> Finding {
        if self.is_object() || self.is_array() { self.at("*").finding(words) } else { self.finding(words) }
    }

    pub fn expected(&self, words: impl Into<String>, expected: impl Display) -> Finding {
        self.remark(words).evidence(self.evidence().expected(expected))
    }

    /// A finding, unless the value is of the type that `fits` accepts and `expected` names.
    pub fn unless(&self, fits: impl Fn(&Value) -> bool, expected: &str) -> Option<Finding> {
        let found = match self.value {
            Some(value) if fits(value) => return None,
            None => "missing",
            Some(Value::Null) => "null",
            Some(Value::Bool(_)) => "a boolean",
            Some(Value::Number(_)) => "a number",
            Some(Value::String(_)) => "a string",
            Some(Value::Array(_)) => "an array",
            Some(Value::Object(_)) => "an object",
        };
        let mut tokens = self.pointer.rsplit('/');
        let name = match tokens.next().unwrap_or_default() {
            index if index.parse::<usize>().is_ok() => format!("an entry of {}", tokens.next().unwrap_or_default()),
            key => key.replace("~1", "/"),
        };
        Some(self.expected(format!("{name} is {found}, where {expected} belongs"), expected))
    }

    pub fn unless_string(&self) -> Option<Finding> {
        self.unless(Value::is_string, "a string")
    }

    pub fn unless_object(&self) -> Option<Finding> {
        self.unless(Value::is_object, "an object")
    }

    pub fn unless_array(&self) -> Option<Finding> {
        self.unless(Value::is_array, "an array")
    }

    /// A finding, unless the value is one of these strings.
    pub fn unless_among(&self, name: &str, allowed: &[&str]) -> Option<Finding> {
        let listed = || allowed.iter().map(|word| format!("{word:?}")).collect::<Vec<_>>().join(" or ");
        let known = self.text().is_some_and(|word| allowed.contains(&word));
        (!known).then(|| self.expected(format!("{name} is not {}", listed()), listed()))
    }
}
