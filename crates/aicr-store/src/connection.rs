//! Connections, and the little that differs between the two engines.

use std::{path::Path, sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use sqlx::any::{AnyArguments, AnyPoolOptions, AnyRow};
use sqlx::pool::PoolConnection;
use sqlx::{
    Any, AnyConnection, AnyPool, Arguments, AssertSqlSafe, Connection, FromRow, Transaction,
};
use tokio::sync::Mutex;

use crate::Result;
use crate::column::{self, Arg, FromColumn, args};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("it exists already")]
    Duplicate,
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
    #[error("{0}")]
    Unusable(String),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error.as_database_error() {
            Some(cause) if cause.is_unique_violation() => Self::Duplicate,
            _ => Self::Database(error),
        }
    }
}

#[derive(Clone)]
pub struct Store {
    readers: AnyPool,
    /// SQLite takes one writer at a time, and a queue here is fairer than its own retries.
    writers: AnyPool,
    /// Ordinary writers wait here, so that at most one is ahead of an urgent one.
    queue: Arc<Mutex<()>>,
    pub(crate) is_sqlite: bool,
}

/// A connection to read from, or a transaction, which is undone unless it is committed.
pub struct Db(Link);

enum Link {
    Reading(PoolConnection<Any>),
    Writing(Transaction<'static, Any>),
}

/// Opening a database leaves its schema as it is: see [`Store::begin_migration`].
impl Store {
    pub async fn sqlite(file: &Path) -> Result<Self> {
        let path = file
            .to_string_lossy()
            .replace('%', "%25")
            .replace('?', "%3F")
            .replace('#', "%23");
        let pool = |size| {
            options(size).after_connect(|connection, _| {
                let pragmas = "PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL;
                               PRAGMA synchronous = FULL; PRAGMA cache_size = -16000";
                Box::pin(async move { sqlx::raw_sql(pragmas).execute(connection).await.map(drop) })
            })
        };
        let url = format!("sqlite:{path}?mode=rwc");
        let writers = pool(1).connect(&url).await?;
        // A reader that connected before a migration would expect the old columns of `SELECT *`.
        let readers = pool(4).connect_lazy(&url)?;
        Ok(Self {
            writers,
            readers,
            queue: Arc::default(),
            is_sqlite: true,
        })
    }

    /// A `postgres://` or `sqlite:` URL.
    pub async fn connect(url: &str) -> Result<Self> {
        if let Some(path) = url.strip_prefix("sqlite:") {
            return Self::sqlite(Path::new(
                path.trim_start_matches("//")
                    .split('?')
                    .next()
                    .unwrap_or_default(),
            ))
            .await;
        }
        // A ping costs as much as most queries, and a connection that has just answered needs none.
        let pool = options(16).before_acquire(|connection, about| {
            let is_stale = about.idle_for > Duration::from_millis(50);
            Box::pin(async move { Ok(!is_stale || connection.ping().await.is_ok()) })
        });
        let pool = pool.connect(url).await?;
        Ok(Self {
            readers: pool.clone(),
            writers: pool,
            queue: Arc::default(),
            is_sqlite: false,
        })
    }

    pub fn read(&self) -> BoxFuture<'_, Result<Db>> {
        Box::pin(async { Ok(Db(Link::Reading(self.readers.acquire().await?))) })
    }

    pub async fn write(&self) -> Result<Db> {
        let _turn = if self.is_sqlite {
            Some(self.queue.lock().await)
        } else {
            None
        };
        self.write_urgently().await
    }

    /// For a caller that is timed, such as a forge with a webhook.
    pub fn write_urgently(&self) -> BoxFuture<'_, Result<Db>> {
        let begin = if self.is_sqlite {
            "BEGIN IMMEDIATE"
        } else {
            "BEGIN"
        };
        Box::pin(async move { Ok(Db(Link::Writing(self.writers.begin_with(begin).await?))) })
    }

    /// Writes a consistent copy of an SQLite database, even while it is in use.
    pub async fn copy_to(&self, file: &Path) -> Result<()> {
        self.read()
            .await?
            .run("VACUUM INTO $1", args![file.to_string_lossy().as_ref()])
            .await
            .map(drop)
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}

fn options(size: u32) -> AnyPoolOptions {
    sqlx::any::install_default_drivers();
    AnyPoolOptions::new()
        .max_connections(size)
        .test_before_acquire(false)
        .acquire_timeout(Duration::from_secs(10))
}

/// Every `sql` is made of this crate's own constants, and values are always bound.
impl Db {
    pub async fn commit(self) -> Result<()> {
        match self.0 {
            Link::Writing(transaction) => Ok(transaction.commit().await?),
            Link::Reading(_) => Ok(()),
        }
    }

    pub async fn ping(&mut self) -> Result<()> {
        self.number("SELECT 1", args![]).await.map(drop)
    }

    pub(crate) fn connection(&mut self) -> &mut AnyConnection {
        match &mut self.0 {
            Link::Reading(connection) => connection,
            Link::Writing(transaction) => transaction,
        }
    }

    /// Whether it touched a row.
    pub(crate) fn run<'a>(
        &'a mut self,
        sql: &'a str,
        args: Vec<Arg>,
    ) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            Ok(sqlx::query_with(AssertSqlSafe(sql), bound(args)?)
                .execute(self.connection())
                .await?
                .rows_affected()
                > 0)
        })
    }

    fn rows<'a>(&'a mut self, sql: &'a str, args: Vec<Arg>) -> BoxFuture<'a, Result<Vec<AnyRow>>> {
        Box::pin(async move {
            Ok(sqlx::query_with(AssertSqlSafe(sql), bound(args)?)
                .fetch_all(self.connection())
                .await?)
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
