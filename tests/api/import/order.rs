//! Rows that come before what they refer to.

use crate::{
    cli::pipe,
    support::{TestServer, ids},
};

const COMMENTS: &[&str] = &["import", "comments", "-"];

#[tokio::test]
async fn a_reply_may_come_batches_before_its_parent() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    // The first batch has 10,000 rows. Each of the thread's parents is on the other side of its end.
    let filler: String = (0..10_000).map(|n| format!("f{n},p,cy,Hi,\n")).collect();
    let file = format!(
        "id,post,author,text,parent\nd,p,bo,Hi,c\nb,p,bo,Hi,a\n{filler}e,p,bo,Hi,d\nc,p,bo,Hi,b\na,p,bo,Hi,\n"
    );
    pipe(&server, COMMENTS, file).await.says("10,005 added, 0 already there");
    for (parent, reply) in [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e")] {
        assert_eq!(ids(&server.walk(&format!("/v1/comments/{parent}/replies")).await), [reply]);
    }
}

#[tokio::test]
async fn a_chain_of_quotes_that_is_listed_newest_first_is_stored() {
    let server = TestServer::start().await;
    let quotes: String = (1..=500).rev().map(|n| format!("{n},ada,So,{}\n", n - 1)).collect();
    let file = format!("id,author,text,repost_of\n{quotes}0,ada,Hi,\n");
    pipe(&server, &["import", "posts", "-"], file).await.says("501 added");
    assert_eq!(server.get("/v1/posts/500").await.is(200)["repost_of"]["id"], "499");
}

#[tokio::test]
async fn a_parent_that_never_comes_or_a_circle_is_named_after_the_rest_is_stored() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    let file = "id,post,author,text,parent\nlost,p,bo,Hi,none\nx,p,bo,Hi,y\ny,p,bo,Hi,x\nfine,p,bo,Hi,\n";
    pipe(&server, COMMENTS, file)
        .await
        .fails_with("line 2: reply_to: no such comment")
        .fails_with("line 3: reply_to")
        .fails_with("line 4: reply_to")
        .fails_with("with 1 added");

    let file = "id,post,author,text,parent\nb,p,bo,Hi,a\na,p,bo,Hi,\nc,gone,bo,Hi,\nd,p,bo,Hi,\n";
    pipe(&server, COMMENTS, file).await.fails_with("line 4: post: no such post");
    assert_eq!(ids(&server.walk("/v1/posts/p/comments").await), ["fine", "a", "b"]);
}
