//! Git's configuration, as a repository sees it.

use crate::{GitError, command::Git};

/// The arguments that list it.
pub(crate) const LIST: [&str; 4] = ["config", "--list", "--show-origin", "-z"];

/// May hold credentials, and so is not `Debug`.
#[derive(PartialEq, Eq)]
pub(crate) struct Setting {
    origin: String,
    /// Its section and name are in lower case.
    pub key: String,
    pub value: String,
}

/// Runs [`LIST`]. Of several settings with one key, the last counts.
pub(crate) async fn read(list: Git) -> Result<Vec<Setting>, GitError> {
    let output = list.bytes().await?;
    let output = String::from_utf8_lossy(&output);
    let fields: Vec<&str> = output.split('\0').collect();
    let mut settings = vec![];
    for [origin, setting] in fields.as_chunks().0 {
        let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
        settings.push(Setting {
            origin: (*origin).to_owned(),
            key: key.to_owned(),
            value: value.to_owned(),
        });
    }
    Ok(settings)
}

pub(crate) fn value<'a>(settings: &'a [Setting], key: &str) -> Option<&'a str> {
    let setting = settings.iter().rfind(|setting| setting.key == key)?;
    Some(&setting.value)
}
