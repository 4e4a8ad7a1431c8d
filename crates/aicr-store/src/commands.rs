//! Comments that are addressed to us, kept until a worker has answered them.

use crate::column::{args, row};
use crate::{db::Db, error::Result, repos::RepoId, runs::RunId};

row! {
    #[derive(Debug, Clone)]
    pub struct CommandRow {
        pub repo_id: RepoId,
        /// Names the comment with this text.
        pub key: u64,
        /// That of the pull request.
        pub number: u64,
        /// The forge's name for the comment.
        pub comment_id: String,
        pub author: String,
        /// `None` for a review whose comments are still to be looked through.
        pub text: Option<String>,
        pub is_edited: bool,
        /// The newest run with results when it arrived. Its author cannot have seen a later one.
        pub run_id: Option<RunId>,
        pub created: i64,
        /// Set once it has been obeyed or refused.
        pub answer: Option<String>,
    }
}

impl Db {
    /// False if this comment was delivered before.
    pub async fn add_command(&mut self, command: &CommandRow) -> Result<bool> {
        let sql = "
            INSERT INTO commands (repo_id, key, number, comment_id, author, text, is_edited, run_id,
                created, is_done)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0) ON CONFLICT DO NOTHING";
        let args = args![
            command.repo_id,
            command.key,
            command.number,
            &command.comment_id,
            &command.author,
            &command.text,
            command.is_edited,
            command.run_id,
            command.created
        ];
        self.run(sql, args).await
    }

    /// Those whose answer has not been posted, from the oldest on.
    pub async fn open_commands(&mut self, repo_id: RepoId, number: u64) -> Result<Vec<CommandRow>> {
        let sql = "
            SELECT * FROM commands WHERE repo_id = $1 AND number = $2 AND is_done = 0
            ORDER BY created, comment_id";
        self.all(sql, args![repo_id, number]).await
    }

    /// How many answers its author has had on the same pull request.
    pub async fn answers_to_author_of(&mut self, command: &CommandRow) -> Result<i64> {
        let sql = "
            SELECT COUNT(*) FROM commands
            WHERE repo_id = $1 AND number = $2 AND author = $3 AND answer <> ''";
        let args = args![command.repo_id, command.number, &command.author];
        self.number(sql, args).await
    }

    /// False if it has an answer already.
    pub async fn answer_command(&mut self, command: &CommandRow, answer: &str) -> Result<bool> {
        let sql = "
            UPDATE commands SET answer = $3
            WHERE repo_id = $1 AND key = $2 AND answer = '' AND is_done = 0";
        self.run(sql, args![command.repo_id, command.key, answer])
            .await
    }

    pub async fn finish_command(&mut self, command: &CommandRow) -> Result<()> {
        let sql = "UPDATE commands SET is_done = 1 WHERE repo_id = $1 AND key = $2";
        let args = args![command.repo_id, command.key];
        self.run(sql, args).await.map(drop)
    }
}
