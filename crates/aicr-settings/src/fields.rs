//! Walks JSON and notes every problem with its place, where serde would stop at the first.

use std::{cell::RefCell, fmt::Display, str::FromStr};

use serde_json::Value;

use crate::{Problem, Refusal};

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
pub(crate) struct Field<'a> {
    pub value: &'a Value,
    place: String,
    problems: &'a RefCell<Vec<Problem>>,
}

impl<'a> Field<'a> {
    pub fn refuse<T>(&self, message: impl Display) -> Option<T> {
        self.problems
            .borrow_mut()
            .push(Problem::new(&self.place, message));
        None
    }

    pub fn get(&self, key: &str) -> Field<'a> {
        let dot = if self.place.is_empty() { "" } else { "." };
        let value = self.value.get(key).unwrap_or(&Value::Null);
        Field {
            value,
            place: format!("{}{dot}{key}", self.place),
            problems: self.problems,
        }
    }

    pub fn is_blank(&self) -> bool {
        self.value.is_null()
            || self
                .value
                .as_str()
                .is_some_and(|text| text.trim().is_empty())
    }

    /// Requires an object with no keys but the `known` and the `read_only`.
    pub fn object(&self, known: &[&str], read_only: &[&str]) -> Option<()> {
        let Value::Object(object) = self.value else {
            return self.expected("an object");
        };
        for key in object
            .keys()
            .filter(|key| !known.iter().chain(read_only).any(|name| name == key))
        {
            let nearest = known.iter().min_by_key(|name| edit_distance(key, name))?;
            self.get(key)
                .refuse::<()>(format!("unknown key; did you mean `{nearest}`?"));
        }
        Some(())
    }

    pub fn entries(&self) -> Vec<(&'a str, Field<'a>)> {
        match self.value {
            Value::Null => vec![],
            Value::Object(object) => object
                .keys()
                .map(|key| (key.as_str(), self.get(key)))
                .collect(),
            _ => self.expected("an object").unwrap_or_default(),
        }
    }

    pub fn items(&self) -> Vec<Field<'a>> {
        let item = |(index, value)| Field {
            value,
            place: format!("{}[{index}]", self.place),
            ..*self
        };
        match self.value {
            Value::Null => vec![],
            Value::Array(items) => items.iter().enumerate().map(item).collect(),
            _ => self.expected("a list").unwrap_or_default(),
        }
    }

    pub fn flag(&self) -> bool {
        match self.value {
            Value::Null => false,
            Value::Bool(flag) => *flag,
            _ => self.expected("`true` or `false`").unwrap_or_default(),
        }
    }

    pub fn required<T: FromStr<Err: Display>>(&self) -> Option<T> {
        match self.value {
            Value::Null => self.refuse("is required"),
            Value::String(text) => self.accept(text.parse()),
            _ => self.expected("text"),
        }
    }

    pub fn optional<T: FromStr<Err: Display>>(&self) -> Option<T> {
        if self.is_blank() {
            None
        } else {
            self.required()
        }
    }

    pub fn accept<T>(&self, result: Result<T, impl Display>) -> Option<T> {
        result.map_or_else(|error| self.refuse(error), Some)
    }

    fn expected<T>(&self, wanted: &str) -> Option<T> {
        let found = match self.value {
            Value::Null => "nothing",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "text",
            Value::Array(_) => "a list",
            Value::Object(_) => "an object",
        };
        self.refuse(format!("expected {wanted}, found {found}"))
    }
}

/// Levenshtein distance, blind to ASCII case.
fn edit_distance(typed: &str, name: &str) -> usize {
    let mut row: Vec<usize> = (1..=name.len()).collect();
    for (consumed, a) in typed.bytes().enumerate() {
        let (mut diagonal, mut left) = (consumed, consumed + 1);
        for (cell, b) in row.iter_mut().zip(name.bytes()) {
            left = (diagonal + usize::from(!a.eq_ignore_ascii_case(&b)))
                .min(left + 1)
                .min(*cell + 1);
            diagonal = std::mem::replace(cell, left);
        }
    }
    row.last().copied().unwrap_or(typed.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_edit_counts_once() {
        let typed = ["TITLE", "xtitle", "titlex", "ttle", "tiXle", "", "xyztitle"];
        assert_eq!(
            typed.map(|typed| super::edit_distance(typed, "title")),
            [0, 1, 1, 1, 1, 5, 3]
        );
    }
}
