//! Whether a review may begin, given what was spent today and what others have reserved.

use aicr_store::{Reserved, Spent};

/// No model can answer within fewer.
const LEAST_USEFUL_TOKENS: u64 = 1_000;

#[derive(Debug, Clone, Copy)]
pub(super) struct DailyLimits {
    pub account: u64,
    pub author: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Decision {
    Grant { tokens: u64 },
    Wait { waiting_ahead: u64 },
    Refuse(UsedUp),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(super) enum UsedUp {
    #[error("the account's daily token budget is used up; run again tomorrow, or raise it")]
    Account,
    #[error("the author's daily token budget is used up; run again tomorrow, or raise it")]
    Author,
}

impl DailyLimits {
    /// A review gets the tokens that it wants, or else all that are left of the day.
    pub fn decide(self, spender: &str, wanted: u64, spent: &Spent, ahead: &[Reserved]) -> Decision {
        let mut account_left = self.account.saturating_sub(spent.by_account);
        let mut author_left = self.author.saturating_sub(spent.by_spender);
        if account_left < LEAST_USEFUL_TOKENS {
            return Decision::Refuse(UsedUp::Account);
        }
        if author_left < LEAST_USEFUL_TOKENS {
            return Decision::Refuse(UsedUp::Author);
        }
        let tokens = wanted.min(account_left).min(author_left);

        let mut waiting_ahead = 0;
        for reserved in ahead {
            // However many of an author's reviews wait, they can take no more than one author's
            // day, so they hold up nobody else for more than that.
            account_left = account_left.saturating_sub(reserved.tokens.min(self.author));
            if reserved.spender == spender {
                author_left = author_left.saturating_sub(reserved.tokens);
            }
            waiting_ahead += reserved.waiting;
        }
        if tokens <= account_left.min(author_left) {
            Decision::Grant { tokens }
        } else {
            Decision::Wait { waiting_ahead }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: DailyLimits = DailyLimits {
        account: 100_000,
        author: 40_000,
    };
    const NOTHING_SPENT: Spent = Spent {
        by_account: 0,
        by_spender: 0,
    };

    fn reserved_by(spender: &str, tokens: u64) -> Reserved {
        Reserved {
            spender: spender.to_owned(),
            tokens,
            waiting: 0,
        }
    }

    #[test]
    fn a_review_gets_no_more_than_is_left() {
        let spent = Spent {
            by_account: 90_000,
            by_spender: 0,
        };
        let decision = LIMITS.decide("ann", 30_000, &spent, &[]);
        assert_eq!(decision, Decision::Grant { tokens: 10_000 });
    }

    #[test]
    fn reservations_make_a_review_wait_and_never_refuse_it() {
        let own = [reserved_by("ann", 40_000)];
        let others = [reserved_by("bob", 40_000), reserved_by("eve", 40_000)];
        for ahead in [&own[..], &others[..]] {
            let decision = LIMITS.decide("ann", 30_000, &NOTHING_SPENT, ahead);
            assert_eq!(decision, Decision::Wait { waiting_ahead: 0 }, "{ahead:?}");
        }
    }

    #[test]
    fn one_authors_long_line_holds_up_nobody_else() {
        let ahead = [reserved_by("bob", 4_000_000)];
        let decision = LIMITS.decide("ann", 30_000, &NOTHING_SPENT, &ahead);
        assert_eq!(decision, Decision::Grant { tokens: 30_000 });
    }
}
