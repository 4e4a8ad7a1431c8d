//! `aicr examples`.

use aicr_insights::ExampleFile;
use aicr_service::encode;
use anyhow::{Result, ensure};

use crate::remote::Call;
use crate::settings::{self, Place};
use crate::{Exit, output};

#[derive(clap::Args)]
pub struct Args {
    /// The criterion's id, title or check name
    #[arg(value_name = "CRITERION")]
    criterion: String,
    #[command(flatten)]
    source: settings::OfService,
}

pub async fn run(args: Args) -> Result<Exit> {
    let repo = super::current_repo().await.ok();
    let loaded = args.source.load(&Place::of_checkout(repo.as_ref())).await?;
    let effective = loaded.only(&[args.criterion])?;
    let scope = &effective.scope;
    let remote = args.source.server.connect()?;
    for criterion in &effective.criteria {
        let path = encode(scope.path());
        let query = format!("{}={path}&criterion_id={}", scope.key(), criterion.id);
        let reply = remote.call(Call::get(format!("insights/examples?{query}")));
        let file: ExampleFile = serde_json::from_value(reply.await?)?;
        ensure!(
            !file.examples.is_empty(),
            "no finding of that criterion has been dismissed or fixed in {scope}"
        );
        output::print_toml(&file)?;
    }
    Ok(Exit::Passed)
}
