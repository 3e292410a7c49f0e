//! Rankings in the config file.

use serde_json::json;

use super::{command_with, configured, like, single};
use crate::support::{HOUR, Process, Setup, Storage};

#[tokio::test]
async fn each_feature_singles_out_the_post_that_has_it() {
    let cases = [
        ("age_hours", "oldest"),
        ("reactions", "liked"),
        ("reactions.wow", "wowed"),
        ("comments", "discussed"),
        ("affinity", "dear"),
        ("is_own", "own"),
        ("is_friend", "friend"),
        ("is_repost", "reposter"),
        ("is_seen", "seen"),
        ("kind.\"long-read\"", "writer"),
        ("data.shop.price", "seller"),
        ("data.pinned", "pinner"),
    ];
    let table = |(formula, name)| format!("[rankings.{name}]\nformula = '{formula}'\n");
    let server = configured(&Setup::new(), &cases.map(table).concat()).await;
    server.publish("stranger", "original").await;
    server.publish("r", "own").await;
    single(&server, "oldest", 9 * HOUR, json!({})).await;
    for author in ["liked", "wowed", "discussed", "dear", "friend", "seen"] {
        single(&server, author, HOUR, json!({})).await;
    }
    single(&server, "reposter", HOUR, json!({"repost_of": "original"})).await;
    single(&server, "writer", HOUR, json!({"kind": "long-read"})).await;
    single(&server, "seller", HOUR, json!({"data": {"shop": {"price": 0.5}}})).await;
    single(&server, "pinner", HOUR, json!({"data": {"pinned": true}})).await;
    single(&server, "newest", 0, json!({"data": {"shop": 3, "pinned": "yes"}})).await;
    like(&server, "liked", 2).await;
    server.react("wowed", "wow", "fan").await;
    server.comment("discussed", "fan", "c").await;
    server.react("dear", "like", "r").await;
    server.follow("friend", "r").await;
    server.post("/v1/users/r/seen", json!({"posts": ["seen"]})).await.is(204);
    for (formula, name) in cases {
        assert_eq!(server.page("r", &format!("rank={name}")).await["items"][0]["id"], name, "{formula}");
    }
}

#[tokio::test]
async fn missing_data_is_zero_and_a_score_that_is_no_number_comes_last() {
    let server = configured(&Setup::new(), "rankings.top.formula = 'data.a / (1 - data.b)'").await;
    let posts = [
        ("infinite", json!({"a": 1, "b": 1})),
        ("huge", json!({"a": 1e300})),
        ("text", json!({"a": "7"})),
        ("list", json!([1])),
        ("none", json!(null)),
        ("negative", json!({"a": -2})),
        ("nan", json!({"b": 1})),
    ];
    for ((author, data), age) in posts.iter().zip([9, 8, 3, 4, 5, 2, 1]) {
        single(&server, author, age * HOUR, json!({"data": data})).await;
    }
    assert_eq!(server.feed_with("r", "rank=top&limit=2").await, posts.map(|(author, _)| author));
}

#[tokio::test]
async fn a_bad_ranking_stops_the_start_with_its_place_and_cause() {
    let cases = [
        (
            "rankings.hot.formula = '1 + likes'",
            "rankings.hot.formula: at column 5: there is no feature \"likes\"",
        ),
        (
            "rankings.hot.formula = '(1 + 2'",
            "rankings.hot.formula: at column 7: expected an operator or \")\"",
        ),
        (
            "rankings.hot.formula = '2 * reactions.lik'",
            "rankings.hot.formula: at column 5: \"lik\" is not one of like,",
        ),
        ("rankings.hot.formla = '1'", "unknown field `formla`"),
        ("rankings.hot = 'reactions'", "expected a table with a formula or a scorer"),
        ("[rankings.hot]", "rankings.hot: give a formula or a scorer"),
        ("rankings.hot = {formula = '1', scorer = 'http://127.0.0.1'}", "not both"),
        ("rankings.hot.scorer = 'ftp://me:hunter2@127.0.0.1'", "rankings.hot.scorer: expected a URL"),
        ("rankings.top.deadline = 100", "rankings.top.deadline: expected a duration"),
        ("rankings.top.candidates = 0", "rankings.top.candidates: expected from 8 to 1000"),
        ("rankings.'a b'.formula = '1'", "a name is"),
        ("discover.trending = 5000", "discover: the quotas"),
        (
            "rankings.top.keep_if = '1 + reason.luck'",
            "rankings.top.keep_if: at column 5: \"luck\" is not one of",
        ),
        ("[sources.x]", "sources.x: missing field `url`"),
        ("sources.x.url = 'ftp://me:hunter2@127.0.0.1'", "sources.x.url: expected a URL"),
        ("sources.x = 'http://me:hunter2@127.0.0.1'", "sources: expected a table with a url"),
        ("sources.recent.url = 'http://127.0.0.1'", "sources.recent: a built-in reason has this name"),
        ("sources.'a,b'.url = 'http://127.0.0.1'", "a name is"),
        ("sources.x = {url = 'http://127.0.0.1', deadline = '1m'}", "sources.x.deadline: expected from"),
        ("sources.x = {url = 'http://127.0.0.1', quota = 1900}", "discover: the quotas"),
    ];
    for (toml, cause) in cases {
        let (mut command, storage) = command_with(&Setup::new().on(&Storage::embedded()), toml).await;
        let said = Process::launch(&mut command, &storage).await.err().expect("the server does not start");
        assert!(said.contains(cause) && !said.contains("hunter2"), "{toml}: {said}");
        assert!(!storage.data().exists(), "{toml} left a data folder");
    }
}

#[tokio::test]
async fn every_config_file_in_the_manual_starts_a_server() {
    let manual = [
        include_str!("../../../docs/ranking.md"),
        include_str!("../../../docs/for-you.md"),
        include_str!("../../../docs/recipes.md"),
    ]
    .concat();
    let files: Vec<_> =
        manual.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(files.len() >= 4);
    for toml in files.into_iter().chain([include_str!("../../../examples/scorer/fanline.toml")]) {
        configured(&Setup::new().on(&Storage::embedded()), toml).await.page("r", "rank=top").await;
    }
}
