//! The answer to `/api/v1/query_range`.

use std::{borrow::Cow, collections::BTreeMap};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Candidate, Loaded, Options, assemble, choose, times};
use crate::domain::fault::excerpt;

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    data: Option<Data<'a>>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Data<'a> {
    #[serde(rename = "resultType")]
    kind: String,
    /// Its shape depends on the kind.
    #[serde(borrow)]
    result: &'a RawValue,
}

#[derive(Deserialize)]
struct Series<'a> {
    #[serde(default)]
    metric: BTreeMap<String, String>,
    /// A native histogram has none.
    #[serde(default, borrow)]
    values: Vec<Point<'a>>,
}

/// Seconds since 1970, and a value as text.
#[derive(Deserialize)]
struct Point<'a>(f64, #[serde(borrow)] Cow<'a, str>);

const NO_REPLY: &str = "this is not a reply of Prometheus's /api/v1/query_range";

pub fn read(text: &str, options: &Options) -> Result<Loaded> {
    let reply: Reply<'_> = serde_json::from_str(text).context(NO_REPLY)?;
    if let Some(error) = reply.error {
        bail!("the query failed with {:?}; correct it, and save its reply", excerpt(&error, 300));
    }
    let Data { kind, result } = reply.data.context(NO_REPLY)?;
    ensure!(kind == "matrix", "this answers an instant query; ask /api/v1/query_range instead");
    let all: Vec<Series<'_>> = serde_json::from_str(result.get()).context(NO_REPLY)?;
    ensure!(!all.is_empty(), "the query matched no series; check its labels, start and end");

    let candidates: Vec<_> =
        (1..).zip(&all).map(|(number, it)| Candidate { number, names: it.names() }).collect();
    let number = choose(&candidates, options.column.as_deref(), "series")?;
    let place = |index: usize| format!("sample {}", index + 1);
    let read = |(index, Point(seconds, value)): (usize, &Point<'_>)| {
        let at = times::from_millis(seconds * 1e3);
        let at = at.with_context(|| format!("{}: {seconds:e} is not a time", place(index)))?;
        let fault = || format!("{}: {:?} is not a number", place(index), excerpt(value, 60));
        Ok((at, Some(value.parse().ok().with_context(fault)?)))
    };
    let points = all.get(number - 1).into_iter().flat_map(|series| &series.values);
    let points: Vec<_> = points.enumerate().map(read).collect::<Result<_>>()?;
    Ok(Loaded { trace: assemble(points.into_iter(), place)?, note: None })
}

impl Series<'_> {
    /// All its labels, each as `name=value`, and each value alone.
    fn names(&self) -> Vec<String> {
        let pairs: Vec<_> =
            self.metric.iter().map(|(key, value)| format!("{key}={value}")).collect();
        [pairs.join(",")].into_iter().chain(pairs).chain(self.metric.values().cloned()).collect()
    }
}
