//! A TCP proxy in front of Postgres that can meddle with a COMMIT.

use std::{
    io,
    net::Ipv4Addr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU16, Ordering::SeqCst},
    },
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::oneshot,
    task::JoinSet,
    time::timeout,
};

use crate::support::PATIENCE;

const COMMIT: &[u8] = b"Q\0\0\0\x0bCOMMIT\0";
const ROLLBACK: &[u8] = b"Q\0\0\0\x0dROLLBACK\0";

#[derive(Debug, Clone, Copy)]
pub enum Meddling {
    /// Cut the connection, so that Postgres never hears of the commit.
    CutBefore,
    /// Cut it once Postgres has committed, so that the replica never hears of it.
    CutAfter,
    /// Go silent, with both ends open and the transaction's locks held.
    Stall,
    /// Roll back, and let the replica think that it committed. No real fault does this.
    Lie,
}

struct Shared {
    upstream: AtomicU16,
    next: Mutex<Option<(Meddling, oneshot::Sender<()>)>>,
}

pub struct Proxy {
    pub port: u16,
    shared: Arc<Shared>,
    _listening: JoinSet<()>,
}

impl Proxy {
    pub async fn to(upstream: u16) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared = Arc::new(Shared { upstream: upstream.into(), next: Mutex::default() });
        let (mut listening, theirs) = (JoinSet::new(), shared.clone());
        listening.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, theirs.clone()));
            }
        });
        Self { port, shared, _listening: listening }
    }

    /// Sends new connections elsewhere.
    pub fn redirect(&self, upstream: u16) {
        self.shared.upstream.store(upstream, SeqCst);
    }

    /// Returns once it has befallen the next COMMIT.
    pub async fn meddle(&self, meddling: Meddling) {
        let (done, befallen) = oneshot::channel();
        *self.shared.next.lock().unwrap() = Some((meddling, done));
        timeout(PATIENCE, befallen).await.expect("the replica commits nothing").unwrap();
    }
}

async fn relay(mut client: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    let mut server =
        TcpStream::connect((Ipv4Addr::LOCALHOST, shared.upstream.load(SeqCst))).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut asked, mut answered) = (vec![0; 16 << 10], vec![0; 16 << 10]);
    loop {
        let bytes = tokio::select! {
            read = client.read(&mut asked) => &asked[..read?],
            read = server.read(&mut answered) => match read? {
                0 => return Ok(()),
                length => {
                    client.write_all(&answered[..length]).await?;
                    continue;
                }
            },
        };
        if bytes.is_empty() {
            return Ok(());
        }
        // The client waits for each answer, so a COMMIT arrives by itself.
        let next = shared.next.lock().unwrap().take_if(|_| bytes == COMMIT);
        let Some((meddling, done)) = next else {
            server.write_all(bytes).await?;
            continue;
        };
        let _ = done.send(());
        match meddling {
            Meddling::CutBefore => return Ok(()),
            Meddling::CutAfter => {
                server.write_all(COMMIT).await?;
                return server.read_u8().await.map(drop);
            }
            Meddling::Stall => {
                // Only Postgres's own timeout may free the locks.
                let _ = tokio::io::copy(&mut server, &mut tokio::io::sink()).await;
                return tokio::io::copy(&mut client, &mut tokio::io::sink()).await.map(drop);
            }
            Meddling::Lie => server.write_all(ROLLBACK).await?,
        }
    }
}
