//! Copying the private database to a file and back, with Postgres's own programs.
//!
//! They run as the cluster's owner, who may not be able to open the file, so they get it open.

use std::{
    fs::{self, File},
    path::{self, Path},
    process::Command,
};

use sqlx::{Connection, PgConnection};
use tempfile::NamedTempFile;

use super::{DATABASE, Error, LocalDb, cluster::Cluster, folder::Folder};

/// Writes the database as it is at one instant, and says whether a server is using it. An earlier
/// backup in `file` is replaced only by a whole one.
pub async fn back_up(data_dir: &Path, file: &Path) -> Result<bool, Error> {
    let no_data = || Error::NoData(data_dir.to_owned());
    let dump = async |cluster: &Cluster| {
        if has_tables(cluster).await? { dump(cluster, file) } else { Err(no_data()) }
    };
    if !Cluster::exists_in(data_dir)? {
        return Err(no_data());
    }
    match LocalDb::start(data_dir).await {
        Ok(db) => {
            let dumped = dump(&db.cluster).await;
            db.stop().await;
            dumped.map(|()| false)
        }
        Err(Error::InUse(dir)) => {
            dump(&Cluster::locate(Folder::open(dir)?, Vec::new())?).await.map(|()| true)
        }
        Err(error) => Err(error),
    }
}

/// Fills a data folder that has no data yet, with all of the backup or with none of it.
pub async fn restore(data_dir: &Path, file: &Path) -> Result<(), Error> {
    let backup = File::open(file).map_err(Error::io("read", file))?;
    let is_new = !Cluster::exists_in(data_dir)?;
    let db = LocalDb::start(data_dir).await?;
    let (cluster, mut is_empty) = (db.cluster_dir().to_owned(), false);
    let restored = async {
        is_empty = !has_tables(&db.cluster).await?;
        is_empty.then_some(()).ok_or_else(|| Error::HasData(data_dir.to_owned()))?;
        let options = ["--single-transaction", "--no-owner", "--no-acl", "--dbname", DATABASE];
        run("pg_restore", db.command("pg_restore").args(options).stdin(backup))
    };
    let restored = restored.await;
    let _claim = db.stop_keeping_claim().await;
    // An empty cluster left behind would tie the next attempt to this version of Postgres.
    if restored.is_err() && is_new && is_empty {
        fs::remove_dir_all(&cluster).map_err(Error::io("remove", &cluster))?;
    }
    restored
}

fn dump(cluster: &Cluster, file: &Path) -> Result<(), Error> {
    let file = path::absolute(file).map_err(Error::io("find", file))?;
    // The rename would replace a device or a link, and not write to it.
    let is_replaceable = fs::symlink_metadata(&file).ok().is_none_or(|it| it.is_file());
    let Some(folder) = file.parent().filter(|_| is_replaceable) else {
        return Err(Error::NotAFile(file));
    };
    let draft = NamedTempFile::new_in(folder).map_err(Error::io("write in", folder))?;
    let output = draft.reopen().map_err(Error::io("write in", folder))?;
    run("pg_dump", cluster.client("pg_dump").arg("--format=custom").stdout(output))?;
    (draft.as_file().sync_all())
        .and_then(|()| Ok(draft.persist(&file)?))
        .and_then(|_| File::open(folder)?.sync_all())
        .map_err(Error::io("write", &file))
}

async fn has_tables(cluster: &Cluster) -> Result<bool, Error> {
    let query = "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'public')";
    let ask = async {
        let mut connection =
            PgConnection::connect_with(&cluster.socket().connect_options()).await?;
        let found = sqlx::query_scalar(query).fetch_one(&mut connection).await?;
        connection.close().await.map(|()| found)
    };
    ask.await.map_err(Error::Unusable)
}

fn run(program: &'static str, command: &mut Command) -> Result<(), Error> {
    let output = command.output().map_err(Error::io("run", Path::new(command.get_program())))?;
    if output.status.success() {
        return Ok(());
    }
    let log = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
    Err(Error::Exited { program, status: output.status.to_string(), log })
}
