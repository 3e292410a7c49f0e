mod kinds;
mod order;
mod rejects;
mod stream;

use std::process::Stdio;

use serde_json::json;
use tokio::io::AsyncWriteExt;

use crate::cli::{command, pipe, run};
use crate::support::{Setup, TestServer, eventually, field, ids};

const FOLLOWS: &[&str] = &["import", "follows", "-"];
const POSTS: &[&str] = &["import", "posts", "-"];

#[tokio::test]
async fn an_import_says_how_it_read_the_file_and_adds_nothing_twice() {
    let server = TestServer::start().await;
    let path = server.storage.scratch("follows.csv");
    std::fs::write(&path, "Followee;Follower\nbob;ada\nada;ada\nbob;ada\n010;ada\n").unwrap();
    let import = ["import", "follows", path.to_str().unwrap()];

    let said = run(&server, &import).await.ok();
    assert!(
        said.contains(r#"semicolons, header on line 1; column 2 ("Follower") follows column 1"#),
        "{said}"
    );
    assert!(said.contains("2 added, 1 already there, 1 skipped"), "{said}");
    assert_eq!(server.user("ada").await["following"], 2);
    assert_eq!(server.user("010").await["followers"], 1);

    run(&server, &import).await.says("0 added, 3 already there, 1 skipped");
    run(&server, &[&import[..], &["--mutual"]].concat()).await.says("2 added, 4 already there");
    assert_eq!(server.user("ada").await["followers"], 2);
}

#[tokio::test]
async fn an_import_that_was_killed_is_finished_by_running_it_again() {
    let server = TestServer::start().await;
    let rows: String = (0..12_000).map(|n| format!("{} star{}\n", n / 10, n % 10)).collect();
    let mut child = command(&server, FOLLOWS).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    // The input stays open, so the first batch is stored while the file has not ended.
    child.stdin.as_mut().unwrap().write_all(rows.as_bytes()).await.unwrap();
    eventually("a batch is stored", async || server.get("/v1/users/star9").await.body["followers"] == 1_000)
        .await;
    child.kill().await.unwrap();

    pipe(&server, FOLLOWS, rows).await.says("2,000 added, 10,000 already there");
    assert_eq!(server.user("star9").await["followers"], 1_200);
}

#[tokio::test]
async fn bad_rows_are_named_and_the_rows_before_the_first_are_stored() {
    let server = TestServer::start().await;
    pipe(&server, FOLLOWS, "a,b\n\nb,c\nc\nc,d\nd,\n")
        .await
        .fails_with("line 4: expected 2 columns")
        .fails_with("also line 6: followee: the cell is empty")
        .fails_with("Stopped at line 4, with 2 added");
    assert_eq!(server.user("c").await["followers"], 1);
    assert_eq!(server.user("c").await["following"], 0);
}

#[tokio::test]
async fn a_row_that_the_server_refuses_is_named_by_its_line_in_the_file() {
    let server = Setup::new().flag("max-follows", 2).start().await;
    server.relate("eve", "blocks", "fay").await;
    // The server notices the block on line 6 first, and the limit on line 5 only without it.
    let rows = "# follows\nada,b\nada,ada\nada,c\nada,d\neve,fay\n";
    pipe(&server, &[FOLLOWS, &["--mutual"]].concat(), rows).await.fails_with("line 5: follower: ");
    assert_eq!(ids(&server.walk("/v1/users/ada/friends").await).len(), 2);

    server.publish("ada", "taken").await;
    let rows = "id,author,text\nnew,ada,\"two\nlines\"\ntaken,ada,other\nlate,ada,x\n";
    pipe(&server, POSTS, rows).await.fails_with("line 4: id: ").fails_with("with 1 added");
    assert_eq!(server.feed("ada").await, ["new", "taken"]);
}

#[tokio::test]
async fn posts_keep_the_order_of_their_rows_and_a_deleted_one_stays_deleted() {
    let server = TestServer::start().await;
    let rows = "author,text,created_at\n7,gm,2020-01-01 09:30:00\n7,gn,1577871000\n7,gm,1577871000000\n7,old,2019-01-01\n";
    pipe(&server, POSTS, rows).await.says("4 added, 0 already there");
    let page = server.page("7", "").await;
    assert_eq!(field(&page, "text"), ["gm", "gn", "gm", "old"]);
    assert_eq!(page["items"][0]["created_at"], "2020-01-01T09:30:00.000000Z");

    server.delete_post(&ids(&page)[1]).await;
    pipe(&server, POSTS, rows).await.says("0 added, 3 already there, 1 deleted earlier");
    assert_eq!(field(&server.page("7", "").await, "text"), ["gm", "gm", "old"]);
}

#[tokio::test]
async fn large_posts_are_cut_into_batches_that_the_server_takes() {
    let server = TestServer::start().await;
    // Escaped, each text is 360 kB, and all of them more than a batch may be.
    let rows: String = (0..100).map(|n| format!("{n},ada,{}\n", "\u{1}".repeat(60_000))).collect();
    pipe(&server, POSTS, format!("id,author,text\n{rows}")).await.says("100 added");
    assert_eq!(server.user("ada").await["posts"], json!(100));
}

#[tokio::test]
async fn nothing_is_stored_until_a_flag_says_which_rows_are_follows() {
    let server = TestServer::start().await;
    let rows = "follower_id,followee_id,status\nada,bob,accepted\ncyd,bob,pending\ndan,bob,rejected\n";
    pipe(&server, FOLLOWS, rows)
        .await
        .fails_with(r#""status" holds "accepted", "pending", "rejected""#)
        .fails_with("--where status=accepted");
    assert_eq!(server.get("/v1/users/bob").await.status, 404);

    let settled = [FOLLOWS, &["--where", "status=accepted"]].concat();
    pipe(&server, &settled, rows)
        .await
        .says("1 added, 0 already there, 0 skipped (self-follows), 2 left out");
    assert_eq!(server.user("bob").await["followers"], 1);
}

#[tokio::test]
async fn a_follow_that_hid_reposts_still_hides_them() {
    let server = TestServer::start().await;
    let rows = "id,account_id,target_account_id,show_reblogs\n1,ada,bob,f\n2,cyd,bob,t\n";
    pipe(&server, FOLLOWS, rows).await.says("2 added");
    pipe(&server, POSTS, "id,account_id,text,reblog_of_id\nfirst,dan,Hi,\nagain,bob,,first\n").await.ok();
    assert_eq!(server.feed("cyd").await, ["again"]);
    assert!(server.feed("ada").await.is_empty());
}
