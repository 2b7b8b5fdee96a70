//! Times as dates in any common order, or as numbers.

use std::sync::LazyLock;

use anyhow::Result;
use chrono::{
    DateTime, Datelike, FixedOffset, MappedLocalTime, NaiveDate, NaiveDateTime, NaiveTime,
    TimeDelta, Timelike,
    format::{Item, Parsed, StrftimeItems, parse_and_remainder},
};

use super::{
    Options,
    column::{Cell, Column, Conventions, Meanings},
    numbers,
};
use crate::domain::{Time, schedule::Zone, value::number::Number};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum TimeFormat {
    /// 31/01/2027
    DayFirst,
    /// 01/31/2027
    MonthFirst,
    /// Seconds since 1970
    Seconds,
    /// Milliseconds since 1970
    Milliseconds,
    /// A spreadsheet's days since 1900
    Days,
}

const EXPECTED: &str = "a time; write it as 2027-01-31 09:00:00, with Z or an offset such as \
                        +01:00 if it has a zone, or as seconds since 1970";

/// A spreadsheet's number for 1 January 1970.
const EPOCH_DAY: f64 = 25_569.0;

/// What a clock showed, and its offset if that was written too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Written(NaiveDateTime, Option<FixedOffset>);

pub fn is_date(text: &str) -> bool {
    meanings(text) != [None, None]
}

/// Whether it is a time of day alone.
pub fn is_clock(text: &str) -> bool {
    clock(text).is_some()
}

pub fn read(column: &Column, options: &Options, separator: u8) -> Result<Vec<Time>> {
    let written = if column.cells().next().is_some_and(|cell| numbers::is_plain(cell.text)) {
        counted(column, options, separator)?
    } else {
        let orders = [TimeFormat::DayFirst, TimeFormat::MonthFirst];
        let conventions = Conventions {
            expected: EXPECTED,
            flags: ["--time-format day-first", "--time-format month-first"],
            doubt: "could have the day or the month first",
            given: orders.iter().position(|order| Some(*order) == options.time_format),
            usual: None,
        };
        column.read(&conventions, meanings)?
    };
    let (zone, mut previous) = (options.time_zone.unwrap_or(Zone::UTC), None);
    let place = |(written, cell)| Ok(*previous.insert(instant(written, zone, previous, cell)?));
    written.into_iter().zip(column.cells()).map(place).collect()
}

/// When clocks go back and an hour repeats, the order of the rows tells which is meant.
fn instant(
    Written(shown, offset): Written,
    zone: Zone,
    previous: Option<Time>,
    cell: Cell<'_>,
) -> Result<Time> {
    let instants = match offset {
        Some(offset) => shown.and_local_timezone(offset).map(|it| it.to_utc()),
        None => zone.instants(shown),
    };
    match instants {
        MappedLocalTime::Single(time) => Ok(time),
        MappedLocalTime::Ambiguous(first, second) => {
            let next =
                previous.and_then(|previous| [first, second].into_iter().find(|it| *it > previous));
            next.ok_or_else(|| {
                cell.fault(format_args!(
                    "came twice in {zone}; sort the rows oldest first, or export times in UTC"
                ))
            })
        }
        MappedLocalTime::None => {
            Err(cell.fault(format_args!("was skipped by the clocks in {zone}; check --time-zone")))
        }
    }
}

/// Times that are numbers. The size of the first tells their unit.
fn counted(column: &Column, options: &Options, separator: u8) -> Result<Vec<Written>> {
    for cell in column.cells() {
        if !numbers::is_plain(cell.text) {
            return Err(cell.fault("is not a number, as the first time is; write them alike"));
        }
        if cell.text.contains("E+") && cell.text.len() < "1.799053200E+09".len() {
            return Err(cell.fault("has lost digits; format the column as whole numbers"));
        }
    }
    let counts = numbers::read(column, options.decimal, separator)?;
    let Some((&Some(first), top)) = counts.first().zip(column.cells().next()) else {
        return Ok(Vec::new());
    };
    let compact_date = matches!(top.text.len(), 8 | 12 | 14)
        && top.text.starts_with("20")
        && NaiveDate::parse_and_remainder(top.text, "%Y%m%d").is_ok();
    if compact_date && options.time_format.is_none() {
        return Err(top.fault(
            "could be a date or a count; write it as 2027-01-04 09:00, or give --time-format",
        ));
    }
    let utc = FixedOffset::east_opt(0);
    let (origin, millis_each, offset) = match (options.time_format, first) {
        (Some(TimeFormat::Days), _) => (EPOCH_DAY, 86_400_000.0, None),
        (Some(TimeFormat::Seconds), _) => (0.0, 1e3, utc),
        (Some(TimeFormat::Milliseconds), _) | (_, 1e11..1e14) => (0.0, 1.0, utc),
        (_, 1e14..1e17) => (0.0, 1e-3, utc),
        (_, 1e17..) => (0.0, 1e-6, utc),
        (_, EPOCH_DAY..80_000.0) => {
            return Err(top.fault(
                "could be a spreadsheet's date or seconds; give --time-format days or \
                 --time-format seconds",
            ));
        }
        _ => (0.0, 1e3, utc),
    };
    let time = |count: f64| {
        let millis = (count - origin) * millis_each;
        // A day's fraction is saved with too few digits to tell parts of a second.
        let millis = if offset.is_none() { (millis / 1e3).round() * 1e3 } else { millis };
        Some(Written(from_millis(millis)?.naive_utc(), offset))
    };
    let read = |(count, cell): (Option<f64>, Cell<'_>)| {
        count.and_then(time).ok_or_else(|| cell.fault(format_args!("is not {EXPECTED}")))
    };
    counts.into_iter().zip(column.cells()).map(read).collect()
}

