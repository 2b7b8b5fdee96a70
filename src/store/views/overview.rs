//! Groups sorted by their condition.
//!
//! Each statement scans the table once and keeps only a page. An index on the condition would
//! have to be rewritten by every change of size, and decisions must not pay for a list.

use std::collections::BTreeMap;

use sqlx::{Postgres, QueryBuilder, types::Json};

use crate::{
    domain::{
        value::{keyword::Keyword, name::Name},
        views::overview::{Condition, OverviewQuery, Search},
    },
    store::{Result, Session, scaling::groups::GroupRow},
};

/// Each group with the place of its `Group::condition` in `Condition::ALL`.
const RANKED: &str = "
    SELECT id, name, CASE
        WHEN driver_error IS NOT NULL THEN 0
        WHEN driver IS NOT NULL AND coalesce(ready_capacity, 0) < desired_capacity THEN 1
        WHEN desired_capacity >= most AND fewest < most THEN 2
        WHEN paused <> '{}' THEN 3
        ELSE 4
    END AS rank
    FROM groups,
        LATERAL (SELECT (overlay #>> '{min,size}')::integer, (overlay #>> '{max,size}')::integer)
            AS scheduled (low, high),
        LATERAL (SELECT coalesce(low, least(min_size, high)),
                        coalesce(high, greatest(max_size, low)))
            AS in_force (fewest, most)
    WHERE true";

fn rank(condition: Condition) -> i32 {
    condition as i32
}

/// Starts a statement that reads from the groups that match.
fn ranked(start: &str, only: Option<&[Name]>, search: Option<&Search>) -> QueryBuilder<Postgres> {
    let mut sql = QueryBuilder::new(start);
    sql.push(" FROM (").push(RANKED);
    if let Some(only) = only {
        sql.push(" AND name = ANY(").push_bind(only).push(")");
    }
    match search {
        Some(Search::Name(part)) => {
            sql.push(" AND strpos(lower(name), ").push_bind(part).push(") > 0")
        }
        Some(Search::Label(key, value)) => {
            sql.push(" AND labels @> ").push_bind(Json(BTreeMap::from([(key, value)])))
        }
        None => &mut sql,
    };
    sql.push(") AS ranked");
    sql
}

/// How many of the groups in `only`, or of all, are in each condition.
pub async fn count(
    db: &mut Session,
    only: Option<&[Name]>,
    search: Option<&Search>,
) -> Result<BTreeMap<Condition, i64>> {
    let mut sql = ranked("SELECT rank, count(*)", only, search);
    let found: Vec<(i32, i64)> =
        sql.push(" GROUP BY rank").build_query_as().fetch_all(db.connection()?).await?;
    let found = BTreeMap::from_iter(found);
    let count = |condition| found.get(&rank(condition)).copied().unwrap_or(0);
    Ok(Condition::ALL.iter().map(|condition| (*condition, count(*condition))).collect())
}

pub async fn list(
    db: &mut Session,
    only: Option<&[Name]>,
    query: &OverviewQuery,
    most: i64,
) -> Result<Vec<GroupRow>> {
    let start = "SELECT groups.*, clock_timestamp() AS now FROM (SELECT *";
    let mut sql = ranked(start, only, query.search.as_ref());
    sql.push(" WHERE true");
    if let Some(condition) = query.condition {
        sql.push(" AND rank = ").push_bind(rank(condition));
    }
    if let Some((condition, name)) = &query.after {
        sql.push(" AND (rank, name) > (").push_bind(rank(*condition));
        sql.push(", ").push_bind(name).push(")");
    }
    sql.push(" ORDER BY rank, name LIMIT ").push_bind(most);
    sql.push(") AS page JOIN groups USING (id) ORDER BY page.rank, page.name");
    Ok(sql.build_query_as().fetch_all(db.connection()?).await?)
}
