//! What a form did, as the next page confirms it, once. A cookie carries it there, since in the
//! address it would be said again at every reload.

/// Defines [`Done`] from each variant and its message.
macro_rules! messages {
    ($($variant:ident => $message:literal,)+) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Done {
            $($variant,)+
        }

        impl Done {
            pub fn from_name(name: &str) -> Option<Self> {
                [$(Self::$variant),+].into_iter().find(|done| done.name() == name)
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($variant),)+
                }
            }

            pub fn message(self) -> &'static str {
                match self {
                    $(Self::$variant => $message,)+
                }
            }
        }
    };
}

messages! {
    Saved => "Saved.",
    ConnectorSaved => "Saved, but not tried. Its Test under Connectors says whether it works.",
    SettingsSaved => "Saved. Open pull requests that were reviewed under other \
        settings are reviewed again.",
    Restored => "Restored, as a new version.",
    Rerun => "A new run is on its way.",
    VerdictsStand => "Every check has its verdict, so nothing is run again. \
        “Judge afresh” starts a whole new review.",
    NoCriteria => "Nothing is judged, since no criterion is enabled here.",
    RerunOfAll => "Each open pull request that lacks a verdict is queued. It is not reviewed while \
        Repositories shows its repository as out of date or not judged.",
    NothingOpen => "Nothing is run, since no onboarded repository here has an open pull request.",
    Bypassed => "The bypass is recorded.",
    Dismissed => "The dismissal is recorded.",
    Undismissed => "The dismissal is taken back.",
    Onboarded => "Onboarded. Pull requests that are open already are reviewed at their next push.",
    Offboarded => "Offboarded. Its settings and results stay.",
    ReviewsStop => "Saved. Reviews end with no verdict wherever this service account is \
        disabled or lacks one of its four permissions.",
    Linked => "Linked. They must sign in once more, and make their keys anew.",
    Deleted => "Deleted.",
    Revoked => "The key is revoked.",
}

impl Done {
    /// Whether it is what someone who sent that form usually hopes for.
    pub fn is_good(self) -> bool {
        !matches!(
            self,
            Self::VerdictsStand | Self::NoCriteria | Self::NothingOpen | Self::ReviewsStop
        )
    }
}