pub fn from_millis(millis: f64) -> Option<Time> {
    Time::from_timestamp_millis(Number::new(millis.round())?.as_integer()?)
}

/// With the day first, and with the month first.
fn meanings(text: &str) -> Meanings<Written> {
    if let Ok(time) = DateTime::parse_from_rfc3339(text) {
        return [Some(Written(time.naive_local(), Some(*time.offset()))); 2];
    }
    let read = || {
        let (dates, rest) = numeric_date(text).or_else(|| named_date(text))?;
        let rest = rest.trim_start_matches(['T', ',', ' ', '\u{a0}']);
        let (time, offset) = if rest.is_empty() { (NaiveTime::MIN, None) } else { clock(rest)? };
        Some(dates.map(|date| Some(Written(date?.and_time(time), offset))))
    };
    read().unwrap_or_default()
}

fn numeric_date(text: &str) -> Option<(Meanings<NaiveDate>, &str)> {
    let rest = text.trim_start_matches(|it: char| it.is_ascii_digit() || "-/.".contains(it));
    let date = text.strip_suffix(rest)?;
    let mut parts = date.split(['-', '/', '.']);
    let (Some(a), Some(b), Some(c), None) =
        (parts.next(), parts.next(), parts.next(), parts.next())
    else {
        return None;
    };
    let ymd = |year: &str, month: &str, day: &str| {
        let year = Some(year).filter(|year| matches!(year.len(), 2 | 4))?.parse().ok()?;
        NaiveDate::from_ymd_opt(in_full(year), month.parse().ok()?, day.parse().ok()?)
    };
    let dates = match a.len() {
        4 => [ymd(a, b, c); 2],
        // Nobody writes the month first with dots.
        _ if date.contains('.') => [ymd(c, b, a); 2],
        _ => [ymd(c, b, a), ymd(c, a, b)],
    };
    Some((dates, rest))
}

fn named_date(text: &str) -> Option<(Meanings<NaiveDate>, &str)> {
    let formats = ["%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y", "%a, %d %B %Y"];
    let (date, rest) =
        formats.iter().find_map(|it| NaiveDate::parse_and_remainder(text, it).ok())?;
    Some(([date.with_year(in_full(date.year())); 2], rest))
}

fn in_full(year: i32) -> i32 {
    if (0..100).contains(&year) { year + 2000 } else { year }
}

fn clock(text: &str) -> Option<(NaiveTime, Option<FixedOffset>)> {
    // A month has a quarter of a million times, so the formats are parsed only once.
    static FORMATS: LazyLock<[Vec<Item<'static>>; 2]> =
        LazyLock::new(|| ["%H:%M:%S%.f", "%H:%M"].map(|it| StrftimeItems::new(it).collect()));
    let (time, rest) = FORMATS.iter().find_map(|format| {
        let mut parsed = Parsed::new();
        let rest = parse_and_remainder(&mut parsed, text, format.iter()).ok()?;
        Some((parsed.to_naive_time().ok()?, rest))
    })?;
    let (time, zone) = match rest.trim_start().split_at_checked(2) {
        Some((half @ ("AM" | "am" | "PM" | "pm"), zone)) if (1..=12).contains(&time.hour()) => {
            let hours = if half.eq_ignore_ascii_case("pm") { 12 } else { 0 };
            (time.with_hour(time.hour() % 12)? + TimeDelta::hours(hours), zone)
        }
        _ => (time, rest),
    };
    let offset = match zone.trim_start() {
        "" => return Some((time, None)),
        "UTC" | "GMT" => "Z",
        zone => zone.trim_start_matches("UTC").trim_start_matches("GMT"),
    };
    let mut parsed = Parsed::new();
    let name = parse_and_remainder(&mut parsed, offset, StrftimeItems::new("%#z")).ok()?;
    // The zone's name may follow its offset.
    (name.is_empty() || name.starts_with(' '))
        .then_some((time, Some(parsed.to_fixed_offset().ok()?)))
}
