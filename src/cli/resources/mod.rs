//! The verbs that resources share, written once over a [`Collection`].
//!
//! The enums have no doc comments, since clap would show them in place of their command's.

mod collections;
mod fields;
mod members;
mod series;

use anyhow::ensure;
use clap::Subcommand;
use reqwest::{Method, StatusCode};
use serde_json::{Map, Value, json};

use self::{
    collections::{
        Alarms, Collection, Deletable, Groups, HeldAlarms, Policies, Schedules, Tokens, Webhooks,
    },
    fields::Fields,
    members::MemberVerb,
    series::Prunable,
};
use super::{
    client::Client,
    output::{self, Format},
};
use crate::domain::value::name::Name;

#[derive(Subcommand)]
pub enum Command {
    /// List, show, create, edit and delete groups
    #[command(alias = "groups")]
    Group(Noun<Defined<Groups>>),
    /// List, show, create, edit and delete a group's policies
    #[command(alias = "policies")]
    Policy(Noun<Defined<Policies>>),
    /// List, show, create, edit and delete a group's schedules
    #[command(alias = "schedules")]
    Schedule(Noun<Defined<Schedules>>),
    /// List, show, create, edit and delete built-in alarms
    #[command(alias = "alarms")]
    Alarm(Noun<Defined<Alarms>>),
    /// List a group's members, and remove, quarantine, protect or speak for one
    #[command(alias = "members")]
    Member(Noun<MemberVerb>),
    /// List and delete the alarms that a group is holding
    #[command(alias = "held-alarms")]
    HeldAlarm(Noun<Kept<HeldAlarms>>),
    /// List and delete pushed series
    Series(Noun<Prunable>),
    /// Make, list and revoke a policy's webhooks
    #[command(alias = "webhooks")]
    Webhook(Noun<Issued<Webhooks>>),
    /// Make, list and revoke API tokens
    #[command(alias = "tokens")]
    Token(Noun<Issued<Tokens>>),
}

#[derive(clap::Args)]
pub struct Noun<V: Subcommand> {
    #[command(subcommand)]
    verb: V,
    #[command(flatten)]
    format: Format,
}

#[derive(Subcommand)]
pub enum Read<C: Collection> {
    /// List them all
    List(C),
    /// Show one in full
    Show(Item<C>),
}

#[derive(Subcommand)]
pub enum Kept<C: Deletable> {
    #[command(flatten)]
    Read(Read<C>),
    /// Delete one
    Delete {
        #[command(flatten)]
        item: Item<C>,
        #[command(flatten)]
        options: C::Options,
    },
}

#[derive(Subcommand)]
pub enum Defined<C: Deletable> {
    #[command(flatten)]
    Kept(Kept<C>),
    /// Create one, unless its name is taken
    Create {
        #[command(flatten)]
        collection: C,
        /// Its name
        name: Name,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change some fields, and keep the rest
    Edit {
        #[command(flatten)]
        item: Item<C>,
        #[command(flatten)]
        fields: Fields,
    },
}

#[derive(Subcommand)]
pub enum Issued<C: Deletable> {
    #[command(flatten)]
    Kept(Kept<C>),
    /// Make one, and print its secret, which is shown only this once
    Create {
        #[command(flatten)]
        collection: C,
        #[command(flatten)]
        fields: Fields,
    },
}

#[derive(clap::Args)]
pub struct Item<C: Collection> {
    #[command(flatten)]
    collection: C,
    /// Its name or id, as the list shows it
    #[arg(value_parser = key)]
    name: String,
}

/// Refuses a key that a URL would drop, such as "..", since it would address the whole list.
fn key(text: &str) -> Result<String, &'static str> {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphanumeric());
    is_plain.then(|| text.to_owned()).ok_or("must start with a letter or digit")
}

impl Command {
    pub async fn run(self, client: &Client) -> anyhow::Result<()> {
        match self {
            Self::Group(Noun { verb, format }) => verb.run(client, format).await,
            Self::Policy(Noun { verb, format }) => verb.run(client, format).await,
            Self::Schedule(Noun { verb, format }) => verb.run(client, format).await,
            Self::Alarm(Noun { verb, format }) => verb.run(client, format).await,
            Self::Member(Noun { verb, format }) => verb.run(client, format).await,
            Self::HeldAlarm(Noun { verb, format }) => verb.run(client, format).await,
            Self::Series(Noun { verb, format }) => verb.run(client, format).await,
            Self::Webhook(Noun { verb, format }) => verb.run(client, format).await,
            Self::Token(Noun { verb, format }) => verb.run(client, format).await,
        }
    }
}

