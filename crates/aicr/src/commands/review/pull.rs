//! `aicr review --pr`: reviews a pull request and publishes the results.

use std::path::Path;

use aicr_agent::Standing;
use aicr_forge::webhook::{self, Event};
use aicr_forge::{
    Forge, ForgeError, Host, Kind, Published, Publisher, PullAddress, PullRequest, Results, State,
};
use aicr_git::{Mirror, Repo};
use aicr_render::{Link, Memo, Style};
use aicr_results::stable_hash;
use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::Value;
use url::Url;

use crate::config::{cache_folder, variable, wire};
use crate::settings::{Base, Place, read_text};
use crate::{Exit, output, stop_signal};

#[derive(clap::Args)]
#[group(id = "publishing")]
#[command(next_help_heading = "Pull requests")]
pub struct Args {
    /// Review this pull request and publish the results; `event` finds it in a GitHub Actions event
    #[arg(long, value_name = "URL", group = "source", conflicts_with_all = ["base", "edited_settings", "description", "labels"])]
    pub pr: Option<String>,
    /// Print the writes instead of making them
    #[arg(long, requires = "pr")]
    dry_run: bool,
    /// Add the suggested labels and request the suggested reviewers, on the first review
    #[arg(long, requires = "pr")]
    apply_suggestions: bool,
    /// Allow MCP tools although the author is from outside
    #[arg(long, requires = "pr")]
    trust_author: bool,
    /// The kind of forge, where its address and the tokens that are set leave a doubt
    #[arg(long, value_parser = forge_parser(), requires = "pr")]
    forge: Option<Kind>,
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

pub async fn run(args: &super::Args, target: &str) -> Result<Exit> {
    let (options, scratch) = (&args.publishing, tempfile::tempdir()?);
    let prepare = async {
        let (address, queued) = if target == "event" {
            from_event()?
        } else {
            (options.address(target)?, None)
        };
        let forge = Host::new(
            address.kind,
            &address.host,
            address.kind.credentials(variable)?,
        )?
        .repository(&address.repository)?;
        let pull = match queued {
            Some(pull) => pull,
            None => forge.pull(address.number).await?,
        };
        ensure!(
            matches!(pull.state, State::Open | State::Queued) || options.dry_run,
            "this pull request is closed; `--dry-run` reviews it without publishing"
        );
        let checkout = crate::commands::current_repo().await.ok();
        let mirror = mirror(
            &address,
            checkout.as_ref(),
            scratch.path(),
            args.spending.cache().is_some(),
        )
        .await;
        let mut fetched = aicr_pull::fetch(&*forge, &pull, &mirror).await?;
        let base = Base {
            change: &fetched.change,
            branch_tip: Some(fetched.base_tip.as_str()),
        };
        let loaded = args
            .settings
            .load(&Place {
                repo: checkout.as_ref(),
                name: Some(address.repository),
                base: Some(base),
            })
            .await?;
        let effective = loaded.effective()?;
        fetched.change.notices.extend(loaded.notices);
        anyhow::Ok((wire(&effective)?, forge, pull, fetched, effective))
    };
    let mut stopped = std::pin::pin!(stop_signal());
    let (wiring, forge, pull, fetched, effective) = tokio::select! {
        biased;
        () = &mut stopped => return Ok(Exit::Interrupted),
        prepared = prepare => prepared?,
    };

    let publisher = Publisher {
        forge: &*forge,
        pull: &pull,
        style: options.style(&*forge),
    };
    let mut has_begun = false;
    let work = async {
        let name = pull_name(&pull);
        let earlier = earlier_findings(args, &publisher, &name).await?;
        let may_write = !options.dry_run && begin(&publisher, &effective, &mut has_begun).await?;
        // In Actions, only someone with write access can start a second attempt.
        let vouches = options.trust_author
            || variable("GITHUB_RUN_ATTEMPT").is_some_and(|attempt| attempt != "1");
        let change = &fetched.change;
        let (review, standing) = args
            .with_options(&wiring, async |agent| {
                aicr_pull::review(&*forge, &pull, change, &effective, agent, vouches, &earlier)
                    .await
            })
            .await;
        args.spending.keep_standing(&name, &standing).await;
        let memo = standing.to_memo(Memo::limit(forge.kind().limits()), pull.is_public);
        let memo = memo.as_deref().and_then(Memo::new);
        let commentable = aicr_forge::commentable(&review, &fetched.change.files);
        let results = Results {
            review: &review,
            commentable: &commentable,
            apply: options.apply_suggestions.then_some(&fetched.labels),
            memo: memo.as_ref(),
        };
        // The log of a public repository's job is public too.
        let printed = if variable("CI").is_some() {
            publisher.shown(&review)
        } else {
            review.clone()
        };
        let published = if may_write {
            Some(publisher.finish(results).await)
        } else {
            None
        };
        args.print(&printed, &fetched.change)?;
        output::actions::job_summary(&publisher.shown(&review))?;
        match published {
            Some(Ok(Published::Results)) => output::note(&format!(
                "Published on {}",
                if pull.url.is_empty() {
                    pull.head.as_str()
                } else {
                    &pull.url
                }
            )),
            Some(Ok(Published::Superseded)) => output::note(
                "The pull request moved on during the review, so these results were not published.",
            ),
            Some(Err(error)) => {
                return Err(error)
                    .context("could not publish the results; the same command finishes the job");
            }
            None if options.dry_run => args.print_writes(&publisher.preview(results).await?)?,
            None => return output::actions::annotations(&printed).map(|()| args.exit(&review)),
        }
        Ok(Exit::Passed)
    };
    let (result, cause) = tokio::select! {
        biased;
        () = &mut stopped => (Ok(Exit::Interrupted), "the review was interrupted; run it again"),
        result = work => (result, "the results could not be published; run the review again"),
    };
    if has_begun && !matches!(result, Ok(Exit::Passed)) {
        tokio::select! {
            ended = publisher.stop(cause) => ended.unwrap_or_else(|error| output::note(&format!("Some checks may still be pending: {error}"))),
            () = stop_signal() => {}
        }
    }
    result
}

/// A merge-queue commit has no address, and is another change than its pull request.
fn pull_name(pull: &PullRequest) -> String {
    match pull.state {
        State::Queued => pull.head.to_string(),
        _ => pull.url.clone(),
    }
}

/// A job may have no cache, and a run that could not publish leaves no memo, so both are read.
async fn earlier_findings(
    args: &super::Args,
    publisher: &Publisher<'_>,
    name: &str,
) -> Result<Standing> {
    let mut earlier = args.spending.standing(name).await?;
    if let Some(memo) = publisher.memo().await? {
        let published = Standing::from_memo(memo.as_str()).context(
            "the findings kept in the summary comment cannot be read; delete it to start afresh",
        )?;
        earlier.extend(published);
    }
    Ok(earlier)
}

/// False if the token cannot write and the results can go to a job summary instead.
async fn begin(
    publisher: &Publisher<'_>,
    effective: &aicr_inherit::Effective,
    has_begun: &mut bool,
) -> Result<bool> {
    *has_begun = true;
    let result = publisher.begin(effective).await;
    *has_begun = !matches!(result, Err(ForgeError::Denied(_) | ForgeError::NotFound(_)));
    if !*has_begun && variable("GITHUB_STEP_SUMMARY").is_some() {
        output::note(
            "This token cannot write, so the results go to the job summary and annotations.",
        );
        return Ok(false);
    }
    result.map(|()| true).context(
        "could not set the checks, so nothing was spent; `--dry-run` needs no right to write",
    )
}

impl Args {
    fn address(&self, target: &str) -> Result<PullAddress> {
        let url: Url = target
            .parse()
            .context("`--pr` takes the address of a pull request")?;
        let mut readings = PullAddress::readings(&url)?;
        match self.forge {
            Some(kind) => readings.retain(|reading| reading.kind == kind),
            None if readings.len() > 1 => {
                readings.retain(|reading| variable(reading.kind.token_variable()).is_some())
            }
            None => {}
        }
        match <[_; 1]>::try_from(readings) {
            Ok([address]) => Ok(address),
            Err(_) if self.forge.is_some() => bail!("that forge has no such addresses"),
            Err(none) if none.is_empty() => {
                bail!("set GITEA_TOKEN or HARNESS_API_KEY, whichever this forge takes")
            }
            Err(_) => bail!(
                "this could be Gitea or Harness Code, and both tokens are set; say which with `--forge`"
            ),
        }
    }

