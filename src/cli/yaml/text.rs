//! A file's text, in whichever encoding an editor or a shell left it.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, anyhow, ensure};

pub const MOST_BYTES: usize = 4 << 20;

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
    let line_after = |text: &str| text.matches('\n').count() + 1;
    let unit = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => u16::from_be_bytes,
        _ => {
            let sound = || bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            return str::from_utf8(bytes).map(str::to_owned).map_err(|_| line_after(sound()));
        }
    };
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::new();
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| line_after(&text))?);
    }
    if odd.is_empty() { Ok(text) } else { Err(line_after(&text)) }
}
