//! Walks JSON and notes every problem with its place, where serde would stop at the first.

use std::{cell::RefCell, fmt::Display, str::FromStr};

use serde_json::Value;

use crate::{
    BlankText, InvalidId, InvalidPath, InvalidPattern, InvalidSeverity, Problem, ProblemKind,
    Refusal,
};

/// Runs `read`, which must note a problem whenever it gives `None`.
pub(crate) fn read<T>(
    value: &Value,
    read: impl FnOnce(&Field<'_>) -> Option<T>,
) -> Result<T, Refusal> {
    let problems = RefCell::default();
    let result = read(&Field {
        value,
        place: String::new(),
        problems: &problems,
    });
    Refusal::unless_empty(problems.into_inner())?;
    result.ok_or_else(|| Problem::new("", "is not valid").into())
}

/// A value and its place. A missing key reads as `null`, and `null` as omitted.
///
/// A value of the wrong kind is noted as a problem, and then reads as omitted too.
pub(crate) struct Field<'a> {
    pub value: &'a Value,
    pub place: String,
    problems: &'a RefCell<Vec<Problem>>,
}

impl<'a> Field<'a> {
    pub fn get(&self, key: &str) -> Field<'a> {
        let place = if self.place.is_empty() {
            key.to_owned()
        } else {
            format!("{}.{key}", self.place)
        };
        self.child(self.value.get(key).unwrap_or(&Value::Null), place)
    }

    pub fn is_blank(&self) -> bool {
        match self.value {
            Value::Null => true,
            Value::String(text) => text.trim().is_empty(),
            _ => false,
        }
    }

    /// Requires an object with no keys but the `known` and the `read_only`.
    pub fn object(&self, known: &[&str], read_only: &[&str]) -> Option<()> {
        let Value::Object(object) = self.value else {
            return self.wrong_type("an object");
        };
        for key in object.keys().map(String::as_str) {
            if known.contains(&key) || read_only.contains(&key) {
                continue;
            }
            let nearest = known.iter().min_by_key(|name| edit_distance(key, name))?;
            let message = format!("unknown key; did you mean `{nearest}`?");
            self.get(key).refuse(ProblemKind::UnknownKey, message);
        }
        Some(())
    }

    pub fn entries(&self) -> Vec<(&'a str, Field<'a>)> {
        let entry = |key: &'a String| (key.as_str(), self.get(key));
        match self.value {
            Value::Null => vec![],
            Value::Object(object) => object.keys().map(entry).collect(),
            _ => self.wrong_type("an object").unwrap_or_default(),
        }
    }

    pub fn items(&self) -> Vec<Field<'a>> {
        let item = |(index, value)| self.child(value, format!("{}[{index}]", self.place));
        match self.value {
            Value::Null => vec![],
            Value::Array(items) => items.iter().enumerate().map(item).collect(),
            _ => self.wrong_type("a list").unwrap_or_default(),
        }
    }

    /// The items of a list that `read` accepts.
    pub fn list<T>(&self, read: impl FnMut(&Field<'a>) -> Option<T>) -> Vec<T> {
        self.items().iter().filter_map(read).collect()
    }

    pub fn flag(&self) -> bool {
        self.optional_flag().unwrap_or(false)
    }

    pub fn optional_flag(&self) -> Option<bool> {
        match self.value {
            Value::Null => None,
            Value::Bool(flag) => Some(*flag),
            _ => self.wrong_type("`true` or `false`"),
        }
    }

    pub fn required<T: FromStr<Err: Invalid>>(&self) -> Option<T> {
        match self.value {
            Value::Null => {
                self.note(Problem::missing(&self.place));
                None
            }
            Value::String(text) => self.accept(text.parse()),
            _ => self.wrong_type("text"),
        }
    }

    pub fn optional<T: FromStr<Err: Invalid>>(&self) -> Option<T> {
        if self.is_blank() {
            None
        } else {
            self.required()
        }
    }

    pub fn accept<T, E: Invalid>(&self, result: Result<T, E>) -> Option<T> {
        result.map_err(|error| self.refuse(E::KIND, error)).ok()
    }

    pub fn refuse(&self, kind: ProblemKind, message: impl Display) {
        self.note(Problem::of_kind(kind, &self.place, message));
    }

    pub fn note(&self, problem: Problem) {
        self.problems.borrow_mut().push(problem);
    }

    fn child(&self, value: &'a Value, place: String) -> Field<'a> {
        Field {
            value,
            place,
            problems: self.problems,
        }
    }

    fn wrong_type<T>(&self, wanted: &str) -> Option<T> {
        let found = match self.value {
            Value::Null => "nothing",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "text",
            Value::Array(_) => "a list",
            Value::Object(_) => "an object",
        };
        let message = format!("expected {wanted}, found {found}");
        self.refuse(ProblemKind::WrongType, message);
        None
    }
}

/// An error from reading one value, and the kind of problem that it is.
pub(crate) trait Invalid: Display {
    const KIND: ProblemKind;
}

impl Invalid for BlankText {
    const KIND: ProblemKind = ProblemKind::Blank;
}

impl Invalid for InvalidId {
    const KIND: ProblemKind = ProblemKind::BadId;
}

impl Invalid for InvalidPath {
    const KIND: ProblemKind = ProblemKind::BadPath;
}

impl Invalid for InvalidPattern {
    const KIND: ProblemKind = ProblemKind::BadPattern;
}

impl Invalid for InvalidSeverity {
    const KIND: ProblemKind = ProblemKind::BadSeverity;
}

/// Levenshtein distance, blind to ASCII case.
fn edit_distance(typed: &str, name: &str) -> usize {
    // The distance from what has been read of `typed` to each non-empty prefix of `name`.
    let mut row: Vec<usize> = (1..=name.len()).collect();
    for (bytes_read, typed_byte) in typed.bytes().enumerate() {
        let mut above_left = bytes_read;
        let mut left = bytes_read + 1;
        for (cell, name_byte) in row.iter_mut().zip(name.bytes()) {
            let above = *cell;
            let differs = !typed_byte.eq_ignore_ascii_case(&name_byte);
            let by_replacing = above_left + usize::from(differs);
            *cell = by_replacing.min(left + 1).min(above + 1);
            above_left = above;
            left = *cell;
        }
    }
    row.last().copied().unwrap_or(typed.len())
}

#[cfg(test)]
mod tests {
    use super::edit_distance;

    #[test]
    fn each_edit_counts_once() {
        for (typed, edits) in [
            ("TITLE", 0),
            ("xtitle", 1),
            ("titlex", 1),
            ("ttle", 1),
            ("tiXle", 1),
            ("", 5),
            ("xyztitle", 3),
        ] {
            assert_eq!(edit_distance(typed, "title"), edits, "for `{typed}`");
        }
    }
}
