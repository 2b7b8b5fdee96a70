//! An answer, before it has an encoding.

use serde_json::{Map, Value};

use crate::domain::{
    Time,
    value::{name::Name, number::Number, seconds::Seconds, size::Size},
};

/// Unlike JSON it knows times, which each encoding writes in its own way.
#[derive(Debug, Clone, PartialEq)]
pub enum Doc {
    /// Left out of the structure that holds it.
    Absent,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    Time(Time),
    List(Vec<Doc>),
    Structure(Vec<(String, Doc)>),
}

/// A structure, of whatever converts into a [`Doc`].
macro_rules! structure {
    ($($name:literal: $value:expr),* $(,)?) => {
        $crate::http::aws::Doc::Structure(Vec::new())$(.with($name, $value))*
    };
}
pub(super) use structure;

impl Doc {
    /// Sets a member of a structure, unless the value is absent.
    pub fn with(mut self, name: &str, value: impl Into<Self>) -> Self {
        let value = value.into();
        if let Self::Structure(members) = &mut self
            && value != Self::Absent
        {
            members.retain(|(other, _)| other != name);
            members.push((name.to_owned(), value));
        }
        self
    }

    /// Sets every member that `other` has.
    pub fn and(self, other: impl Into<Self>) -> Self {
        let Self::Structure(members) = other.into() else { return self };
        members.into_iter().fold(self, |doc, (name, value)| doc.with(&name, value))
    }
}

macro_rules! conversions {
    ($($ty:ty => |$value:ident| $doc:expr,)+) => {$(
        impl From<$ty> for Doc {
            fn from($value: $ty) -> Self {
                $doc
            }
        }
    )+};
}

conversions! {
    bool => |value| Self::Bool(value),
    i64 => |value| Self::Integer(value),
    u32 => |value| Self::Integer(value.into()),
    Size => |size| size.get().into(),
    Seconds => |length| length.get().into(),
    Number => |number| Self::Float(number.get()),
    String => |text| Self::Text(text),
    &str => |text| text.to_owned().into(),
    &String => |text| text.clone().into(),
    &Name => |name| name.as_str().into(),
    Time => |time| Self::Time(time),
    &Map<String, Value> => |map| {
        let members = map.iter().filter(|(_, value)| !value.is_null());
        Self::Structure(members.map(|(name, value)| (name.clone(), value.into())).collect())
    },
    &Value => |value| match value {
        Value::Null => Self::Absent,
        Value::Bool(value) => Self::Bool(*value),
        Value::Number(it) => it.as_i64().map_or(it.as_f64().map(Self::Float).into(), Self::Integer),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().collect(),
        Value::Object(map) => map.into(),
    },
}

impl<T: Into<Self>> From<Option<T>> for Doc {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }
}

impl<T: Into<Self>> FromIterator<T> for Doc {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
