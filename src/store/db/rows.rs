//! Writing any number of rows in one statement.
//!
//! A row is a JSON object with a key for each column to write, so a table's columns are listed
//! once, each beside its value. Unlike arrays of columns, this also carries columns that are arrays.

use serde_json::Value;
use sqlx::{AssertSqlSafe, types::Json};

use crate::store::{Result, Session};

pub(in crate::store) async fn insert(
    db: &mut Session,
    table: &'static str,
    rows: Vec<Value>,
) -> Result<()> {
    write(db, table, None, rows).await
}

/// Inserts the rows, and updates those whose column `key` is there already.
pub(in crate::store) async fn upsert(
    db: &mut Session,
    table: &'static str,
    key: &'static str,
    rows: Vec<Value>,
) -> Result<()> {
    write(db, table, Some(key), rows).await
}

pub(in crate::store) async fn delete(
    db: &mut Session,
    table: &'static str,
    ids: &[i64],
) -> Result<()> {
    if !ids.is_empty() {
        let sql = AssertSqlSafe(format!("DELETE FROM {table} WHERE id = ANY($1)"));
        sqlx::query(sql).bind(ids).execute(db.connection()?).await?;
    }
    Ok(())
}

/// A `bytea` as a row's JSON has it.
pub(in crate::store) fn bytes(bytes: &[u8]) -> String {
    format!("\\x{}", hex::encode(bytes))
}

/// Every row has the same keys, and those are literals in this module's callers.
async fn write(db: &mut Session, table: &str, key: Option<&str>, rows: Vec<Value>) -> Result<()> {
    let Some(first) = rows.first().and_then(Value::as_object) else { return Ok(()) };
    let columns: Vec<_> = first.keys().map(String::as_str).collect();
    let on_conflict = key.map(|key| {
        let others = columns.iter().filter(|column| **column != key);
        let others: Vec<_> = others.map(|column| format!("{column} = excluded.{column}")).collect();
        format!("ON CONFLICT ({key}) DO UPDATE SET {}", others.join(", "))
    });
    let (columns, on_conflict) = (columns.join(", "), on_conflict.unwrap_or_default());
    let sql = format!(
        "INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE
         SELECT {columns} FROM jsonb_populate_recordset(NULL::{table}, $1) {on_conflict}"
    );
    sqlx::query(AssertSqlSafe(sql)).bind(Json(rows)).execute(db.connection()?).await?;
    Ok(())
}
