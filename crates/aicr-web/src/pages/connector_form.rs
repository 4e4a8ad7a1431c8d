//! The fields of each kind of connector, and what the service takes from them.

use std::collections::BTreeSet;

use aicr_service::{Allowance, Connector, ConnectorInput, Effort, Error, Prices, Spec, invalid};
use aicr_settings::SpacePath;
use maud::{Markup, html};
use serde_json::{Value, json};

use crate::form::Form;

/// The secret that a forge's or an MCP server's key is stored as.
const TOKEN: &str = "token";

/// Which of the four forms it is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Model,
    Forge,
    GithubApp,
    Mcp,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Model, Self::Forge, Self::GithubApp, Self::Mcp];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// An app's connector is edited as any forge's is.
    pub fn of(spec: &Spec) -> Self {
        match spec {
            Spec::Model(_) => Self::Model,
            Spec::Mcp(_) => Self::Mcp,
            Spec::Forge(_) => Self::Forge,
        }
    }

    /// As addresses and forms spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Forge => "forge",
            Self::GithubApp => "app",
            Self::Mcp => "mcp",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Model => "Model",
            Self::Forge => "Forge",
            Self::GithubApp => "GitHub App",
            Self::Mcp => "MCP server",
        }
    }
}

pub(super) fn fields(kind: Kind, form: &Form) -> Markup {
    match kind {
        Kind::Model => model_fields(form),
        Kind::Mcp => mcp_fields(form),
        Kind::Forge => html! {
            (forge_choice(form))
            (Form::secret("key", "Token"))
            (forge_fields(form))
        },
        Kind::GithubApp => html! {
            (form.text("organization", "GitHub organisation", "Empty for your own account"))
            (forge_fields(form))
        },
    }
}

fn model_fields(form: &Form) -> Markup {
    let mut efforts = vec![("", "Default")];
    efforts.extend(Effort::ALL.map(|effort| (effort.name(), effort.name())));
    let prices_label = "Dollars for a million tokens; those of the default models are built in";
    html! {
        (form.text("model", "Provider and model", "anthropic/claude-sonnet-5-6"))
        (Form::secret("key", "API key"))
        (form.choice("effort", "Reasoning effort", efforts))
        (form.text("url", "Base URL", "Empty for the provider's own"))
        (form.text("prices", prices_label, "input=2, output=10, cache_read=0.1, cache_write=2.5"))
        (variables_field("Other variables, such as AWS_REGION for Bedrock"))
    }
}

fn mcp_fields(form: &Form) -> Markup {
    let default_tools = "Empty for those that declare themselves read-only";
    html! {
        div.pair {
            (form.text("url", "Address, for HTTP", "https://"))
            (Form::secret("key", "Its bearer token"))
        }
        div.pair {
            (form.area("command", "Or a command, one argument a line", "", 2))
            (variables_field("Its variables"))
        }
        (form.area("tools", "Allowed tools, one a line", default_tools, 2))
    }
}

fn forge_choice(form: &Form) -> Markup {
    let forges = aicr_service::ForgeKind::ALL.map(|kind| (kind.name(), kind.title()));
    form.choice("type", "Kind", forges)
}

fn forge_fields(form: &Form) -> Markup {
    let repositories_label = "Repositories that may be onboarded, one pattern a line, \
        each optionally followed by the space it may go into";
    html! {
        (form.text("url", "Address", "Empty for github.com, gitlab.com or harness.io"))
        (form.area("repositories", repositories_label, "owner/*", 2))
        (form.checkbox("apply", "Apply suggested labels and reviewers"))
    }
}

/// They are secrets, so what was typed is not sent back.
fn variables_field(label: &str) -> Markup {
    html! {
        label {
            (label)
            textarea name="secrets" rows="2" placeholder="NAME=value" autocomplete="off" {}
        }
    }
}

/// All of it but its secrets.
pub(super) fn filled_with(connector: &Connector) -> Form {
    let mut form = Form::default();
    form.set("name", &connector.name);
    match &connector.spec {
        Spec::Model(spec) => {
            form.set("model", &spec.model);
            form.set("url", spec.base_url.as_deref().unwrap_or_default());
            form.set("effort", spec.effort.map_or("", Effort::name));
            let prices = json!(spec.prices);
            let prices = prices.as_object().into_iter().flatten();
            let prices: Vec<String> = prices.map(|(name, it)| format!("{name}={it}")).collect();
            form.set("prices", prices.join(", "));
        }
        Spec::Mcp(spec) => {
            form.set("url", spec.url.as_ref().map_or("", |url| url.as_str()));
            form.set("command", spec.command.join("\n"));
            form.set(
                "tools",
                spec.tools.as_deref().unwrap_or_default().join("\n"),
            );
        }
        Spec::Forge(spec) => {
            let line = |it: &Allowance| format!("{} {}\n", it.pattern, it.space_path);
            form.set("type", spec.kind);
            form.set("url", spec.url.as_deref().unwrap_or_default());
            form.set(
                "repositories",
                String::from_iter(spec.repositories.iter().map(line)),
            );
            form.set("apply", spec.apply_suggestions);
        }
    }
    form
}

