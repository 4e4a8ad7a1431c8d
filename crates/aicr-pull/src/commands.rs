//! Who may give commands, and who gets an answer.

use aicr_forge::{Forge, ForgeError};

/// Or anyone could have us post until the forge's limit on writes leaves no room for verdicts.
const MAX_ANSWERS_WITHOUT_WRITE_ACCESS: usize = 10;

/// False also if the forge will not tell.
pub async fn can_write(forge: &dyn Forge, login: &str) -> Result<bool, ForgeError> {
    match forge.can_write(login).await {
        Err(error @ ForgeError::Unavailable(_)) => Err(error),
        answer => Ok(answer == Ok(true)),
    }
}

/// Whether someone who has had this many `answers` on a pull request gets no more.
pub fn is_ignored(can_write: bool, answers: usize) -> bool {
    !can_write && answers >= MAX_ANSWERS_WITHOUT_WRITE_ACCESS
}
