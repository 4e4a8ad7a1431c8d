//! The agent's stored judgements, which accounts never share.

use crate::{column::args, db::Db, error::Result};

impl Db {
    pub async fn judgement(&mut self, account: &str, key: &str) -> Result<Option<String>> {
        let sql = "SELECT body FROM judgements WHERE account = $1 AND key = $2";
        self.text(sql, args![account, key]).await
    }

    pub async fn save_judgement(
        &mut self,
        account: &str,
        key: &str,
        body: &str,
        now: i64,
    ) -> Result<()> {
        let sql = "
            INSERT INTO judgements VALUES ($1, $2, $3, $4)
            ON CONFLICT (account, key) DO UPDATE SET body = $3, created = $4";
        let args = args![account, key, body, now];
        self.run(sql, args).await.map(drop)
    }
}
