//! Numbers with either decimal mark, thousands set apart, and units.

use anyhow::Result;

use super::column::{Column, Conventions, Meanings};
use crate::domain::input::fault::excerpt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Mark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// How exports spell "no data".
const BLANKS: [&str; 16] = [
    "",
    "-",
    "–",
    "—",
    "nan",
    "null",
    "none",
    "na",
    "n/a",
    "no data",
    "undefined",
    "inf",
    "+inf",
    "-inf",
    "infinity",
    "-infinity",
];

/// What sets thousands apart under either mark.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

pub fn is_blank(text: &str) -> bool {
    // A spreadsheet's errors, such as #N/A and #DIV/0!, are in the user's language.
    text.starts_with('#') || BLANKS.iter().any(|blank| text.eq_ignore_ascii_case(blank))
}

/// The number, without its unit, if it is one under either mark.
pub fn any(text: &str) -> Option<f64> {
    meanings(split_unit(text).0).into_iter().flatten().next()
}

/// Whether it is a number with no unit.
pub fn is_plain(text: &str) -> bool {
    meanings(text) != [None, None]
}

/// Reads a column. In a file whose `separator` is a comma, 1.234 is what it says.
pub fn read(column: &Column, given: Option<Mark>, separator: u8) -> Result<Vec<Option<f64>>> {
    let points = separator == b',' && !column.cells().any(|cell| cell.text.contains(','));
    let conventions = Conventions {
        expected: "a number; correct it, or leave it blank",
        flags: ["--decimal point", "--decimal comma"],
        doubt: "could have decimals or thousands",
        given: given.map(|mark| mark as usize),
        usual: points.then_some(Mark::Point as usize),
    };
    column.read(&conventions, |text| {
        if is_blank(text) {
            return [Some(None); 2];
        }
        meanings(split_unit(text).0).map(|number| number.map(Some))
    })
}

/// The unit of every value. Dropping units that differ would put 900 ms above 1.2 s.
pub fn unit(column: &Column) -> Result<&str> {
    let mut values = column.cells().filter(|cell| !is_blank(cell.text));
    let Some(first) = values.next() else { return Ok("") };
    let unit = split_unit(first.text).1;
    match values.find(|cell| split_unit(cell.text).1 != unit) {
        None => Ok(unit),
        Some(other) => Err(other.fault(format_args!(
            "has another unit than {:?} on line {}; export plain numbers (in Grafana, turn off \
             \"Formatted data\")",
            excerpt(first.text, 60),
            first.line
        ))),
    }
}

fn split_unit(text: &str) -> (&str, &str) {
    let number = text.trim_end_matches(|it: char| it.is_alphabetic() || "%/° ".contains(it));
    (number.trim_end(), text.strip_prefix(number).unwrap_or_default().trim_start())
}

fn meanings(text: &str) -> Meanings<f64> {
    [under(text, '.', ','), under(text, ',', '.')]
}

fn under(text: &str, mark: char, grouper: char) -> Option<f64> {
    let negative = text.strip_prefix(['-', '−']);
    let digits = negative.or_else(|| text.strip_prefix('+')).unwrap_or(text);
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups = |it: char| it == grouper || SPACERS.contains(&it);
    if !digits.starts_with(|it: char| it.is_ascii_digit() || it == mark)
        || fraction.contains(groups)
    {
        return None;
    }
    let size: f64 = if let Some((first, rest)) = whole.split_once(groups) {
        let in_threes = rest.split(groups).all(|it| it.len() == 3 && it.parse::<u16>().is_ok());
        (first.len() <= 3 && !first.starts_with('0') && in_threes).then_some(())?;
        format!("{}.{fraction}", whole.replace(groups, "")).parse().ok()?
    } else if mark == ',' && whole.len() < digits.len() {
        format!("{whole}.{fraction}").parse().ok()?
    } else {
        digits.parse().ok()?
    };
    Some(if negative.is_some() { -size } else { size })
}
