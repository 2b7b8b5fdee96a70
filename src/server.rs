//! Starts the parts of the server, and shuts them down in order.

pub mod backup;
mod embedded;
mod log_limit;
mod reload;
mod telemetry;
mod welcome;

use std::{net::SocketAddr, time::Duration};

use anyhow::Context as _;
use metrics_exporter_prometheus::PrometheusHandle;
use sqlx::postgres::PgConnectOptions;
use tokio::{
    net::TcpListener,
    signal::unix::{Signal, SignalKind, signal},
    sync::oneshot,
    task::JoinSet,
    time::{Instant, timeout},
};
use tokio_util::sync::CancellationToken;

use self::reload::InForce;
pub use self::{embedded::Embedded, log_limit::LogLimit};
use crate::{
    app::{App, Retention},
    config::{self, Outside, Settings},
    domain::auth::secret::Secret,
    http,
    localdb::LocalDb,
    store::{self, Pool},
    wire,
    workers::{
        self,
        clock::{self, ClockWatcher},
        evaluator, forecaster,
        notifier::Notifier,
        reconciler::Reconciler,
        retention,
        sampler::{self, Sampler},
        timers,
        unlogged::{self, UnloggedKeeper},
    },
};

/// How long to wait at start for a Postgres that is itself still starting.
const DATABASE_PATIENCE: Duration = Duration::from_secs(30);

const SCHEMA_INTERVAL: Duration = Duration::from_secs(2);
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);

/// What is read or opened before the database, so that a mistake in it shows at once.
struct Prepared {
    admin: Option<Secret>,
    outside: Outside,
    listener: TcpListener,
    hangups: Signal,
    greeting: Greeting,
}

/// How the server says that it has started.
enum Greeting {
    Printed,
    Sent(oneshot::Sender<()>),
}

/// Serves until SIGTERM or SIGINT.
pub async fn run(settings: Settings) -> anyhow::Result<()> {
    telemetry::start_logs(settings.log_format);
    let stop = stop_on_signal().context("cannot listen for signals")?;
    let hangups = signal(SignalKind::hangup()).context("cannot listen for signals")?;
    let external = settings.database()?;
    let admin = config::admin_token()?;
    let outside = Outside::load(settings.config.as_deref())?;
    let listener = listen(settings.listen).await?;
    let prepared = Prepared { admin, outside, listener, hangups, greeting: Greeting::Printed };
    match external {
        Some(database) => serve(&settings, prepared, database, stop).await,
        None => serve_privately(&settings, &[], prepared, stop).await,
    }
}

pub async fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let listener = TcpListener::bind(address).await;
    listener
        .with_context(|| format!("cannot listen on {address}; pick another address with --listen"))
}

async fn serve_privately(
    settings: &Settings,
    postgres: &[(&str, &str)],
    prepared: Prepared,
    stop: CancellationToken,
) -> anyhow::Result<()> {
    let data_dir = config::data_dir(settings.data_dir.clone())?;
    let private = LocalDb::start_with(&data_dir, postgres).await?;
    let served = serve(settings, prepared, private.connect_options(), stop).await;
    private.stop().await;
    served
}

async fn serve(
    settings: &Settings,
    Prepared { admin, outside, listener, hangups, greeting }: Prepared,
    database: PgConnectOptions,
    stop: CancellationToken,
) -> anyhow::Result<()> {
    let Some(migrated) = stop.run_until_cancelled(migrate(&database)).await else { return Ok(()) };
    migrated.context("cannot open the database")?;

    let pool = Pool::new(database);
    let metrics = telemetry::start_metrics()?;
    let app =
        App::start(&pool, admin.as_ref().map(Secret::hash), outside.catalogue(), wire::describe);
    app.subscribe(outside.subscriptions().collect());
    for setting in app.durability_gaps().await? {
        tracing::warn!(
            "Postgres has {setting} off, so a crash can lose decisions that were answered"
        );
    }
    identify_services(&app).await;
    match greeting {
        Greeting::Printed => {
            welcome::greet(&app, settings, listener.local_addr()?, admin.as_ref()).await?;
        }
        // Whoever has stopped waiting also stops the server.
        Greeting::Sent(started) => started.send(()).unwrap_or(()),
    }

    let config = InForce::new(outside);
    let notifier = Notifier::default();
    let mut background = start_workers(&app, settings, &config, &notifier, metrics.clone());
    let installation = app.installation_id().await?;
    let reconciler = Reconciler::new(app.clone(), &installation, settings.replica.clone());
    let reconciling = reconciler.run(config.drivers.subscribe(), stop.clone());
    let aws_keys = config.aws_keys.subscribe();
    background.spawn(config.follow(settings.config.clone(), hangups, app.clone()));
    let watching = watch_schema(app.clone(), stop.clone());
    let context = http::Context::new(app, metrics, settings.public_url.clone(), aws_keys);
    let router = http::router(context);
    let ((), (), watched) =
        tokio::join!(http::serve(listener, router, stop), reconciling, watching);

    background.shutdown().await;
    notifier.finish().await;
    // Closing cleanly is optional, so do not wait long if Postgres is gone.
    let _ = timeout(Duration::from_secs(2), pool.close()).await;
    tracing::info!("stopped");
    watched.context("cannot go on using the database")
}

