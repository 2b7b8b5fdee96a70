//! Accepting connections, within a bound that slow clients cannot use up.
//!
//! When every place is taken, the connection that has kept us waiting longest makes room. One
//! whose request is being worked on is never closed for another.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use axum::{Router, body::HttpBody, extract::Request};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    io::AsyncWriteExt,
    net::{TcpListener, TcpStream},
    task::{AbortHandle, JoinSet},
    time::timeout,
};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::Problem;
use crate::app;

const MOST: usize = 2048;
/// Files kept back for the database, drivers and logs.
const SPARE_FILES: u64 = 256;
/// For a request's head to arrive, which also limits how long a connection may idle.
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);
const HEAD_LIMIT: usize = 16 << 10;
const LINGER: Duration = Duration::from_secs(1);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

/// Since when a connection has been waiting for its client; `None` while we are at work.
#[derive(Clone)]
pub struct Connection(Arc<Mutex<Option<Instant>>>);

impl Connection {
    /// Call when the whole request is here.
    pub fn start_work(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    fn end_work(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }

    fn waiting_since(&self) -> Option<Instant> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Serves until `stop`, and then until the requests in hand are answered.
pub async fn serve(listener: TcpListener, router: Router, stop: CancellationToken) {
    let capacity = capacity();
    let mut tasks = JoinSet::new();
    let mut open: HashMap<tokio::task::Id, (Connection, AbortHandle)> = HashMap::new();
    loop {
        metrics::gauge!("tidegate_http_connections").set(u32::try_from(open.len()).unwrap_or(0));
        let accepted = tokio::select! {
            biased;
            () = stop.cancelled() => break,
            Some(ended) = tasks.join_next_with_id() => {
                open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
                continue;
            }
            accepted = listener.accept() => accepted,
        };
        let stream = match accepted {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            }
        };
        if open.len() >= capacity {
            metrics::counter!("tidegate_requests_shed_total", "cause" => "connections")
                .increment(1);
            let waiting = open.iter().filter_map(|(id, (it, _))| Some((it.waiting_since()?, *id)));
            let longest = waiting.min_by_key(|(since, _)| *since);
            let Some((_, task)) = longest.and_then(|(_, id)| open.remove(&id)) else {
                tasks.spawn(refuse(stream));
                continue;
            };
            task.abort();
        }
        let connection = Connection(Arc::new(Mutex::new(Some(Instant::now()))));
        let task =
            tasks.spawn(converse(stream, router.clone(), connection.clone(), stop.child_token()));
        open.insert(task.id(), (connection, task));
    }
    drop(listener);
    let drained = timeout(DRAIN_TIMEOUT, async { while tasks.join_next().await.is_some() {} });
    if drained.await.is_err() {
        tracing::warn!(
            connections = tasks.len(),
            "closing connections that did not finish in time"
        );
    }
}

async fn converse(
    mut stream: TcpStream,
    router: Router,
    connection: Connection,
    stop: CancellationToken,
) {
    // Without it answers are only slower.
    let _ = stream.set_nodelay(true);
    let service = service_fn(move |mut request: Request<Incoming>| {
        if request.body().is_end_stream() {
            connection.start_work();
        }
        request.extensions_mut().insert(connection.clone());
        let (connection, answer) = (connection.clone(), router.clone().oneshot(request));
        async move {
            let answer = answer.await;
            connection.end_work();
            answer
        }
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(HEAD_LIMIT);
    // A sender that hangs up without waiting for the answer must not take its alarm with it.
    builder.half_close(true);
    {
        let mut serving =
            std::pin::pin!(builder.serve_connection(TokioIo::new(&mut stream), service));
        // An error here is the client's: it went away, or did not speak HTTP.
        if stop.run_until_cancelled(&mut serving).await.is_none() {
            serving.as_mut().graceful_shutdown();
            let _ = serving.await;
        }
    }
    linger(stream).await;
}

/// Answers one request with a 503.
async fn refuse(mut stream: TcpStream) {
    let problem = Problem::from(app::Error::Busy("the server has too many connections"));
    let router = Router::new().fallback(async move || problem.clone());
    let service = service_fn(|request: Request<Incoming>| router.clone().oneshot(request));
    let serving = http1::Builder::new()
        .keep_alive(false)
        .serve_connection(TokioIo::new(&mut stream), service);
    let _ = timeout(LINGER, serving).await;
    linger(stream).await;
}

/// Closing with bytes unread resets the connection, which can take an early answer, such as a
/// 413, with it. So what the client is still sending is read and dropped for a moment.
async fn linger(mut stream: TcpStream) {
    if stream.shutdown().await.is_ok() {
        let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }
}

/// How many connections fit under the limit on open files, once that is as high as it may be.
fn capacity() -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = (2 * MOST as u64).min(maximum.unwrap_or(u64::MAX));
    if current.is_some_and(|current| current < wanted) {
        // If this fails, the limit as it stands is read below.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let room = files.saturating_sub(SPARE_FILES).max(files / 2);
    usize::try_from(room).map_or(MOST, |room| room.min(MOST))
}
