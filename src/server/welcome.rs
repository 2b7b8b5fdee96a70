//! The first admin token, and the words that tell a newcomer what to type next.
//!
//! These go to standard output and not to the log, which must never hold a secret.

use std::{
    fs,
    io::{self, Write},
    net::SocketAddr,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use anyhow::Context;

use crate::{
    app::App,
    config::{Settings, TOKEN_FILE, data_dir, reachable},
    domain::auth::secret::Secret,
};

pub async fn greet(
    app: &App,
    settings: &Settings,
    address: SocketAddr,
    admin: Option<&Secret>,
) -> anyhow::Result<()> {
    let url = format!("http://{}", reachable(address));
    let mut lines = vec![format!("tidegate is listening on {url}"), String::new()];
    let token = if let Some(admin) = admin {
        if admin.expose().len() < 16 {
            tracing::warn!(
                "TIDEGATE_ADMIN_TOKEN is short enough to guess; use 16 characters or more"
            );
        }
        match std::env::var_os("TIDEGATE_ADMIN_TOKEN_FILE").filter(|path| !path.is_empty()) {
            Some(_) => "$(cat $TIDEGATE_ADMIN_TOKEN_FILE)".to_owned(),
            None => "$TIDEGATE_ADMIN_TOKEN".to_owned(),
        }
    } else {
        let (file, secret) = issue_token(app, settings).await?;
        if let Some(secret) = secret {
            lines.push(format!("Your admin token, shown only this once: {}", secret.expose()));
            lines.push(String::new());
        }
        let file = std::path::absolute(file)?.to_string_lossy().into_owned();
        let kept = Path::new(&file).exists().then(|| shlex::try_quote(&file).ok()).flatten();
        kept.map_or_else(|| "<your admin token>".to_owned(), |file| format!("$(cat {file})"))
    };
    lines.extend([
        "Next, in another terminal, create a group:".to_owned(),
        String::new(),
        format!("  export TIDEGATE_URL={url} TIDEGATE_TOKEN=\"{token}\""),
        r#"  curl -H "Authorization: Bearer $TIDEGATE_TOKEN" $TIDEGATE_URL/v1/groups \"#.to_owned(),
        r#"    -d '{"name": "web", "min_size": 1, "max_size": 10}'"#.to_owned(),
        String::new(),
        "The command line uses the same two variables: try `tidegate group list`.".to_owned(),
        "To watch tidegate scale a small service, run `tidegate demo`.".to_owned(),
        format!("The dashboard is at {url}/ and the API is described at {url}/docs"),
    ]);
    // Nobody may be reading, and that is no reason to stop.
    let _ = writeln!(io::stdout(), "{}", lines.join("\n"));
    tracing::info!(%address, version = env!("CARGO_PKG_VERSION"), "listening");
    Ok(())
}

/// Gives the file for this database's first token, and the token if it has just been made.
async fn issue_token(app: &App, settings: &Settings) -> anyhow::Result<(PathBuf, Option<Secret>)> {
    let folder = data_dir(settings.data_dir.clone())?;
    // One folder may serve several databases, and none may overwrite another's token.
    let usual = folder.join(TOKEN_FILE);
    let own = folder.join(format!("{TOKEN_FILE}.{}", app.installation_id().await?));
    let Some(first) = app.first_token().await? else {
        return Ok((if own.exists() { own } else { usual }, None));
    };
    let file = if usual.exists() { own } else { usual };
    keep(&folder, &file, &first.secret).with_context(|| {
        let file = file.display();
        format!("cannot keep the admin token in {file}; set --data-dir or TIDEGATE_ADMIN_TOKEN")
    })?;
    Ok((file, Some(first.confirm().await?)))
}

fn keep(folder: &Path, file: &Path, secret: &Secret) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file =
        fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(file)?;
    writeln!(file, "{}", secret.expose())?;
    file.sync_all()
}
