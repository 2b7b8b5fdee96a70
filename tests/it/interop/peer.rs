//! Real programs, found on PATH and run on loopback.

use std::{
    fs::{self, File},
    net::TcpListener,
    path::Path,
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicU16, Ordering},
    },
};

use reqwest::{Certificate, Client, Method, RequestBuilder};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::support::{Api, eventually, pki::provider};

/// Different loopback ports that were free a moment ago. They lie below those that the kernel hands
/// out, so that no other test's connection takes one before it is used.
pub fn free_ports<const N: usize>() -> [u16; N] {
    const COUNT: u16 = 10_000;
    // Each run starts somewhere else, in case two share a machine.
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| rand::random_range(0..COUNT).into());
    let next = |_| 20_000 + NEXT.fetch_add(1, Ordering::Relaxed) % COUNT;
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    [(); N].map(|()| (0..COUNT).map(next).find(is_free).expect("a free port"))
}

/// Runs a command to a good end, and gives what it printed.
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// A server that is killed when dropped. If the test has failed, the end of its log is shown.
pub struct Peer {
    child: Child,
    log: NamedTempFile,
}

impl Peer {
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let sink = || File::options().append(true).open(&log).unwrap();
        let child = command.stdin(Stdio::null()).stdout(sink()).stderr(sink()).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")), log }
    }

    /// Prometheus on `prometheus.yml` and `data` in a folder, once it is ready, and its URL.
    pub async fn prometheus(folder: &Path) -> (Self, String) {
        let [port] = free_ports();
        let mut peer = Self::start(Command::new("prometheus").current_dir(folder).args([
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            &format!("--web.listen-address=127.0.0.1:{port}"),
        ]));
        let url = format!("http://127.0.0.1:{port}");
        peer.wait_for(Api::new(&url, "").anonymous(Method::GET, "/-/ready")).await;
        (peer, url)
    }

    /// Asks it to stop, and waits until it has.
    pub fn terminate(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
            let _ = self.child.wait();
        }
    }

    /// Repeats `request` until it succeeds, and fails at once if the server has ended.
    pub async fn wait_for(&mut self, request: RequestBuilder) -> Value {
        eventually(async || {
            assert_eq!(self.child.try_wait().unwrap(), None, "the server ended");
            send(request.try_clone().unwrap()).await
        })
        .await
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if std::thread::panicking() {
            let log = fs::read_to_string(&self.log).unwrap_or_default();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("{}", lines[lines.len().saturating_sub(20)..].join("\n"));
        }
    }
}

/// A client for setting a peer up, which trusts the authority in `ca_file`.
pub fn client(ca_file: &Path) -> Client {
    let _ = provider().install_default();
    let ca = Certificate::from_pem(&fs::read(ca_file).unwrap()).unwrap();
    Client::builder().no_proxy().tls_certs_only([ca]).build().unwrap()
}

/// The JSON of a 2xx reply, or `null` if it has none.
pub async fn send(request: RequestBuilder) -> Result<Value, String> {
    let response = request.send().await.map_err(|error| format!("{error:?}"))?;
    let (status, body) = (response.status(), response.text().await.unwrap_or_default());
    if !status.is_success() {
        return Err(format!("{status}: {body}"));
    }
    Ok(serde_json::from_str(&body).unwrap_or_default())
}
