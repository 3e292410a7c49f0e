//! Runs the `curl` examples of the README and docs/: each page's in order, in one shell, on a fresh server.
//!
//! A `sh` block is run if it calls `curl`, or if it has only quick client commands. An error is expected
//! where a comment in the block gives its status, as in `# 404`.

use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use tokio::process::Command;

use crate::support::{KEY, PATIENCE, TestServer};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const CLIENT_COMMANDS: [&str; 4] = ["fanline post ", "fanline follow ", "fanline feed ", "fanline token "];

/// Each with its language.
pub fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|fenced| fenced.split_once('\n').unwrap_or_default())
}

fn examples(page: &str) -> Result<Vec<&str>, String> {
    let mut examples = vec![];
    for (language, block) in blocks(page) {
        let is_client_command = |line: &str| CLIENT_COMMANDS.iter().any(|command| line.contains(command));
        match language {
            "sh" if block.contains("curl ") || block.trim().lines().all(is_client_command) => {
                examples.push(block)
            }
            "bash" | "shell" | "console" if block.contains("curl ") => {
                return Err(format!("only `sh` blocks are run, so this one would not be:\n{block}"));
            }
            _ => {}
        }
    }
    Ok(examples)
}

#[derive(Clone, Debug, Default)]
pub struct Ran {
    requests: usize,
    output: String,
}

async fn run(page: &str) -> Result<Ran, String> {
    let examples = examples(page)?;
    if !examples.iter().any(|block| block.contains("curl ")) {
        return Ok(Ran::default());
    }
    run_in(&TestServer::start().await, tempfile::tempdir().unwrap().path(), &examples).await
}

pub async fn run_in(server: &TestServer, folder: &Path, examples: &[&str]) -> Result<Ran, String> {
    let numbered = examples.iter().enumerate().map(|(number, block)| format!("BLOCK={number}\n{block}\n"));
    let script = numbered.fold(include_str!("curl.sh").to_owned(), |script, block| script + &block);
    let binaries = Path::new(env!("CARGO_BIN_EXE_fanline")).parent().unwrap();
    let statuses = folder.join("statuses");
    let mut shell = Command::new("bash");
    shell.args(["-c", &script]).current_dir(folder).env_clear().kill_on_drop(true);
    shell.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
    shell.env("FANLINE_URL", &server.url).env("FANLINE_API_KEY", KEY).env("STATUSES", &statuses);
    let output =
        tokio::time::timeout(3 * PATIENCE, shell.output()).await.map_err(|_| "it never ended")?.unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();

    let statuses = std::fs::read_to_string(statuses).unwrap_or_default();
    for line in statuses.lines() {
        let (block, request) = line.split_once(' ').unwrap();
        let (block, status) = (examples[block.parse::<usize>().unwrap()], &request[..3]);
        if !status.starts_with(['2', '3']) && !block.contains(&format!("# {status}")) {
            return Err(format!("{request}, in:\n{block}\n{said}"));
        }
    }
    if output.status.success() {
        Ok(Ran { requests: statuses.lines().count(), output: said })
    } else {
        Err(format!("a command failed:\n{said}"))
    }
}

#[tokio::test]
async fn every_curl_example_in_the_readme_and_the_docs_works() {
    let docs = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    // That page needs files, and has a test of its own.
    let pages =
        docs.filter(|path| path.extension().is_some_and(|it| it == "md") && !path.ends_with("moving.md"));
    let check = async |path: PathBuf| {
        let page = std::fs::read_to_string(&path).map_err(|error| error.to_string());
        async { run(&page?).await }.await.map_err(|failure| format!("{}: {failure}", path.display()))
    };
    let outcomes = join_all(pages.chain([Path::new(ROOT).join("README.md")]).map(check)).await;
    let failures: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.clone().err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(
        outcomes.into_iter().flatten().map(|ran| ran.requests).sum::<usize>() >= 10,
        "the examples were not found"
    );
}

#[tokio::test]
async fn the_running_clubs_cards_are_as_its_recipe_shows_them() {
    let page = include_str!("../../docs/recipes.md");
    let (before, after) = page.split_once("```json\n").unwrap();
    let shown = after.split_once("```").unwrap().0;
    let output = run(before).await.unwrap().output;
    assert!(output.ends_with(shown), "{output}");
}

#[tokio::test]
async fn an_example_that_gets_an_error_fails_unless_it_says_so() {
    let page = |example: &str| format!("```sh\n{example}\n```");
    let unauthorized = r#"echo "$(curl "$FANLINE_URL/v1/users/ada/feed")""#;
    assert!(run(&page(unauthorized)).await.unwrap_err().starts_with("401 "));
    assert_eq!(run(&page(&format!("{unauthorized} # 401"))).await.unwrap().requests, 1);
    assert!(run(&page("curl /healthz")).await.unwrap_err().contains("does not begin with"));
}
