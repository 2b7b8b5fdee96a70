//! A load generator that does as little as it can. Each connection sends a ready-made request,
//! and checks the answer before it sends the next.

use std::{
    fmt,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use super::millis;

/// A run ends early after this many requests, so that no group reaches the largest size.
const MOST: usize = 750_000;
/// For the answers that are still due when the time is up.
const GRACE: Duration = Duration::from_secs(20);

/// How long each request of a run took.
pub struct Tally {
    sorted: Vec<Duration>,
    elapsed: Duration,
}

impl Tally {
    pub fn new(mut latencies: Vec<Duration>, elapsed: Duration) -> Result<Self> {
        ensure!(!latencies.is_empty(), "nothing was answered");
        latencies.sort_unstable();
        Ok(Self { sorted: latencies, elapsed })
    }

    pub fn count(&self) -> u32 {
        self.sorted.len().try_into().unwrap_or(u32::MAX)
    }

    pub fn rate(&self) -> f64 {
        f64::from(self.count()) / self.elapsed.as_secs_f64()
    }

    pub fn median(&self) -> Duration {
        self.percentile(50)
    }

    fn percentile(&self, percent: usize) -> Duration {
        self.sorted.get(self.sorted.len() * percent / 100).copied().unwrap_or_default()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0}/s, p99 {}", self.rate(), millis(self.percentile(99)))
    }
}

/// Sends `requests` at random. Every answer must be a 200 that contains `expected`.
pub async fn drive(
    address: &str,
    requests: &[String],
    expected: &str,
    connections: usize,
    length: Duration,
) -> Result<Tally> {
    let started = Instant::now();
    let client = async |_| {
        let mut stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let (mut latencies, mut buffer) = (Vec::new(), Vec::with_capacity(4096));
        while started.elapsed() < length && latencies.len() < MOST / connections {
            let request = requests.get(rand::random_range(0..requests.len()));
            let sent = Instant::now();
            stream.write_all(request.context("no requests")?.as_bytes()).await?;
            let answer = read_answer(&mut stream, &mut buffer).await?;
            ensure!(answer.starts_with("HTTP/1.1 200") && answer.contains(expected), "{answer}");
            latencies.push(sent.elapsed());
        }
        Ok(latencies)
    };
    let all = timeout(length + GRACE, try_join_all((0..connections).map(client))).await;
    let elapsed = started.elapsed();
    Tally::new(all.context("the server stopped answering")??.concat(), elapsed)
}

async fn read_answer<'a>(stream: &mut TcpStream, buffer: &'a mut Vec<u8>) -> Result<&'a str> {
    buffer.clear();
    while whole_length(buffer).is_none_or(|length| buffer.len() < length) {
        ensure!(stream.read_buf(buffer).await? > 0, "the server hung up");
    }
    Ok(str::from_utf8(buffer)?)
}

fn whole_length(answer: &[u8]) -> Option<usize> {
    let (head, _) = str::from_utf8(answer).ok()?.split_once("\r\n\r\n")?;
    let body = head.lines().find_map(|line| line.strip_prefix("content-length: "))?;
    Some(head.len() + 4 + body.parse::<usize>().ok()?)
}
