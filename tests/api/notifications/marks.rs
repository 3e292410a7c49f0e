//! Seen, read, and the settings.

use super::*;

#[tokio::test]
async fn marks_are_separate_reach_only_as_far_as_their_page_and_never_go_back() {
    let server = start().await;
    let before = page(&server, "").await;
    server.react("p", "like", "bo").await;
    server.comment("p", "bo", "c").await;
    let shown = page(&server, "limit=1").await;
    server.follow("bo", "ada").await;
    mark(&server, "seen", json!({"head": shown["head"]})).await;
    assert_eq!(badge(&server).await, [1, 3]);
    mark(&server, "read", json!({"ids": [list(&server, "ada").await[0]["id"], "unknown"]})).await;
    assert_eq!(badge(&server).await, [1, 2]);
    mark(&server, "read", json!({"head": shown["head"]})).await;
    for name in ["seen", "read"] {
        mark(&server, name, json!({"head": before["head"]})).await;
    }
    assert_eq!(badge(&server.restart().await.client).await, [1, 0]);
}

#[tokio::test]
async fn ids_with_a_head_leave_unread_an_actor_whom_the_page_did_not_show() {
    let server = start().await;
    server.react("p", "like", "bo").await;
    let shown = page(&server, "").await;
    server.react("p", "like", "cy").await;
    let as_shown = json!({"ids": ids(&shown), "head": shown["head"]});
    mark(&server, "read", as_shown.clone()).await;
    assert_eq!(badge(&server).await, [1, 1]);
    unlike(&server, "p", "cy").await;
    assert_eq!(badge(&server).await, [1, 0]);

    server.react("p", "like", "cy").await;
    mark(&server, "read", json!({"ids": ids(&shown)})).await;
    mark(&server, "read", as_shown).await;
    assert_eq!(badge(&server).await, [1, 0]);
}

#[tokio::test]
async fn undoing_and_redoing_changes_nothing_but_a_new_actor_lights_the_badge() {
    let server = start().await;
    for user in ["bo", "cy"] {
        server.react("p", "like", user).await;
        server.follow(user, "ada").await;
        server.repost(user, user, "p").await;
    }
    mention(&server, "bo", "m").await;
    mark_all(&server).await;
    let before = list(&server, "ada").await;

    unlike(&server, "p", "bo").await;
    server.unfollow("bo", "ada").await;
    server.delete_post("bo").await;
    server.patch("/v1/posts/m", json!({"mentions": []})).await.is(200);
    assert_eq!(told(&server, "ada").await, ["repost p: cy", "follow: cy", "reaction p: cy"]);
    server.patch("/v1/posts/m", json!({"mentions": ["ada"]})).await.is(200);
    server.react("p", "love", "bo").await;
    server.react("p", "wow", "cy").await;
    server.follow("bo", "ada").await;
    server.repost("bo", "again", "p").await;
    assert_eq!(list(&server, "ada").await, before);

    server.react("p", "like", "di").await;
    assert_has(&list(&server, "ada").await[0], json!({"id": before[3]["id"], "actors": ["di", "cy", "bo"]}));
    assert_eq!(badge(&server).await, [1, 1]);
    server.relate("ada", "mutes", "di").await;
    assert_eq!(list(&server, "ada").await, before);
}

#[tokio::test]
async fn another_users_ids_and_heads_mark_nothing() {
    let server = start().await;
    server.publish_with("cy", "m", json!({"mentions": ["ada", "bo"]})).await;
    let bos = server.get("/v1/users/bo/notifications").await.is(200);
    for name in ["seen", "read"] {
        server.post(&format!("{ADAS}/{name}"), json!({"head": bos["head"]})).await.bad_input("head");
    }
    let adas = page(&server, "").await;
    server.post("/v1/users/cy/notifications/read", json!({"ids": ids(&adas)})).await.is(204);
    server.post("/v1/users/bo/notifications/read", json!({"ids": ids(&bos)})).await.is(204);
    assert_eq!(badge(&server).await, [1, 1]);
}

#[tokio::test]
async fn settings_apply_to_what_came_before_and_a_put_changes_only_what_it_names() {
    let server = start().await;
    server.follow("ada", "bo").await;
    for user in ["bo", "cy"] {
        server.follow(user, "ada").await;
    }
    server.react("p", "like", "bo").await;
    server.publish_with("bo", "q", json!({"repost_of": "p", "text": "Look"})).await;
    server.post("/v1/notifications", json!({"to": ["ada"], "kind": "prize"})).await.is(201);
    let all = list(&server, "ada").await;
    let defaults = json!({"off": [], "muted_posts": [], "from": "everyone"});
    assert_eq!(server.get(&format!("{ADAS}/settings")).await.is(200), defaults);

    set(&server, json!({"muted_posts": ["p"]})).await;
    assert_eq!(told(&server, "ada").await, ["prize: ", "follow: cy bo"]);
    set(&server, json!({"from": "following"})).await;
    assert_eq!(told(&server, "ada").await, ["prize: ", "follow: bo"]);
    let answer = set(&server, json!({"off": ["prize"]})).await;
    assert_eq!(answer, json!({"off": ["prize"], "muted_posts": ["p"], "from": "following"}));
    assert_eq!(told(&server, "ada").await, ["follow: bo"]);
    set(&server, defaults).await;
    assert_eq!(list(&server, "ada").await, all);
}
