//! A file's text, in whichever encoding an editor or a shell left it.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, anyhow, ensure};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

pub const MOST_BYTES: usize = 16 << 20;

/// Gives what to call the file, and its text.
pub fn read(path: &Path) -> anyhow::Result<(String, String)> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
    let bytes = if is_stdin { take(io::stdin()) } else { File::open(path).and_then(take) };
    let bytes = bytes.with_context(|| format!("cannot read {name}"))?;
    ensure!(bytes.len() <= MOST_BYTES, "{name} is over {} MiB: split it", MOST_BYTES >> 20);
    let text = decode(&bytes).map_err(|line| {
        anyhow!("{name}:{line}: is neither UTF-8 nor UTF-16: save the file as UTF-8")
    })?;
    Ok((name, text))
}

fn take(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The error is the line at which the bytes stop making sense.
fn decode(bytes: &[u8]) -> Result<String, usize> {
    // YAML also allows UTF-16 with no byte order mark. A mark overrides this guess.
    let guess = match bytes {
        [1..=0x7f, 0, ..] => UTF_16LE,
        [0, 1..=0x7f, ..] => UTF_16BE,
        _ => UTF_8,
    };
    match guess.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (text, ..) => Err(text.split('\n').take_while(|it| !it.contains('\u{fffd}')).count() + 1),
    }
}
