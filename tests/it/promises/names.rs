//! Snapshots of the public names. A change to one may add names, and must not take any away.

use serde_json::Value;

use crate::{
    interop::peer::output,
    support::{Launch, TestApp},
};

#[tokio::test]
async fn openapi() {
    let app = TestApp::start().await;
    let mut document = app.get("/openapi.json").await.ok();
    document["info"]["version"] = Value::Null;
    insta::assert_snapshot!(serde_json::to_string_pretty(&document).unwrap());
}

#[test]
fn commands() {
    insta::assert_snapshot!(usage(&[]).join("\n"));
}

/// A line for a command and for each under it, with its arguments, flags and variables.
fn usage(command: &[&str]) -> Vec<String> {
    let help = output(Launch::default().command().args(command).arg("-h"));
    let section = |title: &'static str| {
        help.lines().skip_while(move |line| *line != title).skip(1).take_while(|it| !it.is_empty())
    };
    let arguments = section("Arguments:").filter_map(|line| line.split_whitespace().next());
    let flags = help.lines().filter(|line| line.trim_start().starts_with('-')).flat_map(|line| {
        let words = line.split([' ', ',', '=', ']']).filter(|word| !word.is_empty());
        let variable = words.clone().skip_while(|word| *word != "[env:").nth(1);
        words.take_while(|word| word.starts_with('-')).chain(variable)
    });
    let is_global = |flag: &&str| ["-h", "--help", "--url", "TIDEGATE_URL"].contains(flag);
    let flags = flags.filter(|flag| command.is_empty() || !is_global(flag));
    let words = ["tidegate"].into_iter().chain(command.iter().copied()).chain(arguments);
    let own = words.chain(flags).collect::<Vec<_>>().join(" ");

    let under = section("Commands:").filter_map(|line| line.split_whitespace().next());
    let under =
        under.filter(|name| *name != "help").flat_map(|it| usage(&[command, &[it]].concat()));
    [own].into_iter().chain(under).collect()
}