impl<C: Collection> Read<C> {
    async fn run(self, client: &Client, format: Format) -> anyhow::Result<()> {
        match self {
            Self::List(collection) => {
                let items = client.all(&collection.path()).await?;
                let headings = C::COLUMNS.iter().map(|(heading, _)| (*heading).to_owned());
                let rows = std::iter::once(headings.collect()).chain(items.iter().map(row::<C>));
                format.print(&json!({ "items": items, "next": null }), output::table(rows))
            }
            Self::Show(item) => {
                let found: Value = client.get(&item.path()).await?;
                format.print(&found, output::details(&found))
            }
        }
    }
}

fn row<C: Collection>(item: &Value) -> Vec<String> {
    let cell = |heading, pointers: &[&str]| {
        let found = pointers.iter().filter_map(|it| item.pointer(it)).find(|it| !it.is_null());
        C::cell(heading, found.unwrap_or(&Value::Null), item)
    };
    C::COLUMNS.iter().map(|(heading, pointers)| cell(*heading, pointers)).collect()
}

impl<C: Deletable> Kept<C> {
    async fn run(self, client: &Client, format: Format) -> anyhow::Result<()> {
        match self {
            Self::Read(verb) => verb.run(client, format).await,
            Self::Delete { item, options } => {
                let request = client.request(Method::DELETE, &item.path()).query(&options);
                let is_gone =
                    client.exchange::<Value>(request).await?.status != StatusCode::ACCEPTED;
                let state = if is_gone { "deleted" } else { "is being deleted, its members first" };
                let line = format!("{} {} {state}", C::NOUN, item.name);
                format.print(&json!({ "deleted": is_gone }), vec![line])
            }
        }
    }
}

impl<C: Deletable> Defined<C> {
    async fn run(self, client: &Client, format: Format) -> anyhow::Result<()> {
        match self {
            Self::Kept(verb) => verb.run(client, format).await,
            Self::Create { collection, name, fields } => {
                let mut body = fields.body()?;
                let other = body.insert("name".to_owned(), name.as_str().into());
                ensure!(other.is_none(), "the name is given twice; remove name=");
                let request = client.request(Method::POST, &collection.path()).json(&body);
                let line = format!("{} {name} created", C::NOUN);
                report(&client.send(request).await?, line, format)
            }
            Self::Edit { item, fields } => {
                let body = fields.body()?;
                ensure!(!body.is_empty(), "say what to change, as in FIELD=VALUE");
                item.patch(client, &body, "edited", format).await
            }
        }
    }
}

impl<C: Deletable> Issued<C> {
    async fn run(self, client: &Client, format: Format) -> anyhow::Result<()> {
        match self {
            Self::Kept(verb) => verb.run(client, format).await,
            Self::Create { collection, fields } => {
                let request = client.request(Method::POST, &collection.path());
                let made: Value = client.send(request.json(&fields.body()?)).await?;
                let id = made.get("id").map(output::cell).unwrap_or_default();
                output::remark(&format!(
                    "{} {id} created; its secret is shown only this once",
                    C::NOUN
                ));
                // Alone on stdout, for `$(...)`.
                let secret = made.get("url").or(made.get("token")).map(output::cell);
                format.print(&made, secret.into_iter().collect())
            }
        }
    }
}

impl<C: Collection> Item<C> {
    fn path(&self) -> Vec<&str> {
        [self.collection.path(), vec![&self.name]].concat()
    }

    async fn patch(
        &self,
        client: &Client,
        body: &Map<String, Value>,
        done: &str,
        format: Format,
    ) -> anyhow::Result<()> {
        let saved = client.send(client.request(Method::PATCH, &self.path()).json(body)).await?;
        report(&saved, format!("{} {} {done}", C::NOUN, self.name), format)
    }
}

/// Says what was saved, with what its steps mean and any warnings.
fn report(saved: &Value, line: String, format: Format) -> anyhow::Result<()> {
    let sentences = |list: &str, field: &'static str| {
        let items = saved.get(list).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(move |item| item.get(field)?.as_str())
    };
    let steps = sentences("explanation", "text").map(|text| format!("  {text}"));
    format.print(saved, std::iter::once(line).chain(steps).collect())?;
    for warning in sentences("warnings", "message") {
        output::remark(&format!("warning: {warning}"));
    }
    Ok(())
}
