//! Runs the blocks fenced as `console`, in page order.
//!
//! `$ tidegate ...` is a command, and the lines under it are its stderr and then its stdout, with
//! `...` for any text. `# exits 3` gives its exit code.

use wildmatch::WildMatch;

use super::run;
use crate::{manual::Page, support::TestApp};

#[tokio::test]
async fn every_command_prints_what_its_page_shows() {
    let app = TestApp::start().await;
    for page in ["docs/cli.md", "docs/import.md"] {
        let text = Page::read(page).blocks("console").collect::<String>().replace("\\\n", "");
        let examples: Vec<_> = text.split("$ tidegate ").skip(1).collect();
        assert!(!examples.is_empty(), "{page} has no examples");
        for example in examples {
            let (line, shown) = example.split_once('\n').unwrap();
            let (line, code) = line.split_once("# exits ").unwrap_or((line, "0"));
            let ran = run(&app, line).ends(code.parse().unwrap(), &[]);
            let printed = ran.err + &ran.out;
            let is_shown = WildMatch::new(&shown.replace("...", "*")).matches(&printed);
            assert!(is_shown, "{page}: {line} printed\n{printed}");
        }
    }
}
