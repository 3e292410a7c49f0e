//! `fanline demo`, run as a newcomer would run it.

use std::{net::TcpListener, path::Path};

use serde_json::Value;
use tokio::process::Command;

use crate::support::{Client, KEY, Process, Setup, eventually, fanline};

struct Demo {
    process: Process,
    /// Holds the key in the printed link.
    client: Client,
    temporary: tempfile::TempDir,
}

impl Demo {
    async fn start(command: &mut Command) -> Result<Demo, String> {
        let temporary = tempfile::tempdir().unwrap();
        let (_, unused) = Setup::new().command().await;
        let launched = Process::launch(command.env("TMPDIR", temporary.path()), &unused).await;
        let process = launched.inspect_err(|_| assert!(is_empty(temporary.path())))?;
        eventually("it has printed everything", async || process.output().contains("Ctrl-C")).await;
        let output = process.output();
        let (_, link) = output.split_once(&format!("{}/#key=", process.url)).expect("a link to the console");
        let client = process.with_bearer(link.split('&').next().unwrap());
        Ok(Demo { process, client, temporary })
    }

    async fn on_a_free_port() -> Demo {
        Demo::start(fanline().args(["demo", "--listen", "127.0.0.1:0"])).await.unwrap()
    }

    async fn read(&self, path: &str) -> Value {
        let response = self.client.request("GET", path).send().await.unwrap();
        response.error_for_status().unwrap().json().await.unwrap()
    }

    async fn items(&self, path: &str) -> Vec<Value> {
        self.read(path).await["items"].as_array().unwrap().clone()
    }
}

fn is_empty(folder: &Path) -> bool {
    folder.read_dir().unwrap().next().is_none()
}

#[tokio::test]
async fn the_printed_curl_lines_work_in_order_and_again() {
    let demo = Demo::on_a_free_port().await;
    let output = demo.process.output();
    let lines: Vec<&str> = output.lines().filter(|line| line.trim_start().starts_with("curl ")).collect();
    assert!(lines.len() >= 5, "{output}");
    for line in lines.iter().chain(&lines) {
        let script = format!("{line} --silent --show-error --fail-with-body --noproxy '*'");
        let ran = Command::new("sh").args(["-c", &script]).output().await.unwrap();
        assert!(ran.status.success(), "{line}: {ran:?}");
    }
    let feed = demo.items("/v1/users/otter/feed?limit=200").await;
    let hello = feed.iter().find(|item| item["id"] == "hello").expect("the new post is in the feed");
    assert_eq!(hello["own_reactions"], serde_json::json!(["like"]));
}

#[tokio::test]
async fn the_town_has_one_of_everything_and_goes_on_by_itself() {
    let demo = Demo::on_a_free_port().await;
    let first = demo.read("/v1/users/otter/feed?limit=200").await;
    let feed = first["items"].as_array().unwrap();
    let has = |test: fn(&Value) -> bool| feed.iter().any(test);
    assert!(has(|item| item["reactions"]["like"].as_u64() > Some(1)));
    assert!(has(|item| item["comments"].as_u64() > Some(0)));
    assert!(has(|item| item["repost_of"].is_object() && item["text"] == ""));
    assert!(has(|item| item["repost_of"].is_object() && item["text"] != ""));
    assert!(has(|item| item["audience"]["to"] == "friends" && item["author"] != "otter"));
    assert!(!has(|item| item["text"].as_str().unwrap().contains(['{', '|', '}'])));
    let posts_by = |author: &str| feed.iter().filter(|item| item["author"] == author).count();
    assert!(posts_by("weather_frog") > 3 * posts_by("slow_snail") && posts_by("slow_snail") > 0);

    let celebrity = demo.read("/v1/users/comet_diva").await;
    assert_eq!((celebrity["tier"].as_str(), celebrity["delivery"].as_str()), (Some("pull"), Some("auto")));
    assert_eq!(demo.read("/v1/users/weather_frog").await["tier"], "push");
    let latest = feed.iter().filter(|item| item["author"] == "comet_diva");
    let output = demo.process.output();
    assert!(latest.filter_map(|item| item["text"].as_str()).any(|it| !it.is_empty() && output.contains(it)));

    let since = format!("/v1/users/otter/feed?since={}", first["head"].as_str().unwrap());
    let is_liked = |item: &Value| item["reactions"].as_object().is_some_and(|kinds| !kinds.is_empty());
    eventually("a new post has a reaction", async || demo.items(&since).await.iter().any(is_liked)).await;
}

