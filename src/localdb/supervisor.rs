//! Keeping Postgres up from the first start to the last stop.

use std::{fs::File, path::PathBuf, sync::Arc, time::Duration};

use tokio::{
    sync::oneshot::{Receiver, Sender},
    time::{Instant, sleep},
};

use super::{
    Error,
    cluster::{Cluster, Settings},
    folder::Folder,
    tether::Tethered,
};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// After a Postgres has stayed up this long, the restart delay is reset.
const STABLE: Duration = Duration::from_mins(1);

/// Starts Postgres, reports how that went, and keeps it running until `stop` resolves. Gives back
/// the claim on the data folder.
pub async fn run(
    data_dir: PathBuf,
    settings: Settings,
    report: Sender<Result<Arc<Cluster>, Error>>,
    mut stop: Receiver<()>,
) -> Option<File> {
    let start = async {
        let (folder, claim) = Folder::claim(&data_dir).await?;
        let cluster = Cluster::locate(folder, settings)?;
        cluster.create_if_missing().await?;
        let postgres = cluster.launch().await.inspect_err(|_| cluster.socket().tidy())?;
        Ok((claim, Arc::new(cluster), postgres))
    };
    let started = tokio::select! {
        started = start => started,
        _ = &mut stop => return None,
    };
    match started {
        Ok((claim, cluster, postgres)) => {
            // If the caller has gone, `stop` has resolved too.
            report.send(Ok(Arc::clone(&cluster))).ok();
            keep_up(&cluster, postgres, stop).await;
            if let Err(error) = cluster.vacate().await {
                tracing::warn!(%error, "the private Postgres has not stopped");
            }
            Some(claim)
        }
        Err(error) => {
            report.send(Err(error)).ok();
            None
        }
    }
}

async fn keep_up(cluster: &Cluster, mut postgres: Tethered, mut stop: Receiver<()>) {
    let mut pause = FIRST_PAUSE;
    loop {
        let since = Instant::now();
        let exit = tokio::select! {
            exit = postgres.exit() => exit,
            _ = &mut stop => break,
        };
        // If only the tether died, this stops the Postgres that it started.
        drop(postgres);
        if since.elapsed() >= STABLE {
            pause = FIRST_PAUSE;
        }
        postgres = tokio::select! {
            postgres = restart(cluster, exit.report, &mut pause) => postgres,
            _ = &mut stop => return,
        };
    }
    let exit = postgres.stop().await;
    if !exit.success {
        tracing::warn!(error = %exit.report, "the private Postgres did not stop cleanly");
    }
}

async fn restart(cluster: &Cluster, mut error: Error, pause: &mut Duration) -> Tethered {
    loop {
        tracing::error!(%error, retry_in = ?pause, "the private Postgres is down");
        sleep(*pause).await;
        *pause = (*pause * 2).min(LONGEST_PAUSE);
        match cluster.launch().await {
            Ok(postgres) => {
                tracing::info!("the private Postgres is up again");
                return postgres;
            }
            Err(next) => error = next,
        }
    }
}
