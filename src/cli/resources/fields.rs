//! `FIELD=VALUE` arguments as a request's body. The server judges the fields.

use anyhow::ensure;
use serde_json::{Map, Value};

#[derive(clap::Args)]
pub struct Fields {
    /// The API's fields, such as cooldown=5m, role=viewer or 'groups=[web]'. The value null resets one
    #[arg(value_name = "FIELD=VALUE", value_parser = pair)]
    pairs: Vec<(String, Value)>,
}

impl Fields {
    pub fn body(self) -> anyhow::Result<Map<String, Value>> {
        let mut body = Map::new();
        for (field, value) in self.pairs {
            ensure!(!body.contains_key(&field), "{field} is given twice; keep one");
            body.insert(field, value);
        }
        Ok(body)
    }
}

fn pair(text: &str) -> Result<(String, Value), String> {
    let (field, value) = text.split_once('=').ok_or("write FIELD=VALUE, such as cooldown=5m")?;
    let value = match value {
        // More likely an unset shell variable than a deliberate reset.
        "" => return Err(format!("give a value, or reset the field with {field}=null")),
        "null" => Value::Null,
        _ if value.starts_with(['[', '{', '"']) => {
            let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
            serde_saphyr::from_str_with_options(value, options)
                .map_err(|error| format!("write a list or an object as JSON or YAML: {error}"))?
        }
        // The API reads numbers and booleans from text, so a name such as 007 stays as typed.
        _ => value.into(),
    };
    Ok((field.to_owned(), value))
}
