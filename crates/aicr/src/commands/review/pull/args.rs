//! The options of `aicr review --pr`.

use aicr_forge::Kind;
use aicr_render::{Link, Style};
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(clap::Args)]
#[group(id = "publishing")]
#[command(next_help_heading = "Pull requests")]
pub struct Args {
    /// Review this pull request and publish the results; `event` finds it in GitHub Actions or GitLab CI
    #[arg(long, value_name = "URL", group = "source")]
    #[arg(conflicts_with_all = ["base", "edited_settings", "description", "labels"])]
    pub pr: Option<String>,
    /// Print the writes instead of making them
    #[arg(long, requires = "pr")]
    pub(super) dry_run: bool,
    /// Add the suggested labels and request the suggested reviewers, on the first review
    #[arg(long, requires = "pr")]
    pub(super) apply_suggestions: bool,
    /// Allow MCP tools although the author is from outside
    #[arg(long, requires = "pr")]
    pub(super) trust_author: bool,
    /// The kind of forge, where its address and the tokens that are set leave a doubt
    #[arg(long, value_parser = forge_parser(), requires = "pr")]
    pub(super) forge: Option<Kind>,
    /// A page for the checks and comments to link to
    #[arg(long, value_name = "URL", requires = "pr")]
    results_url: Option<Link>,
    /// What the reviewer calls itself
    #[arg(long, requires = "pr")]
    name: Option<String>,
}

fn forge_parser() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.map(Kind::option_name)).try_map(|name| name.parse::<Kind>())
}

impl Args {
    pub(super) fn style(&self, kind: Kind) -> Style {
        let mut style = Style::new(kind.limits());
        style.link.clone_from(&self.results_url);
        if let Some(name) = &self.name {
            style.name.clone_from(name);
        }
        style
    }
}
