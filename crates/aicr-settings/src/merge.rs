//! Putting together two edits that were made to the same version of a setting.

use std::collections::BTreeSet;

use crate::{Criterion, CriterionId, Draft, Setting};

type DraftCriterion = Criterion<Option<CriterionId>>;

/// `mine` and `theirs` are both edits of `base`. This gives `theirs` with my edits too.
///
/// Where both have changed a field, `mine` wins. A criterion that `mine` edits and `theirs` has
/// deleted comes back as a new one. One that both have added is added once. The order is that of
/// `theirs`.
pub fn merge(base: &Draft, mine: &Draft, theirs: &Draft) -> Draft {
    let mut mcp_servers = theirs.mcp_servers.clone();
    let names = base.mcp_servers.keys().chain(mine.mcp_servers.keys());
    for name in BTreeSet::from_iter(names) {
        match pick([base, mine, theirs], |it| it.mcp_servers.get(name)) {
            Some(server) => mcp_servers.insert(name.clone(), server.clone()),
            None => mcp_servers.remove(name),
        };
    }
    let versions = [base, mine, theirs];
    Setting {
        scope: theirs.scope.clone(),
        connector_path: pick(versions, |it| it.connector_path.clone()),
        system_prompt: pick(versions, |it| it.system_prompt.clone()),
        overall_check: pick(versions, |it| it.overall_check),
        skip_drafts: pick(versions, |it| it.skip_drafts),
        mcp_servers,
        criteria: merge_criteria(base, mine, theirs),
    }
}

fn merge_criteria(base: &Draft, mine: &Draft, theirs: &Draft) -> Vec<DraftCriterion> {
    let mut merged = vec![];
    let mut added_by_them = vec![];
    for their in &theirs.criteria {
        match (counterpart(base, their), counterpart(mine, their)) {
            (Some(old), Some(my)) => merged.push(merge_criterion([old, my, their])),
            (Some(_), None) => {}
            (None, _) => {
                merged.push(their.clone());
                added_by_them.push(their.clone().with_id(None));
            }
        }
    }
    for my in &mine.criteria {
        if counterpart(theirs, my).is_some() || counterpart(base, my) == Some(my) {
            continue;
        }
        let new = my.clone().with_id(None);
        match added_by_them.iter().position(|it| *it == new) {
            Some(index) => drop(added_by_them.swap_remove(index)),
            None => merged.push(new),
        }
    }
    merged
}

fn merge_criterion(versions: [&DraftCriterion; 3]) -> DraftCriterion {
    Criterion {
        id: pick(versions, |it| it.id),
        title: pick(versions, |it| it.title.clone()),
        description: pick(versions, |it| it.description.clone()),
        enabled: pick(versions, |it| it.enabled),
        bypassable: pick(versions, |it| it.bypassable),
        paths: pick(versions, |it| it.paths.clone()),
        pattern: pick(versions, |it| it.pattern.clone()),
        fail_at: pick(versions, |it| it.fail_at),
        advisory: pick(versions, |it| it.advisory),
    }
}

fn counterpart<'a>(draft: &'a Draft, criterion: &DraftCriterion) -> Option<&'a DraftCriterion> {
    let id = criterion.id?;
    draft.criteria.iter().find(|it| it.id == Some(id))
}

/// One field: mine if I have changed it, and otherwise theirs.
fn pick<'a, T, Field: PartialEq>(
    [base, mine, theirs]: [&'a T; 3],
    field: impl Fn(&'a T) -> Field,
) -> Field {
    if field(mine) == field(base) {
        field(theirs)
    } else {
        field(mine)
    }
}
