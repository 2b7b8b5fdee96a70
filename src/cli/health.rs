//! `tidegate health`, for images that have no curl.

use std::{net::SocketAddr, time::Duration};

use anyhow::Context;

use crate::config::{DEFAULT_LISTEN, reachable};

#[derive(clap::Args)]
pub struct Args {
    /// The address that the server listens on
    #[arg(long, env = "TIDEGATE_LISTEN", default_value = DEFAULT_LISTEN, value_name = "IP:PORT")]
    listen: SocketAddr,
}

pub async fn run(args: &Args) -> anyhow::Result<()> {
    let url = format!("http://{}/readyz", reachable(args.listen));
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    let answer = client.timeout(Duration::from_secs(4)).build()?.get(url).send().await;
    answer.and_then(reqwest::Response::error_for_status).context("the server is not ready")?;
    Ok(())
}
