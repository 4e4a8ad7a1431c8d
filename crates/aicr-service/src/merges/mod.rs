//! What reached a branch, and what held for each criterion at that moment.

mod csv;

use aicr_access::Permission;
use aicr_insights::{InvalidMoment, Merge, Moment, Outcome};
use aicr_results::CriterionId;
use aicr_settings::{RepoPath, Scope, SpacePath};
use aicr_store::{MergeFilter, Store, Window};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, future};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::actor::Actor;
use crate::clock::now;
use crate::error::{Result, invalid};
use crate::names::scope_key;
use crate::paging::{Page, Paging, one_scope};

const MERGES_PER_CHUNK: i64 = 500;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MergeQuery {
    pub space_path: Option<SpacePath>,
    /// Alone, or as a filter within `space_path`.
    pub repo_path: Option<RepoPath>,
    /// A date, a time with its zone, Unix milliseconds, or a while such as `30d`.
    pub since: Option<String>,
    /// The same. A date includes its whole day, in UTC.
    pub until: Option<String>,
    pub criterion_id: Option<CriterionId>,
    /// Of that criterion, or else of any.
    pub outcome: Option<Outcome>,
    #[serde(default)]
    pub format: MergeFormat,
    pub page: Option<u32>,
    pub limit: Option<u32>,
}

/// CSV has every merge, and no pages.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MergeFormat {
    #[default]
    Json,
    Csv,
}

/// Those that the CSV is sent with.
pub const CSV_HEADERS: [(&str, &str); 2] = [
    ("content-type", "text/csv; charset=utf-8"),
    ("content-disposition", "attachment; filename=\"merges.csv\""),
];

/// The chunks of a file, which are read from the store as they are wanted.
pub type Csv = BoxStream<'static, Result<Vec<u8>>>;

pub struct Merges {
    pub(crate) store: Store,
}

impl Merges {
    /// The newest first, each with only the criteria that the query asks for.
    pub async fn list(&self, actor: &Actor, query: &MergeQuery) -> Result<Page<Merge>> {
        let filter = query.filter(actor)?;
        let paging = Paging::new(query.page, query.limit)?;
        let mut db = self.store.read().await?;
        let rows = db.merges(&filter, paging.window()).await?.into_iter();
        Ok(paging.page(rows.map(|row| narrowed(row.body, &filter)).collect()))
    }

    pub fn csv(&self, actor: &Actor, query: &MergeQuery) -> Result<Csv> {
        if query.page.is_some() || query.limit.is_some() {
            return Err(invalid("format", "CSV has no pages; narrow it by time"));
        }
        let store = self.store.clone();
        let filter = query.filter(actor)?;
        let chunks = stream::try_unfold(filter, move |filter| next_chunk(store.clone(), filter));
        Ok(stream::once(future::ready(csv::heading()))
            .chain(chunks)
            .boxed())
    }
}

/// Also gives the filter for the chunk after it.
async fn next_chunk(
    store: Store,
    mut filter: MergeFilter,
) -> Result<Option<(Vec<u8>, MergeFilter)>> {
    let window = Window {
        skip: 0,
        take: MERGES_PER_CHUNK,
    };
    let rows = store.read().await?.merges(&filter, window).await?;
    let Some(last) = rows.last() else {
        return Ok(None);
    };
    filter.until = Some(last.merged);
    filter.below_id = Some(last.id);
    let merges = rows.into_iter().map(|row| narrowed(row.body, &filter));
    Ok(Some((csv::lines(merges)?, filter)))
}

fn narrowed(mut merge: Merge, filter: &MergeFilter) -> Merge {
    merge.criteria.retain(|held| {
        filter.criterion_id.is_none_or(|id| id == held.id)
            && filter.outcome.is_none_or(|outcome| outcome == held.outcome)
    });
    merge
}

impl MergeQuery {
    fn filter(&self, actor: &Actor) -> Result<MergeFilter> {
        let scope = self.scope()?;
        actor.require(Permission::View, &scope)?;
        let since = time("since", self.since.as_deref(), Moment::start)?;
        let until = time("until", self.until.as_deref(), Moment::end)?;
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(invalid("until", "is before `since`"));
        }
        Ok(MergeFilter {
            scope: scope_key(&scope),
            since,
            until,
            criterion_id: self.criterion_id,
            outcome: self.outcome,
            below_id: None,
        })
    }

    fn scope(&self) -> Result<Scope> {
        match (self.space_path.clone(), self.repo_path.clone()) {
            (Some(space), Some(repo)) => Some(Scope::Repo(repo))
                .filter(|repo| space.contains(repo))
                .ok_or_else(|| invalid("repo_path", format!("is not beneath `{space}`"))),
            (space, repo) => one_scope(space, repo),
        }
    }
}

fn time(
    name: &str,
    text: Option<&str>,
    edge: fn(Moment, i64) -> std::result::Result<i64, InvalidMoment>,
) -> Result<Option<i64>> {
    let time = text.map(|text| edge(text.parse()?, now()));
    time.transpose().map_err(|error| invalid(name, error))
}
