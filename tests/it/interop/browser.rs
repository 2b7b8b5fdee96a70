//! Headless Chromium, driven over the W3C's protocol, and able to reach only loopback.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    path::Path,
    process::Command,
    time::Duration,
};

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Client;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::peer::{Peer, free_ports, send};
use crate::support::eventually;

pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";

const FLAGS: [&str; 13] = [
    "--headless",
    // The sandbox cannot start as root or in most containers, and only our own pages are opened.
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-domain-reliability",
    "--disable-features=AutofillServerCommunication,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,Translate",
];

pub struct Browser {
    client: Client,
    port: u16,
    session: String,
    _driver: Peer,
    _home: TempDir,
}

impl Browser {
    pub async fn start(with_scripts: bool) -> Self {
        let ([port], home) = (free_ports(), TempDir::new().unwrap());
        // It listens only on loopback unless it is told otherwise.
        let mut command = Command::new("chromedriver");
        command.arg(format!("--port={port}")).env("HOME", home.path()).env("TMPDIR", home.path());
        let mut driver = Peer::start(&mut command);
        let client = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        driver.wait_for(client.get(format!("http://127.0.0.1:{port}/status"))).await;
        let prefs = json!({
            "credentials_enable_service": false,
            "profile.managed_default_content_settings.javascript": if with_scripts { 1 } else { 2 },
        });
        let wanted = json!({"capabilities": {"alwaysMatch": {
            "goog:chromeOptions": {"args": FLAGS, "prefs": prefs},
            "goog:loggingPrefs": {"browser": "WARNING"},
        }}});
        let request = client.post(format!("http://127.0.0.1:{port}/session")).json(&wanted);
        let session = send(request).await.unwrap()["value"]["sessionId"].as_str().unwrap().into();
        let browser = Self { client, port, session, _driver: driver, _home: home };
        browser.view(1360, 1000, "light").await;
        browser
    }

    async fn call(&self, path: &str, body: Value) -> Result<Value, String> {
        let url = format!("http://127.0.0.1:{}/session/{}/{path}", self.port, self.session);
        Ok(send(self.client.post(url).json(&body)).await?["value"].take())
    }

    pub async fn view(&self, width: u32, height: u32, scheme: &str) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        for (name, params) in [("setDeviceMetricsOverride", size), ("setEmulatedMedia", media)] {
            let command = json!({"cmd": format!("Emulation.{name}"), "params": params});
            self.call("goog/cdp/execute", command).await.unwrap();
        }
    }

    pub async fn go(&self, url: &str) {
        self.call("url", json!({"url": url})).await.unwrap();
    }

    pub async fn eval(&self, expression: &str) -> Result<Value, String> {
        self.call("execute/sync", json!({"script": format!("return {expression}"), "args": []}))
            .await
    }

    /// Waits until an element's text has these words.
    pub async fn sees(&self, selector: &str, words: &str) {
        let text = format!("document.querySelector({}).innerText", json!(selector));
        eventually(async || match self.eval(&text).await? {
            Value::String(text) if text.contains(words) => Ok(()),
            other => Err(format!("{words:?} is not in {selector}: {other}")),
        })
        .await;
    }

    /// Presses keys, on whatever has the focus.
    pub async fn press(&self, keys: &str) {
        let stroke =
            |key: char| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        let strokes: Vec<_> = keys.chars().flat_map(stroke).collect();
        let actions = json!({"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]});
        self.call("actions", actions).await.unwrap();
    }

    /// Tabs to the element that a selector matches, and checks that the focus shows on each stop.
    pub async fn tab_to(&self, selector: &str) {
        let there = format!("document.activeElement.matches({})", json!(selector));
        let shows = "document.activeElement === document.body
            || getComputedStyle(document.activeElement).outlineStyle === 'solid'";
        for _ in 0..60 {
            if self.eval(&there).await.unwrap() == true {
                return;
            }
            self.press(TAB).await;
            assert_eq!(self.eval(shows).await.unwrap(), true);
        }
        panic!("the keyboard does not reach {selector}");
    }

    /// Errors in scripts, broken links to assets, and breaches of the content security policy.
    pub async fn complaints(&self) -> Value {
        self.call("se/log", json!({"type": "browser"})).await.unwrap()
    }

    /// Saves a picture in `target/tmp/screenshots`.
    pub async fn photograph(&self, name: &str) {
        let command = json!({"cmd": "Page.captureScreenshot", "params": {}});
        let reply = self.call("goog/cdp/execute", command).await.unwrap();
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");
        fs::create_dir_all(&folder).unwrap();
        let png = BASE64_STANDARD.decode(reply["data"].as_str().unwrap()).unwrap();
        fs::write(folder.join(format!("{name}.png")), png).unwrap();
    }
}

/// Chromium would outlive a driver that was only killed.
impl Drop for Browser {
    fn drop(&mut self) {
        let request =
            format!("DELETE /session/{} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", self.session);
        let _ = TcpStream::connect(("127.0.0.1", self.port)).and_then(|mut stream| {
            stream.set_read_timeout(Some(Duration::from_secs(20)))?;
            stream.write_all(request.as_bytes())?;
            stream.read_exact(&mut [0])
        });
    }
}
