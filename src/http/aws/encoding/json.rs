//! AWS's JSON protocols, 1.0 and 1.1, which differ in nothing that we use.

use serde_json::{Map, Value};

use super::{MAX_DEPTH, epoch_seconds, too_deep};
use crate::http::{
    aws::Doc,
    bulk::{self, Bulk},
};

pub fn decode(body: &[u8]) -> Result<Value, String> {
    if body.is_empty() {
        return Ok(Map::new().into());
    }
    let Bulk { depth, branches } = Bulk::of_json(body);
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    bulk::admit(branches)?;
    serde_json::from_slice(body).map_err(|error| format!("the body is not JSON: {error}"))
}

pub fn encode(doc: &Doc) -> Vec<u8> {
    value(doc).to_string().into_bytes()
}

fn value(doc: &Doc) -> Value {
    match doc {
        Doc::Absent => Value::Null,
        Doc::Bool(value) => (*value).into(),
        Doc::Integer(value) => (*value).into(),
        Doc::Float(value) => (*value).into(),
        Doc::Text(text) => text.as_str().into(),
        Doc::Time(time) => epoch_seconds(time).into(),
        Doc::List(items) => items.iter().map(value).collect(),
        Doc::Structure(members) => members.iter().map(|(name, it)| (name, value(it))).collect(),
    }
}
