//! A criterion's dismissed and fixed findings, as examples for `aicr eval` and `aicr tune`.

use aicr_insights::{Example, ExampleFile, Fate, Named};
use aicr_results::{Criterion, CriterionId, Sourced};
use aicr_settings::{RepoPath, Scope, SpacePath};
use aicr_store::Window;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Insights;
use crate::actor::Actor;
use crate::error::{Error, Result};
use crate::paging::one_scope;

/// Of each of the two fates.
const MAX_EXAMPLES: usize = 50;
/// Not every finding has kept its code.
const MAX_CANDIDATES: i64 = 500;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExampleQuery {
    pub space_path: Option<SpacePath>,
    pub repo_path: Option<RepoPath>,
    pub criterion_id: CriterionId,
}

impl Insights {
    /// The newest of all that are still stored.
    pub async fn examples(&self, actor: &Actor, query: ExampleQuery) -> Result<ExampleFile> {
        let scope = one_scope(query.space_path, query.repo_path)?;
        let criteria = self.criteria(actor, &scope).await?;
        let criterion = criterion_in(&criteria, &scope, query.criterion_id)?;
        // A title also finds it in a settings file, whose ids may be others.
        let namesakes = criteria.iter();
        let name = match namesakes.filter(|it| it.title == criterion.title).count() {
            1 => Named::Title(criterion.title.to_string()),
            _ => Named::Id(criterion.id.get()),
        };
        Ok(ExampleFile {
            labelled_by: Some("those who dismissed or fixed each finding".to_owned()),
            examples: self.examples_of(actor, &scope, criterion.id, name).await?,
        })
    }

    pub(crate) async fn examples_of(
        &self,
        actor: &Actor,
        scope: &Scope,
        id: CriterionId,
        name: Named,
    ) -> Result<Vec<Example>> {
        let selection = self.select(actor, scope, id, Some(self.most_days()))?;
        let window = Window {
            skip: 0,
            take: MAX_CANDIDATES,
        };
        let mut db = self.store.read().await?;
        let mut examples = vec![];
        for fate in [Fate::Dismissed, Fate::Fixed] {
            let rows = db.findings(&selection, Some(fate), window).await?;
            let of_fate = rows.into_iter().filter_map(|row| {
                let source = format!("{} #{}", row.source.path, row.source.number);
                row.sketch?.into_example(&row.body, name.clone(), &source)
            });
            examples.extend(of_fate.take(MAX_EXAMPLES));
        }
        for example in &mut examples {
            // A dismissal's reason is stored as it was typed.
            let lines: Vec<_> = aicr_secrets::mask_lines(example.note.lines()).collect();
            example.note = lines.join("\n");
        }
        Ok(examples)
    }
}

pub(crate) fn criterion_in<'a>(
    criteria: &'a [Sourced<Criterion>],
    scope: &Scope,
    id: CriterionId,
) -> Result<&'a Criterion> {
    let criterion = criteria.iter().find(|criterion| criterion.id == id);
    let missing = || Error::NotFound(format!("{scope} has no criterion {id}"));
    Ok(criterion.ok_or_else(missing)?)
}