#[tokio::test]
async fn the_town_has_groups_topics_a_private_account_and_threads() {
    let demo = Demo::on_a_free_port().await;
    let feed = demo.items("/v1/users/otter/feed?limit=200").await;
    let has = |field: &str, value: &str| feed.iter().any(|item| item[field] == value);
    assert!(has("group", "book_club") && has("group", "allotments") && has("author", "hermit_crab"));
    let groups = demo.items("/v1/users/otter/groups").await;
    assert_eq!(Vec::from_iter(groups.iter().map(|group| &group["id"])), ["book_club"]);
    assert!(demo.items("/v1/topics").await.iter().any(|topic| topic["id"] == "gardening"));

    let books = demo.items("/v1/topics/books/posts?viewer=deep_squid&limit=200").await;
    assert!(!books.is_empty() && books.iter().all(|item| item["group"].is_null()));
    assert!(demo.items("/v1/users/hermit_crab/posts?viewer=deep_squid").await.is_empty());

    let mut deepest = 0;
    for post in feed.iter().filter(|item| item["group"] == "book_club") {
        let comments = demo.items(&format!("/v1/posts/{}/comments", post["id"].as_str().unwrap())).await;
        let parent = |reply: &&Value| comments.iter().find(|comment| comment["id"] == reply["reply_to"]);
        let depths = comments.iter().map(|comment| std::iter::successors(Some(comment), parent).count());
        deepest = depths.fold(deepest, usize::max);
    }
    assert!(deepest >= 3, "no reply has a reply");
}

#[tokio::test]
async fn a_signal_ends_it_with_success_and_leaves_nothing_behind() {
    for signal in ["INT", "TERM"] {
        let mut demo = Demo::on_a_free_port().await;
        assert!(!is_empty(demo.temporary.path()));
        demo.process.signal(signal);
        assert!(demo.process.exit().await.success());
        assert!(is_empty(demo.temporary.path()));
    }
}

#[tokio::test]
async fn it_ignores_the_settings_of_a_real_server_and_steps_around_its_port() {
    // If this fails the port is taken already, which serves as well.
    let _usual = TcpListener::bind("127.0.0.1:7420");
    let (real, trap) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = trap.local_addr().unwrap();
    let mut command = fanline();
    command.arg("demo").current_dir(real.path()).env("FANLINE_DATA", real.path()).envs([
        ("FANLINE_CONFIG", "missing.toml".to_owned()),
        ("FANLINE_STRATEGY", "push".to_owned()),
        ("FANLINE_LISTEN", address.to_string()),
        ("FANLINE_URL", format!("http://{address}")),
        ("FANLINE_DATABASE", format!("postgres://{address}/real")),
        ("FANLINE_REDIS", format!("redis://{address}")),
    ]);
    let demo = Demo::start(&mut command).await.unwrap();

    assert!(demo.client.url.starts_with("http://127.0.0.1:") && !demo.client.url.ends_with(":7420"));
    assert_eq!(demo.read("/v1/users/comet_diva").await["tier"], "pull");
    assert!(!demo.process.output().contains(KEY));
    assert!(is_empty(real.path()));
    trap.set_nonblocking(true).unwrap();
    assert!(trap.accept().is_err(), "it called the real server");
}

#[tokio::test]
async fn an_address_that_was_asked_for_and_is_taken_is_an_error() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let said = Demo::start(fanline().args(["demo", "--listen", &address])).await.err().unwrap();
    assert!(said.contains(&format!("cannot listen on {address}")), "{said}");
}
