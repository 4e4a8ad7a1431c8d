//! Reads settings from the base, so that a change cannot loosen its own review.

use std::path::{Component, Path, PathBuf};

use aicr_agent::Change;
use aicr_git::{Object, Repo, Snapshot};
use anyhow::{Context, Result, bail};

use super::Place;
use super::files::{File, decode, is_settings_name};

pub struct Base<'a> {
    pub change: &'a Change,
    /// For a pull request, the tip of its base branch, which decides whatever the checkout holds.
    pub branch_tip: Option<&'a str>,
}

impl Base<'_> {
    /// The base's version of the settings at `path`; `None` where those on disk are to be used.
    pub(super) async fn files(
        &self,
        path: &Path,
        place: &Place<'_>,
        is_default: bool,
        notices: &mut Vec<String>,
    ) -> Result<Option<Vec<File>>> {
        let names = match is_default && self.branch_tip.is_some() {
            true => vec![super::DEFAULT_FILE.to_owned()],
            false => self
                .roots(path, place)
                .await?
                .iter()
                .flat_map(|root| names_under(root, path))
                .collect(),
        };
        for name in names {
            let is_edited = self.edits(&name);
            if let Some(snapshot) = self
                .change
                .snapshot
                .as_ref()
                .filter(|_| is_edited || self.branch_tip.is_some())
                && let Some(files) = read(
                    snapshot,
                    self.branch_tip.unwrap_or(snapshot.base_id()),
                    &name,
                )
                .await?
            {
                let advice = if self.branch_tip.is_some() {
                    ""
                } else {
                    " To try the edit, pass `--edited-settings`."
                };
                notices.extend(is_edited.then(|| {
                    format!(
                        "This change edits the settings in `{name}`; it was reviewed by the base's.{advice}"
                    )
                }));
                return Ok(Some(files));
            }
            if !is_edited {
                continue;
            }
            let is_committed = self
                .change
                .snapshot
                .as_ref()
                .is_some_and(|snapshot| snapshot.head_commit().is_some());
            if is_default && is_committed {
                notices.push(format!("This change adds `{name}`, which applies once it is merged; the starter criteria were used."));
                return Ok(Some(vec![]));
            } else if self.branch_tip.is_some() {
                bail!(
                    "this pull request adds its own settings in `{name}`; merge them into the base branch first"
                );
            }
            notices.push(format!(
                "This change touches the settings in `{name}`, by which it was reviewed."
            ));
            break;
        }
        // Whatever a checkout holds, a pull request whose base has no settings gets the starter criteria.
        Ok((is_default && self.branch_tip.is_some()).then(Vec::new))
    }

    /// The folders that may be checkouts of the repository under review.
    async fn roots(&self, path: &Path, place: &Place<'_>) -> Result<Vec<PathBuf>> {
        let here = place
            .repo
            .and_then(Repo::work_tree)
            .map_or_else(|| Path::new(".").canonicalize(), |root| Ok(root.to_owned()))?;
        let (Some(name), Some(snapshot)) = (&place.name, &self.change.snapshot) else {
            return Ok(vec![here]);
        };
        let absolute = std::path::absolute(path)?;
        let nested = absolute
            .ancestors()
            .filter(|folder| folder.join(".git").exists())
            .flat_map(Path::canonicalize);
        let mut roots = vec![];
        for root in nested.chain([here]) {
            // A checkout of another repository, such as the one that holds an organisation's settings.
            let is_foreign = match Repo::discover(&root).await {
                Ok(repo) => {
                    let own_name = |path: &str| path.rsplit('/').next().map(str::to_lowercase);
                    let is_named_otherwise = repo
                        .origin_path()
                        .await?
                        .is_some_and(|origin| own_name(&origin) != own_name(name));
                    is_named_otherwise && repo.find(snapshot.head_id()).await?.is_none()
                }
                Err(_) => false,
            };
            roots.extend((!is_foreign).then_some(root));
        }
        Ok(roots)
    }

    /// Whether the change touches `name`, a settings file under it, or a link on the way to it.
    fn edits(&self, name: &str) -> bool {
        let mut paths = self
            .change
            .files
            .iter()
            .flat_map(|file| file.old_path().into_iter().chain([file.path.as_str()]));
        paths.any(|path| {
            Path::new(name).starts_with(path)
                || (Path::new(path).starts_with(name) && is_settings_name(path))
        })
    }
}

/// What `path` is called inside the repository: as written, and at each step of following links.
fn names_under(root: &Path, path: &Path) -> Vec<String> {
    let absolute = std::path::absolute(path).unwrap_or_default();
    let spellings = absolute.ancestors().filter_map(|folder| {
        Some(without_dots(
            &folder
                .canonicalize()
                .ok()?
                .join(absolute.strip_prefix(folder).ok()?),
        ))
    });
    let mut names: Vec<String> = spellings
        .filter_map(|path| Some(with_slashes(path.strip_prefix(root).ok()?)))
        .collect();
    names.reverse();
    names.dedup();
    names
}

fn without_dots(path: &Path) -> PathBuf {
    path.components()
        .fold(PathBuf::new(), |mut clean, component| {
            match component {
                Component::CurDir => {}
                Component::ParentDir if clean.pop() => {}
                other => clean.push(other),
            }
            clean
        })
}

fn with_slashes(path: &Path) -> String {
    path.iter()
        .map(|segment| segment.to_string_lossy())
        .collect::<Vec<_>>()
        .join("/")
}

async fn read(snapshot: &Snapshot, commit: &str, name: &str) -> Result<Option<Vec<File>>> {
    let (mut open, mut files) = (vec![name.to_owned()], vec![]);
    while let Some(path) = open.pop() {
        let name = format!("{path} (in the base)");
        match snapshot.read_at(commit, &path).await? {
            Object::Missing => return Ok(None),
            Object::TooLarge => bail!("{name} is too large for a settings file"),
            Object::File(bytes) => files.push(File {
                text: decode(&bytes).with_context(|| format!("could not read {name}"))?,
                name,
            }),
            Object::Folder(entries) => {
                let wanted = entries.iter().filter(|entry| {
                    is_settings_name(entry) || (entry.ends_with('/') && !entry.starts_with('.'))
                });
                open.extend(wanted.map(|entry| with_slashes(&Path::new(&path).join(entry))));
            }
        }
    }
    Ok(Some(files))
}
