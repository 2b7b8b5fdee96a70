//! The README and the pages under `docs/` are true: their examples run and their links lead on.

mod examples;
mod guides;
mod links;
mod quickstart;
mod tables;

use std::{
    fs,
    path::{Path, PathBuf},
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Page {
    path: PathBuf,
    /// The lines outside fences.
    prose: Vec<String>,
    /// The language and the text of each fenced block.
    fenced: Vec<(String, String)>,
}

impl Page {
    pub fn read(path: impl AsRef<Path>) -> Self {
        let path = Path::new(ROOT).join(path);
        let text = fs::read_to_string(&path).unwrap();
        let (mut prose, mut fenced, mut lines) = (Vec::new(), Vec::new(), text.lines());
        while let Some(line) = lines.next() {
            if let Some(language) = line.trim_start().strip_prefix("```") {
                let block: Vec<_> = lines.by_ref().take_while(|it| it.trim() != "```").collect();
                fenced.push((language.to_owned(), block.join("\n") + "\n"));
            } else {
                prose.push(line.to_owned());
            }
        }
        Self { path, prose, fenced }
    }

    pub fn blocks(&self, language: &str) -> impl Iterator<Item = &str> {
        self.fenced.iter().filter(move |it| it.0 == language).map(|it| it.1.as_str())
    }

    fn all() -> Vec<Self> {
        let (mut pages, mut folders) =
            (vec![Self::read("README.md")], vec![Path::new(ROOT).join("docs")]);
        let examples = fs::read_dir(Path::new(ROOT).join("examples")).unwrap();
        let readmes = examples.map(|entry| entry.unwrap().path().join("README.md"));
        pages.extend(readmes.filter(|path| path.exists()).map(Self::read));
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else if path.extension().is_some_and(|it| it == "md") {
                    pages.push(Self::read(path));
                }
            }
        }
        pages
    }
}
