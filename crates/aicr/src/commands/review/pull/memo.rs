//! Reads what the last run left in its summary comment.

use aicr_forge::{Comments, Forge, ForgeError, Publisher, PullRequest};
use aicr_pull::Remembered;
use aicr_render::plan::OurComments;

pub async fn remembered_of(
    forge: &dyn Forge,
    pull: &PullRequest,
) -> Result<Remembered, ForgeError> {
    let publisher = Publisher { forge, pull };
    let ours = publisher.our_comments(Comments::InConversation).await?;
    Ok(remembered_in(&ours).unwrap_or_default())
}

/// It is empty if there is no memo, and `None` if that is damaged.
pub fn remembered_in(ours: &OurComments) -> Option<Remembered> {
    match ours.memo() {
        Some(memo) => Remembered::from_memo(&memo),
        None => Some(Remembered::default()),
    }
}
