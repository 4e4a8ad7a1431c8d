//! Living with the gate: the same stories on each forge, with the service and with `review --pr`.

pub mod decisions;
pub mod questions;
pub mod rollout;
pub mod team;

macro_rules! suite {
    ($name:ident, $team:expr) => {
        mod $name {
            $crate::gate::suite!(
                @each $team,
                rollout::a_rule_goes_from_advice_to_blocking_and_is_withdrawn,
                rollout::a_renamed_or_switched_off_check_passes_and_says_why,
                rollout::a_finding_below_fail_at_is_a_note,
                rollout::a_draft_costs_nothing_until_it_is_ready,
                rollout::a_draft_is_reviewed_when_someone_asks,
                rollout::a_dismissal_can_be_taken_back_on_a_draft,
                rollout::what_was_merged_with_no_verdict_is_still_reviewed,
                decisions::a_second_person_dismisses_a_finding_and_takes_that_back,
                decisions::a_dismissal_stays_with_its_code,
                decisions::a_hotfix_ships_while_the_model_is_down,
                decisions::a_bypass_covers_no_finding_that_came_after_it,
                decisions::every_refusal_is_answered,
                questions::code_withdraws_a_finding_for_as_long_as_it_is_there,
                questions::words_withdraw_nothing_and_there_is_one_try
            );
        }
    };
    (@each $team:expr, $($module:ident::$story:ident),*) => {$(
        #[test]
        fn $story() {
            $crate::gate::$module::$story(&$team);
        }
    )*};
}
pub(crate) use suite;
