//! Gitea on loopback, with the accounts that the tests expect.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use aicr_testkit::forge::{GITEA_PASSWORD, GITEA_USERS};
use aicr_testkit::{Daemon, free_port, unprivileged};
use anyhow::Result;
use tempfile::TempDir;

use crate::tools::{conda, output, path_with};

pub struct Gitea {
    pub url: String,
    _daemon: Daemon,
    _home: TempDir,
}

pub fn start() -> Result<Gitea> {
    let bin = conda("gitea=1.25.5")?;
    let home = tempfile::tempdir()?;
    let port = free_port();
    let url = format!("http://127.0.0.1:{port}");
    let config = home.path().join("app.ini");
    fs::write(&config, configuration(port, &url))?;
    // Gitea adds its secrets to the file.
    fs::set_permissions(&config, fs::Permissions::from_mode(0o666))?;

    let gitea = |args: &str| {
        let mut command = unprivileged(&bin.join("gitea"), home.path());
        command
            .env("PATH", path_with(&bin)?)
            .arg("-c")
            .arg(&config)
            .arg("-w")
            .arg(home.path())
            .args(args.split(' '));
        anyhow::Ok(command)
    };
    output(&mut gitea("migrate")?)?;
    for user in GITEA_USERS {
        output(&mut gitea(&format!(
            "admin user create --username {user} --password {GITEA_PASSWORD} \
             --email {user}@example.com --must-change-password=false"
        ))?)?;
    }
    Ok(Gitea {
        url,
        _daemon: Daemon::start(&mut gitea("web")?, port),
        _home: home,
    })
}

/// With everything switched off that would reach beyond this machine.
fn configuration(port: u16, url: &str) -> String {
    format!(
        "\
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[repository]
DISABLE_MIGRATIONS = true
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
"
    )
}
