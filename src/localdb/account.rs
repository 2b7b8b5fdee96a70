//! The user that Postgres runs as: ourselves, unless we are root, which Postgres refuses.

use std::{
    env,
    ffi::OsStr,
    fs::{self, DirBuilder, File, Permissions},
    io,
    os::unix::{
        fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown},
        process::CommandExt,
    },
    path::Path,
    process::{Command, Stdio},
};

use rustix::{
    fs::{Mode, OFlags},
    io::Errno,
    process::{getegid, geteuid},
};

use super::Error;

/// All that Postgres sees of our environment, which holds secrets and perhaps `PG*` variables.
const INHERITED: [&str; 4] = ["PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "TZ"];

pub fn is_root() -> bool {
    geteuid().is_root()
}

#[derive(Debug, Clone, Copy)]
pub struct Account {
    uid: u32,
    gid: u32,
}

impl Account {
    /// The account that should run the Postgres kept in `home`, which need not exist yet.
    pub fn for_home(home: &Path) -> Result<Self, Error> {
        if !is_root() {
            return Ok(Self { uid: geteuid().as_raw(), gid: getegid().as_raw() });
        }
        let owner = fs::symlink_metadata(home).ok().map(|it| Self { uid: it.uid(), gid: it.gid() });
        owner
            .filter(|owner| owner.uid != 0)
            .or_else(|| Self::named("postgres"))
            .or_else(|| Self::named("nobody"))
            .ok_or(Error::NoAccount)
    }

    fn named(name: &str) -> Option<Self> {
        let id = |flag| stdout_of(Command::new("id").args([flag, name]))?.parse().ok();
        Some(Self { uid: id("-u")?, gid: id("-g")? })
    }

    pub fn uid(self) -> u32 {
        self.uid
    }

    pub fn command(self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let inherited = INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?)));
        command.env_clear().envs(inherited).env("LC_ALL", "C").current_dir("/");
        if is_root() {
            command.uid(self.uid).gid(self.gid);
        }
        command
    }

    pub fn can_enter(self, dir: &Path) -> bool {
        !is_root()
            || stdout_of(self.command("/bin/sh").args(["-c", r#"cd "$0""#]).arg(dir)).is_some()
    }

    /// Opens `dir` as a folder for this account alone, creating it if need be.
    pub fn private_dir(self, dir: &Path) -> Result<File, Error> {
        create_dir(dir, 0o700)?;
        // Working on the open folder leaves no moment at which to swap a link in.
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let handle = match rustix::fs::open(dir, flags, Mode::empty()) {
            Err(Errno::ACCESS | Errno::LOOP | Errno::NOTDIR) => Err(Error::NotOurs(dir.into())),
            opened => opened.map(File::from).map_err(Error::io("open", dir)),
        }?;
        match handle.metadata().map_err(Error::io("read", dir))?.uid() {
            uid if uid == self.uid => {}
            // Only a new folder is given away: root may keep something else under this name.
            0 if is_root() && is_empty(dir) => fchown(&handle, Some(self.uid), Some(self.gid))
                .map_err(Error::io("change the owner of", dir))?,
            _ => return Err(Error::NotOurs(dir.into())),
        }
        handle.set_permissions(Permissions::from_mode(0o700)).map_err(Error::io("protect", dir))?;
        Ok(handle)
    }
}

fn is_empty(dir: &Path) -> bool {
    fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_none())
}

/// Creates `dir` unless it exists, in which case its mode is left alone.
pub fn create_dir(dir: &Path, mode: u32) -> Result<(), Error> {
    match DirBuilder::new().mode(mode).create(dir) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        created => created.map_err(Error::io("create", dir)),
    }
}

/// What `command` prints, if it succeeds.
pub fn stdout_of(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
