//! What the base's `.gitattributes` say. The change's own are never asked.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use aicr_diff::{Content, FileChange};

use crate::listing::{self, ChangedBlob};
use crate::{GitError, Snapshot};

const INDEX: &str = "base";
const NAMES: &str = "binary diff linguist-vendored linguist-generated working-tree-encoding filter";

#[derive(Debug, Default)]
pub(crate) struct Attributes {
    /// The attribute that marks the file as not written by hand.
    pub mark: Option<String>,
    pub encoding: Option<String>,
    pub is_in_lfs: bool,
    pub is_binary: bool,
}

impl Attributes {
    /// Takes the base's word that a file is binary, unless it was read as text.
    pub fn settle(&self, file: FileChange) -> FileChange {
        match file.content {
            Content::Unreadable(_) if self.is_binary => file.with_content(Content::Binary),
            _ => file,
        }
    }
}

impl Snapshot {
    /// Those of `paths` that the base marks as not written by hand, each with the attribute.
    pub async fn marked_by_base(
        &self,
        paths: &[&str],
    ) -> Result<HashMap<String, String>, GitError> {
        let mut marked = HashMap::new();
        for (path, attributes) in self.attributes(paths).await? {
            if let Some(mark) = attributes.mark {
                marked.insert(path, mark);
            }
        }
        Ok(marked)
    }

    pub(crate) async fn attributes(
        &self,
        paths: &[impl AsRef<str>],
    ) -> Result<HashMap<String, Attributes>, GitError> {
        let mut input = String::new();
        let mut folders = HashSet::new();
        for path in paths {
            // A patch may name any path, and git refuses those outside the repository.
            if let Some(path) = crate::objects::tree_path(path.as_ref()) {
                input.extend([path, "\0"]);
                folders.extend(Path::new(path).ancestors().skip(1));
            }
        }
        if input.is_empty() || !self.may_have_rules_in(&folders).await? {
            return Ok(HashMap::new());
        }
        let rule_files = self.base_index.get_or_try_init(|| self.read_base()).await?;
        let needed = rule_files.iter().filter(|file| {
            let folder = Path::new(&file.path).parent();
            folder.is_some_and(|folder| folders.contains(folder))
        });
        self.stand_in.fetch(listing::ids(needed)).await?;

        let query = self
            .stand_in
            .git_on(INDEX, ["check-attr", "--cached", "--stdin", "-z"]);
        let output = query.args(NAMES.split(' ')).input(input).bytes().await?;
        let output = String::from_utf8_lossy(&output);
        let fields: Vec<&str> = output.split('\0').collect();

        let mut by_path: HashMap<String, Attributes> = HashMap::new();
        for [path, name, value] in fields.as_chunks().0 {
            if *value == "unspecified" {
                continue;
            }
            let attributes = by_path.entry((*path).to_owned()).or_default();
            match (*name, *value) {
                ("diff", "unset") => attributes.mark = Some("-diff".to_owned()),
                ("linguist-vendored" | "linguist-generated", "set" | "true") => {
                    attributes.mark = Some((*name).to_owned());
                }
                ("working-tree-encoding", "set" | "unset") => {}
                ("working-tree-encoding", name) => attributes.encoding = Some(name.to_owned()),
                ("binary", "set") => attributes.is_binary = true,
                ("filter", "lfs") => attributes.is_in_lfs = true,
                _ => {}
            }
        }
        Ok(by_path)
    }

    /// False only if none of `folders` has an attribute file, which spares making an index.
    async fn may_have_rules_in(&self, folders: &HashSet<&Path>) -> Result<bool, GitError> {
        // More might not fit on a command line.
        const MAX_FOLDERS: usize = 200;
        if self.base_index.initialized() || folders.len() > MAX_FOLDERS {
            return Ok(true);
        }
        let rule_file = |folder: &&Path| folder.join(".gitattributes").display().to_string();
        let rule_files: Vec<String> = folders.iter().map(rule_file).collect();
        let mut args = vec![self.base.as_str(), "--"];
        args.extend(rule_files.iter().map(String::as_str));
        Ok(!self.list_tree(&args).await?.is_empty())
    }

    /// Makes an index of the base. Gives its attribute files, if this clone may lack some.
    async fn read_base(&self) -> Result<Vec<ChangedBlob>, GitError> {
        let stand_in = &self.stand_in;
        stand_in
            .git_on(INDEX, ["read-tree", &self.base])
            .bytes()
            .await?;
        if !stand_in.is_partial() {
            return Ok(vec![]);
        }
        let nothing = stand_in.repo.hash.empty_tree();
        stand_in
            .changed_blobs(nothing, &self.base, &[":(glob)**/.gitattributes"])
            .await
    }
}
