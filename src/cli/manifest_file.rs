//! Reading a manifest from a file. An error lists every fault, with its line.

use std::path::Path;

use anyhow::ensure;
use serde_json::Value;

use super::yaml::{Document, Source, Tags};
use crate::{
    domain::manifest::{Manifest, ManifestDraft},
    wire,
};

#[derive(Debug)]
pub struct Loaded {
    pub manifest: Manifest,
    /// The same as it was written.
    pub json: Value,
    pub source: Source,
}

/// Reads a file, or for `-` the standard input.
pub fn load(path: &Path) -> anyhow::Result<Loaded> {
    check(Document::load(path, Tags::Refused)?)
}

pub fn parse(text: &str) -> anyhow::Result<Loaded> {
    check(Document::parse("manifest", text, Tags::Refused)?)
}

/// Whether a server will take a manifest of this size. An alias counts as what it stands for.
fn check_size(manifest: &Value) -> anyhow::Result<()> {
    /// Room for the rest of the request.
    const SPARE: usize = 128;
    fn branches(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(branches).sum::<usize>(),
            Value::Object(fields) => 1 + fields.values().map(branches).sum::<usize>(),
            _ => 0,
        }
    }
    let (bytes, most) = (manifest.to_string().len(), wire::MOST_BRANCHES);
    let limit = wire::MANIFEST_BYTES >> 20;
    ensure!(
        bytes + SPARE <= wire::MANIFEST_BYTES,
        "the manifest is over {limit} MiB as JSON: split it"
    );
    ensure!(branches(manifest) < most, "the manifest has over {most} objects and lists: split it");
    Ok(())
}

fn check(Document { json, source }: Document) -> anyhow::Result<Loaded> {
    let name = &source.name;
    ensure!(!json.is_null(), "{name} is empty: a manifest starts with \"groups:\"");
    ensure!(json.is_object(), "{name} is not a manifest, which starts with \"groups:\"");
    let manifest = wire::read(&json).and_then(ManifestDraft::check);
    let manifest = manifest.map_err(|faults| source.reject(faults.iter()))?;
    check_size(&json)?;
    Ok(Loaded { manifest, json, source })
}
