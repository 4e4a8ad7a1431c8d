//! Holds a drafted criterion against the guide, the repository and its own samples.

use aicr_results::Criterion;
use aicr_settings::{Pattern, Text};
use serde::Deserialize;

use super::{Drafted, Guide};
use crate::plan::paths::PathFilter;
use crate::text::quoted;

/// A shorter quote is found almost anywhere.
const LEAST_QUOTE_BYTES: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct RawCriterion {
    pub title: String,
    description: String,
    pub guide: String,
    quote: String,
    paths: Vec<String>,
    pattern: String,
    /// Lines that the pattern must match.
    breaks: Vec<String>,
    /// Lines that it must not.
    keeps: Vec<String>,
}

impl RawCriterion {
    /// An error says what is wrong with it.
    pub fn checked(&self, guides: &[Guide], files: &[String]) -> Result<Drafted, String> {
        let guide = guides.iter().find(|guide| guide.name == self.guide);
        let guide = guide.ok_or("it names no guide that was given")?;
        let line = line_of(&self.quote, guide).ok_or("its quote is not in that guide")?;
        let title = Text::new(on_one_line(&self.title)).ok_or("it has no title")?;
        let rule = Text::new(self.description.trim()).ok_or("it has no description")?;
        let description = Text::new(format!("{rule}\n(From {}.)", guide.name)).unwrap_or(rule);

        let mut criterion = Criterion::new((), title, description);
        criterion.advisory = true;
        criterion.bypassable = true;
        criterion.paths = self.checked_paths(files)?;
        criterion.pattern = self.checked_pattern()?;
        Ok(Drafted {
            criterion,
            place: format!("{}:{line}", guide.name),
            quote: on_one_line(&self.quote),
        })
    }

    /// A criterion that covers no file would pass for ever unseen.
    fn checked_paths(&self, files: &[String]) -> Result<Vec<Text>, String> {
        let paths: Vec<Text> = self.paths.iter().cloned().filter_map(Text::new).collect();
        for path in &paths {
            crate::check_glob(path).map_err(|why| format!("the path {} {why}", quoted(path)))?;
        }
        let filter = PathFilter::new(&paths)?;
        if !files.is_empty() && !files.iter().any(|file| filter.covers(file)) {
            return Err("its paths cover no file of the repository".to_owned());
        }
        Ok(paths)
    }

    fn checked_pattern(&self) -> Result<Option<Pattern>, String> {
        if self.pattern.trim().is_empty() {
            return Ok(None);
        }
        let pattern = self.pattern.parse::<Pattern>();
        let pattern = pattern.map_err(|error| format!("its pattern is not valid: {error}"))?;
        if self.breaks.is_empty() || self.keeps.is_empty() {
            return Err("its pattern has no lines in `breaks` and `keeps`".to_owned());
        }
        let matches = |line: &str| pattern.matches(line).next().is_some();
        if let Some(line) = self.breaks.iter().find(|line| !matches(line)) {
            return Err(format!("its pattern misses {}", quoted(line)));
        }
        if let Some(line) = self.keeps.iter().find(|line| matches(line)) {
            return Err(format!("its pattern matches {}", quoted(line)));
        }
        Ok(Some(pattern))
    }
}

/// The line on which `quote` starts. Only letters and digits count, since a model drops markup.
fn line_of(quote: &str, guide: &Guide) -> Option<usize> {
    let bare = |text: &str| -> String { text.chars().filter(|c| c.is_alphanumeric()).collect() };
    let quote = Some(bare(quote)).filter(|quote| quote.len() >= LEAST_QUOTE_BYTES)?;
    let mut text = String::new();
    let mut line_ends = vec![];
    for line in &guide.lines {
        text += &bare(line);
        line_ends.push(text.len());
    }
    let start = text.find(&quote)?;
    Some(line_ends.partition_point(|end| *end <= start) + 1)
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
