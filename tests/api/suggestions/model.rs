use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use crate::support::{
    TestServer, field, ids,
    model::{Model, Pair, Post, Reaction},
    seeds,
};

const USERS: usize = 24;

/// The same random network in the server and in the model.
async fn random_network(server: &TestServer, users: &[String], rng: &mut StdRng) -> Model {
    let mut pairs = |count: usize| -> Vec<Pair> {
        let mut user = || users[rng.random_range(0..USERS)].clone();
        BTreeSet::from_iter((0..count).map(|_| (user(), user())).filter(|pair| pair.0 != pair.1))
            .into_iter()
            .collect()
    };
    let (follows, likes) = (pairs(220), pairs(20));
    let mut model = Model { follows, blocks: pairs(12), mutes: pairs(12), ..Model::default() };
    let post = |user: &String| Post { id: user.clone(), author: user.clone(), ..Post::default() };
    model.posts = users.iter().map(post).collect();
    model.reactions =
        likes.iter().cloned().map(|(user, target)| Reaction { target, user, kind: "like".into() }).collect();
    let list = |pairs: &[Pair], [first, second]: [&str; 2]| {
        Vec::from_iter(pairs.iter().map(|pair| json!({first: pair.0, second: pair.1})))
    };
    let batch = json!({
        "follows": list(&model.follows, ["follower", "followee"]),
        "posts": Vec::from_iter(users.iter().map(|user| json!({"id": user, "author": user}))),
        "reactions": Vec::from_iter(likes.iter().map(|(user, post)| json!({"user": user, "post": post, "kind": "like"}))),
        "blocks": list(&model.blocks, ["blocker", "blocked"]),
        "mutes": list(&model.mutes, ["muter", "muted"]),
    });
    server.post("/v1/batch", batch).await.is(200);
    model.follows = model.follows.iter().filter(|pair| !model.blocked(&pair.0, &pair.1)).cloned().collect();
    for user in users {
        let profile = match rng.random_range(0..10) {
            0 => json!({"private": true, "public_follows": true}),
            1 => json!({"public_follows": false}),
            2 | 3 => json!({"public_follows": true}),
            _ => continue,
        };
        server.put_json(&format!("/v1/users/{user}"), profile.clone()).await.is(200);
        model.profiles.insert(user.clone(), profile);
    }
    model
}

#[tokio::test]
async fn the_users_their_reasons_and_their_order_are_the_naive_models() {
    let mut reasons = BTreeSet::new();
    for seed in seeds(3) {
        let (server, users) =
            (TestServer::start().await, Vec::from_iter((0..USERS).map(|n| format!("u{n}"))));
        let model = random_network(&server, &users, &mut StdRng::seed_from_u64(seed)).await;
        for (reader, is_key) in users.iter().flat_map(|reader| [(reader, true), (reader, false)]) {
            let caller = if is_key { server.client.clone() } else { server.as_reader(reader) };
            let walk = caller.walk(&format!("/v1/users/{reader}/suggestions?limit=9")).await;
            let mut expected = model.suggestions(reader, &users, is_key);
            for (user, reason) in ids(&walk).into_iter().zip(field(&walk, "reason")) {
                let context =
                    format!("seed {seed}, {reader}, key {is_key}: {user} in {walk}, and not {expected:?}");
                let next = expected
                    .swap_remove(expected.iter().position(|other| other.user == user).expect(&context));
                assert!(
                    next.reason == reason && expected.iter().all(|later| later.score < next.score + 1e-9),
                    "{context}"
                );
                reasons.insert(reason);
            }
            assert!(expected.is_empty(), "seed {seed}, {reader}, key {is_key}: {walk} lacks {expected:?}");
        }
    }
    assert_eq!(reasons.len(), 4, "{reasons:?}");
}
