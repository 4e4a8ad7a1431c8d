//! What a form did, as the next page confirms it. The address carries only a name, so that a link
//! cannot put words in our mouth.

#[derive(Clone, Copy)]
pub(crate) enum Done {
    Saved,
    SettingsSaved,
    Restored,
    Rerun,
    Bypassed,
    Dismissed,
    Undismissed,
    Onboarded,
    Offboarded,
    Deleted,
    Revoked,
}

impl Done {
    const ALL: [Self; 11] = [
        Self::Saved,
        Self::SettingsSaved,
        Self::Restored,
        Self::Rerun,
        Self::Bypassed,
        Self::Dismissed,
        Self::Undismissed,
        Self::Onboarded,
        Self::Offboarded,
        Self::Deleted,
        Self::Revoked,
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|done| done.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Saved => "saved",
            Self::SettingsSaved => "settings",
            Self::Restored => "restored",
            Self::Rerun => "rerun",
            Self::Bypassed => "bypassed",
            Self::Dismissed => "dismissed",
            Self::Undismissed => "undismissed",
            Self::Onboarded => "onboarded",
            Self::Offboarded => "offboarded",
            Self::Deleted => "deleted",
            Self::Revoked => "revoked",
        }
    }

    pub fn message(self) -> &'static str {
        match self {
            Self::Saved => "Saved.",
            Self::SettingsSaved => {
                "Saved. Open pull requests whose settings have changed are reviewed again."
            }
            Self::Restored => "Restored, as a new version.",
            Self::Rerun => "A new run is on its way.",
            Self::Bypassed => "The check is bypassed.",
            Self::Dismissed => "The dismissal is recorded.",
            Self::Undismissed => "The dismissal is taken back.",
            Self::Onboarded => {
                "Onboarded. From now on, each new pull request and push is reviewed."
            }
            Self::Offboarded => "Offboarded. Its settings and results stay.",
            Self::Deleted => "Deleted.",
            Self::Revoked => "The key is revoked.",
        }
    }
}
