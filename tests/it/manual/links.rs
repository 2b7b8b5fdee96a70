//! Relative links lead to a file, and to a heading in it if they name one.

use super::Page;

fn anchors(page: &Page) -> Vec<String> {
    let headings = page.prose.iter().filter(|line| line.starts_with('#'));
    let anchor = |heading: &String| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_relative_link_resolves() {
    let (mut checked, mut broken) = (0, Vec::new());
    for page in Page::all() {
        let starts = page.prose.iter().flat_map(|line| line.split("](").skip(1));
        let links = starts.filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let folder = page.path.parent().unwrap();
            let target = if file.is_empty() { page.path.clone() } else { folder.join(file) };
            let has_anchor = || anchors(&Page::read(&target)).iter().any(|it| it == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
            checked += 1;
        }
    }
    assert!(checked > 30, "the links were not found");
    assert!(broken.is_empty(), "{broken:#?}");
}
