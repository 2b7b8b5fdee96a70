//! Finding the times and the values in a table, from its first rows.

use anyhow::{Context, Result};

use super::{Candidate, choose, numbers, table::Row, times};

const TIME_NAMES: [&str; 7] = ["time", "timestamp", "date", "datetime", "seconds", "t", "ts"];

/// No export has its times further to the right, and a search of more would be slow.
const TIME_WITHIN: usize = 64;

/// The first rows of a table, split where its samples begin.
pub struct Layout<'a> {
    pub time: usize,
    /// The column with the time of day, if `time` has only the date.
    pub clock: Option<usize>,
    /// Titles, headers and units.
    pub preamble: &'a [Row],
    body: &'a [Row],
}

impl<'a> Layout<'a> {
    /// `None` if no column could hold times.
    pub fn of(rows: &'a [Row]) -> Option<Self> {
        let width = rows.iter().map(Row::width).max().filter(|width| *width > 1)?;
        let columns = (0..width.min(TIME_WITHIN)).rev();
        let ranked = columns.map(|column| (likeness_to_times(rows, column), column));
        let (_, time) = ranked.filter(|(rank, _)| *rank > (0, 0)).max_by_key(|(rank, _)| *rank)?;

        // A first sample with a mistyped time must be an error, and not pass for a header.
        let mistyped = |row: &Row| {
            row.cell(time).contains(|it: char| it.is_ascii_digit())
                && row.cells().any(numbers::is_plain)
        };
        // A date alone on its row, above a header or above times of day, is a title.
        let is_title = |row: &Row, next: Option<&Row>| {
            let below = next.map(|next| next.cell(time));
            let unlike = below.is_some_and(|below| !is_time(below) || below.contains(':'));
            row.width() == 1 && !row.cell(time).contains(':') && unlike
        };
        let start = rows.iter().enumerate().position(|(index, row)| {
            (is_time(row.cell(time)) || mistyped(row)) && !is_title(row, rows.get(index + 1))
        })?;
        let (preamble, body) = rows.split_at_checked(start)?;
        let first = body.first()?;
        let dated = !first.cell(time).contains(':') && times::is_date(first.cell(time));
        let clock = Some(time + 1).filter(|next| dated && times::is_clock(first.cell(*next)));
        Some(Self { time, clock, preamble, body })
    }

    /// How many rows read as samples, which is highest under the right separator.
    pub fn fit(&self) -> usize {
        self.body.iter().filter(|row| row.width() > 1 && is_time(row.cell(self.time))).count()
    }

    /// How many columns the header has, if there is one.
    pub fn width(&self) -> Option<usize> {
        self.headers().map(Row::width).max()
    }

    /// The column of values.
    pub fn value(&self, wanted: Option<&str>) -> Result<usize> {
        let width = self.width().or_else(|| self.body.iter().map(Row::width).max());
        let others = (0..width.unwrap_or_default())
            .filter(|column| *column != self.time && Some(*column) != self.clock);
        let could_hold = |column: &usize| {
            let cells = || self.body.iter().map(|row| row.cell(*column));
            // A series that is blank at first may still have values further down.
            cells().any(|cell| numbers::any(cell).is_some())
                || (cells().all(numbers::is_blank) && !self.names(*column).is_empty())
        };
        let mut columns: Vec<_> = others.clone().filter(could_hold).collect();
        if columns.is_empty() {
            // Reading it will say what is wrong with it.
            columns
                .push(others.into_iter().next().context("it has times, and no column of values")?);
        }
        let candidate = |column| Candidate { number: column + 1, names: self.names(column) };
        let candidates: Vec<_> = columns.into_iter().map(candidate).collect();
        choose(&candidates, wanted, "columns").map(|number| number - 1)
    }

    fn headers(&self) -> impl Iterator<Item = &Row> {
        self.preamble.iter().rev().filter(|row| row.width() > 1)
    }

    fn names(&self, column: usize) -> Vec<String> {
        let names = self.headers().map(|row| row.cell(column)).filter(|name| !name.is_empty());
        names.map(str::to_owned).collect()
    }
}

fn is_time(text: &str) -> bool {
    numbers::is_plain(text) || times::is_date(text)
}

/// Any number could count seconds, so dates rank first, then a name, then numbers of the size
/// that times since 1970 have. A date in a title does not make its column one of dates.
fn likeness_to_times(rows: &[Row], column: usize) -> (u8, u8) {
    let cells = || rows.iter().map(|row| row.cell(column));
    let dates = cells().filter(|cell| times::is_date(cell)).count();
    let counts = cells().filter(|cell| numbers::is_plain(cell)).count();
    let named = cells().any(|cell| TIME_NAMES.iter().any(|name| cell.eq_ignore_ascii_case(name)));
    let large = cells().filter_map(numbers::any).any(|count| count >= 1e9);
    match (dates, counts) {
        (0, 0) => (0, 0),
        _ if dates > counts => (4, u8::from(named)),
        _ if named => (3, 0),
        _ if large => (2, 0),
        // Only the first column is taken for seconds on no other evidence.
        _ => (u8::from(column == 0), 0),
    }
}
