use aicr_settings::{Criterion, CriterionId, Draft, McpServer, Scope, Text, merge};
use proptest::collection::vec;
use proptest::prelude::*;

/// Each names the criterion or the server that it is made to.
#[derive(Debug, Clone, Copy)]
enum Edit {
    Prompt,
    Server(u64),
    DropServer(u64),
    Title(u64),
    Advise(u64),
    Delete(u64),
    Add,
}

fn text(text: impl ToString) -> Text {
    Text::new(text.to_string()).unwrap()
}

fn base() -> Draft {
    let mut draft = Draft::empty(Scope::Space("acme".parse().unwrap()));
    for id in 1..=3 {
        let criterion = Criterion::new(CriterionId::new(id).ok(), text(id), text("d"));
        draft.criteria.push(criterion);
        draft
            .mcp_servers
            .insert(text(id), McpServer::new(text("c")));
    }
    draft
}

/// Whatever `who` writes is their name.
fn edited(mut draft: Draft, who: &str, edits: &[Edit]) -> Draft {
    for edit in edits {
        let has_id = |id: u64| move |it: &&mut Criterion<_>| it.id == CriterionId::new(id).ok();
        let mut criteria = draft.criteria.iter_mut();
        match *edit {
            Edit::Prompt => draft.system_prompt = Some(text(who)),
            Edit::Server(id) => drop(
                draft
                    .mcp_servers
                    .insert(text(id), McpServer::new(text(who))),
            ),
            Edit::DropServer(id) => drop(draft.mcp_servers.remove(&text(id))),
            Edit::Title(id) => criteria
                .find(has_id(id))
                .into_iter()
                .for_each(|it| it.title = text(who)),
            Edit::Advise(id) => criteria
                .find(has_id(id))
                .into_iter()
                .for_each(|it| it.advisory = true),
            Edit::Delete(id) => draft
                .criteria
                .retain(|it| it.id != CriterionId::new(id).ok()),
            Edit::Add => draft
                .criteria
                .push(Criterion::new(None, text(who), text("d"))),
        }
    }
    draft
}

/// Saving gives each new criterion an id.
fn saved(mut draft: Draft) -> Draft {
    for (next, criterion) in (10..).zip(&mut draft.criteria) {
        criterion.id = criterion.id.or(CriterionId::new(next).ok());
    }
    draft
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let edit = (0..7, 1..=3_u64).prop_map(|(kind, id)| match kind {
        0 => Edit::Prompt,
        1 => Edit::Server(id),
        2 => Edit::DropServer(id),
        3 => Edit::Title(id),
        4 => Edit::Advise(id),
        5 => Edit::Delete(id),
        _ => Edit::Add,
    });
    vec(edit, 0..5)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn merging_is_making_my_edits_to_their_version(my_edits in edits(), mut their_edits in edits()) {
        // An edit of what they have deleted has a test of its own.
        their_edits.retain(|it| !matches!(it, Edit::Delete(_)));
        let theirs = saved(edited(base(), "they", &their_edits));
        let merged = merge(&base(), &edited(base(), "I", &my_edits), &theirs);
        prop_assert_eq!(merged, edited(theirs, "I", &my_edits));
    }

    #[test]
    fn no_edit_or_the_same_edits_change_nothing(edits in edits()) {
        let mine = edited(base(), "we", &edits);
        let theirs = saved(mine.clone());
        prop_assert_eq!(&merge(&base(), &base(), &theirs), &theirs);
        prop_assert_eq!(&merge(&base(), &mine, &theirs), &theirs);
    }
}

#[test]
fn a_criterion_that_i_edit_and_they_delete_comes_back_as_a_new_one() {
    let mine = edited(base(), "I", &[Edit::Title(1)]);
    let theirs = edited(base(), "they", &[Edit::Delete(1), Edit::Delete(2)]);
    let criteria = merge(&base(), &mine, &theirs).criteria;
    let summary = criteria
        .iter()
        .map(|it| (it.title.as_str(), it.id.is_some()));
    assert_eq!(Vec::from_iter(summary), [("3", true), ("I", false)]);
}
