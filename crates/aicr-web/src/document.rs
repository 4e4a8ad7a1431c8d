//! What every page has, whether its visitor is signed in or not.

use aicr_service::Error;
use axum::http::StatusCode;
use axum::response::Html;
use maud::{DOCTYPE, Markup, html};

/// The version makes a browser fetch them again after an upgrade.
const STYLES: &str = concat!("/assets/app.css?", env!("CARGO_PKG_VERSION"));
const SCRIPT: &str = concat!("/assets/app.js?", env!("CARGO_PKG_VERSION"));

/// A page for someone who is not signed in.
pub(crate) fn bare(title: &str, content: Markup) -> Html<String> {
    let body = html! {
        main.narrow {
            (brand())
            (content)
        }
    };
    document(title, body)
}

pub(crate) fn status_of(error: Option<&Error>) -> StatusCode {
    error
        .and_then(|error| StatusCode::from_u16(error.status()).ok())
        .unwrap_or(StatusCode::OK)
}

pub(crate) fn document(title: &str, body: Markup) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · aicr" }
                link rel="icon" href="/assets/icon.svg";
                link rel="stylesheet" href=(STYLES);
                script defer src=(SCRIPT) {}
            }
            body { (body) }
        }
    };
    Html(page.into_string())
}

pub(crate) fn brand() -> Markup {
    html! {
        a.brand href="/" {
            img src="/assets/icon.svg" alt="" width="22" height="22";
            "aicr"
        }
    }
}
