//! Numbers as the template functions of Prometheus and Grafana write them.

use crate::domain::number::Number;

/// `humanize`'s prefixes, from a thousand up and from a thousandth down.
const LARGE: [&str; 8] = ["k", "M", "G", "T", "P", "E", "Z", "Y"];
const SMALL: [&str; 8] = ["m", "u", "n", "p", "f", "a", "z", "y"];
/// `humanize1024`'s.
const BINARY: [&str; 8] = ["ki", "Mi", "Gi", "Ti", "Pi", "Ei", "Zi", "Yi"];

/// Reads a plain number, or the output of `humanize`, `humanize1024` or `humanizePercentage`.
///
/// Units are not read: "250ms" is 0.25 from `humanizeDuration`, but 250 from `{{ $value }}ms`.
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
    let exponent = match suffix {
        // The function writes four significant digits, so more were written some other way.
        "%" if significant_digits(digits) <= 4 => -2,
        _ => power(LARGE).or_else(|| power(SMALL).map(|power| -power))? * 3,
    };
    // Moving the point in the text is exact, where multiplying would round.
    Number::new(format!("{digits}e{exponent}").parse().ok()?)
}

fn significant_digits(digits: &str) -> usize {
    digits.bytes().filter(u8::is_ascii_digit).skip_while(|digit| *digit == b'0').count()
}