    fn style(&self, forge: &dyn Forge) -> Style {
        let usual = Style::new(forge.kind().limits());
        Style {
            name: self.name.clone().unwrap_or(usual.name),
            link: self.results_url.clone(),
            ..usual
        }
    }
}

/// The event names the pull request. Its head comes from the forge, since `GITHUB_SHA` is a merge commit.
fn from_event() -> Result<(PullAddress, Option<PullRequest>)> {
    let given = |name| {
        variable(name)
            .with_context(|| format!("`--pr event` needs {name}, which GitHub Actions sets"))
    };
    let payload: Value =
        serde_json::from_str(&read_text(Path::new(&given("GITHUB_EVENT_PATH")?))?)?;
    let queued = match webhook::event(Kind::GitHub, &payload) {
        Some(Event::Queued(pull)) => Some(*pull),
        _ => None,
    };
    let of_issue = payload
        .pointer("/issue/pull_request")
        .and(payload.pointer("/issue/number"));
    let number = payload
        .pointer("/pull_request/number")
        .or(of_issue)
        .and_then(Value::as_u64)
        .or(queued.as_ref().map(|pull| pull.number));
    let number = number.context(
        "this event has no pull request; use `pull_request`, `pull_request_target` or `merge_group`",
    )?;
    Ok((
        PullAddress {
            kind: Kind::GitHub,
            host: given("GITHUB_SERVER_URL")?.parse()?,
            repository: given("GITHUB_REPOSITORY")?,
            number,
        },
        queued,
    ))
}

/// A checkout of the repository lends its objects and is not written to.
async fn mirror(
    address: &PullAddress,
    checkout: Option<&Repo>,
    scratch: &Path,
    may_keep: bool,
) -> Mirror {
    if let Some(checkout) = checkout
        && checkout
            .origin_path()
            .await
            .ok()
            .flatten()
            .is_some_and(|name| name.eq_ignore_ascii_case(&address.repository))
        && let Some(mirror) = Mirror::beside(checkout, scratch)
    {
        return mirror;
    }
    let name = format!(
        "mirrors/{:016x}",
        stable_hash(&format!("{} {}", address.host, address.repository).to_lowercase())
    );
    Mirror::new(
        cache_folder()
            .filter(|_| may_keep)
            .map_or(scratch.to_owned(), |cache| cache.join(name)),
    )
}
