//! The counts of each criterion on each day. They are kept for a repository and for each space above
//! it, so that no page has to add up its repositories.

use std::collections::BTreeMap;

use aicr_insights::{Counts, Measure, Tallies};
use aicr_results::CriterionId;
use sqlx::FromRow;
use sqlx::any::AnyRow;

use crate::column::{self, Arg, args};
use crate::db::placeholders;
use crate::search::ScopeKey;
use crate::settings::ScopeKind;
use crate::{Db, Result};

const IDS_PER_SELECT: usize = 500;

/// By scope. Every review in an account adds to the same rows. So a transaction writes them last,
/// and in this order, which keeps it from holding them for long, and from deadlocking with another.
pub(crate) type PendingTallies = BTreeMap<String, Tallies>;

pub struct Tally {
    pub criterion_id: CriterionId,
    /// Since the Unix epoch.
    pub day: i64,
    pub counts: Counts,
}

impl FromRow<'_, AnyRow> for Tally {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let numbers = (0..Measure::ALL.len()).map(|index| column::read(row, index));
        let mut numbers = numbers.collect::<sqlx::Result<Vec<i64>>>()?.into_iter();
        Ok(Self {
            criterion_id: column::read(row, "criterion_id")?,
            day: column::read(row, "day")?,
            counts: Counts::from_fn(|_| numbers.next().unwrap_or_default()),
        })
    }
}

impl Db {
    /// In each scope of a repository, takes `old` off the tallies and adds `new`.
    pub(crate) fn replace_tallies(&mut self, repo_key: &str, old: &Tallies, new: &Tallies) {
        for scope in scopes_of(repo_key) {
            let pending = self.tallies.entry(scope.text()).or_default();
            let taken_off = old.iter().map(|(key, counts)| (key, -*counts));
            for (key, counts) in taken_off.chain(new.iter().map(|(key, it)| (key, *it))) {
                let sum = pending.entry(*key).or_default();
                *sum = *sum + counts;
            }
        }
    }

    pub(crate) async fn write_tallies(&mut self) -> Result<()> {
        let mut rows = vec![];
        for (scope, tallies) in std::mem::take(&mut self.tallies) {
            for ((criterion_id, day), counts) in tallies {
                if counts != Counts::default() {
                    let mut row = args![&scope, criterion_id, day];
                    row.extend(Measure::ALL.map(|it| Arg::from(counts.get(it))));
                    rows.push(row);
                }
            }
        }
        if rows.is_empty() {
            return Ok(());
        }
        let sql = format!(
            "INSERT INTO tallies (scope, criterion_id, day, {}) VALUES ?
             ON CONFLICT (scope, criterion_id, day) DO UPDATE SET {}",
            each_column("#"),
            each_column("# = tallies.# + excluded.#"),
        );
        self.insert(&sql, rows).await
    }

    /// A repository's counts go with it, and leave the spaces that it was in.
    pub(crate) async fn move_tallies(&mut self, old_key: &str, new_key: &str) -> Result<()> {
        self.write_tallies().await?;
        let columns = each_column("#");
        let sql = format!("SELECT {columns}, criterion_id, day FROM tallies WHERE scope = $1");
        let rows: Vec<Tally> = self.all(&sql, args![repo_scope(old_key).text()]).await?;
        let rows = rows.into_iter();
        let tallies = rows
            .map(|it| ((it.criterion_id, it.day), it.counts))
            .collect();
        self.replace_tallies(old_key, &tallies, &Tallies::new());
        self.replace_tallies(new_key, &Tallies::new(), &tallies);
        Ok(())
    }

    pub async fn tallies(
        &mut self,
        scope: &ScopeKey,
        criteria: &[CriterionId],
        since_day: i64,
    ) -> Result<Vec<Tally>> {
        let mut tallies = vec![];
        for chunk in criteria.chunks(IDS_PER_SELECT) {
            let mut args = args![scope.text(), since_day];
            let start = args.len();
            args.extend(chunk.iter().map(Arg::from));
            let sql = format!(
                "SELECT {}, criterion_id, day FROM tallies
                 WHERE scope = $1 AND day >= $2 AND criterion_id IN ({})",
                each_column("#"),
                placeholders(start..args.len()),
            );
            tallies.extend(self.all::<Tally>(&sql, args).await?);
        }
        Ok(tallies)
    }
}

/// `template` for each measure, with the column's name in place of `#`.
fn each_column(template: &str) -> String {
    let each = Measure::ALL.map(|measure| template.replace('#', measure.name()));
    each.join(", ")
}

fn repo_scope(key: &str) -> ScopeKey {
    ScopeKey {
        kind: ScopeKind::Repo,
        path: key.to_owned(),
    }
}

/// A retired repository, whose key starts with a slash, is in no space.
fn scopes_of(repo_key: &str) -> Vec<ScopeKey> {
    let mut scopes = vec![repo_scope(repo_key)];
    let mut path = repo_key;
    while !repo_key.starts_with('/')
        && let Some((space, _)) = path.rsplit_once('/')
    {
        scopes.push(ScopeKey {
            kind: ScopeKind::Space,
            path: space.to_owned(),
        });
        path = space;
    }
    scopes
}
