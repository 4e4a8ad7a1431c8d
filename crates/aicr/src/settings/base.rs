//! Reads settings from the base, so that a change cannot loosen its own review.

use std::path::{Path, PathBuf};

use aicr_agent::Change;
use aicr_git::{Object, Repo, Snapshot, Version};
use anyhow::{Context, Result, bail};

use super::files::{File, decode, drafts, is_settings_name};
use super::paths::{last_segment, names_under, with_slashes};
use super::{DEFAULT_FILE, Place, Source};

/// How the notice starts that a change makes the settings invalid.
pub(super) const BREAKAGE: &str = "Do not merge this yet";

pub struct Base<'a> {
    pub change: &'a Change,
    /// For a pull request, the tip of its base branch, which decides whatever the checkout holds.
    pub branch_tip: Option<&'a str>,
}

impl Base<'_> {
    /// The base's version of the settings, or `None` where those on disk are to be used.
    ///
    /// With no files, the starter criteria apply.
    pub(super) async fn files(
        &self,
        source: &Source,
        place: &Place<'_>,
        notices: &mut Vec<String>,
    ) -> Result<Option<Vec<File>>> {
        for name in self.names(source, place).await? {
            let is_edited = self.edits(&name);
            if is_edited && self.is_pull_request() {
                notices.extend(self.notice_of_breakage(&name).await);
            }
            if (is_edited || self.is_pull_request())
                && let Some(files) = self.read(&name, Version::Base).await?
            {
                if is_edited {
                    notices.push(self.notice_of_edit(&name));
                }
                return Ok(Some(files));
            }
            if !is_edited {
                continue;
            }

            // The change touches these settings, and the base has no version of them.
            if source.is_default && self.is_committed() {
                notices.push(format!(
                    "This change adds `{name}`, which applies once it is merged; \
                     the starter criteria were used."
                ));
                return Ok(Some(vec![]));
            }
            if self.is_pull_request() {
                bail!(
                    "this pull request adds its own settings in `{name}`; \
                     merge them into the base branch first"
                );
            }
            notices.push(format!(
                "This change touches the settings in `{name}`, by which it was reviewed."
            ));
            return Ok(None);
        }
        if source.is_default && self.is_pull_request() {
            // The base has no settings, and those of a checkout do not count.
            return Ok(Some(vec![]));
        }
        Ok(None)
    }

    fn is_pull_request(&self) -> bool {
        self.branch_tip.is_some()
    }

    fn is_committed(&self) -> bool {
        let snapshot = self.change.snapshot.as_ref();
        snapshot.is_some_and(|snapshot| snapshot.head_commit().is_some())
    }

    /// Whether the change touches `name`, a settings file under it, or a link on the way to it.
    fn edits(&self, name: &str) -> bool {
        let touches = |path: &str| {
            let is_on_the_way = Path::new(name).starts_with(path);
            let is_under = Path::new(path).starts_with(name);
            is_on_the_way || (is_under && is_settings_name(path))
        };
        let mut files = self.change.files.iter();
        files.any(|file| touches(&file.path) || file.old_path().is_some_and(touches))
    }

    fn notice_of_edit(&self, name: &str) -> String {
        let mut notice =
            format!("This change edits the settings in `{name}`; it was reviewed by the base's.");
        if !self.is_pull_request() {
            notice += " To try the edit, pass `--edited-settings`.";
        }
        notice
    }

    async fn notice_of_breakage(&self, name: &str) -> Option<String> {
        let edited = self.read(name, Version::Head).await.transpose()?;
        let error = edited.and_then(|files| drafts(&files)).err()?;
        let cause = aicr_secrets::mask(&format!("{error:#}")).replace('\n', " ");
        Some(format!(
            "{BREAKAGE}: it makes `{name}` invalid, which would stop every review. {cause}"
        ))
    }

    /// What the settings may be called inside the repository under review.
    async fn names(&self, source: &Source, place: &Place<'_>) -> Result<Vec<String>> {
        if source.is_default && self.is_pull_request() {
            return Ok(vec![DEFAULT_FILE.to_owned()]);
        }
        let mut names = vec![];
        for root in self.roots(&source.path, place).await? {
            names.extend(names_under(&root, &source.path));
        }
        Ok(names)
    }

    /// The folders that may be checkouts of the repository under review.
    async fn roots(&self, path: &Path, place: &Place<'_>) -> Result<Vec<PathBuf>> {
        let here = match place.work_tree() {
            Some(root) => root.to_owned(),
            None => Path::new(".").canonicalize()?,
        };
        let (Some(name), Some(snapshot)) = (&place.name, &self.change.snapshot) else {
            return Ok(vec![here]);
        };
        let absolute = std::path::absolute(path)?;
        let checkouts_around_path = absolute
            .ancestors()
            .filter(|folder| folder.join(".git").exists())
            .flat_map(Path::canonicalize);
        let mut roots = vec![];
        for root in checkouts_around_path.chain([here]) {
            if !is_another_repository(&root, name, snapshot).await? {
                roots.push(root);
            }
        }
        Ok(roots)
    }

    /// The file called `name` or the settings files under it, if that version has any.
    async fn read(&self, name: &str, version: Version) -> Result<Option<Vec<File>>> {
        let Some(snapshot) = &self.change.snapshot else {
            return Ok(None);
        };
        let (commit, place) = match version {
            Version::Base => (self.branch_tip.unwrap_or(snapshot.base_id()), "the base"),
            Version::Head => (snapshot.head_id(), "the change"),
        };
        let mut unread = vec![name.to_owned()];
        let mut files = vec![];
        while let Some(path) = unread.pop() {
            let name = format!("{path} (in {place})");
            match snapshot.read_at(commit, &path).await? {
                Object::Missing => return Ok(None),
                Object::TooLarge => bail!("{name} is too large for a settings file"),
                Object::File(bytes) => {
                    let text = decode(&bytes).with_context(|| format!("could not read {name}"))?;
                    files.push(File { name, text });
                }
                Object::Folder(entries) => {
                    for entry in entries {
                        let is_visible_folder = entry.ends_with('/') && !entry.starts_with('.');
                        if is_visible_folder || is_settings_name(&entry) {
                            unread.push(with_slashes(&Path::new(&path).join(entry)));
                        }
                    }
                }
            }
        }
        Ok(Some(files))
    }
}

/// Whether `root` is a checkout of something else than the repository called `name`, such as the
/// repository that holds an organisation's settings.
async fn is_another_repository(root: &Path, name: &str, snapshot: &Snapshot) -> Result<bool> {
    let Ok(repo) = Repo::discover(root).await else {
        return Ok(false);
    };
    let Some(origin) = repo.origin_path().await? else {
        return Ok(false);
    };
    if last_segment(&origin).to_lowercase() == last_segment(name).to_lowercase() {
        return Ok(false);
    }
    Ok(repo.find(snapshot.head_id()).await?.is_none())
}
