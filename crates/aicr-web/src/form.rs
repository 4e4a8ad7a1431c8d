//! What was typed. A page draws its fields from it, so a refused form keeps everything.

use std::collections::{BTreeMap, HashMap};

use maud::{Markup, html};

#[derive(Debug, Clone, Default)]
pub(crate) struct Form(HashMap<String, String>);

impl Form {
    pub fn read(encoded: &[u8]) -> Self {
        Self(
            url::form_urlencoded::parse(encoded)
                .map(|(name, value)| (name.into_owned(), value.replace("\r\n", "\n")))
                .collect(),
        )
    }

    pub fn without_blanks(mut self) -> Self {
        self.0.retain(|_, value| !value.trim().is_empty());
        self
    }

    pub fn encoded_without(&self, names: &[&str]) -> String {
        let sorted: BTreeMap<_, _> = self
            .0
            .iter()
            .filter(|(name, _)| !names.contains(&name.as_str()))
            .collect();
        url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(sorted)
            .finish()
    }

    pub fn set(&mut self, name: impl Into<String>, value: impl ToString) {
        self.0.insert(name.into(), value.to_string());
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn filled(&self, name: &str) -> Option<String> {
        Some(self.get(name).trim().to_owned()).filter(|value| !value.is_empty())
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

    pub fn text(&self, name: &str, label: &str, example: &str) -> Markup {
        html! { label { (label) input name=(name) value=(self.get(name)) placeholder=(example) autocomplete="off"; } }
    }

    pub fn area(&self, name: &str, label: &str, example: &str, rows: usize) -> Markup {
        // A browser drops the first line break of a text area.
        html! { label { (label) textarea name=(name) rows=(rows) placeholder=(example) { "\n" (self.get(name)) } } }
    }

    /// Never sent back, not even to a form that was refused.
    pub fn secret(name: &str, label: &str) -> Markup {
        html! { label { (label) input type="password" name=(name) autocomplete="off"; } }
    }

    pub fn check(&self, name: &str, label: &str) -> Markup {
        html! { label.check { input type="checkbox" name=(name) value="true" checked[self.is_on(name)]; (label) } }
    }

    /// Each choice is a value and its text.
    pub fn choice<'a>(
        &self,
        name: &str,
        label: &str,
        choices: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Markup {
        html! { label { (label) select name=(name) { @for (value, text) in choices { option value=(value) selected[self.get(name) == value] { (text) } } } } }
    }

    pub fn hidden(name: &str, value: impl maud::Render) -> Markup {
        html! { input type="hidden" name=(name) value=(value); }
    }
}
