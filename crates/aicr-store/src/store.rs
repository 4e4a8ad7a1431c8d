//! Opening a database, and taking a connection to it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::any::AnyPoolOptions;
use sqlx::{AnyPool, Connection};
use tokio::sync::Mutex;

use crate::column::args;
use crate::{Db, Result};

const SQLITE_READERS: u32 = 4;
const POSTGRES_CONNECTIONS: u32 = 16;
const SQLITE_PRAGMAS: &str = "
    PRAGMA busy_timeout = 10000;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA cache_size = -16000";

/// An open database. Opening it leaves its schema as it is: see [`Store::begin_migration`].
#[derive(Clone)]
pub struct Store {
    readers: AnyPool,
    /// SQLite takes one writer at a time, and a queue here is fairer than its own retries.
    writers: AnyPool,
    /// Ordinary writers wait here, so that at most one is ahead of an urgent one.
    queue: Arc<Mutex<()>>,
    pub(crate) is_sqlite: bool,
}

impl Store {
    /// A `postgres://` or `sqlite:` URL.
    pub async fn connect(url: &str) -> Result<Self> {
        let Some(rest) = url.strip_prefix("sqlite:") else {
            return Self::postgres(url).await;
        };
        let rest = rest.trim_start_matches("//");
        let path = rest.split_once('?').map_or(rest, |(path, _options)| path);
        Self::sqlite(Path::new(path)).await
    }

    pub async fn sqlite(file: &Path) -> Result<Self> {
        let path = file
            .to_string_lossy()
            .replace('%', "%25")
            .replace('?', "%3F")
            .replace('#', "%23");
        let url = format!("sqlite:{path}?mode=rwc");
        let pool = |size| {
            pool_options(size).after_connect(|connection, _| {
                Box::pin(async move {
                    sqlx::raw_sql(SQLITE_PRAGMAS).execute(connection).await?;
                    Ok(())
                })
            })
        };
        Ok(Self {
            writers: pool(1).connect(&url).await?,
            // A reader that connected before a migration would expect the old columns of `*`.
            readers: pool(SQLITE_READERS).connect_lazy(&url)?,
            queue: Arc::default(),
            is_sqlite: true,
        })
    }

    async fn postgres(url: &str) -> Result<Self> {
        // A ping costs as much as most queries, and a connection that has just answered needs none.
        let options = pool_options(POSTGRES_CONNECTIONS).before_acquire(|connection, about| {
            let is_fresh = about.idle_for <= Duration::from_millis(50);
            Box::pin(async move { Ok(is_fresh || connection.ping().await.is_ok()) })
        });
        let pool = options.connect(url).await?;
        Ok(Self {
            readers: pool.clone(),
            writers: pool,
            queue: Arc::default(),
            is_sqlite: false,
        })
    }

    pub fn read(&self) -> BoxFuture<'_, Result<Db>> {
        Box::pin(async { Ok(Db::bare(self.readers.acquire().await?)) })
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
        Box::pin(async {
            let transaction = self.writers.begin_with(self.begin()).await?;
            Ok(Db::in_transaction(transaction))
        })
    }

    /// A connection that is closed after its use, and on which a transaction has begun.
    pub(crate) async fn write_and_close(&self) -> Result<Db> {
        let mut connection = self.writers.acquire().await?;
        connection.close_on_drop();
        sqlx::raw_sql(self.begin())
            .execute(&mut *connection)
            .await?;
        Ok(Db::bare(connection))
    }

    fn begin(&self) -> &'static str {
        if self.is_sqlite {
            "BEGIN IMMEDIATE"
        } else {
            "BEGIN"
        }
    }

    /// Writes a consistent copy of an SQLite database, even while it is in use.
    pub async fn copy_to(&self, file: &Path) -> Result<()> {
        let mut db = self.read().await?;
        let file = file.to_string_lossy();
        db.run("VACUUM INTO $1", args![&*file]).await.map(drop)
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}

fn pool_options(size: u32) -> AnyPoolOptions {
    sqlx::any::install_default_drivers();
    AnyPoolOptions::new()
        .max_connections(size)
        .test_before_acquire(false)
        .acquire_timeout(Duration::from_secs(10))
}