/// It only guards against a mistake, and so must not keep alarms waiting for long.
async fn identify_services(app: &App) {
    if !matches!(timeout(CHECK_TIMEOUT, app.identify_services()).await, Ok(Ok(()))) {
        tracing::warn!(
            "cannot check that each service has one group; the next start or reload tries again"
        );
    }
}

/// Stops the server if a later release migrates the schema beyond what this one can work with.
async fn watch_schema(app: App, stop: CancellationToken) -> store::Result<()> {
    let too_new = async {
        // A connection that has gone silent must not end the watch.
        while !matches!(timeout(CHECK_TIMEOUT, app.schema_is_too_new()).await, Ok(Ok(true))) {
            tokio::time::sleep(SCHEMA_INTERVAL).await;
        }
    };
    let Some(()) = stop.run_until_cancelled(too_new).await else { return Ok(()) };
    stop.cancel();
    Err(store::Error::TooNew)
}

fn start_workers(
    app: &App,
    settings: &Settings,
    config: &InForce,
    notifier: &Notifier,
    metrics: PrometheusHandle,
) -> JoinSet<()> {
    let mut tasks = JoinSet::new();
    // Each worker's task owns the values that its rounds borrow.
    macro_rules! start {
        ($name:literal, $interval:expr, |$app:ident| $round:expr) => {{
            let ($app, interval) = (app.clone(), $interval);
            tasks.spawn(
                async move { workers::repeat($app.tasks(), $name, interval, || $round).await },
            );
        }};
    }
    let keep = Retention { history: settings.history_retention, audit: settings.audit_retention };
    let watcher = ClockWatcher::default();
    start!("timers", timers::INTERVAL, |app| timers::run_once(&app));
    start!("retention", retention::interval(keep), |app| retention::run_once(&app, keep));
    start!("evaluator", evaluator::INTERVAL, |app| evaluator::run_once(&app));
    start!("forecaster", forecaster::INTERVAL, |app| forecaster::run_once(&app));
    start!("clock", clock::INTERVAL, |app| watcher.run_once(&app));
    let keeper = UnloggedKeeper::default();
    start!("unlogged", unlogged::INTERVAL, |app| keeper.run_once(&app));
    start!("metrics", telemetry::UPKEEP_INTERVAL, |app| telemetry::run_upkeep(&metrics));
    let shared = (app.clone(), notifier.clone());
    tasks.spawn(workers::for_each_entry(config.receivers.subscribe(), move |_, receiver| {
        let (app, notifier) = shared.clone();
        async move { notifier.serve(&app, receiver).await }
    }));
    let app = app.clone();
    tasks.spawn(workers::for_each_entry(config.sources.subscribe(), move |name, source| {
        let (app, sampler) = (app.clone(), Sampler::new(name, source));
        async move {
            let round = || sampler.run_once(&app);
            workers::repeat(app.tasks(), "sampler", sampler::INTERVAL, round).await;
        }
    }));
    tasks
}

async fn migrate(database: &PgConnectOptions) -> store::Result<()> {
    let deadline = Instant::now() + DATABASE_PATIENCE;
    loop {
        match store::db::schema::migrate(database.clone()).await {
            Err(error) if error.is_transient() && Instant::now() < deadline => {
                tracing::warn!("{error}; trying again");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            result => return result,
        }
    }
}

fn stop_on_signal() -> std::io::Result<CancellationToken> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let stop = CancellationToken::new();
    let trigger = stop.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping once the requests in hand are answered");
        trigger.cancel();
    });
    Ok(stop)
}
