//! Where a test server keeps its data: a temporary folder, and the back ends that the environment names.
//!
//! `FANLINE_TEST_DATABASE` is a `postgres://` URL that may create databases; `FANLINE_TEST_REDIS` is any
//! value of `--redis`. With neither, tests run on SQLite and in-process inboxes.

use std::{path::PathBuf, sync::Arc};

use tempfile::TempDir;

/// Clones share the data, which goes with the last of them.
#[derive(Clone)]
pub struct Storage {
    folder: Arc<TempDir>,
    database: Option<Arc<Database>>,
    pub redis: Option<String>,
}

impl Storage {
    pub async fn fresh() -> Storage {
        let variable = |name| std::env::var(name).ok().filter(|value: &String| !value.is_empty());
        let storage = match variable("FANLINE_TEST_DATABASE") {
            Some(admin_url) => Storage::in_postgres(&admin_url).await,
            None => Storage::embedded(),
        };
        Storage { redis: variable("FANLINE_TEST_REDIS"), ..storage }
    }

    /// SQLite and in-process inboxes, whatever the environment says.
    pub fn embedded() -> Storage {
        Storage { folder: Arc::new(TempDir::new().unwrap()), database: None, redis: None }
    }

    /// A new database on that server.
    pub async fn in_postgres(admin_url: &str) -> Storage {
        let name = format!("fanline_test_{:016x}", rand::random::<u64>());
        execute(admin_url, &format!("CREATE DATABASE {name}")).await.expect("PostgreSQL makes a database");
        let database = Database { admin_url: admin_url.to_owned(), name };
        Storage { database: Some(Arc::new(database)), ..Storage::embedded() }
    }

    /// The value of `--data`.
    pub fn data(&self) -> PathBuf {
        self.scratch("data")
    }

    /// A path for a test's own file.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn database_url(&self) -> Option<String> {
        let database = self.database.as_ref()?;
        let mut url = url::Url::parse(&database.admin_url).unwrap();
        url.set_path(&database.name);
        Some(url.into())
    }
}

struct Database {
    admin_url: String,
    name: String,
}

impl Drop for Database {
    fn drop(&mut self) {
        let (url, sql) = (self.admin_url.clone(), format!("DROP DATABASE {} WITH (FORCE)", self.name));
        // The test's own runtime cannot be blocked on from inside.
        let dropping = std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(async { tokio::time::timeout(super::PATIENCE, execute(&url, &sql)).await })
        });
        if !matches!(dropping.join(), Ok(Ok(Ok(())))) {
            eprintln!("could not drop the database {}", self.name);
        }
    }
}

async fn execute(url: &str, sql: &str) -> Result<(), tokio_postgres::Error> {
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await?;
    tokio::spawn(connection);
    client.batch_execute(sql).await
}
