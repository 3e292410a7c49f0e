//! How `serve` starts, refuses to start, and stops.

use std::{fs, os::unix::fs::PermissionsExt};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::{KEY, Process, Setup, Storage, eventually};

/// What the server says as it refuses to start.
pub async fn refusal(command: &mut tokio::process::Command, storage: &Storage) -> String {
    let said = Process::launch(command, storage).await.err().expect("the server does not start");
    assert!(!said.contains("panicked"), "{said}");
    said
}

#[tokio::test]
async fn the_summary_says_where_it_listens_where_the_data_and_key_are_and_the_strategy() {
    let (mut command, storage) =
        Setup::new().flag("strategy", "pull").on(&Storage::embedded()).command().await;
    let mut server = Process::launch(command.env_remove("FANLINE_API_KEY"), &storage).await.unwrap();
    server.anonymous().get("/readyz").await.is(200);
    server.signal("TERM");
    assert!(server.exit().await.success());
    let (said, key_file) = (server.output(), storage.data().join("api-key"));
    for fact in [&server.url, key_file.to_str().unwrap(), "pull"] {
        assert!(said.contains(fact), "{fact} is not in: {said}");
    }
    assert!(!said.contains(fs::read_to_string(key_file).unwrap().trim()));
}

#[tokio::test]
async fn the_first_start_makes_a_key_that_only_its_owner_reads_and_later_starts_keep() {
    let (mut command, storage) = Setup::new().command().await;
    let mut keys = vec![];
    for _ in 0..2 {
        let mut server = Process::launch(command.env_remove("FANLINE_API_KEY"), &storage).await.unwrap();
        let file = storage.data().join("api-key");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
        keys.push(fs::read_to_string(file).unwrap().trim().to_owned());
        server.with_bearer(&keys[0]).page("ada", "").await;
        server.get("/v1/users/ada/feed").await.problem(401);
        server.kill().await;
    }
    assert!(keys[0].len() >= 32 && keys[0] == keys[1]);
}

#[tokio::test]
async fn a_key_of_under_32_bytes_is_refused_and_never_means_an_open_server() {
    let (mut command, storage) = Setup::new().command().await;
    let said = refusal(command.env("FANLINE_API_KEY", &KEY[..31]), &storage).await;
    assert!(said.contains("FANLINE_API_KEY") && said.contains("32") && !said.contains(&KEY[..31]), "{said}");
    if let Ok(server) = Process::launch(command.env("FANLINE_API_KEY", ""), &storage).await {
        server.with_bearer("").get("/v1/users/ada/feed").await.problem(401);
        server.anonymous().get("/v1/users/ada/feed").await.problem(401);
    }
}

#[tokio::test]
async fn sigterm_finishes_the_request_under_way_and_exits_0() {
    let mut server = Setup::new().spawn().await;
    let address = server.url.trim_start_matches("http://").to_owned();
    let _idle = TcpStream::connect(&address).await.unwrap();
    let mut stream = TcpStream::connect(&address).await.unwrap();
    let body = r#"{"author": "ada", "id": "last"}"#;
    let head = format!(
        "POST /v1/posts HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {KEY}\r\nexpect: 100-continue\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    // "100 Continue" shows that the request has begun.
    stream.read_exact(&mut [0; 12]).await.unwrap();

    server.signal("TERM");
    eventually("the port is closed", async || TcpStream::connect(&address).await.is_err()).await;
    stream.write_all(body.as_bytes()).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    assert!(answer.contains("HTTP/1.1 201"), "{answer}");
    assert_eq!(server.exit().await.code(), Some(0));
    assert_eq!(Setup::new().on(&server.storage).spawn().await.feed("ada").await, ["last"]);
}

#[tokio::test]
async fn a_second_server_on_one_folder_or_port_is_refused_and_the_first_goes_on() {
    let setup = Setup::new().on(&Storage::embedded());
    let first = setup.spawn().await;
    let (mut command, storage) = setup.command().await;
    let said = refusal(&mut command, &storage).await;
    assert!(said.contains(storage.data().to_str().unwrap()), "{said}");

    let address = first.url.trim_start_matches("http://");
    let (mut command, storage) = Setup::new().flag("listen", address).command().await;
    let said = refusal(&mut command, &storage).await;
    assert!(said.contains(address), "{said}");
    first.publish("ada", "p").await;
}

#[tokio::test]
async fn data_in_a_newer_format_or_in_none_is_refused_untouched() {
    let server = Setup::new().on(&Storage::embedded()).start().await;
    server.publish("ada", "p").await;
    let (mut command, storage) = server.stop().await.command().await;
    let file = storage.data().join("fanline.db");
    let newer = "UPDATE settings SET value = '999' WHERE name = 'format'";
    let db = rusqlite::Connection::open(&file).unwrap();
    assert_eq!(db.execute(newer, []).unwrap(), 1);
    // Closing would do this only if the stopped server's threads have closed their connections first.
    db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(())).unwrap();
    drop(db);
    for (bytes, cause) in [(fs::read(&file).unwrap(), "newer"), (b"Dear diary, ".repeat(500), "database")] {
        fs::write(&file, &bytes).unwrap();
        let said = refusal(&mut command, &storage).await;
        assert!(said.contains(cause), "{said}");
        assert!(fs::read(&file).unwrap() == bytes, "the file was changed");
    }
}
