//! A trace in rows and columns.

use std::{
    io::{Read, Take},
    panic::resume_unwind,
    thread,
};

use anyhow::{Result, anyhow, ensure};
use csv::{ReaderBuilder, StringRecord};

use super::{
    Loaded, MOST_SERIES, Options, cloudwatch, column::Column, layout::Layout, numbers, repeats,
    times, too_many_samples,
};
use crate::domain::simulation::Trace;

/// Of those that fit equally the last wins, since a comma may be a decimal mark.
const SEPARATORS: [u8; 4] = *b",|;\t";

/// How many rows the layout is judged by.
const HEAD: usize = 200;

/// The reader keeps a whole row, and eight bytes more for each of its cells.
const MOST_ROW_BYTES: u64 = 1 << 20;

/// How a spreadsheet's rows of totals start.
const TOTALS: [&str; 5] = ["total", "grand total", "sum", "average", "mean"];

#[derive(Clone, Default)]
pub struct Row {
    line: usize,
    record: StringRecord,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.record.get(column).map(tidy).unwrap_or_default()
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        (0..self.record.len()).map(|column| self.cell(column))
    }

    /// Empty cells at its end do not count.
    pub fn width(&self) -> usize {
        self.cells().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// An empty row, a rule or a comment.
    fn is_filler(&self) -> bool {
        let is_rule = |cell: &str| cell.chars().all(|it| "-=_".contains(it));
        self.cells().all(is_rule) || self.cell(0).starts_with("# ")
    }

    fn is_total(&self) -> bool {
        let label = self.cells().find(|cell| !cell.is_empty()).unwrap_or_default();
        let label = label.trim_end_matches([':', 's']);
        TOTALS.iter().any(|total| label.eq_ignore_ascii_case(total))
    }
}

/// Quotes are left in a cell that has a space before them.
fn tidy(cell: &str) -> &str {
    cell.trim().trim_matches('"')
}

/// The rows that hold something, each read into the same buffer.
struct Rows<'a> {
    reader: csv::Reader<Take<&'a [u8]>>,
    bytes: &'a [u8],
    newline: u8,
    /// Where `row` starts.
    offset: usize,
    row: Row,
}

impl<'a> Rows<'a> {
    fn new(text: &'a str, separator: u8) -> Self {
        let (bytes, mut builder) = (text.as_bytes(), ReaderBuilder::new());
        Self {
            reader: builder
                .delimiter(separator)
                .has_headers(false)
                .flexible(true)
                .from_reader(bytes.take(MOST_ROW_BYTES)),
            bytes,
            newline: if text.contains('\n') { b'\n' } else { b'\r' },
            offset: 0,
            row: Row { line: 1, ..Row::default() },
        }
    }

    fn advance(&mut self) -> Result<Option<&Row>> {
        loop {
            // The reader's own count of lines is from before the line ends that it skips.
            let from = usize::try_from(self.reader.position().byte())?;
            let ends = self.bytes.iter().skip(from).take_while(|byte| b"\r\n".contains(byte));
            let start = from + ends.count();
            let passed = self.bytes.get(self.offset..start).unwrap_or_default();
            self.row.line += passed.split(|byte| *byte == self.newline).count() - 1;
            self.offset = start;
            self.reader.get_mut().set_limit(MOST_ROW_BYTES);
            let found = self.reader.read_record(&mut self.row.record);
            ensure!(
                self.reader.get_ref().limit() > 0 && self.row.record.len() <= MOST_SERIES,
                "line {}: a row must have at most {MOST_SERIES} cells and {} MiB; export fewer \
                 series, or close a quote that is open",
                self.row.line,
                MOST_ROW_BYTES >> 20
            );
            if !found? {
                return Ok(None);
            }
            if !self.row.is_filler() {
                return Ok(Some(&self.row));
            }
        }
    }

    fn head(mut self) -> Result<Vec<Row>> {
        (0..HEAD).map_while(|_| self.advance().map(Option::<&Row>::cloned).transpose()).collect()
    }
}

pub fn read(text: &str, options: &Options) -> Result<Loaded> {
    let declared =
        text.trim_start_matches('"').strip_prefix("sep=").and_then(|it| it.bytes().next());
    let separators = declared.filter(u8::is_ascii).map_or(SEPARATORS.to_vec(), |it| vec![it]);
    let (mut heads, mut unread) = (Vec::new(), None);
    for separator in separators {
        // Under a wrong separator, a quote may never close. That counts only if none is right.
        match Rows::new(text, separator).head() {
            Ok(head) => heads.push((separator, head)),
            Err(error) => unread = Some(error),
        }
    }
    let layouts =
        heads.iter().filter_map(|(separator, head)| Some((*separator, Layout::of(head)?)));
    let (separator, layout) = layouts.max_by_key(|(_, layout)| layout.fit()).ok_or_else(|| {
        unread.unwrap_or(anyhow!(
            "no row has a time and a value, as \"2027-01-31 09:00:00,71.5\" has; a trace is a CSV \
             of such rows, a Prometheus range reply, or the JSON of a CloudWatch export"
        ))
    })?;

    let value = layout.value(options.column.as_deref())?;
    // CloudWatch's console puts each series's status above it.
    let status = layout.preamble.iter().find(|row| row.cell(0) == "StatusCode" && layout.time == 0);
    let partial = cloudwatch::judge(status.map(|row| row.cell(value)))?;
    let (times, values) = gather(Rows::new(text, separator), &layout, value)?;
    let (instants, amounts, unit) = thread::scope(|scope| {
        let read = || times::read(&times, options, separator);
        let instants = thread::Builder::new().spawn_scoped(scope, read)?;
        let amounts = numbers::read(&values, options.decimal, separator);
        let unit = numbers::unit(&values);
        anyhow::Ok((instants.join().unwrap_or_else(|panic| resume_unwind(panic))?, amounts?, unit?))
    })?;
    let note = Some(unit)
        .filter(|unit| !matches!(*unit, "" | "%"))
        .map(|unit| format!("the values are taken as they stand, without their unit {unit:?}"));
    let place = |index| format!("line {}", times.cells().nth(index).map_or(0, |cell| cell.line));
    let points = instants.into_iter().zip(amounts).collect();
    let mut loaded = repeats::assemble_averaged(points, place, options.time_zone.is_none())?;
    loaded.notes.extend(note.into_iter().chain(partial));
    Ok(loaded)
}

/// The cells of the times and of the values.
fn gather(mut rows: Rows<'_>, layout: &Layout<'_>, value: usize) -> Result<(Column, Column)> {
    let (mut times, mut values) = (Column::default(), Column::default());
    let (width, mut count) = (layout.width(), 0);
    while let Some(row) = rows.advance()? {
        // Exports that were joined repeat their headers.
        if row.is_total() || layout.preamble.iter().any(|it| it.cells().eq(row.cells())) {
            continue;
        }
        ensure!(
            width.is_none_or(|width| row.width() <= width),
            "line {}: it has more cells than the header; put quotes round a number with a comma",
            row.line
        );
        let columns = [layout.time].into_iter().chain(layout.clock);
        times.push(row.line, columns.map(|column| row.cell(column)));
        values.push(row.line, [row.cell(value)]);
        count += 1;
        ensure!(count <= Trace::MOST_SAMPLES, too_many_samples());
    }
    Ok((times, values))
}