/// The connector that the form describes. What it has no field for stays as in `stored`.
pub(super) fn input(
    form: &Form,
    space: &SpacePath,
    stored: Option<&Spec>,
) -> Result<ConnectorInput, Error> {
    let mut secrets = variables(form)?;
    let mut spec = json!(stored);
    let kind = stored.map(Kind::of).or(Kind::from_name(form.get("action")));
    let typed = match kind {
        Some(Kind::Model) => model_spec(form)?,
        Some(Kind::Mcp) => mcp_spec(form, &secrets, stored),
        _ => forge_spec(form.get("type"), form, space),
    };
    match (spec.as_object_mut(), typed) {
        (Some(fields), Value::Object(typed)) => fields.extend(typed),
        (_, typed) => spec = typed,
    }
    let spec = read_spec(spec)?;
    let key_name = match &spec {
        Spec::Model(model) => {
            let parsed = model.provider_and_model();
            let (provider, _) = parsed.map_err(|error| invalid("model", error))?;
            model
                .api_key_env
                .as_deref()
                .unwrap_or(provider.key_variable())
        }
        Spec::Mcp(mcp) => mcp.token_env.as_deref().unwrap_or(TOKEN),
        Spec::Forge(_) => TOKEN,
    };
    secrets.extend(form.filled("key").map(|key| (key_name.to_owned(), key)));
    Ok(ConnectorInput {
        spec,
        secrets: secrets.into_iter().collect(),
    })
}

/// Each name with its value.
fn variables(form: &Form) -> Result<Vec<(String, String)>, Error> {
    let mut variables = vec![];
    for line in form.lines("secrets") {
        let Some((name, value)) = line.split_once('=') else {
            return Err(invalid("variables", "takes one NAME=value to a line"));
        };
        variables.push((name.trim().to_owned(), value.to_owned()));
    }
    Ok(variables)
}

fn model_spec(form: &Form) -> Result<Value, Error> {
    let prices = form
        .filled("prices")
        .map(|text| text.parse::<Prices>())
        .transpose();
    Ok(json!({
        "type": "model",
        "prices": prices.map_err(|error| invalid("", error))?,
        "model": form.get("model").trim(),
        "base_url": form.filled("url"),
        "effort": form.filled("effort"),
    }))
}

fn mcp_spec(form: &Form, variables: &[(String, String)], stored: Option<&Spec>) -> Value {
    let mut names: BTreeSet<&String> = variables.iter().map(|(name, _)| name).collect();
    let mut token_name = form.is_filled("key").then_some(TOKEN);
    let mut tools = form.is_filled("tools").then(|| form.lines("tools"));
    if let Some(Spec::Mcp(stored)) = stored {
        // An empty list allows no tool, and looks in the form as no list does.
        tools = tools.or(stored.tools.clone().filter(Vec::is_empty));
        names.extend(&stored.env);
        token_name = stored.token_env.as_deref().or(token_name);
    }
    json!({
        "type": "mcp",
        "command": form.lines("command"),
        "env": names,
        "url": form.filled("url"),
        "token_env": token_name,
        "tools": tools,
    })
}

pub(super) fn forge_spec(forge: &str, form: &Form, space: &SpacePath) -> Value {
    let mut repositories = vec![];
    for line in form.lines("repositories") {
        // After the pattern comes the space that it may go into, if that is not this one.
        let (pattern, within) = line.split_once(' ').unwrap_or((&line, space.as_str()));
        repositories.push(json!({"pattern": pattern, "space_path": within}));
    }
    json!({
        "type": forge,
        "url": form.filled("url"),
        "repositories": repositories,
        "apply_suggestions": form.is_on("apply"),
    })
}

/// By way of JSON, so that a form is checked just as the API's body is.
pub(super) fn read_spec(spec: Value) -> Result<Spec, Error> {
    serde_json::from_value(spec).map_err(|error| invalid("", error))
}
