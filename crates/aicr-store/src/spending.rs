//! The tokens that were spent on each day, and those that reviews have reserved.

use crate::column::{args, id, row};
use crate::{Db, Result};

id! {
    /// Within an account, a later reservation has a greater one.
    pub struct ReservationId;
}

/// Whose tokens they are.
#[derive(Debug, Clone)]
pub struct Payer {
    pub account: String,
    /// Who in that account. It is never empty, which stands for the account as a whole.
    pub spender: String,
}

row! {
    /// One day's tokens.
    #[derive(Debug)]
    pub struct Spent {
        pub by_account: u64,
        pub by_spender: u64,
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Reservation {
    pub id: ReservationId,
    /// What it may still spend.
    pub tokens: u64,
    /// Otherwise it waits for its turn.
    pub is_granted: bool,
    pub expires: i64,
}

row! {
    /// Some reservations of one spender, added up.
    #[derive(Debug)]
    pub struct Reserved {
        pub spender: String,
        pub tokens: u64,
        /// How many of them wait for their turn.
        pub waiting: u64,
    }
}

impl Db {
    /// Until the transaction ends, nobody else makes or grants a reservation in this account.
    pub async fn lock_reservations(&mut self, account: &str) -> Result<()> {
        self.lock(&format!("reservations of {account}")).await
    }

    /// Charges the spender and the account.
    pub async fn spend(&mut self, payer: &Payer, day: i64, tokens: u64) -> Result<()> {
        let sql = "
            INSERT INTO spending VALUES ($1, '', $3, $4), ($1, $2, $3, $4)
            ON CONFLICT (account, day, spender) DO UPDATE SET tokens = spending.tokens + $4";
        let args = args![&payer.account, &payer.spender, day, tokens];
        self.run(sql, args).await.map(drop)
    }

    pub async fn spent(&mut self, payer: &Payer, day: i64) -> Result<Spent> {
        let sql = "
            SELECT MAX(CASE WHEN spender = '' AND tokens > 0 THEN tokens END) AS by_account,
                   MAX(CASE WHEN spender = $2 AND tokens > 0 THEN tokens END) AS by_spender
            FROM spending
            WHERE account = $1 AND day = $3 AND spender IN ('', $2)";
        self.one(sql, args![&payer.account, &payer.spender, day])
            .await
    }

    /// Joins the end of the account's line.
    pub async fn add_reservation(
        &mut self,
        payer: &Payer,
        tokens: u64,
        expires: i64,
    ) -> Result<Reservation> {
        let sql = "
            INSERT INTO reservations (account, spender, tokens, is_granted, expires)
            VALUES ($1, $2, $3, 0, $4)
            RETURNING id";
        let args = args![&payer.account, &payer.spender, tokens, expires];
        Ok(Reservation {
            id: ReservationId(self.number(sql, args).await?),
            tokens,
            is_granted: false,
            expires,
        })
    }

    pub async fn update_reservation(&mut self, reservation: &Reservation) -> Result<()> {
        let sql =
            "UPDATE reservations SET tokens = $2, is_granted = $3, expires = $4 WHERE id = $1";
        let args = args![
            reservation.id,
            reservation.tokens,
            reservation.is_granted,
            reservation.expires
        ];
        self.run(sql, args).await.map(drop)
    }

    pub async fn delete_reservation(&mut self, id: ReservationId) -> Result<()> {
        self.run("DELETE FROM reservations WHERE id = $1", args![id])
            .await
            .map(drop)
    }

    pub async fn delete_reservations_expired_before(
        &mut self,
        account: &str,
        time: i64,
    ) -> Result<()> {
        let sql = "DELETE FROM reservations WHERE account = $1 AND expires < $2";
        self.run(sql, args![account, time]).await.map(drop)
    }

    /// The live reservations that come before one that waits: all earlier or granted ones.
    pub async fn reserved_ahead_of(
        &mut self,
        account: &str,
        id: ReservationId,
        now: i64,
    ) -> Result<Vec<Reserved>> {
        let sql = "
            SELECT spender,
                   CAST(SUM(tokens) AS BIGINT) AS tokens,
                   CAST(SUM(1 - is_granted) AS BIGINT) AS waiting
            FROM reservations
            WHERE account = $1 AND expires > $3 AND (id < $2 OR (id > $2 AND is_granted = 1))
            GROUP BY spender";
        self.all(sql, args![account, id, now]).await
    }
}
