//! Several writes in one statement, and so in one round trip. None sees what another does.

use sqlx::{Encode, Postgres, QueryBuilder, Type};

/// Each write is its SQL up to a select list, an array for each column of that, and the rest.
#[derive(Default)]
pub(super) struct Writes {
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

    /// Unnested in `FROM`, each array would first be copied into a store of its own.
    pub fn bind<'t>(&mut self, array: impl Encode<'t, Postgres> + Type<Postgres>) -> &mut Self {
        self.sql.push(if self.in_list { ", unnest(" } else { " unnest(" });
        self.sql.push_bind(array).push(")");
        self.in_list = true;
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
