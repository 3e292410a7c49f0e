//! The servers that this program becomes when it starts itself as a child.

use anyhow::Result;
use fanline::bench::Child;
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use crate::rivals::{self, Query};

const VARIABLE: &str = "BENCH_ROLE";

#[derive(Serialize, Deserialize)]
pub enum Role {
    Ceiling { bytes: usize },
    PostgresAlone { database: String, query: Query },
    RedisRecipe { database: String, redis: String },
}

impl Role {
    pub fn of_this_process() -> Option<Role> {
        serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()
    }

    pub fn command(&self, key: &str) -> Result<Command> {
        let mut command = Child::command(&std::env::current_exe()?, key);
        command.env(VARIABLE, serde_json::to_string(self)?);
        Ok(command)
    }

    /// Serves until it is killed.
    pub async fn play(self) -> Result<()> {
        let key = std::env::var("FANLINE_API_KEY")?;
        match self {
            Role::Ceiling { bytes } => rivals::serve(rivals::ceiling(bytes), key).await,
            Role::PostgresAlone { database, query } => {
                rivals::serve(rivals::routes(rivals::Sql::connect(&database, query).await?), key).await
            }
            Role::RedisRecipe { database, redis } => {
                rivals::serve(rivals::routes(rivals::Recipe::connect(&database, &redis).await?), key).await
            }
        }
    }
}
