//! Who may do what. A grant on a space holds for everything beneath it.

use std::fmt;

use aicr_settings::{Scope, SpacePath};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Permission {
    /// Read settings, results and lists.
    #[serde(rename = "code_repo_view")]
    View,
    /// Comment, and write an overview.
    #[serde(rename = "code_repo_review")]
    Review,
    /// Report results.
    #[serde(rename = "code_repo_reportCommitCheck")]
    ReportCheck,
    /// Look up users.
    #[serde(rename = "core_user_view")]
    ViewUsers,
    /// Onboard, offboard, write settings and connectors, bypass and re-run.
    #[serde(rename = "code_repo_edit")]
    Edit,
}

impl Permission {
    pub const ALL: [Self; 5] = [
        Self::View,
        Self::Review,
        Self::ReportCheck,
        Self::ViewUsers,
        Self::Edit,
    ];
    /// What the agent's service account holds.
    pub const OF_AGENT: [Self; 4] = [Self::View, Self::Review, Self::ReportCheck, Self::ViewUsers];

    pub fn name(self) -> &'static str {
        match self {
            Self::View => "code_repo_view",
            Self::Review => "code_repo_review",
            Self::ReportCheck => "code_repo_reportCommitCheck",
            Self::ViewUsers => "core_user_view",
            Self::Edit => "code_repo_edit",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|permission| permission.name() == name)
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Grant {
    #[schemars(with = "String")]
    pub space_path: SpacePath,
    pub permission: Permission,
}

/// A repository's actions are checked on its parent space.
pub fn allows(grants: &[Grant], permission: Permission, scope: &Scope) -> bool {
    grants
        .iter()
        .any(|grant| grant.permission == permission && grant.space_path.contains(scope))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn space(path: &str) -> Scope {
        Scope::Space(path.parse().unwrap())
    }

    fn repo(path: &str) -> Scope {
        Scope::Repo(path.parse().unwrap())
    }

    fn viewing(path: &str) -> [Grant; 1] {
        [Grant {
            space_path: path.parse().unwrap(),
            permission: Permission::View,
        }]
    }

    #[test]
    fn a_grant_reaches_down_by_whole_segments() {
        let grants = viewing("acme/pay");
        for inside in [
            space("ACME/pay"),
            space("acme/pay/eu"),
            repo("acme/pay/api"),
        ] {
            assert!(allows(&grants, Permission::View, &inside), "{inside:?}");
        }
        for outside in [space("acme"), space("acme/payments"), repo("acme/pay")] {
            assert!(!allows(&grants, Permission::View, &outside), "{outside:?}");
        }
    }

    #[test]
    fn a_grant_gives_no_other_permission() {
        assert!(!allows(
            &viewing("acme/pay"),
            Permission::Edit,
            &space("acme/pay")
        ));
    }
}
