//! CloudWatch's JSON: the replies of `get-metric-statistics` and `get-metric-data`, and the records
//! of a metric stream. A file may hold several, one after another.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use chrono::DateTime;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Deserializer, value::RawValue};

use super::{Candidate, Loaded, MOST_SERIES, Options, choose, repeats, times, too_many_samples};
use crate::domain::{Time, input::fault::excerpt, simulation::Trace};

const NO_EXPORT: &str = "this is not the JSON of `aws cloudwatch get-metric-statistics` or \
                         `get-metric-data`, or of a metric stream";

const PARTIAL: &str = "PartialData";

/// The most bytes of one datapoint or record, and of a series's name.
const MOST_ITEM_BYTES: usize = 64 << 10;
const MOST_NAME_CHARS: usize = 400;

/// Lists stay text until they are known to be within bounds.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Reply<'a> {
    #[serde(borrow)]
    datapoints: Option<&'a RawValue>,
    #[serde(borrow)]
    metric_data_results: Option<&'a RawValue>,
    next_token: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Datapoint<'a> {
    #[serde(borrow)]
    timestamp: &'a RawValue,
    average: Option<f64>,
    sum: Option<f64>,
    minimum: Option<f64>,
    maximum: Option<f64>,
    sample_count: Option<f64>,
    #[serde(default)]
    extended_statistics: BTreeMap<String, f64>,
}

/// One page of one query's answer.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct QueryResult<'a> {
    id: String,
    #[serde(default)]
    label: String,
    #[serde(borrow)]
    timestamps: &'a RawValue,
    #[serde(borrow)]
    values: &'a RawValue,
    status_code: Option<String>,
}

#[derive(Deserialize)]
struct StreamRecord {
    #[serde(default)]
    account_id: String,
    #[serde(default)]
    region: String,
    #[serde(default)]
    namespace: String,
    metric_name: String,
    #[serde(default)]
    dimensions: BTreeMap<String, String>,
    /// Milliseconds since 1970.
    timestamp: f64,
    value: BTreeMap<String, f64>,
}

#[derive(Default)]
struct Series {
    points: Vec<(Time, Option<f64>)>,
    /// What its latest page said, if that was not `Complete`.
    status: Option<String>,
}

/// Each series, by the names that `--column` can pick it by.
#[derive(Default)]
struct Export {
    series: BTreeMap<Vec<String>, Series>,
    values: usize,
    has_next_page: bool,
}

/// Judges by the first keys, in whichever order a tool has put them.
pub fn is_export(text: &str) -> bool {
    const KEYS: [&str; 5] = [
        "\"Datapoints\"",
        "\"MetricDataResults\"",
        "\"Timestamp\"",
        "\"Timestamps\"",
        "\"metric_stream_name\"",
    ];
    let text = text.trim_start();
    let head = text.get(..text.floor_char_boundary(MOST_ITEM_BYTES)).unwrap_or_default();
    let is_json =
        head.trim_start_matches(|it: char| it == '[' || it.is_whitespace()).starts_with('{');
    let has_key = |key: &&str| head.split(*key).skip(1).any(|it| it.trim_start().starts_with(':'));
    head.starts_with("METRICDATARESULTS")
        || (is_json && !head.contains("\"resultType\"") && KEYS.iter().any(has_key))
}

pub fn read(text: &str, options: &Options) -> Result<Loaded> {
    ensure!(
        !text.trim_start().starts_with("METRICDATARESULTS"),
        "this is the text of `aws cloudwatch get-metric-data`; save it with --output json"
    );
    let mut export = Export::default();
    for document in Deserializer::from_str(text).into_iter::<&RawValue>() {
        export.add_document(document.context(NO_EXPORT)?)?;
    }
    let Export { series, has_next_page, .. } = export;
    ensure!(
        !series.is_empty(),
        "it holds no datapoints; check the metric's namespace and dimensions, and that CloudWatch \
         still keeps that time at that --period"
    );
    let candidate = |(number, names): (_, &Vec<_>)| Candidate { number, names: names.clone() };
    let candidates: Vec<_> = (1..).zip(series.keys()).map(candidate).collect();
    let number = choose(&candidates, options.column.as_deref(), "series")?;
    let Series { points, status } = series.into_values().nth(number - 1).unwrap_or_default();
    let place = |index: usize| format!("datapoint {}", index + 1);
    let note = judge(status.as_deref().or(has_next_page.then_some(PARTIAL)))?;
    let mut loaded = repeats::assemble_averaged(points, place, false)?;
    loaded.notes.extend(note);
    Ok(loaded)
}

/// The warning or the error that a series's `StatusCode` calls for.
pub fn judge(status: Option<&str>) -> Result<Option<String>> {
    let note = "CloudWatch has more data than this; add the pages that follow, or export it again";
    match status {
        None | Some("" | "Complete") => Ok(None),
        Some(PARTIAL) => Ok(Some(note.to_owned())),
        Some(status) => bail!("CloudWatch answered {:?}; export it again", excerpt(status, 60)),
    }
}

