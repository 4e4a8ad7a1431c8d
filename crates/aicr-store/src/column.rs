//! The store's edge, where typed values become columns and back.
//!
//! Every column is a number or a text, and none is null. A flag is 0 or 1, and `None` is 0 or the
//! empty text, so an `Option` suits only a type that never has that value itself.

use sqlx::any::AnyRow;
use sqlx::{Any, ColumnIndex, Row};

/// A value that can be bound, through [`args!`].
pub(crate) trait ToColumn {
    type Raw: Raw;

    fn to_column(&self) -> Self::Raw;
}

/// A value that can be read, as a field of a [`row!`] or on its own.
pub(crate) trait FromColumn: Sized {
    type Raw: Raw;

    /// `None` if no value of this type is stored so.
    fn from_column(raw: Self::Raw) -> Option<Self>;
}

/// What a column holds: `i64` or `String`.
pub(crate) trait Raw:
    Default + PartialEq + sqlx::Type<Any> + for<'r> sqlx::Decode<'r, Any>
{
    fn into_arg(self) -> Arg;
}

/// A value that is bound to a statement.
pub(crate) enum Arg {
    Number(i64),
    Text(String),
}

impl<T: ToColumn> From<T> for Arg {
    fn from(value: T) -> Self {
        value.to_column().into_arg()
    }
}

/// A null, which only an outer join or an aggregate gives, reads as 0 or the empty text.
pub(crate) fn read<T: FromColumn>(
    row: &AnyRow,
    column: impl ColumnIndex<AnyRow> + Copy,
) -> sqlx::Result<T> {
    let raw: Option<T::Raw> = row.try_get(column)?;
    T::from_column(raw.unwrap_or_default()).ok_or_else(|| sqlx::Error::ColumnDecode {
        index: format!("{column:?}"),
        source: "it holds a value that this version does not know".into(),
    })
}

/// The values of `$1`, `$2` and so on.
macro_rules! args {
    ($($value:expr),* $(,)?) => { vec![$($crate::column::Arg::from($value)),*] };
}
pub(crate) use args;

/// A struct whose fields are the columns of that name, and after `..` one more row in the same
/// columns. The derive of `sqlx` would build all its drivers and their C code a second time.
macro_rules! row {
    ($(#[$about:meta])* $vis:vis struct $name:ident {
        $($(#[$doc:meta])* $field_vis:vis $field:ident: $kind:ty,)*
        $(..$inner_vis:vis $inner:ident: $inner_kind:ty,)?
    }) => {
        $(#[$about])*
        $vis struct $name {
            $($(#[$doc])* $field_vis $field: $kind,)*
            $($inner_vis $inner: $inner_kind,)?
        }

        impl sqlx::FromRow<'_, sqlx::any::AnyRow> for $name {
            fn from_row(row: &sqlx::any::AnyRow) -> sqlx::Result<Self> {
                Ok(Self {
                    $($field: $crate::column::read(row, stringify!($field))?,)*
                    $($inner: sqlx::FromRow::from_row(row)?,)?
                })
            }
        }
    };
}
pub(crate) use row;

/// The id of one table's rows, which cannot be taken for another table's.
macro_rules! id {
    ($(#[$about:meta])* $vis:vis struct $name:ident;) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        $vis struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl $crate::column::ToColumn for $name {
            type Raw = i64;

            fn to_column(&self) -> i64 {
                self.0
            }
        }

        impl $crate::column::FromColumn for $name {
            type Raw = i64;

            fn from_column(raw: i64) -> Option<Self> {
                Some(Self(raw))
            }
        }
    };
}
pub(crate) use id;

/// An enum whose variants are stored as the given texts.
macro_rules! text_enum {
    ($(#[$about:meta])* $vis:vis enum $name:ident {
        $($(#[$doc:meta])* $variant:ident = $text:literal,)*
    }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        $vis enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl $name {
            /// As it is stored.
            $vis fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl $crate::column::ToColumn for $name {
            type Raw = String;

            fn to_column(&self) -> String {
                self.as_str().to_owned()
            }
        }

        impl $crate::column::FromColumn for $name {
            type Raw = String;

            fn from_column(raw: String) -> Option<Self> {
                match raw.as_str() {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use text_enum;

impl Raw for i64 {
    fn into_arg(self) -> Arg {
        Arg::Number(self)
    }
}

impl Raw for String {
    fn into_arg(self) -> Arg {
        Arg::Text(self)
    }
}

impl<T: ToColumn + ?Sized> ToColumn for &T {
    type Raw = T::Raw;

    fn to_column(&self) -> T::Raw {
        T::to_column(self)
    }
}

impl<T: ToColumn> ToColumn for Option<T> {
    type Raw = T::Raw;

    fn to_column(&self) -> T::Raw {
        self.as_ref().map(T::to_column).unwrap_or_default()
    }
}

impl<T: FromColumn> FromColumn for Option<T> {
    type Raw = T::Raw;

    fn from_column(raw: T::Raw) -> Option<Self> {
        if raw == T::Raw::default() {
            return Some(None);
        }
        T::from_column(raw).map(Some)
    }
}

impl ToColumn for i64 {
    type Raw = i64;

    fn to_column(&self) -> i64 {
        *self
    }
}

impl FromColumn for i64 {
    type Raw = i64;

    fn from_column(raw: i64) -> Option<Self> {
        Some(raw)
    }
}

impl ToColumn for u64 {
    type Raw = i64;

    fn to_column(&self) -> i64 {
        i64::try_from(*self).unwrap_or(i64::MAX)
    }
}

impl FromColumn for u64 {
    type Raw = i64;

    fn from_column(raw: i64) -> Option<Self> {
        raw.try_into().ok()
    }
}

impl ToColumn for bool {
    type Raw = i64;

    fn to_column(&self) -> i64 {
        i64::from(*self)
    }
}

impl FromColumn for bool {
    type Raw = i64;

    fn from_column(raw: i64) -> Option<Self> {
        Some(raw != 0)
    }
}

impl ToColumn for str {
    type Raw = String;

    /// PostgreSQL refuses a NUL in text. JSON has them escaped.
    fn to_column(&self) -> String {
        self.replace('\0', "\u{FFFD}")
    }
}

impl ToColumn for String {
    type Raw = String;

    fn to_column(&self) -> String {
        self.as_str().to_column()
    }
}

impl FromColumn for String {
    type Raw = String;

    fn from_column(raw: String) -> Option<Self> {
        Some(raw)
    }
}
