//! A member of the demo's group: a small web server, in a process of its own.
//!
//! It prints its address, and serves until its standard input closes. The kernel closes that even
//! if the demo is killed.

use std::{io, sync::Arc, time::Duration};

use axum::{Router, extract::State, http::StatusCode, routing::get};
use tokio::{net::TcpListener, sync::Semaphore, task::spawn_blocking, time::sleep};
use url::Url;

use super::{ANY_LOCAL_PORT, local_client};
use crate::cli::output;

/// Two requests at a time, of 100 ms each, make a capacity of 20 a second. The rest wait.
const WORKERS: usize = 2;
const WORK: Duration = Duration::from_millis(100);

const DATABASE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// What it answers with
    #[arg(long)]
    release: String,
    /// What its health check and its checkout depend on
    #[arg(long)]
    database: Url,
}

struct Member {
    args: Args,
    workers: Semaphore,
    http: reqwest::Client,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let member =
        Member { args, workers: Semaphore::new(WORKERS), http: local_client(DATABASE_TIMEOUT)? };
    let router = Router::new()
        .route("/", get(page))
        .route("/checkout", get(checkout))
        .route("/healthz", get(health))
        .with_state(Arc::new(member));
    let listener = TcpListener::bind(ANY_LOCAL_PORT).await?;
    output::print([listener.local_addr()?.to_string()])?;
    tokio::spawn(axum::serve(listener, router).into_future());
    spawn_blocking(|| io::copy(&mut io::stdin(), &mut io::sink())).await??;
    Ok(())
}

async fn page(State(member): State<Arc<Member>>) -> String {
    let _worker = member.workers.acquire().await;
    sleep(WORK).await;
    member.args.release.clone()
}

async fn checkout(member: State<Arc<Member>>) -> Result<String, StatusCode> {
    health(member.clone()).await?;
    Ok(page(member).await)
}

async fn health(State(member): State<Arc<Member>>) -> Result<(), StatusCode> {
    let answer = member.http.get(member.args.database.clone()).send().await;
    let answer = answer.and_then(reqwest::Response::error_for_status);
    answer.map(drop).map_err(|_| StatusCode::SERVICE_UNAVAILABLE)
}