impl Export {
    fn add_document(&mut self, document: &RawValue) -> Result<()> {
        let text = document.get();
        // With `--query Datapoints` or `--query MetricDataResults`, only the list is left.
        if text.starts_with('[') {
            let has_results = text.contains("\"Timestamps\"");
            return if has_results {
                self.add_results(document)
            } else {
                self.add_datapoints(document)
            };
        }
        let reply: Reply<'_> = serde_json::from_str(text).context(NO_EXPORT)?;
        self.has_next_page = reply.next_token.is_some();
        match (reply.datapoints, reply.metric_data_results) {
            (Some(datapoints), _) => self.add_datapoints(datapoints),
            (_, Some(results)) => self.add_results(results),
            _ => self.add_record(small(document)?),
        }
    }

    fn add_datapoints(&mut self, list: &RawValue) -> Result<()> {
        for datapoint in items::<&RawValue>(list)? {
            let it: Datapoint<'_> = small(datapoint)?;
            let usual = [
                ("Average", it.average),
                ("Sum", it.sum),
                ("Minimum", it.minimum),
                ("Maximum", it.maximum),
                ("SampleCount", it.sample_count),
            ];
            let usual = usual.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
            let at = time(it.timestamp)?;
            for (statistic, value) in usual.chain(it.extended_statistics) {
                self.series(&[&statistic], 1)?.points.push((at, Some(value)));
            }
        }
        Ok(())
    }

    /// The pages of one query have its id and its label. One search gives many labels.
    fn add_results(&mut self, list: &RawValue) -> Result<()> {
        for result in items::<&RawValue>(list)? {
            let it: QueryResult<'_> = serde_json::from_str(result.get()).context(NO_EXPORT)?;
            let (times, values) = (items(it.timestamps)?, items::<Option<f64>>(it.values)?);
            ensure!(
                times.len() == values.len(),
                "{:?} has {} timestamps and {} values; export it again",
                excerpt(&it.id, 60),
                times.len(),
                values.len()
            );
            let full = format!("{} {}", it.id, it.label);
            let series = self.series(&[full.trim(), &it.id, &it.label], times.len())?;
            series.status = it.status_code.filter(|status| status != "Complete");
            for (at, value) in times.into_iter().zip(values) {
                series.points.push((time(at)?, value));
            }
        }
        Ok(())
    }

    /// A record has no average, so that is worked out.
    fn add_record(&mut self, record: StreamRecord) -> Result<()> {
        let StreamRecord { metric_name, dimensions, timestamp, mut value, .. } = record;
        let StreamRecord { account_id, region, namespace, .. } = record;
        let at = times::from_millis(timestamp).context("a record's timestamp is not a time")?;
        let average = value.get("sum").zip(value.get("count")).map(|(sum, count)| sum / count);
        value.extend(average.map(|average| ("average".to_owned(), average)));
        let pairs = dimensions.iter().map(|(name, value)| format!("{name}={value}"));
        let metric = [metric_name.clone()].into_iter().chain(pairs).collect::<Vec<_>>().join(",");
        for (statistic, value) in value {
            // One stream can carry the same name from several namespaces and accounts.
            let [placed, unique, full, short] = [
                format!("{statistic}:{namespace}/{metric}"),
                format!("{statistic}:{account_id}/{region}/{namespace}/{metric}"),
                format!("{statistic}:{metric}"),
                format!("{statistic}:{metric_name}"),
            ];
            self.series(&[&placed, &unique, &full, &short, &statistic], 1)?
                .points
                .push((at, Some(value)));
        }
        Ok(())
    }

    /// The series of these names, once it is known that there is room for `more` values.
    fn series(&mut self, names: &[&str], more: usize) -> Result<&mut Series> {
        self.values += more;
        ensure!(self.values <= Trace::MOST_SAMPLES, too_many_samples());
        let names: Vec<_> = names.iter().map(|name| excerpt(name, MOST_NAME_CHARS)).collect();
        ensure!(
            self.series.len() < MOST_SERIES || self.series.contains_key(&names),
            "it holds more than {MOST_SERIES} series; export fewer metrics"
        );
        Ok(self.series.entry(names).or_default())
    }
}

/// A list's items. They are counted first, which holds none of them.
fn items<'a, T: Deserialize<'a>>(list: &'a RawValue) -> Result<Vec<T>> {
    let count = serde_json::from_str::<Vec<IgnoredAny>>(list.get()).context(NO_EXPORT)?.len();
    ensure!(count <= Trace::MOST_SAMPLES, too_many_samples());
    serde_json::from_str(list.get()).context(NO_EXPORT)
}

fn small<'a, T: Deserialize<'a>>(item: &'a RawValue) -> Result<T> {
    ensure!(item.get().len() <= MOST_ITEM_BYTES, NO_EXPORT);
    serde_json::from_str(item.get()).context(NO_EXPORT)
}

/// Clients write RFC 3339, and the API itself seconds since 1970.
fn time(timestamp: &RawValue) -> Result<Time> {
    let text = timestamp.get().trim_matches('"');
    let counted = || times::from_millis(text.parse::<f64>().ok()? * 1e3);
    let time = DateTime::parse_from_rfc3339(text).ok().map(|it| it.to_utc()).or_else(counted);
    time.with_context(|| format!("{:?} is not a time with a zone", excerpt(text, 60)))
}
