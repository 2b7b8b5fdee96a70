//! Smithy's RPC v2 protocol.

use ciborium::{Value as Cbor, de::Error};
use serde_json::{Map, Value};

use super::{MAX_DEPTH, epoch_seconds, too_deep};
use crate::http::{aws::Doc, bulk};

/// The tag on seconds since 1970.
const EPOCH_TIME: u64 = 1;

/// A value can be a single byte. This many is about what the largest JSON body can have.
const MOST_VALUES: usize = 2_000_000;

pub fn decode(mut body: &[u8]) -> Result<Value, String> {
    if body.is_empty() {
        return Ok(Map::new().into());
    }
    measure(body)?;
    let read = ciborium::de::from_reader_with_recursion_limit(&mut body, MAX_DEPTH);
    if matches!(read, Err(Error::RecursionLimitExceeded)) {
        return Err(too_deep());
    }
    let read = read.ok().filter(|_| body.is_empty()).and_then(tree);
    read.ok_or_else(|| "the body is not one CBOR structure of text, numbers and times".to_owned())
}

/// Counts values from their headers. A tag counts as a branch too, since it is boxed.
fn measure(mut body: &[u8]) -> Result<(), String> {
    let (mut values, mut branches) = (0, 0);
    while let [head, rest @ ..] = body {
        let (kind, short) = (head >> 5, head & 31);
        let width = if (24..28).contains(&short) { 1 << (short - 24) } else { 0 };
        let Some((digits, rest)) = rest.split_at_checked(width) else { break };
        let start = if short < 24 { usize::from(short) } else { 0 };
        let length = digits.iter().fold(start, |length, digit| length << 8 | usize::from(*digit));
        let is_string = matches!(kind, 2 | 3);
        body = rest.get(if is_string { length } else { 0 }..).unwrap_or_default();
        branches += usize::from(matches!(kind, 4..=6));
        values += 1;
    }
    if values > MOST_VALUES {
        return Err(format!("a body must have at most {MOST_VALUES} values: split it"));
    }
    bulk::admit(branches)
}

fn tree(cbor: Cbor) -> Option<Value> {
    let member = |(name, value): (Cbor, Cbor)| Some((name.into_text().ok()?, tree(value)?));
    Some(match cbor {
        Cbor::Null => Value::Null,
        Cbor::Bool(value) => value.into(),
        Cbor::Integer(value) => i64::try_from(value).ok()?.into(),
        Cbor::Float(value) if value.is_finite() => value.into(),
        // As the other encodings write NaN and the infinities.
        Cbor::Float(value) => value.to_string().into(),
        Cbor::Text(text) => text.into(),
        Cbor::Tag(EPOCH_TIME, seconds) => tree(*seconds)?,
        Cbor::Array(items) => items.into_iter().map(tree).collect::<Option<_>>()?,
        Cbor::Map(members) => {
            members.into_iter().map(member).collect::<Option<Map<_, _>>>()?.into()
        }
        _ => return None,
    })
}

pub fn encode(doc: &Doc) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes, doc);
    bytes
}

/// ciborium would shorten floats to half precision, which not every SDK reads.
fn write(bytes: &mut Vec<u8>, doc: &Doc) {
    const DOUBLE: u8 = 0xfb;
    const TAG: u8 = 0xc0;
    const OPEN_LIST: u8 = 0x9f;
    const OPEN_MAP: u8 = 0xbf;
    const CLOSE: u8 = 0xff;
    match doc {
        Doc::Absent => scalar(bytes, &()),
        Doc::Bool(value) => scalar(bytes, value),
        Doc::Integer(value) => scalar(bytes, value),
        Doc::Text(text) => scalar(bytes, text),
        Doc::Float(value) => bytes.extend([DOUBLE].into_iter().chain(value.to_be_bytes())),
        Doc::Time(time) => {
            bytes.push(TAG | 1);
            write(bytes, &Doc::Float(epoch_seconds(time)));
        }
        Doc::List(items) => {
            bytes.push(OPEN_LIST);
            for item in items {
                write(bytes, item);
            }
            bytes.push(CLOSE);
        }
        Doc::Structure(members) => {
            bytes.push(OPEN_MAP);
            for (name, member) in members {
                scalar(bytes, name);
                write(bytes, member);
            }
            bytes.push(CLOSE);
        }
    }
}

fn scalar(bytes: &mut Vec<u8>, value: &impl serde::Serialize) {
    // Writing a scalar to memory cannot fail.
    let _ = ciborium::into_writer(value, bytes);
}
