//! Flags, the environment and the TOML file.

use serde_json::json;
use tokio::process::Command;

use super::lifecycle::refusal;
use crate::support::{Process, Setup, Storage, fanline};

async fn with_file(toml: &str) -> (Command, Storage) {
    let (mut command, storage) = Setup::new().command().await;
    std::fs::write(storage.scratch("fanline.toml"), toml).unwrap();
    command.arg("--config").arg(storage.scratch("fanline.toml"));
    (command, storage)
}

#[tokio::test]
async fn a_flag_wins_over_the_environment_which_wins_over_the_file() {
    let (mut command, storage) = with_file(r#"reactions = "file""#).await;
    for winner in ["file", "environment", "flag"] {
        match winner {
            "environment" => command.env("FANLINE_REACTIONS", winner),
            "flag" => command.args(["--reactions", winner]),
            _ => &mut command,
        };
        let mut server = Process::launch(&mut command, &storage).await.unwrap();
        server.publish("ada", winner).await;
        for kind in ["like", "file", "environment", "flag"] {
            let reply = server.put(&format!("/v1/posts/{winner}/reactions/{kind}/bo")).await;
            assert_eq!(reply.succeeded(), kind == winner, "{reply}");
        }
        server.kill().await;
    }
}

#[tokio::test]
async fn the_file_takes_numbers_lists_sizes_and_durations_under_either_spelling_of_a_flag() {
    let toml = "max-follows = 1\ndefault_audience = 'friends'\nreactions = ['a', 'b']\nmemory = '64MiB'\ntier-stay = '90s'";
    let (mut command, storage) = with_file(toml).await;
    let server = Process::launch(&mut command, &storage).await.unwrap();
    server.follow("ada", "bo").await;
    server.put("/v1/users/ada/following/cy").await.problem(422);
    assert_eq!(server.publish("ada", "p").await["audience"], json!({"to": "friends"}));
    server.react("p", "b", "ada").await;
}

#[tokio::test]
async fn a_wrong_setting_stops_the_start_and_is_named() {
    let files =
        [("stratgy = 'push'", "stratgy"), ("strategy = 'shove'", "shove"), ("strategy =", "fanline.toml")];
    for (toml, cause) in files {
        let (mut command, storage) = with_file(toml).await;
        let said = refusal(&mut command, &storage).await;
        assert!(said.contains(cause), "{said}");
    }
    let flags = [
        ("memory", "lots"),
        ("active-for", "7"),
        ("inbox-size", "0"),
        ("push-below", "20000"),
        ("config", "no.toml"),
    ];
    for (flag, value) in flags {
        let (mut command, storage) = Setup::new().flag(flag, value).on(&Storage::embedded()).command().await;
        let said = refusal(&mut command, &storage).await;
        assert!(said.contains(flag) || said.contains(value), "{said}");
        assert!(!storage.data().exists(), "--{flag} {value} left a data folder");
    }
}

#[tokio::test]
async fn every_flag_of_serve_has_its_variable() {
    let help = fanline().args(["serve", "--help"]).output().await.unwrap();
    let help = String::from_utf8(help.stdout).unwrap();
    let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
    let variables: Vec<_> =
        flags.map(|flag| format!("FANLINE_{}", flag.to_uppercase().replace('-', "_"))).collect();
    assert!(variables.len() >= 13, "{help}");
    for variable in variables {
        assert!(help.contains(&variable), "{variable}");
    }
}
