//! Making a `launch` read back from the database just as it was written.

use serde_json::{Number, Value};

use crate::domain::reconcile::driver::Launch;

/// The deepest nesting that fits in a group's request body.
const MAX_DEPTH: usize = 63;

/// Checks that it can be stored, and spells its numbers as Postgres will.
pub fn prepare(launch: &mut Launch) -> Result<(), String> {
    prepare_object(launch, 1)
}

fn prepare_object(object: &mut Launch, depth: usize) -> Result<(), String> {
    object.keys().try_for_each(|key| check_text(key))?;
    prepare_all(object.values_mut(), depth)
}

fn prepare_all<'a>(
    values: impl Iterator<Item = &'a mut Value>,
    depth: usize,
) -> Result<(), String> {
    if depth > MAX_DEPTH {
        return Err(format!("must nest at most {MAX_DEPTH} deep"));
    }
    for value in values {
        match value {
            Value::String(text) => check_text(text)?,
            Value::Array(items) => prepare_all(items.iter_mut(), depth + 1)?,
            Value::Object(object) => prepare_object(object, depth + 1)?,
            Value::Number(number) => respell(number),
            Value::Null | Value::Bool(_) => {}
        }
    }
    Ok(())
}

fn check_text(text: &str) -> Result<(), &'static str> {
    if text.contains('\0') { Err("must not hold a NUL character") } else { Ok(()) }
}

/// Postgres writes `1e19` out in digits, which are then read as an integer.
fn respell(number: &mut Number) {
    if number.to_string().contains('e')
        && let Some(Ok(plain)) = number.as_f64().map(|float| float.to_string().parse())
    {
        *number = plain;
    }
}
