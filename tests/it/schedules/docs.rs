//! The examples in `docs/schedules.md`.

use serde_json::{Value, json};

use super::rig::{Rig, check, time};

const PAGE: &str = include_str!("../../../docs/schedules.md");

fn blocks(language: &str) -> Vec<&'static str> {
    let blocks = PAGE.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)).map(str::trim).collect()
}

#[test]
fn the_examples_give_the_history_shown() {
    let mut web = Rig::new(&json!({}));
    for example in blocks("json") {
        let definition: Value = serde_json::from_str(example).unwrap();
        web.put(definition["name"].as_str().unwrap(), &definition);
    }
    web.run_until("23:00");
    let told: Vec<_> = web.0.entries()[1..].iter().map(|it| it.decision.message.as_str()).collect();
    assert_eq!(blocks("text"), [told.join("\n")]);
}

#[test]
fn the_expressions_run_when_the_table_says() {
    let table = PAGE.split("| Expression |").nth(1).unwrap().lines();
    let crons = table.filter_map(|row| Some(row.strip_prefix("| `")?.split_once('`')?.0));
    let first_run = |cron| {
        let spec = check("it", &json!({"cron": cron, "min_size": 1})).unwrap().spec;
        spec.runs_after(time("2027-05-01 12:00")).next().unwrap()
    };
    let expected =
        ["05-03 08:00", "05-31 06:00", "05-14 06:00", "05-14 06:00", "08-13 06:00", "05-02 00:00"];
    assert_eq!(
        crons.map(first_run).collect::<Vec<_>>(),
        expected.map(|it| time(&format!("2027-{it}")))
    );
}
