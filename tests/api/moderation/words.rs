use serde_json::json;

use crate::support::{DAY, SECOND, TestServer, ago, encode, eventually, field, ids, now, time};

#[tokio::test]
async fn a_muted_word_leaves_out_others_posts_that_have_it_whole_or_as_a_topic_or_in_what_they_show() {
    let server = TestServer::start().await;
    server.follow("ada", "bo").await;
    for word in ["Cat", "#Straße", "猫", "new york"] {
        server.as_user("ada").put(&format!("/v1/users/ada/muted-words/{}", encode(word))).await.is(204);
    }
    let long = format!("{} cat", "word ".repeat(2000));
    for (n, text) in ["My CAT's bowl", "STRASSE", "私は猫が好き", "In New\nYork", &long].iter().enumerate()
    {
        server.publish_with("bo", &format!("muted{n}"), json!({"text": text, "mentions": ["ada"]})).await;
    }
    server.publish_with("bo", "topic", json!({"topics": ["CAT"]})).await;
    server.publish_with("far", "original", json!({"text": "cat"})).await;
    server.repost("bo", "repost", "original").await;
    server.publish_with("bo", "quote", json!({"repost_of": "original", "text": "Look"})).await;
    server.publish_with("bo", "kept", json!({"text": "Cats concatenate in York"})).await;
    server.publish_with("ada", "own", json!({"text": "cat"})).await;

    assert_eq!(server.feed("ada").await, ["own", "kept"]);
    assert_eq!(server.feed_reason("ada", "quote").await, "muted_word");
    for path in ["users/ada/notifications", "users/ada/discover", "topics?viewer=ada"] {
        assert_eq!(server.walk(&format!("/v1/{path}")).await, json!([]), "{path}");
    }
    assert_eq!(ids(&server.walk("/v1/users/bo/posts?viewer=ada").await).len(), 9);
    assert_eq!(
        ids(&server.walk("/v1/users/ada/muted-words?limit=3").await),
        ["cat", "new york", "strasse", "猫"]
    );
    server.assert_check_agrees("ada").await;

    server.patch("/v1/posts/kept", json!({"text": "One cat"})).await.is(200);
    server.delete("/v1/users/ada/muted-words/STRASSE").await.is(204);
    assert_eq!(server.feed("ada").await, ["own", "muted1"]);
}

#[tokio::test]
async fn a_mute_ends_by_itself_at_its_time_and_a_synced_client_is_told() {
    let server = TestServer::start().await;
    server.follow("ada", "bo").await;
    server.publish_with("bo", "p", json!({"text": "cat"})).await;
    let (path, later) = ("/v1/users/ada/muted-words/cat", time(now() + DAY));
    server.put_json(path, json!({"until": later})).await.is(204);
    assert_eq!(field(&server.walk("/v1/users/ada/muted-words").await, "until"), [later]);
    assert_eq!(server.feed("ada").await, [""; 0]);

    // On a slow machine that time may have passed already, which is refused.
    let soon = async || server.put_json(path, json!({"until": time(now() + SECOND)})).await.succeeded();
    eventually("the mute is shortened", soon).await;
    let page = server.page("ada", "").await;
    let changes = format!("/v1/users/ada/feed/changes?since={}", encode(page["head"].as_str().unwrap()));
    let is_told = async || !ids(&page).is_empty() || server.get(&changes).await.is(200)["reset"] == true;
    eventually("the client is told", is_told).await;
    assert_eq!(server.feed("ada").await, ["p"]);
    assert_eq!(server.walk("/v1/users/ada/muted-words").await, json!([]));
}

#[tokio::test]
async fn a_bad_word_a_past_time_and_one_word_too_many_are_refused() {
    let server = TestServer::start().await;
    for word in ["%23", "%20", &"a".repeat(256)] {
        server.put(&format!("/v1/users/ada/muted-words/{word}")).await.bad_input("word");
    }
    server.put_json("/v1/users/ada/muted-words/cat", json!({"until": ago(DAY)})).await.bad_input("until");
    server.batch("muted_words", (0..500).map(|n| json!({"user": "ada", "word": format!("w{n}")}))).await;
    assert_eq!(server.put("/v1/users/ada/muted-words/cat").await.problem(422), "limit_reached");
    server.put("/v1/users/ada/muted-words/W7").await.is(204);
    let again = json!({"muted_words": [{"user": "ada", "word": "W8"}, {"user": "bo", "word": "old", "until": ago(DAY)}]});
    assert_eq!(
        server.post("/v1/batch", again).await.is(200)["muted_words"],
        json!({"added": 0, "skipped": 2})
    );
    let second = TestServer::start().await;
    second.call_raw("POST", "/v1/dump", server.get("/v1/dump").await.text).await.is(200);
    assert_eq!(ids(&second.walk("/v1/users/ada/muted-words?limit=200").await).len(), 500);
    server.delete("/v1/users/ada").await.is(204);
    server.erase().await;
    assert!(!server.get("/v1/dump").await.text.contains("\"w7\""));
}
