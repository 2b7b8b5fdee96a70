//! The local Docker engine, and an image for it that needs no registry.

use std::{env, fs, process::Command};

use tempfile::TempDir;

use super::peer::output;
use crate::drivers::harness::unique;

/// Where the drivers look for the engine by default.
const SOCKET: &str = "/var/run/docker.sock";

/// Runs the Docker client, and gives what it printed.
pub fn docker(arguments: &[&str]) -> String {
    output(client().args(arguments))
}

fn client() -> Command {
    let mut command = Command::new("docker");
    command.args(["--host", &format!("unix://{SOCKET}")]);
    command
}

/// Arguments for the Docker client that undo something when dropped, however the test ended.
pub struct Undo(Vec<String>);

impl Undo {
    pub fn new(arguments: &[&str]) -> Self {
        Self(arguments.iter().map(ToString::to_string).collect())
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        let _ = client().args(&self.0).output();
    }
}

/// An image of a static `busybox`. Dropping it removes it and all containers made from it.
pub struct Image {
    pub name: String,
}

impl Image {
    pub fn import() -> Self {
        let (dir, name) = (TempDir::new().unwrap(), unique("tidegate-test"));
        let tar = dir.path().join("root.tar");
        fs::write(&tar, root_file_system()).unwrap();
        docker(&["import", "--message", &name, tar.to_str().unwrap(), &name]);
        Self { name }
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        let filter = format!("ancestor={}", self.name);
        if let Ok(found) = client().args(["ps", "--all", "--quiet", "--filter", &filter]).output() {
            let found = String::from_utf8_lossy(&found.stdout);
            let _ = client().args(["rm", "--force"]).args(found.lines()).output();
        }
        let _ = client().args(["rmi", "--force", &self.name]).output();
    }
}

/// A tar of `/bin/busybox` and its links.
pub fn root_file_system() -> Vec<u8> {
    let path = env::var_os("PATH").unwrap();
    let busybox = env::split_paths(&path).map(|dir| dir.join("busybox")).find(|it| it.exists());
    let dir = TempDir::new().unwrap();
    let bin = dir.path().join("root/bin");
    fs::create_dir_all(&bin).unwrap();
    fs::copy(busybox.expect("a static busybox on PATH"), bin.join("busybox")).unwrap();
    for applet in ["sh", "sleep", "test", "touch", "rm", "mkdir", "httpd", "wget"] {
        std::os::unix::fs::symlink("busybox", bin.join(applet)).unwrap();
    }
    output(Command::new("tar").current_dir(&dir).args(["-cf", "root.tar", "-C", "root", "bin"]));
    fs::read(dir.path().join("root.tar")).unwrap()
}
