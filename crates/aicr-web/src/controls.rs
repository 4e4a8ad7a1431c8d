//! The links and buttons that lead back to the page that they are on.

use aicr_service::Page;
use maud::{Markup, html};

use crate::form::Form;
use crate::visit::Visit;

pub(crate) fn pager<T>(visit: &Visit, page: &Page<T>) -> Markup {
    let number = u64::from(page.number);
    html! {
        @if number > 1 || page.has_more {
            nav.pager aria-label="Pages" {
                @if number > 1 {
                    a.button rel="prev" href=(visit.link_with("page", number - 1)) { "Previous" }
                }
                span.muted { "Page " (number) }
                @if page.has_more {
                    a.button rel="next" href=(visit.link_with("page", number + 1)) { "Next" }
                }
            }
        }
    }
}

/// A form of one button, which is sent to the page that it is on.
pub(crate) struct Button<'a> {
    text: &'a str,
    hidden_fields: Vec<Markup>,
    question: Option<&'a str>,
    address: Option<&'a str>,
}

impl<'a> Button<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            hidden_fields: vec![],
            question: None,
            address: None,
        }
    }

    pub fn field(mut self, name: &str, value: impl ToString) -> Self {
        let field = Form::hidden(name, value.to_string());
        self.hidden_fields.push(field);
        self
    }

    /// The page's script asks this before it sends the form.
    pub fn confirm(mut self, question: &'a str) -> Self {
        self.question = Some(question);
        self
    }

    /// In place of the page that it is on.
    pub fn sent_to(mut self, address: &'a str) -> Self {
        self.address = Some(address);
        self
    }

    pub fn draw(self, visit: &Visit) -> Markup {
        html! {
            form.inline method="post" action=[self.address] data-confirm=[self.question] {
                (visit.csrf())
                @for field in self.hidden_fields {
                    (field)
                }
                button { (self.text) }
            }
        }
    }
}

/// A box that sets the page's `query`, and keeps its space.
pub(crate) fn search(visit: &Visit) -> Markup {
    html! {
        form.filters role="search" {
            @if let Some(space) = visit.query.filled("space_path") {
                (Form::hidden("space_path", space))
            }
            input name="query" value=(visit.query.get("query"))
                placeholder="Search" aria-label="Search";
        }
    }
}
