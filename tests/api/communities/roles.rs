//! What each token may do in a group.

use serde_json::{Value, json};

use super::{NOTHING, assert_has, delete_twice, group, listed, put_twice, sorted, twice};
use crate::support::TestServer;

/// Each member of `club` is named for their role, and has a twin of the same role.
async fn club(settings: Value) -> TestServer {
    let server = TestServer::start().await;
    group(&server, "club", settings, &[]).await;
    let twins = |role: &str| {
        [role.to_owned(), format!("{role}2")].map(|user| json!({"group": "club", "user": user, "role": role}))
    };
    server.batch("members", ["owner", "moderator", "member"].into_iter().flat_map(twins)).await;
    server
}

#[tokio::test]
async fn a_token_joins_only_as_the_group_allows() {
    let server = club(json!({})).await;
    let (eve, moderator) = (server.as_user("eve"), server.as_user("moderator"));
    let path = "/v1/groups/club/members/eve";
    eve.put(path).await.problem(404);
    server.put_json("/v1/groups/club", json!({"visibility": "public"})).await.is(200);
    eve.put(path).await.problem(403);
    server.as_user("owner").put(path).await.problem(403);

    server.put_json("/v1/groups/club", json!({"visibility": "private", "join": "request"})).await.is(200);
    for ender in [&eve, &moderator] {
        assert_eq!(twice(&eve, "PUT", path, Value::Null, 202).await, json!({"state": "requested"}));
        assert_eq!(moderator.walk("/v1/groups/club/requests").await, json!([{"id": "eve", "role": null}]));
        assert_eq!(listed(&eve, "/v1/users/eve/groups").await, NOTHING);
        eve.get("/v1/groups/club/posts").await.problem(404);
        delete_twice(ender, path).await;
        assert_eq!(listed(&moderator, "/v1/groups/club/requests").await, NOTHING);
    }
    // Nobody is made a member who has not asked.
    moderator.put(path).await.problem(403);
    eve.put(path).await.is(202);
    server.as_user("member").put(path).await.problem(403);
    put_twice(&moderator, path).await;
    put_twice(&eve, path).await;
    assert_eq!(listed(&moderator, "/v1/groups/club/requests").await, NOTHING);
    assert_has(&eve.get("/v1/groups/club").await.is(200), json!({"role": "member", "members": 7}));

    server.put_json("/v1/groups/club", json!({"join": "open"})).await.is(200);
    let (cy, path) = (server.as_user("cy"), "/v1/groups/club/members/cy");
    cy.put_json(path, json!({"role": "owner"})).await.problem(403);
    put_twice(&cy, path).await;
    assert_has(&cy.get("/v1/groups/club").await.is(200), json!({"role": "member", "members": 8}));
}

#[tokio::test]
async fn each_power_belongs_to_one_role_and_those_above_it() {
    let server = club(json!({"visibility": "public"})).await;
    server.publish_with("member2", "p", json!({"group": "club"})).await;
    server.comment("p", "member2", "c").await;
    let roles = ["outsider", "member", "moderator", "owner"];
    let powers = [
        ("member", "POST", "/v1/posts", json!({"group": "club"})),
        ("moderator", "GET", "/v1/groups/club/requests", Value::Null),
        ("moderator", "DELETE", "/v1/comments/c", Value::Null),
        ("moderator", "DELETE", "/v1/posts/p", Value::Null),
        ("moderator", "DELETE", "/v1/groups/club/members/member2", Value::Null),
        ("owner", "PUT", "/v1/groups/club/members/moderator2", json!({"role": "owner"})),
        ("owner", "PUT", "/v1/groups/club/members/moderator2", json!({"role": "moderator"})),
        ("owner", "DELETE", "/v1/groups/club/members/moderator2", Value::Null),
        ("owner", "DELETE", "/v1/groups/club/members/owner2", Value::Null),
        ("owner", "PUT", "/v1/groups/club", json!({"name": "Renamed"})),
        ("owner", "DELETE", "/v1/groups/club", Value::Null),
    ];
    for (least, method, path, mut body) in powers {
        for role in roles {
            if method == "POST" {
                body["author"] = role.into();
            }
            let reply = server.as_user(role).call(method, path, body.clone()).await;
            if role == least {
                reply.ok();
                break;
            }
            assert_eq!(reply.status, 403, "by {role}: {reply}");
        }
    }
    server.get("/v1/groups/club").await.problem(404);
    server.as_user("owner").delete("/v1/groups/club").await.is(204);
}

#[tokio::test]
async fn no_role_lets_a_token_promote_itself_or_act_for_another() {
    let server = club(json!({})).await;
    server.publish_with("member", "p", json!({"group": "club"})).await;
    server.comment("p", "member", "c").await;
    server.publish("member", "outside").await;
    for (user, role) in [("member", "moderator"), ("moderator", "owner")] {
        let path = format!("/v1/groups/club/members/{user}");
        server.as_user(user).put_json(&path, json!({"role": role})).await.problem(403);
    }
    let owner = server.as_user("owner");
    owner.patch("/v1/posts/p", json!({"text": "Changed"})).await.problem(403);
    owner.patch("/v1/comments/c", json!({"text": "Changed"})).await.problem(403);
    owner.delete("/v1/posts/outside").await.problem(403);
    owner.put_json("/v1/groups/club/members/member", json!({"home": false})).await.problem(403);
    owner.get("/v1/users/member/groups").await.problem(403);
}

#[tokio::test]
async fn who_may_post_binds_the_key_too_but_not_a_batch_or_a_retry() {
    let server = club(json!({})).await;
    let post = |author: &str| json!({"id": author, "author": author, "group": "club"});
    server.post("/v1/posts", post("outsider")).await.problem(403);
    server.post("/v1/posts", post("member")).await.is(201);
    server.put_json("/v1/groups/club", json!({"posting": "moderators"})).await.is(200);
    server.post("/v1/posts", post("member2")).await.problem(403);
    server.post("/v1/posts", post("member")).await.is(200);
    for author in ["moderator", "owner"] {
        server.post("/v1/posts", post(author)).await.is(201);
    }
    server.batch("posts", [post("outsider")]).await;
    server.as_user("member").comment("owner", "member", "member:c").await;
    assert_eq!(sorted(&server, "/v1/groups/club/posts").await, ["member", "moderator", "outsider", "owner"]);
}

#[tokio::test]
async fn a_token_makes_a_group_only_under_an_id_of_its_own_and_becomes_the_owner() {
    let server = TestServer::start().await;
    let ada = server.as_user("ada");
    for id in ["club", "bo:club", "ada:b:club"] {
        let reply = ada.put_json(&format!("/v1/groups/{id}"), json!({})).await;
        assert!(matches!(reply.status, 403 | 404), "{reply}");
        server.get(&format!("/v1/groups/{id}")).await.problem(404);
    }
    server.as_reader("ada").put_json("/v1/groups/ada:club", json!({})).await.problem(403);
    let made = twice(&ada, "PUT", "/v1/groups/ada:club", json!({"visibility": "public"}), 200).await;
    assert_has(&made, json!({"role": "owner", "members": 1}));

    // The id gives no power once the role is gone.
    server.delete("/v1/groups/ada:club/members/ada").await.is(204);
    ada.put_json("/v1/groups/ada:club", json!({"name": "Mine again"})).await.problem(403);
    assert_has(&server.get("/v1/groups/ada:club").await.is(200), json!({"name": null, "members": 0}));
}
