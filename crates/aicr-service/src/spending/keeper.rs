//! Looks after one review's reservation, from joining the line to settling up.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use aicr_agent::Budget;
use aicr_store::{Db, Payer, Reservation};
use tokio::sync::oneshot::{Receiver, Sender};
use tokio::time::timeout;

use super::limits::Decision;
use super::{Allowance, Spending};
use crate::clock::{DAY, millis, now, today};
use crate::error::Result;

/// How soon the first in line looks again. Those behind it look less often, so that a long line
/// does not load the database.
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const RENEWALS_PER_LEASE: u32 = 4;

/// Closed when the review has ended, or its caller has gone away.
type Ended = Receiver<Infallible>;

pub(super) struct Keeper {
    spending: Spending,
    payer: Payer,
    wanted: u64,
    /// As it was last committed.
    reservation: Option<Reservation>,
    /// How much of what the review has spent is charged already.
    charged: u64,
}

impl Keeper {
    pub fn new(spending: Spending, payer: Payer, wanted: u64) -> Self {
        Self {
            spending,
            payer,
            wanted,
            reservation: None,
            charged: 0,
        }
    }

    pub async fn run(mut self, allow: Sender<Result<Allowance>>, mut ended: Ended) {
        let mut budget = None;
        if let Some(allowance) = self.wait_for_turn(&mut ended).await.transpose() {
            if let Ok(Allowance(Ok(granted))) = &allowance {
                budget = Some(granted.clone());
            }
            // If the caller has gone away, `ended` says so.
            let _ = allow.send(allowance);
        }
        if let Some(budget) = &budget {
            while timeout(self.renewal_period(), &mut ended).await.is_err() {
                if let Err(error) = self.renew(budget.spent()).await {
                    tracing::warn!(%error, "a reservation of tokens could not be renewed");
                }
            }
        }
        if let Some(cost) = budget.as_ref().and_then(|budget| budget.usage().cost_usd) {
            self.spending.metrics.dollars.inc_by(cost.into());
        }
        let spent = budget.map_or(0, |budget| budget.spent());
        self.spending
            .metrics
            .tokens
            .inc_by(spent.saturating_sub(self.charged));
        if let Err(error) = self.settle(spent).await {
            tracing::warn!(%error, "the last tokens of a review could not be charged");
        }
    }

    /// `None` if the caller goes away first.
    async fn wait_for_turn(&mut self, ended: &mut Ended) -> Result<Option<Allowance>> {
        let mut decision = self.apply().await?;
        loop {
            let waiting_ahead = match decision {
                Decision::Grant { tokens } => {
                    return Ok(Some(Allowance(Ok(Arc::new(Budget::new(tokens))))));
                }
                Decision::Refuse(used_up) => return Ok(Some(Allowance(Err(used_up)))),
                Decision::Wait { waiting_ahead } => waiting_ahead,
            };
            let place = u32::try_from(waiting_ahead + 1).unwrap_or(u32::MAX);
            let pause = (SHORTEST_PAUSE * place)
                .min(LONGEST_PAUSE)
                .min(self.renewal_period());
            if timeout(pause, &mut *ended).await.is_ok() {
                return Ok(None);
            }
            decision = self.look_again().await?;
        }
    }

    /// Writes only when the wait may be over, or the place in line needs renewing.
    async fn look_again(&mut self) -> Result<Decision> {
        let renewal_is_due_below = self.new_expiry() - millis(self.renewal_period());
        if let Some(reservation) = &self.reservation
            && reservation.expires > renewal_is_due_below
        {
            let mut db = self.spending.store.read().await?;
            let decision = self.decide(&mut db, reservation).await?;
            if let Decision::Wait { .. } = decision {
                return Ok(decision);
            }
        }
        self.apply().await
    }

    /// Joins the line or keeps its place there, and takes the tokens if its turn has come.
    async fn apply(&mut self) -> Result<Decision> {
        let account = &self.payer.account;
        let mut db = self.spending.store.write().await?;
        db.lock_reservations(account).await?;
        let mut reservation = match self.reservation {
            Some(reservation) => reservation,
            None => {
                // One that has only just expired may be renewed yet, as after an outage.
                db.delete_reservations_expired_before(account, now() - DAY)
                    .await?;
                db.add_reservation(&self.payer, self.wanted, self.new_expiry())
                    .await?
            }
        };
        let decision = self.decide(&mut db, &reservation).await?;
        if let Decision::Grant { tokens } = decision {
            reservation.tokens = tokens;
            reservation.is_granted = true;
        }
        reservation.expires = self.new_expiry();
        db.update_reservation(&reservation).await?;
        db.commit().await?;
        self.reservation = Some(reservation);
        Ok(decision)
    }

    async fn decide(&self, db: &mut Db, reservation: &Reservation) -> Result<Decision> {
        // In this order, tokens that another review charges in between count twice, and never not
        // at all.
        let ahead = db
            .reserved_ahead_of(&self.payer.account, reservation.id, now())
            .await?;
        let spent = db.spent(&self.payer, today()).await?;
        let limits = self.spending.limits;
        Ok(limits.decide(&self.payer.spender, self.wanted, &spent, &ahead))
    }

    /// Moves what was spent since the last time out of the reservation, and into the day's total.
    async fn renew(&mut self, spent: u64) -> Result<()> {
        let Some(mut reservation) = self.reservation else {
            return Ok(());
        };
        let newly_spent = spent.saturating_sub(self.charged);
        reservation.tokens = reservation.tokens.saturating_sub(newly_spent);
        reservation.expires = self.new_expiry();
        let mut db = self.spending.store.write().await?;
        self.charge(&mut db, newly_spent).await?;
        db.update_reservation(&reservation).await?;
        db.commit().await?;
        self.reservation = Some(reservation);
        self.charged = spent;
        self.spending.metrics.tokens.inc_by(newly_spent);
        Ok(())
    }

    async fn settle(&self, spent: u64) -> Result<()> {
        let Some(reservation) = self.reservation else {
            return Ok(());
        };
        let mut db = self.spending.store.write().await?;
        self.charge(&mut db, spent.saturating_sub(self.charged))
            .await?;
        db.delete_reservation(reservation.id).await?;
        Ok(db.commit().await?)
    }

    async fn charge(&self, db: &mut Db, tokens: u64) -> Result<()> {
        if tokens > 0 {
            db.spend(&self.payer, today(), tokens).await?;
        }
        Ok(())
    }

    fn renewal_period(&self) -> Duration {
        self.spending.lease / RENEWALS_PER_LEASE
    }

    fn new_expiry(&self) -> i64 {
        now() + millis(self.spending.lease)
    }
}
