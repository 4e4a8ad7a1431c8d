//! Why the store could not do something.

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("it exists already")]
    Duplicate,
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
    #[error("this database has schema version {0}, from a newer aicr; upgrade this one")]
    NewerFormat(usize),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error.as_database_error() {
            Some(cause) if cause.is_unique_violation() => Self::Duplicate,
            _ => Self::Database(error),
        }
    }
}
