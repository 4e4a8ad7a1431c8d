//! Commands that people wrote in comments, kept until a worker has obeyed them.

use crate::column::{args, row};
use crate::{db::Db, error::Result, repos::RepoId, runs::RunId};

row! {
    #[derive(Debug, Clone)]
    pub struct CommandRow {
        pub repo_id: RepoId,
        pub comment_id: u64,
        /// That of the pull request.
        pub number: u64,
        pub author: String,
        pub text: String,
        /// The run whose results its author was looking at.
        pub run_id: Option<RunId>,
    }
}

impl Db {
    /// False if this comment was delivered before.
    pub async fn add_command(&mut self, command: &CommandRow, now: i64) -> Result<bool> {
        let sql = "
            INSERT INTO commands VALUES ($1, $2, $3, $4, $5, $6, $7, 0) ON CONFLICT DO NOTHING";
        let args = args![
            command.repo_id,
            command.comment_id,
            command.number,
            &command.author,
            &command.text,
            command.run_id,
            now
        ];
        self.run(sql, args).await
    }

    pub async fn open_commands(&mut self, repo_id: RepoId, number: u64) -> Result<Vec<CommandRow>> {
        let sql = "
            SELECT * FROM commands WHERE repo_id = $1 AND number = $2 AND is_done = 0
            ORDER BY comment_id";
        self.all(sql, args![repo_id, number]).await
    }

    /// False if it was done already.
    pub async fn finish_command(&mut self, command: &CommandRow) -> Result<bool> {
        let sql = "
            UPDATE commands SET is_done = 1
            WHERE repo_id = $1 AND comment_id = $2 AND is_done = 0";
        let args = args![command.repo_id, command.comment_id];
        self.run(sql, args).await
    }
}
