//! Running statements on one connection.

use std::ops::Range;

use futures_util::future::BoxFuture;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, Arguments, AssertSqlSafe, FromRow, Transaction};

use crate::Result;
use crate::column::{self, Arg, FromColumn, args};
use crate::tallies::PendingTallies;

/// Keeps our advisory locks in PostgreSQL apart from any other program's. It is `aicr` in ASCII.
pub(crate) const LOCK_SPACE: i32 = 0x6169_6372;

// A statement can bind only so many values.
const ROWS_PER_INSERT: usize = 100;

/// A connection to read from, or a transaction, which is undone unless it is committed.
pub struct Db {
    link: Link,
    /// What is added to the tallies when the transaction commits.
    pub(crate) tallies: PendingTallies,
}

enum Link {
    Bare(PoolConnection<Any>),
    InTransaction(Transaction<'static, Any>),
}

/// Every `sql` is made of this crate's own constants, and values are always bound.
impl Db {
    pub(crate) fn bare(connection: PoolConnection<Any>) -> Self {
        Self {
            link: Link::Bare(connection),
            tallies: PendingTallies::default(),
        }
    }

    pub(crate) fn in_transaction(transaction: Transaction<'static, Any>) -> Self {
        Self {
            link: Link::InTransaction(transaction),
            tallies: PendingTallies::default(),
        }
    }

    pub async fn commit(mut self) -> Result<()> {
        self.write_tallies().await?;
        match self.link {
            Link::InTransaction(transaction) => Ok(transaction.commit().await?),
            Link::Bare(_) => Ok(()),
        }
    }

    /// Waits for any other transaction that has locked `name`, and holds it until this one ends.
    pub(crate) async fn lock(&mut self, name: &str) -> Result<()> {
        // SQLite has only one writer at a time anyway.
        if self.connection().backend_name() != "SQLite" {
            let sql = format!("SELECT 1 FROM pg_advisory_xact_lock({LOCK_SPACE}, hashtext($1))");
            self.run(&sql, args![name]).await?;
        }
        Ok(())
    }

    pub(crate) fn connection(&mut self) -> &mut AnyConnection {
        match &mut self.link {
            Link::Bare(connection) => connection,
            Link::InTransaction(transaction) => transaction,
        }
    }

    /// Whether it touched a row.
    pub(crate) fn run<'a>(
        &'a mut self,
        sql: &'a str,
        args: Vec<Arg>,
    ) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            let query = sqlx::query_with(AssertSqlSafe(sql), bound(args)?);
            let outcome = query.execute(self.connection()).await?;
            Ok(outcome.rows_affected() > 0)
        })
    }

    /// Runs `sql` with some of `rows` in place of its `?`, until all are written.
    pub(crate) async fn insert(&mut self, sql: &str, rows: Vec<Vec<Arg>>) -> Result<()> {
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            let mut args = vec![];
            let mut tuples = vec![];
            for row in rows.by_ref().take(ROWS_PER_INSERT) {
                let start = args.len();
                args.extend(row);
                tuples.push(format!("({})", placeholders(start..args.len())));
            }
            self.run(&sql.replace('?', &tuples.join(", ")), args)
                .await?;
        }
        Ok(())
    }

    fn rows<'a>(&'a mut self, sql: &'a str, args: Vec<Arg>) -> BoxFuture<'a, Result<Vec<AnyRow>>> {
        Box::pin(async move {
            let query = sqlx::query_with(AssertSqlSafe(sql), bound(args)?);
            Ok(query.fetch_all(self.connection()).await?)
        })
    }

    pub(crate) async fn all<T: Row>(&mut self, sql: &str, args: Vec<Arg>) -> Result<Vec<T>> {
        self.rows(sql, args)
            .await?
            .into_iter()
            .map(|row| Ok(T::from_row(&row)?))
            .collect()
    }

    pub(crate) async fn first<T: Row>(&mut self, sql: &str, args: Vec<Arg>) -> Result<Option<T>> {
        Ok(self.all(sql, args).await?.into_iter().next())
    }

    pub(crate) async fn one<T: Row>(&mut self, sql: &str, args: Vec<Arg>) -> Result<T> {
        Ok(self
            .first(sql, args)
            .await?
            .ok_or(sqlx::Error::RowNotFound)?)
    }

    /// The first column of each row.
    pub(crate) async fn values<T: FromColumn>(
        &mut self,
        sql: &str,
        args: Vec<Arg>,
    ) -> Result<Vec<T>> {
        let rows = self.rows(sql, args).await?;
        rows.iter().map(|row| Ok(column::read(row, 0)?)).collect()
    }

    /// The first column of the first row.
    pub(crate) async fn value<T: FromColumn>(
        &mut self,
        sql: &str,
        args: Vec<Arg>,
    ) -> Result<Option<T>> {
        Ok(self.values(sql, args).await?.into_iter().next())
    }

    pub(crate) async fn number(&mut self, sql: &str, args: Vec<Arg>) -> Result<i64> {
        Ok(self.one::<(i64,)>(sql, args).await?.0)
    }

    pub(crate) async fn text(&mut self, sql: &str, args: Vec<Arg>) -> Result<Option<String>> {
        self.value(sql, args).await
    }
}

pub(crate) trait Row: for<'r> FromRow<'r, AnyRow> + Send + Unpin {}
impl<T: for<'r> FromRow<'r, AnyRow> + Send + Unpin> Row for T {}

fn bound(args: Vec<Arg>) -> Result<AnyArguments> {
    let mut arguments = AnyArguments::default();
    for arg in args {
        let added = match arg {
            Arg::Number(number) => arguments.add(number),
            Arg::Text(text) => arguments.add(text),
        };
        added.map_err(sqlx::Error::Encode)?;
    }
    Ok(arguments)
}

/// Those of the arguments at `indices`: `$3, $4` for `2..4`.
pub(crate) fn placeholders(indices: Range<usize>) -> String {
    let each: Vec<String> = indices.map(|index| format!("${}", index + 1)).collect();
    each.join(", ")
}
