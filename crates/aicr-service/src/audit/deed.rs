//! Writing the audit log.

use aicr_render::text::one_line;
use aicr_settings::{RepoPath, SpacePath};
use aicr_store::{AuditRow, Db};

use crate::clock::now;
use crate::error::Result;
use crate::names::key;

const MAX_CHARS: usize = 4_000;

/// Something that someone did.
pub(crate) struct Deed<'a> {
    /// Their login, here or on the forge.
    pub actor: &'a str,
    pub action: Action,
    /// Whose log shows it; `None` for the installation's alone.
    pub space: Option<&'a SpacePath>,
    pub subject: &'a str,
    pub detail: &'a str,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Action {
    BacktestStart,
    ConnectorDelete,
    ConnectorSave,
    FindingDismiss,
    FindingUndismiss,
    FindingWithdraw,
    GrantsSet,
    KeyCreate,
    KeyRevoke,
    KeyRotate,
    RepoOffboard,
    RepoOnboard,
    ReviewBypass,
    ReviewReport,
    ReviewRerun,
    SettingCreate,
    SettingRestore,
    SettingUpdate,
    TuningStart,
    UserSave,
}

impl Action {
    fn name(self) -> &'static str {
        match self {
            Self::BacktestStart => "backtest.start",
            Self::ConnectorDelete => "connector.delete",
            Self::ConnectorSave => "connector.save",
            Self::FindingDismiss => "finding.dismiss",
            Self::FindingUndismiss => "finding.undismiss",
            Self::FindingWithdraw => "finding.withdraw",
            Self::GrantsSet => "grants.set",
            Self::KeyCreate => "key.create",
            Self::KeyRevoke => "key.revoke",
            Self::KeyRotate => "key.rotate",
            Self::RepoOffboard => "repo.offboard",
            Self::RepoOnboard => "repo.onboard",
            Self::ReviewBypass => "review.bypass",
            Self::ReviewReport => "review.report",
            Self::ReviewRerun => "review.rerun",
            Self::SettingCreate => "setting.create",
            Self::SettingRestore => "setting.restore",
            Self::SettingUpdate => "setting.update",
            Self::TuningStart => "tuning.start",
            Self::UserSave => "user.save",
        }
    }
}

/// Records the deed in the transaction that does it.
pub(crate) async fn record(db: &mut Db, deed: Deed<'_>) -> Result<()> {
    let row = AuditRow {
        at: now(),
        actor: one_line(deed.actor, MAX_CHARS),
        action: deed.action.name().to_owned(),
        space: deed.space.map(key),
        subject: one_line(deed.subject, MAX_CHARS),
        detail: one_line(deed.detail, MAX_CHARS),
    };
    Ok(db.add_audit(&row).await?)
}

/// Records a deed whose subject is a pull request.
pub(crate) async fn audit_pull(
    db: &mut Db,
    actor: &str,
    action: Action,
    repo: &RepoPath,
    number: u64,
    detail: &str,
) -> Result<()> {
    let deed = Deed {
        actor,
        action,
        space: Some(&repo.parent()),
        subject: &format!("{repo}, pull request {number}"),
        detail,
    };
    record(db, deed).await
}
