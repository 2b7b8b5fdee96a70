//! `tidegate audit`, and reading the audit trail for other commands.

use serde_json::json;

use super::{
    client::Client,
    history::Period,
    output::{self, Format},
};
use crate::{
    domain::{
        edit::audit::AuditAction,
        value::{name::Name, page::MAX_LIMIT},
    },
    wire::{AuditEntry, FieldChange},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// How many of the newest edits to show
    #[arg(long, short = 'n', default_value_t = 50)]
    limit: usize,
    #[command(flatten)]
    format: Format,
}

#[derive(Default, clap::Args)]
pub struct Filter {
    /// The group's name. Without it, everything
    pub group: Option<Name>,
    /// Only the edits of tokens with this name
    #[arg(long)]
    pub actor: Option<String>,
    #[command(flatten)]
    pub period: Period,
}

pub async fn run(args: Args, client: &Client) -> anyhow::Result<()> {
    args.filter.period.check()?;
    let mut items = args.filter.newest(client, args.limit.saturating_add(1)).await?;
    output::keep_newest(&mut items, args.limit, "No edits match.");
    args.format.print(&json!({ "items": items }), items.iter().flat_map(lines).collect())
}

impl Filter {
    /// Up to `most` of the newest entries, oldest first.
    pub async fn newest(&self, client: &Client, most: usize) -> anyhow::Result<Vec<AuditEntry>> {
        let query = (
            ("group", &self.group),
            ("actor", &self.actor),
            ("since", self.period.since),
            ("until", self.period.until()),
            ("limit", most.clamp(1, MAX_LIMIT)),
        );
        let mut found = client.items_until(&["audit"], query, |found| found.len() >= most).await?;
        found.truncate(most);
        found.reverse();
        Ok(found)
    }
}

/// Values are printed whole, as JSON, which keeps users' text on its line.
fn lines(entry: &AuditEntry) -> impl Iterator<Item = String> {
    let AuditEntry { at, actor, via, action, kind, group, name, changes, .. } = entry;
    let group = group.as_ref().filter(|_| entry.is_part_of_a_group());
    let group = group.map(|group| format!("{group}/")).unwrap_or_default();
    let head =
        format!("{}  {action:7}  {kind} {group}{name} [{actor} via {via}]", output::time(*at));
    let change = move |FieldChange { field, from, to }: &FieldChange| match action {
        AuditAction::Created => format!("    {field}: {to}"),
        AuditAction::Deleted if to.is_null() => format!("    {field}: {from}"),
        _ => format!("    {field}: {from} -> {to}"),
    };
    [head].into_iter().chain(changes.iter().map(change))
}
