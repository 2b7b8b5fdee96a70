//! Where each part of a document starts.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor},
};
use serde_saphyr::Spanned;

/// The parts of a list or a map. A single value has none.
#[derive(Debug, Default)]
pub struct Outline(Vec<Part>);

#[derive(Debug)]
struct Part {
    /// As a field's path spells it: `name`, or `[0]`.
    step: String,
    line: u64,
    inside: Outline,
}

impl Outline {
    /// The line of as much of the path as exists.
    pub fn line(&self, path: &str) -> Option<u64> {
        // A label's key may hold dots, so the path cannot be split beforehand.
        let matches = self.0.iter().filter_map(|part| {
            let rest = path.strip_prefix(&part.step)?;
            (rest.is_empty() || rest.starts_with(['.', '['])).then_some((part, rest))
        });
        let (part, rest) = matches.min_by_key(|(_, rest)| rest.len())?;
        part.inside.line(rest.strip_prefix('.').unwrap_or(rest)).or(Some(part.line))
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! single_values {
    ($($visit:ident($($ty:ty)?)),+) => {$(
        fn $visit<E: Error>(self $(, _: $ty)?) -> Result<Self, E> {
            Ok(self)
        }
    )+};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    single_values!(visit_unit(), visit_bool(bool), visit_str(&str));
    single_values!(visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            let step = format!("[{}]", self.0.len());
            self.0.push(Part { step, line: item.referenced.line(), inside: item.value });
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((key, inside)) = entries.next_entry::<Spanned<String>, Self>()? {
            self.0.push(Part { step: key.value, line: key.defined.line(), inside });
        }
        Ok(self)
    }
}
