//! Several writes in one statement, and so in one round trip. No write sees another's changes.

use sqlx::{Encode, Postgres, QueryBuilder, Type, postgres::PgHasArrayType};

/// Each write has three parts: the SQL before its select list, the list's columns, and the rest.
#[derive(Default)]
pub(in crate::store) struct Writes {
    sql: QueryBuilder<Postgres>,
    started: bool,
    in_list: bool,
}

impl Writes {
    /// Begins a write that gives nothing back.
    pub fn begin(&mut self, name: &'static str, head: &'static str) -> &mut Self {
        self.sql.push(if self.started { ", " } else { "WITH " }).push(name).push(" AS (");
        self.begin_last(head)
    }

    /// Begins the write whose rows the statement returns.
    pub fn begin_last(&mut self, head: &'static str) -> &mut Self {
        (self.started, self.in_list) = (true, false);
        self.sql.push(head);
        self
    }

    /// Adds a column to the select list. In `FROM`, `unnest` would first copy each array. A single
    /// row is bound as a scalar, which saves Postgres a quarter of the work for a lone alarm.
    pub fn bind<'t, T>(&mut self, mut column: Vec<T>) -> &mut Self
    where
        T: Encode<'t, Postgres> + Type<Postgres> + PgHasArrayType,
    {
        self.sql.push(if self.in_list { ", " } else { " " });
        self.in_list = true;
        let is_single = column.len() == 1;
        match column.pop_if(|_| is_single) {
            Some(only) => self.sql.push_bind(only),
            None => self.sql.push("unnest(").push_bind(column).push(")"),
        };
        self
    }

    pub fn end(&mut self, tail: &'static str) {
        self.sql.push(tail).push(") ");
    }

    pub fn end_last(&mut self, tail: &'static str) -> &mut QueryBuilder<Postgres> {
        self.sql.push(tail)
    }

    pub fn is_empty(&self) -> bool {
        !self.started
    }
}
