//! Criteria from the guides that a team has written.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use aicr_agent::{Guide, LeftOut, Options};
use aicr_git::Repo;
use aicr_results::count;
use anyhow::{Result, anyhow, ensure};

use super::file::SettingsFile;
use crate::config::wire;
use crate::output::{self, BOLD, Bar, Table, clean, wrap};
use crate::settings::read_text;

/// Of all guides together. The longest in real projects have about a tenth of this.
const MAX_BYTES: usize = 1 << 20;
const USUAL_PLACES: [&str; 14] = [
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    "REVIEW.md",
    "CONTRIBUTING.md",
    "CONTRIBUTING.rst",
    "STYLE.md",
    "STYLEGUIDE.md",
    "STYLE_GUIDE.md",
    ".cursorrules",
    ".github/CONTRIBUTING.md",
    ".github/copilot-instructions.md",
    "docs/CONTRIBUTING.md",
    "docs/contributing.md",
];

/// The guides of the project whose settings are in `file`, as paths from the current folder.
pub fn beside(file: &Path) -> Vec<String> {
    let root = file.parent().unwrap_or(Path::new(""));
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let depth = here
        .strip_prefix(root)
        .map_or(0, |inside| inside.iter().count());
    let up = "../".repeat(if root.is_absolute() { depth } else { 0 });
    // One is often a link to another.
    let mut seen = BTreeSet::new();
    let mut is_new = |name: &&str| {
        root.join(name)
            .canonicalize()
            .is_ok_and(|it| seen.insert(it))
    };
    let names = USUAL_PLACES.into_iter().filter(&mut is_new);
    names.map(|name| format!("{up}{name}")).collect()
}

/// Gives the report of what was drafted and what was left out.
pub async fn add_drafts(
    file: &mut SettingsFile,
    paths: &[PathBuf],
    repo: Option<&Repo>,
) -> Result<String> {
    let guides = read(paths, repo)?;
    let files = match repo {
        Some(repo) => repo.tracked_files().await?,
        None => vec![],
    };
    let effective = file.effective()?;
    let mut wiring = wire(&effective)?;
    wiring.mcp_servers = Ok(vec![]);
    let options = Options::new(wiring.connectors());
    let bar = Bar::new("Reading the guides");
    bar.show(0, 1);
    let drafts = aicr_agent::draft_criteria(&guides, &files, &effective, &options).await;
    drop(bar);
    let mut drafts = drafts.map_err(|cause| anyhow!("nothing was written: {cause}"))?;

    let mut table = Table::with_header(&["From", "Decided by", "Criterion"]);
    let before = file.added;
    for drafted in drafts.criteria {
        let title = drafted.criterion.title.to_string();
        let judge = if drafted.criterion.pattern.is_some() {
            "pattern"
        } else {
            "model"
        };
        let citation = format!("{}: \"{}\"", drafted.place, drafted.quote);
        if file.add(drafted.criterion, Some(&citation))? {
            table.row([clean(&drafted.place), judge.to_owned(), clean(&title)]);
        } else {
            drafts.left_out.push(LeftOut {
                place: drafted.place,
                rule: title,
                reason: "a criterion has this title already".to_owned(),
            });
        }
    }
    let mut blocks = vec![];
    if !drafts.left_out.is_empty() {
        let line = |it: &LeftOut| {
            let text = wrap(&format!("{} ({}): {}", it.rule, it.place, it.reason), 4);
            format!("  - {}", text.trim_start())
        };
        let lines: Vec<String> = drafts.left_out.iter().map(line).collect();
        blocks.push(format!("{BOLD}Left out{BOLD:#}\n{}", lines.join("\n")));
    }
    if file.added > before {
        blocks.push(table.to_string());
    }
    blocks.push(format!(
        "The model drafted {}, for {}. They comment and block nothing.",
        count(file.added - before, "advisory check"),
        output::spent(drafts.usage)
    ));
    Ok(blocks.join("\n\n"))
}

/// Each is named from the repository's root, and a copy of another is read once.
fn read(paths: &[PathBuf], repo: Option<&Repo>) -> Result<Vec<Guide>> {
    let mut texts = BTreeSet::new();
    let mut guides = vec![];
    for path in paths {
        let text = read_text(path)?;
        ensure!(!text.trim().is_empty(), "{} is empty", path.display());
        let whole_path = path.canonicalize()?;
        let root = repo.and_then(Repo::work_tree);
        let inside = root.and_then(|root| whole_path.strip_prefix(root).ok());
        let name = inside.or(path.file_name().map(Path::new)).unwrap_or(path);
        if !texts.contains(&text) {
            guides.push(Guide::new(name.display().to_string(), &text));
            texts.insert(text);
        }
        let bytes: usize = texts.iter().map(String::len).sum();
        ensure!(
            bytes <= MAX_BYTES,
            "the guides are over the limit of 1 MiB; give fewer at a time"
        );
    }
    Ok(guides)
}
