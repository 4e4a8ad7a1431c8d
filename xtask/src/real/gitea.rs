//! Gitea on loopback, with the accounts that the tests expect.

use std::fs;

use aicr_testkit::forge::{GITEA_PASSWORD, GITEA_USERS};
use anyhow::Result;
use tempfile::TempDir;

use crate::tools::{conda, output, path_with};
use aicr_testkit::{Daemon, free_port, unprivileged};

pub struct Gitea {
    pub url: String,
    _daemon: Daemon,
    _home: TempDir,
}

pub fn start() -> Result<Gitea> {
    let (bin, home, port) = (conda("gitea=1.25.5")?, tempfile::tempdir()?, free_port());
    let url = format!("http://127.0.0.1:{port}");
    let sections = [
        format!("[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\nDISABLE_SSH = true\nOFFLINE_MODE = true"),
        "[database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000".into(),
        "[security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1\n[webhook]\nALLOWED_HOST_LIST = loopback".into(),
        "[picture]\nDISABLE_GRAVATAR = true\nENABLE_FEDERATED_AVATAR = false\n[repository]\nDISABLE_MIGRATIONS = true".into(),
        ["cron.update_checker", "mirror", "actions"].map(|section| format!("[{section}]\nENABLED = false")).join("\n"),
    ];
    let config = home.path().join("app.ini");
    fs::write(&config, sections.join("\n"))?;
    // Gitea adds its secrets to the file.
    fs::set_permissions(&config, std::os::unix::fs::PermissionsExt::from_mode(0o666))?;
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
        let details = format!(
            "--username {user} --password {GITEA_PASSWORD} --email {user}@example.com --must-change-password=false"
        );
        output(&mut gitea(&format!("admin user create {details}"))?)?;
    }
    Ok(Gitea {
        url,
        _daemon: Daemon::start(&mut gitea("web")?, port),
        _home: home,
    })
}
