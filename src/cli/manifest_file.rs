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

fn check(Document { json, source }: Document) -> anyhow::Result<Loaded> {
    let name = &source.name;
    ensure!(!json.is_null(), "{name} is empty: a manifest starts with \"groups:\"");
    ensure!(json.is_object(), "{name} is not a manifest, which starts with \"groups:\"");
    let manifest = wire::read(&json).and_then(ManifestDraft::check);
    Ok(Loaded { manifest: manifest.map_err(|faults| source.reject(faults.iter()))?, json, source })
}
