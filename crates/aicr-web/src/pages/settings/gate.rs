//! The part of the settings form that says how merges are gated.

use aicr_inherit::{Effective, Sourced};
use maud::{Markup, html};

use crate::form::Form;
use crate::widgets::origin;

const CHOICES: [(&str, &str); 3] = [
    ("", "Inherit, or else off"),
    ("true", "On"),
    ("false", "Off"),
];

pub(super) fn draw(effective: &Effective, form: &Form) -> Markup {
    html! {
        h2 { "Gate" }
        section.card.stack {
            (form.choice("overall_check", "One overall check", CHOICES))
            p.muted.small {
                "A check named " code { "aicr" } " shows the worst of the others. Require that "
                "one in your branch rules, and criteria can come and go without a change there."
                (inherited(effective, effective.overall_check.as_ref()))
            }
            (form.choice("skip_drafts", "Skip drafts", CHOICES))
            p.muted.small {
                "A draft costs nothing, and its checks stay pending until it is ready."
                (inherited(effective, effective.skip_drafts.as_ref()))
            }
        }
    }
}

fn inherited(effective: &Effective, flag: Option<&Sourced<bool>>) -> Markup {
    html! {
        @if let Some(flag) = flag.filter(|flag| flag.scope != effective.scope) {
            " Inherited, it is " (if flag.value { "on" } else { "off" }) " " (origin(&flag.scope))
        }
    }
}
