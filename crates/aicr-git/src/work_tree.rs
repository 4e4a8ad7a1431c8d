//! Turns uncommitted work into a tree.
//!
//! Only the real repository knows its ignore rules, filters and sparse checkout, so these commands
//! run there. They are offline, and write to a copy of the index and to the stand-in's objects.

use std::fs;
use std::path::Path;

use crate::stand_in::StandIn;
use crate::{GitError, command::Git, config, listing};

const INDEX: &str = "staged";

impl StandIn {
    /// Starts from what the user has staged.
    pub fn copy_index(&self) -> Result<(), GitError> {
        if !self.repo.index.exists() {
            return Ok(());
        }
        // Git rechecks files as new as the index, so a copy with a later time would hide an edit.
        let modified = fs::metadata(&self.repo.index)?.modified()?;
        fs::copy(&self.repo.index, self.path(INDEX))?;
        let copy = fs::File::options().write(true).open(self.path(INDEX))?;
        Ok(copy.set_modified(modified)?)
    }

    /// Outside a sparse checkout's cone, git reads attributes and ignore rules from the index. It
    /// needs those of the folders that are on disk.
    pub async fn fetch_rules(&self) -> Result<(), GitError> {
        if !self.is_partial() {
            return Ok(());
        }
        let names = [":(glob)**/.gitattributes", ":(glob)**/.gitignore"];
        let nothing = self.repo.hash.empty_tree();
        let staged = self.staged_tree().await?;
        let mut rules = self.changed_blobs(nothing, &staged, &names).await?;
        rules.retain(|file| {
            let path = self.repo.folder().join(&file.path);
            path.parent().is_some_and(Path::is_dir)
        });
        self.fetch(listing::ids(&rules)).await
    }

    /// Stages every edit and new file, outside a sparse checkout's cone too. Gives the new folders
    /// that are repositories of their own, whose files git cannot add.
    pub async fn stage_everything(&self) -> Result<Vec<String>, GitError> {
        self.staging("add --update --sparse")
            .strict()
            .bytes()
            .await?;
        let untracked = self
            .staging("ls-files --others --exclude-standard -z")
            .bytes()
            .await?;
        let mut new_files = vec![];
        let mut repositories = vec![];
        for entry in untracked.split_inclusive(|byte| *byte == 0) {
            match entry.strip_suffix(b"/\0") {
                Some(folder) => repositories.push(String::from_utf8_lossy(folder).into_owned()),
                None => new_files.extend_from_slice(entry),
            }
        }
        let add = self.staging("update-index --add --remove --replace -z --stdin");
        add.input(new_files).strict().bytes().await?;
        Ok(repositories)
    }

    pub async fn staged_tree(&self) -> Result<String, GitError> {
        self.staging("write-tree --missing-ok")
            .strict()
            .text()
            .await
    }

    fn staging(&self, args: &str) -> Git {
        let settings = self.lfs_settings();
        let options = settings.iter().flat_map(|setting| ["-c", setting]);
        self.repo
            .git(options.chain(args.split(' ')))
            .env("GIT_INDEX_FILE", self.path(INDEX))
            .env("GIT_OBJECT_DIRECTORY", self.path("git/objects"))
            .env("AICR_STAND_IN", self.path("git"))
    }

    /// Git LFS stores each file that it sees, and edits the configuration, so it gets the stand-in.
    fn lfs_settings(&self) -> Vec<String> {
        let mut settings = vec![format!("lfs.storage={}", self.path("git/lfs").display())];
        for key in ["filter.lfs.clean", "filter.lfs.process"] {
            if let Some(command) = config::value(&self.settings, key)
                && !command.is_empty()
            {
                settings.push(format!(
                    "{key}=export GIT_DIR=\"$AICR_STAND_IN\"; {command}"
                ));
            }
        }
        settings
    }
}
