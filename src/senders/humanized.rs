//! Numbers as the template functions of Prometheus and Grafana write them.

use crate::domain::value::number::Number;

/// `humanize`'s prefixes, from a thousand up and from a thousandth down.
const LARGE: [&str; 8] = ["k", "M", "G", "T", "P", "E", "Z", "Y"];
const SMALL: [&str; 8] = ["m", "u", "n", "p", "f", "a", "z", "y"];
/// `humanize1024`'s.
const BINARY: [&str; 8] = ["ki", "Mi", "Gi", "Ti", "Pi", "Ei", "Zi", "Yi"];

/// Reads a plain number, or the output of `humanize` or `humanize1024`.
///
/// Units are not read: "85%" is 0.85 from `humanizePercentage`, but 85 from `{{ $value }}%`, and
/// "250ms" is as doubtful.
pub fn number(text: &str) -> Option<Number> {
    let text = text.trim();
    if let Ok(plain) = text.parse() {
        return Number::new(plain);
    }
    let (digits, suffix) =
        text.split_at_checked(text.find(|c| !matches!(c, '0'..='9' | '.' | '-'))?)?;
    let suffix = if suffix == "Ki" { "ki" } else { suffix };
    let power =
        |prefixes: [&str; 8]| (1..=8).zip(prefixes).find(|it| it.1 == suffix).map(|it| it.0);
    if let Some(power) = power(BINARY) {
        return Number::new(digits.parse::<f64>().ok()? * 1024_f64.powi(power));
    }
    let exponent = power(LARGE).or_else(|| power(SMALL).map(|power| -power))? * 3;
    // Moving the point in the text is exact, where multiplying would round.
    Number::new(format!("{digits}e{exponent}").parse().ok()?)
}
