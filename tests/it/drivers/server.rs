//! An HTTP server on loopback that stops when it is dropped.

use std::{io, net::SocketAddr, sync::Arc};

use axum::{Router, serve::Listener};
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tokio_util::task::AbortOnDropHandle;

use crate::support::pki::{Pki, provider};

pub struct Server {
    pub address: SocketAddr,
    _task: AbortOnDropHandle<io::Result<()>>,
}

impl Server {
    pub async fn start(router: Router) -> Self {
        Self::on(TcpListener::bind("127.0.0.1:0").await.unwrap(), router)
    }

    pub async fn start_tls(router: Router, pki: &Pki) -> Self {
        let cert = CertificateDer::from_pem_file(pki.path("server.pem")).unwrap();
        let key = PrivateKeyDer::from_pem_file(pki.path("server.key")).unwrap();
        let config = ServerConfig::builder_with_provider(provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let acceptor = Arc::new(config.with_single_cert(vec![cert], key).unwrap()).into();
        Self::on(TlsListener(TcpListener::bind("127.0.0.1:0").await.unwrap(), acceptor), router)
    }

    fn on(listener: impl Listener<Addr = SocketAddr>, router: Router) -> Self {
        let address = listener.local_addr().unwrap();
        let task = tokio::spawn(axum::serve(listener, router).into_future());
        Self { address, _task: AbortOnDropHandle::new(task) }
    }
}

struct TlsListener(TcpListener, TlsAcceptor);

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, peer) = Listener::accept(&mut self.0).await;
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
