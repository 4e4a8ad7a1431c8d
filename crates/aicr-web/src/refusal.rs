//! Errors in the words of the pages. The service's own name fields and permissions as the API does.

use aicr_service::{Error, Permission};
use maud::{Markup, html};

use crate::widgets::{capitalised, prose};

pub(crate) fn refusal(error: Option<&Error>) -> Markup {
    html! {
        @if let Some(error) = error {
            div.note.bad role="alert" {
                @for line in lines(error) {
                    p { (sentence(&line)) }
                }
            }
        }
    }
}

/// One of the service's messages, which start in lower case and have no full stop.
pub(crate) fn sentence(message: &str) -> Markup {
    let mut sentence = capitalised(message);
    for permission in Permission::ALL {
        let meaning = format!("the permission “{}”", permission_label(permission));
        sentence = sentence.replace(&format!("`{permission}`"), &meaning);
    }
    if !sentence.ends_with(['.', '?']) {
        sentence.push('.');
    }
    prose(&sentence)
}

pub(crate) fn permission_label(permission: Permission) -> &'static str {
    match permission {
        Permission::View => "View",
        Permission::Review => "Review",
        Permission::ReportCheck => "Report checks",
        Permission::ViewUsers => "Look up users",
        Permission::Edit => "Edit",
    }
}

/// What the forms call the field that the API calls `name`.
pub(crate) fn field_label(name: &str) -> String {
    if let Some(server) = name.strip_prefix("mcp_servers.") {
        return format!(
            "MCP server {}",
            server.replace(".connector_path", ", its connector")
        );
    }
    // A backtest has just the one.
    let name = name.trim_start_matches("criteria[0].");
    let label = match name.trim_start_matches("spec").trim_start_matches('.') {
        "base_url" => "Base URL",
        "connector_path" => "Model connector",
        "connector_ref" => "Connector",
        "fail_at" => "Fails at",
        "is_admin" => "Administrator",
        "link" => "Signs in as",
        "model" => "Provider and model",
        "overall_check" => "One overall check",
        "repo_identifier" | "repo_path" => "Repository",
        "secrets" => "Key or token",
        "space_path" => "Space",
        "system_prompt" => "Added to every review",
        "url" => "Address",
        other => return capitalised(&other.replace('_', " ")),
    };
    label.to_owned()
}

fn lines(error: &Error) -> Vec<String> {
    let Error::Invalid(refusal) = error else {
        return error.public_message().lines().map(str::to_owned).collect();
    };
    let problems = refusal.problems().iter();
    let line = |problem: &aicr_settings::Problem| match field_label(&problem.place) {
        label if label.is_empty() => problem.message.clone(),
        label => format!("{label}: {}", problem.message),
    };
    problems.map(line).collect()
}
