//! Adds criteria to a settings file's text, so that its comments and layout stay as they are.

use std::fs;
use std::ops::Not;
use std::path::{Path, PathBuf};

use aicr_inherit::{Effective, resolve};
use aicr_settings::{Criterion, CriterionId, Pattern, RepoPath, Settings, Severity, Text};
use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::output::clean;
use crate::settings::{self, DEFAULT_FILE, File};

const WRONG_FORM: &str =
    "criteria can be added only to a file of one setting, written with [[criteria]] tables";

pub struct SettingsFile {
    path: PathBuf,
    /// As it was read; `None` if there was no file.
    original: Option<String>,
    text: String,
    settings: Settings,
    /// How many criteria it has gained.
    pub added: usize,
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = settings::read_text(path)?;
        let file = Self::with_text(path, Some(text.clone()), text)?;
        // This is found out now, before a model is paid.
        let trial = "[[criteria]]\ntitle = 'Trial'\ndescription = 'Trial'";
        parse(&format!("{}\n{trial}", file.text)).context(WRONG_FORM)?;
        Ok(file)
    }

    pub fn new(path: &Path, repo_path: &RepoPath) -> Result<Self> {
        let text = format!(
            "# Each enabled criterion is one check, named after its title and id.\n\
             # Try a new one on recent commits with `aicr backtest`, and start it with\n\
             # `advisory = true`, so that it comments and blocks nothing.\n\
             repo_path = {}\n\
             \n\
             # To gate merges, switch this on, and require the one check named `aicr`.\n\
             # overall_check = true\n",
            toml::Value::from(repo_path.as_str())
        );
        Self::with_text(path, None, text)
    }

    fn with_text(path: &Path, original: Option<String>, text: String) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            original,
            settings: parse(&text)?,
            text,
            added: 0,
        })
    }

    pub fn effective(&self) -> Result<Effective> {
        let setting = self.settings.iter().next().context(WRONG_FORM)?;
        Ok(resolve(&self.settings, &setting.scope))
    }

    fn criteria(&self) -> impl Iterator<Item = &Criterion> {
        self.settings.iter().flat_map(|setting| &setting.criteria)
    }

    pub fn has(&self, title: &str) -> bool {
        self.criteria()
            .any(|it| it.title.eq_ignore_ascii_case(title))
    }

    /// Gives it the next id, and puts `comment` above it. False if its title is there already.
    pub fn add(&mut self, criterion: Criterion<()>, comment: Option<&str>) -> Result<bool> {
        #[derive(Serialize)]
        struct Tables<'a> {
            criteria: [CriterionTable<'a>; 1],
        }
        if self.has(&criterion.title) {
            return Ok(false);
        }
        let id = match self.criteria().map(|it| it.id).max() {
            Some(id) => id.next().context("the next criterion's id")?,
            None => CriterionId::FIRST,
        };
        let criterion = criterion.with_id(id);
        let criteria = [CriterionTable::from(&criterion)];
        let table = toml::to_string(&Tables { criteria })?;
        let comment = comment.map_or(String::new(), |text| format!("# {}\n", clean(text)));
        self.text = format!("{}\n\n{comment}{table}", self.text.trim_end());
        self.settings = parse(&self.text).context(WRONG_FORM)?;
        self.added += 1;
        Ok(true)
    }

    /// Someone may have edited the file while the model was at work.
    pub fn save(&self) -> Result<()> {
        if self.added == 0 {
            return Ok(());
        }
        let path = &self.path;
        let on_disk = path
            .exists()
            .then(|| settings::read_text(path))
            .transpose()?;
        ensure!(
            on_disk == self.original,
            "{DEFAULT_FILE} was edited meanwhile, so nothing was written; run this again"
        );
        // Other line ends would show every line as changed.
        let has_crlf = fs::read(path).is_ok_and(|bytes| bytes.contains(&b'\r'));
        let text = self
            .text
            .replace('\n', if has_crlf { "\r\n" } else { "\n" });
        fs::write(path, text).with_context(|| format!("could not write {}", path.display()))
    }
}

fn parse(text: &str) -> Result<Settings> {
    settings::parse(&[File {
        name: DEFAULT_FILE.to_owned(),
        text: text.to_owned(),
    }])
}

/// A criterion with only the keys that are set, which keeps a new file short.
#[derive(Serialize)]
struct CriterionTable<'a> {
    id: CriterionId,
    title: &'a Text,
    description: &'a Text,
    #[serde(skip_serializing_if = "<[Text]>::is_empty")]
    paths: &'a [Text],
    #[serde(skip_serializing_if = "Option::is_none")]
    pattern: Option<&'a Pattern>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fail_at: Option<Severity>,
    enabled: bool,
    bypassable: bool,
    #[serde(skip_serializing_if = "Not::not")]
    advisory: bool,
}

impl<'a> From<&'a Criterion> for CriterionTable<'a> {
    fn from(criterion: &'a Criterion) -> Self {
        Self {
            id: criterion.id,
            title: &criterion.title,
            description: &criterion.description,
            paths: &criterion.paths,
            pattern: criterion.pattern.as_ref(),
            fail_at: criterion.fail_at,
            enabled: criterion.enabled,
            bypassable: criterion.bypassable,
            advisory: criterion.advisory,
        }
    }
}
