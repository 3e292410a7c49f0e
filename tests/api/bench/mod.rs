//! `fanline bench`, run small. Nothing here asserts a speed.

use std::{fs, path::Path, process::Output};

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::{Storage, eventually, fanline};

fn bench(scratch: &Path, flags: &str) -> Command {
    let mut command = fanline();
    command.current_dir(scratch).arg("bench").args(flags.split_whitespace());
    command.args(["--scratch", ".", "--connections", "8"]);
    command
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn refusal(output: Output) -> String {
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

fn entries(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[tokio::test]
async fn each_strategy_is_measured_and_checked_and_only_the_report_is_left() {
    let folder = TempDir::new().unwrap();
    let flags = "--users 100 --active 0.5 --duration 1s --rate 40 --mix 4,2,3,1,1 --json report.json";
    let tables = printed(bench(folder.path(), flags).output().await.unwrap());
    assert!(tables.contains("1,050 users (50 active)") && tables.contains("| pull "), "{tables}");
    assert_eq!(entries(folder.path()), ["report.json"]);

    let report: Value =
        serde_json::from_slice(&fs::read(folder.path().join("report.json")).unwrap()).unwrap();
    assert_eq!((&report["posts"], &report["most_followers"]), (&1_000.into(), &1_000.into()));
    let runs = report["runs"].as_array().unwrap();
    assert_eq!(Vec::from_iter(runs.iter().map(|run| &run["strategy"])), ["hybrid", "push", "pull"]);
    for run in runs {
        let count = |phase: &str, name: &str| run[phase][name].as_u64().unwrap();
        assert!(count("checked", "pages") >= 10 && run["checked"]["wrong"] == serde_json::json!([]), "{run}");
        assert_eq!(
            ["requests", "refused", "unsent"].map(|name| count("fixed_rate", name)).iter().sum::<u64>(),
            40
        );
        for name in ["deliveries", "reads_from_inbox", "inbox_bytes"] {
            let pushed = count("flat_out", name) + count("fixed_rate", name) > 0;
            assert_eq!(pushed, run["strategy"] != "pull", "{name} in {run}");
        }
        assert_eq!(run["flat_out"]["cpu_us"].is_number(), cfg!(target_os = "linux"), "{run}");
    }
}

#[tokio::test]
async fn a_follow_file_with_awkward_ids_is_measured_whatever_server_the_environment_describes() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("follows.csv"), "follower,followee\na/b,ø?\nø?,50%\n50%,a/b\nx y,a/b\n")
        .unwrap();
    let mut command =
        bench(folder.path(), "follows.csv --active 1 --strategy hybrid --duration 300ms --json");
    // The server would refuse to start on any of these.
    command
        .envs(["DATABASE", "REDIS", "CONFIG", "INBOX_SIZE"].map(|name| (format!("FANLINE_{name}"), "real")));
    command.env("FANLINE_DATA", "real");
    let report: Value = serde_json::from_str(&printed(command.output().await.unwrap())).unwrap();
    assert_eq!([&report["users"], &report["follows"], &report["active_readers"]], [4, 4, 4]);
    assert_eq!(entries(folder.path()), ["follows.csv"]);
}

#[tokio::test]
async fn bad_input_is_refused_with_its_cause_and_no_file_is_overwritten() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("self.txt"), "1 1\n").unwrap();
    let cases = [
        ("missing.txt", "missing.txt"),
        ("self.txt", "no follows"),
        ("--json self.txt", "left alone"),
        ("--json nowhere/report.json", "no folder"),
        ("--mix 90,10", "five whole numbers"),
        ("--active 10", "at most 1"),
        ("--users 10 --inbox-size 0", "--inbox-size"),
    ];
    for (flags, cause) in cases {
        let said = refusal(bench(folder.path(), flags).output().await.unwrap());
        assert!(said.contains(cause), "{flags}: {said}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("self.txt")).unwrap(), "1 1\n");
}

#[tokio::test]
async fn a_run_that_is_told_to_end_removes_its_folder() {
    let folder = TempDir::new().unwrap();
    let mut command = bench(folder.path(), "--users 50 --duration 1m");
    let child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let has_data = |name: &String| folder.path().join(name).join("fanline.db").exists();
    eventually("the server has started", async || entries(folder.path()).iter().any(has_data)).await;
    let id = rustix::process::Pid::from_raw(child.id().unwrap() as i32).unwrap();
    rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap();
    assert!(refusal(child.wait_with_output().await.unwrap()).contains("interrupted"));
    assert!(entries(folder.path()).is_empty());
}

#[tokio::test]
async fn a_database_is_used_while_it_is_empty_and_refused_once_it_holds_data() {
    let (folder, storage) = (TempDir::new().unwrap(), Storage::fresh().await);
    let database = storage.database_url().map(|url| format!("--database {url}"));
    let flags =
        format!("--users 50 --strategy hybrid --duration 300ms {}", database.as_deref().unwrap_or_default());
    printed(bench(folder.path(), &flags).output().await.unwrap());
    let again = bench(folder.path(), &flags).output().await.unwrap();
    match database {
        Some(_) => assert!(refusal(again).contains("already holds data")),
        // Each run has a new SQLite database.
        None => assert!(printed(again).contains("500 posts")),
    }
}
