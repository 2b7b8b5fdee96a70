//! What the tests share: real databases, real server processes, and a client for them.

mod check;
mod client;
mod database;
pub mod pki;
mod server;
mod wait;

use std::ops::Deref;

pub use self::{
    check::{assert_has, seeded, time},
    client::{Api, Hook, Reply},
    database::Database,
    server::{ADMIN_TOKEN, Launch, Server},
    wait::{PATIENCE, eventually, eventually_eq},
};

/// One server on a database of its own.
pub struct TestApp {
    pub server: Server,
    pub db: Database,
}

impl TestApp {
    pub async fn start() -> Self {
        Self::start_with(|launch| launch).await
    }

    pub async fn start_with(adjust: impl FnOnce(Launch) -> Launch) -> Self {
        let db = Database::create().await;
        Self { server: adjust(Launch::on(&db.url)).start().await, db }
    }

    /// Another server process on the same database, with the same settings.
    pub async fn replica(&self) -> Server {
        self.server.launch.clone().start().await
    }
}

impl Deref for TestApp {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}
