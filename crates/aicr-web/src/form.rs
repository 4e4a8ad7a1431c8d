//! What was typed. A page draws its fields from it, so a refused form keeps everything.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use aicr_service::{Error, invalid};
use maud::{Markup, Render, html};
use serde::de::DeserializeOwned;
use url::form_urlencoded;

/// The fields that are never sent back.
const SECRET_FIELDS: [&str; 2] = ["key", "secrets"];
const LOST_SECRETS: &str = "lost_secrets";

#[derive(Debug, Clone, Default)]
pub(crate) struct Form(BTreeMap<String, String>);

/// Reading and changing the values.
impl Form {
    pub fn read(encoded: &[u8]) -> Self {
        let mut form = Self::default();
        for (name, value) in form_urlencoded::parse(encoded) {
            form.set(name, value.replace("\r\n", "\n"));
        }
        form
    }

    pub fn without_blanks(mut self) -> Self {
        self.0.retain(|_, value| !value.trim().is_empty());
        self
    }

    pub fn encoded_without(&self, left_out: &[&str]) -> String {
        let mut encoded = form_urlencoded::Serializer::new(String::new());
        for (name, value) in &self.0 {
            if !left_out.contains(&name.as_str()) {
                encoded.append_pair(name, value);
            }
        }
        encoded.finish()
    }

    pub fn read_without<T: DeserializeOwned>(&self, left_out: &[&str]) -> Result<T, Error> {
        let encoded = self.encoded_without(left_out);
        let wrong = |error| invalid("", format!("this page's address is not right ({error})"));
        serde_urlencoded::from_str(&encoded).map_err(wrong)
    }

    pub fn set(&mut self, name: impl Into<String>, value: impl ToString) {
        self.0.insert(name.into(), value.to_string());
    }

    /// Each with its name.
    pub fn values(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }

    /// A missing field reads as an empty one.
    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// The refusal names the field.
    pub fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Error> {
        self.get(name).parse().map_err(|error| invalid(name, error))
    }

    /// Its trimmed value, unless that is empty.
    pub fn filled(&self, name: &str) -> Option<String> {
        match self.get(name).trim() {
            "" => None,
            value => Some(value.to_owned()),
        }
    }

    pub fn is_filled(&self, name: &str) -> bool {
        !self.get(name).trim().is_empty()
    }

    /// Whether a secret was typed into an earlier page of it, and has not been typed again.
    pub fn has_lost_secrets(&self) -> bool {
        self.is_on(LOST_SECRETS) && !self.has_secrets()
    }

    fn has_secrets(&self) -> bool {
        SECRET_FIELDS.into_iter().any(|name| self.is_filled(name))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name) == "true"
    }

    /// Its lines that are not blank.
    pub fn lines(&self, name: &str) -> Vec<String> {
        self.get(name)
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// How many rows there are of fields named `list.N.field`.
    pub fn rows(&self, list: &str, field: &str) -> usize {
        (0..)
            .take_while(|row| self.0.contains_key(&format!("{list}.{row}.{field}")))
            .count()
    }
}

/// Drawing the fields.
impl Form {
    pub fn text(&self, name: &str, label: &str, example: &str) -> Markup {
        html! {
            label {
                (label)
                input name=(name) value=(self.get(name)) placeholder=(example) autocomplete="off";
            }
        }
    }

    pub fn area(&self, name: &str, label: &str, example: &str, rows: usize) -> Markup {
        html! {
            label {
                (label)
                textarea name=(name) rows=(rows) placeholder=(example) {
                    // A browser drops the first line break of a text area.
                    "\n" (self.get(name))
                }
            }
        }
    }

    /// Never sent back, not even to a form that was refused.
    pub fn secret(name: &str, label: &str) -> Markup {
        html! {
            label {
                (label)
                input type="password" name=(name) autocomplete="off";
            }
        }
    }

    pub fn checkbox(&self, name: &str, label: &str) -> Markup {
        html! {
            label.check {
                input type="checkbox" name=(name) value="true" checked[self.is_on(name)];
                (label)
            }
        }
    }

    /// Each choice is a value and its text.
    pub fn choice<'a>(
        &self,
        name: &str,
        label: &str,
        choices: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Markup {
        html! {
            label {
                (label)
                select name=(name) {
                    @for (value, text) in choices {
                        option value=(value) selected[self.get(name) == value] { (text) }
                    }
                }
            }
        }
    }

    /// A choice among values that are their own text.
    pub fn choice_among(&self, name: &str, label: &str, values: &[String]) -> Markup {
        let choices = values.iter().map(|value| (value.as_str(), value.as_str()));
        self.choice(name, label, choices)
    }

    /// Tells the page's script whether leaving would lose it, as when it was sent and refused.
    pub fn guard(&self) -> &'static str {
        if self.is_filled("csrf") {
            "unsaved"
        } else {
            "saved"
        }
    }

    /// All its values as hidden fields, except for secrets and the session's token.
    pub fn to_send_again(&self) -> Markup {
        html! {
            @for (name, value) in &self.0 {
                @if !SECRET_FIELDS.contains(&name.as_str()) && name != "csrf" {
                    (Self::hidden(name, value))
                }
            }
            (self.mark_of_lost_secrets())
        }
    }

    /// For a form that is drawn again, since an empty field may mean that the old secret stays.
    pub fn mark_of_lost_secrets(&self) -> Markup {
        html! {
            @if self.has_secrets() { (Self::hidden(LOST_SECRETS, "true")) }
        }
    }

    pub fn hidden(name: &str, value: impl Render) -> Markup {
        html! {
            input type="hidden" name=(name) value=(value);
        }
    }
}
