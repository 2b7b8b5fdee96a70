//! The server as a part of another command, which has the terminal and the signals.

use std::path::PathBuf;

use anyhow::Context;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
    sync::oneshot,
};
use tokio_util::sync::CancellationToken;

use super::{Greeting, Prepared, serve_privately, telemetry};
use crate::{
    config::{Outside, Settings},
    domain::auth::secret::Secret,
};

/// A server whose data will be thrown away. It takes no settings from the environment, and logs
/// only errors.
pub struct Embedded {
    pub listener: TcpListener,
    pub data_dir: PathBuf,
    pub admin: Secret,
    pub outside: Outside,
    /// Told when the server is about to take requests.
    pub started: oneshot::Sender<()>,
}

impl Embedded {
    /// Serves until `stop`, and returns when its Postgres has stopped too.
    pub async fn run(self, stop: CancellationToken) -> anyhow::Result<()> {
        let Self { listener, data_dir, admin, outside, started } = self;
        telemetry::log_errors_only();
        let settings = Settings::private(listener.local_addr()?, data_dir);
        let hangups = signal(SignalKind::hangup()).context("cannot listen for signals")?;
        let greeting = Greeting::Sent(started);
        let prepared = Prepared { admin: Some(admin), outside, listener, hangups, greeting };
        // On a busy disk, syncing would add seconds to the start and to the end.
        serve_privately(&settings, &[("fsync", "off")], prepared, stop).await
    }
}
