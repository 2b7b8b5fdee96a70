//! A loopback proxy that puts Postgres some way off. It uses threads, since tokio's timers are
//! good only to a millisecond.

use std::{
    io::{self, Read, Write},
    net::{Ipv4Addr, Shutdown, TcpListener},
    os::unix::net::UnixStream,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use sqlx::postgres::PgConnectOptions;

/// A URL for the same database as `url`, by which every byte takes `delay` each way.
pub fn far_away(url: &str, delay: Duration) -> Result<String> {
    let real: PgConnectOptions = url.parse()?;
    let folder = real.get_socket().context("Postgres is not on a socket")?;
    let socket = folder.join(format!(".s.PGSQL.{}", real.get_port()));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let (user, address) = (real.get_username(), listener.local_addr()?);
    let database = real.get_database().unwrap_or_default();
    thread::spawn(move || -> io::Result<()> {
        for client in listener.incoming() {
            let (client, server) = (client?, UnixStream::connect(&socket)?);
            client.set_nodelay(true)?;
            let (asks, answers) = (client.try_clone()?, server.try_clone()?);
            relay(asks, server, delay, |it| it.shutdown(Shutdown::Both));
            relay(answers, client, delay, |it| it.shutdown(Shutdown::Both));
        }
        Ok(())
    });
    Ok(format!("postgres://{user}@{address}/{database}?sslmode=disable"))
}

/// One thread reads and another writes, so that the delay does not limit the bandwidth.
fn relay<W: Write + Send + 'static>(
    mut from: impl Read + Send + 'static,
    mut to: W,
    delay: Duration,
    close: fn(&W) -> io::Result<()>,
) {
    let (sender, in_flight) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let bytes = buffer.get(..length).unwrap_or_default().to_vec();
            let _ = sender.send((Instant::now() + delay, bytes));
        }
    });
    thread::spawn(move || {
        for (due, bytes) in in_flight {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)?;
        }
        close(&to)
    });
}
