//! What is wrong with an input, field by field.

use std::fmt;

/// One thing wrong, and how to correct it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// A path such as `steps[1].lower_bound`; empty for the input as a whole.
    pub field: String,
    pub message: String,
}

/// Everything wrong with one input, so that it can all be corrected at once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Faults(Vec<Fault>);

impl Faults {
    /// Caps the faults, so that a response is not many times the size of its request.
    const MOST: usize = 100;

    pub fn one(field: impl Into<String>, message: impl Into<String>) -> Self {
        let mut faults = Self::default();
        faults.add(field, message);
        faults
    }

    pub fn add(&mut self, field: impl Into<String>, message: impl Into<String>) {
        if !self.is_full() {
            self.0.push(Fault { field: field.into(), message: message.into() });
        }
    }

    /// Adds the faults of a part of the input, which stands at `path`.
    pub fn nest(&mut self, path: &str, inner: Self) {
        for Fault { field, message } in inner.0 {
            let joins = !(path.is_empty() || field.is_empty() || field.starts_with('['));
            self.add(format!("{path}{}{field}", if joins { "." } else { "" }), message);
        }
    }

    /// Unwraps the result of reading the part at `path`, keeping its faults.
    pub fn keep<T>(&mut self, path: &str, result: Result<T, impl Into<Self>>) -> Option<T> {
        result.map_err(|inner| self.nest(path, inner.into())).ok()
    }

    /// Gives `value` if nothing is wrong. It is `None` only when a fault says why.
    pub fn finish<T>(self, value: Option<T>) -> Result<T, Self> {
        value.filter(|_| self.is_empty()).ok_or(self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= Self::MOST
    }

    pub fn iter(&self) -> impl Iterator<Item = &Fault> {
        self.0.iter()
    }
}

/// A fault of a value as a whole, which gets its path when it is nested.
impl From<String> for Faults {
    fn from(message: String) -> Self {
        Self::one("", message)
    }
}

impl From<&str> for Faults {
    fn from(message: &str) -> Self {
        Self::one("", message)
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Fault { field, message }) in self.0.iter().enumerate() {
            let before = if index == 0 { "" } else { "; " };
            let between = if field.is_empty() { "" } else { ": " };
            write!(f, "{before}{field}{between}{message}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Faults {}

/// Says what to write in place of a field that does not exist.
pub fn unknown_field(name: &str, known: &[&str]) -> String {
    let name = excerpt(name, 64).to_ascii_lowercase();
    let scored = known.iter().map(|known| (strsim::jaro_winkler(&name, known), known));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, nearest)) if score > 0.8 => {
            format!("is not a known field; did you mean \"{nearest}\"?")
        }
        _ => format!("is not a known field; the fields are {}", known.join(", ")),
    }
}

/// Makes outside text fit to store, log and quote: one line of at most `most` characters.
pub fn excerpt(text: &str, most: usize) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut short: String = chars.by_ref().take(most).collect();
    if chars.next().is_some() {
        short.push('…');
    }
    short
}
