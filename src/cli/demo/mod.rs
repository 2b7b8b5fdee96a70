//! `tidegate demo`: the real server scales a made-up shop, on this machine.
//!
//! ```text
//! story ── REST ──> server ── `http` driver and load balancer ──> platform ── starts ──> members
//!   └── sets the rate of ──> load ── requests ──> members ── need ──> the platform's database
//! ```
//!
//! Members are child processes. Everything else but Postgres runs in this one, so it cannot
//! outlive it.

mod load;
pub mod member;
mod narrator;
mod platform;
mod processes;
mod story;

use std::{
    fs::Permissions, io, net::SocketAddr, os::unix::fs::PermissionsExt, path::Path, sync::Arc,
    time::Duration,
};

use anyhow::Context;
use futures_util::future::select_all;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
    sync::oneshot,
};
use tokio_util::sync::CancellationToken;

use self::{
    narrator::{Narrator, NobodyReads, print},
    platform::Platform,
    story::Story,
};
use super::client::Client;
use crate::{
    config::{self, Outside},
    domain::auth::secret::Secret,
    server::{self, Embedded},
};

/// The group in `shop.yaml`.
const GROUP: &str = "shop";

const ANY_LOCAL_PORT: &str = "127.0.0.1:0";

/// How long it serves after the story, so that a forgotten demo ends by itself.
const STAYS_FOR: Duration = Duration::from_hours(1);

#[derive(clap::Args)]
pub struct Args {
    /// The address of the dashboard and the API; port 0 is any free one
    #[arg(long, default_value = ANY_LOCAL_PORT, value_name = "IP:PORT")]
    listen: SocketAddr,
    /// End after the story, and do not go on serving
    #[arg(long)]
    exit: bool,
}

pub async fn run(args: &Args) -> anyhow::Result<()> {
    match in_temporary_folder(args).await {
        Err(error) if error.is::<NobodyReads>() => Ok(()),
        result => result,
    }
}

async fn in_temporary_folder(args: &Args) -> anyhow::Result<()> {
    let stop = stop_on_signal().context("cannot listen for signals")?;
    let listener = server::listen(args.listen).await?;
    // Under root, Postgres runs as another user, who has to pass through the folder.
    let folder = tempfile::Builder::new()
        .prefix("tidegate-demo-")
        .permissions(Permissions::from_mode(0o711))
        .tempdir()
        .context("cannot make a temporary folder; set TMPDIR to one that you may write to")?;
    let path = folder.path().display().to_string();
    print(&format!("Starting tidegate, with a private Postgres in {path}"))?;

    let platform = Platform::start().await?;
    let shown = serve_and_show(args, listener, folder.path(), &platform, stop).await;
    platform.processes.stop_all().await;
    let removed = folder.close().with_context(|| format!("cannot remove {path}"));
    shown.and(removed)?;
    print("\nThe demo has ended. Its members, its Postgres and its folder are gone.")
}

/// Returns only when the server and its Postgres have stopped.
async fn serve_and_show(
    args: &Args,
    listener: TcpListener,
    folder: &Path,
    platform: &Arc<Platform>,
    stop: CancellationToken,
) -> anyhow::Result<()> {
    let url = format!("http://{}", config::reachable(listener.local_addr()?));
    let admin = Secret::from_random("demo", rand::random());
    let outside = Outside::parse(&platform.config())?;
    let (started, has_started) = oneshot::channel();
    let embedded =
        Embedded { listener, data_dir: folder.to_owned(), admin: admin.clone(), outside, started };

    // Whichever of the two ends first stops the other.
    let serving = async {
        let _guard = stop.drop_guard_ref();
        Box::pin(embedded.run(stop.clone())).await
    };
    let showing = async {
        let _guard = stop.drop_guard_ref();
        let show = async {
            has_started.await.ok()?;
            Some(Box::pin(show(args, &url, &admin, platform)).await)
        };
        stop.run_until_cancelled(show).await.flatten().unwrap_or(Ok(()))
    };
    let (served, shown) = tokio::join!(serving, showing);
    served.and(shown)
}

async fn show(
    args: &Args,
    url: &str,
    admin: &Secret,
    platform: &Arc<Platform>,
) -> anyhow::Result<()> {
    let client = Client::direct(url.parse()?, admin.clone())?;
    let (dashboard, token) = (format!("{url}/groups/{GROUP}?span=2m"), admin.expose());
    print(&format!(
        "\n  Open the dashboard:  {dashboard}\n  Sign in with:        {token}\n\n\
         The load is made up, and the rest is real. Lines marked | are tidegate's own history."
    ))?;

    let mut story = Story { narrator: Narrator::new(&client), client: &client, platform };
    let telling = async {
        story.tell().await?;
        if args.exit {
            return Ok(());
        }
        print(&format!(
            "\nNow look around. The load rises and falls for an hour, or until you press Ctrl-C.\n\
             The dashboard is at {dashboard}\n\
             In another terminal, try:\n\n  \
             export TIDEGATE_URL={url} TIDEGATE_TOKEN={token}\n  \
             {program} why {GROUP}\n  \
             {program} group edit {GROUP} 'launch={{release: v3}}'\n",
            program = program(),
        ))?;
        tokio::time::timeout(STAYS_FOR, story.wave()).await.unwrap_or(Ok(()))
    };
    tokio::select! {
        told = telling => told,
        never = platform.load.run(&client) => match never {},
    }
}

/// How to run this program from another terminal. A fresh build is not on the PATH.
fn program() -> String {
    let is_on_path = std::env::args_os().next().is_some_and(|it| it == "tidegate");
    let path = std::env::current_exe().ok().filter(|_| !is_on_path);
    let quoted = path.and_then(|it| Some(shlex::try_quote(it.to_str()?).ok()?.into_owned()));
    quoted.unwrap_or_else(|| "tidegate".to_owned())
}

/// A client for members and their database. It loads no certificates, and obeys no proxy variable.
fn local_client(timeout: Duration) -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(timeout).build()
}

/// Unlike a server, the demo also ends when its terminal closes.
fn stop_on_signal() -> io::Result<CancellationToken> {
    let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
    let mut signals = kinds.into_iter().map(signal).collect::<io::Result<Vec<_>>>()?;
    let stop = CancellationToken::new();
    let trigger = stop.clone();
    tokio::spawn(async move {
        select_all(signals.iter_mut().map(|it| Box::pin(it.recv()))).await;
        trigger.cancel();
    });
    Ok(stop)
}
