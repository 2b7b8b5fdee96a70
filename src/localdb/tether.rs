//! Child programs that cannot outlive us.
//!
//! A small shell script stands between us and the program, and stops it when a pipe from us
//! closes. The kernel closes that pipe even on SIGKILL. (`PR_SET_PDEATHSIG` is for Linux only, and
//! fires when the spawning *thread* ends.)

use std::{
    collections::VecDeque, ffi::OsString, fs::File, path::Path, process::Stdio, time::Duration,
};

use tokio::{
    io::{AsyncBufReadExt, BufReader, Split},
    process::{Child, ChildStderr, ChildStdin, Command},
    time::timeout,
};

use super::{Error, account::Account, binaries::Binaries};

/// The home folder as the program inherits it. On Linux this path works even when the folders
/// above the home are closed to the program, so root never has to open them up.
pub const HOME: &str = "/proc/self/fd/9";

const SHELL: &str = "/bin/sh";
const LINES_KEPT: usize = 12;

/// A running program. Dropping it makes the program stop.
pub struct Tethered {
    child: Child,
    /// Held apart from `child`, whose `wait` would close it.
    lifeline: Option<ChildStdin>,
    log: Log,
}

impl Tethered {
    /// The program and all its children inherit `home`, and with it the lock on it.
    pub fn spawn(
        account: Account,
        binaries: &Binaries,
        program: &'static str,
        args: impl IntoIterator<Item = OsString>,
        home: File,
    ) -> Result<Self, Error> {
        let mut child = Command::from(account.command(SHELL))
            .args(["-c", include_str!("tether.sh"), "tidegate-tether"])
            .arg(binaries.path(program))
            .args(args)
            // Ctrl-C goes to our whole group, and Postgres must stay up while we drain.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(home)
            .stderr(Stdio::piped())
            .spawn()
            .map_err(Error::io("run", Path::new(SHELL)))?;
        let lines = child.stderr.take().map(|pipe| BufReader::new(pipe).split(b'\n'));
        let log = Log { program, lines, last: VecDeque::new() };
        Ok(Self { lifeline: child.stdin.take(), child, log })
    }

    /// Relays the program's output until it exits. Safe to cancel.
    pub async fn exit(&mut self) -> Exit {
        let status = tokio::select! {
            status = self.child.wait() => status,
            () = self.log.relay() => self.child.wait().await,
        };
        // Read its last output, without waiting for children that still hold the pipe.
        timeout(Duration::from_millis(250), self.log.relay()).await.ok();
        Exit {
            success: status.as_ref().is_ok_and(std::process::ExitStatus::success),
            report: Error::Exited {
                program: self.log.program,
                status: status.map_or_else(|error| error.to_string(), |it| it.to_string()),
                log: self.log.last.make_contiguous().join("\n"),
            },
        }
    }

    pub async fn stop(mut self) -> Exit {
        self.lifeline = None;
        self.exit().await
    }
}

pub struct Exit {
    pub success: bool,
    /// The status and the last output, for a caller that finds the exit wrong.
    pub report: Error,
}

struct Log {
    program: &'static str,
    lines: Option<Split<BufReader<ChildStderr>>>,
    last: VecDeque<String>,
}

impl Log {
    async fn relay(&mut self) {
        let Some(lines) = &mut self.lines else { return };
        while let Ok(Some(bytes)) = lines.next_segment().await {
            let line = String::from_utf8_lossy(&bytes).into_owned();
            if line.starts_with("PANIC:") || line.contains("was terminated by signal") {
                // Postgres recovers from these without exiting, so nothing else would report them.
                tracing::error!(program = self.program, line, "the private Postgres crashed");
            } else {
                tracing::debug!(program = self.program, line);
            }
            if self.last.len() == LINES_KEPT {
                self.last.pop_front();
            }
            self.last.push_back(line);
        }
    }
}
