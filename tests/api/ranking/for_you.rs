//! The blend of followed and recommended posts, and walks that go on to the true end.

use fanline_feeds::feed::cursor::Signer;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{after, configured, discover::PATIENT, fill, likes, recommended, sorted};
use crate::support::{Client, DAY, HOUR, Setup, Storage, TestServer, ago, field, ids};

/// `PREFIX0` and on, each by an author of its own whom nobody follows.
async fn strangers(server: &Client, prefix: &str, count: usize) -> Vec<String> {
    let names: Vec<_> = (0..count).map(|n| format!("{prefix}{n}")).collect();
    server
        .batch("posts", names.iter().map(|id| json!({"id": id, "author": id, "created_at": ago(DAY)})))
        .await;
    names
}

fn count_recommended(page: &Value) -> usize {
    field(page, "reason").iter().filter(|reason| *reason != "following").count()
}

#[tokio::test]
async fn recommended_posts_have_their_share_until_a_part_runs_out() {
    let server = configured(&Setup::new(), PATIENT).await;
    for author in ["a", "b", "c", "d"] {
        fill(&server, author, 10, HOUR).await;
    }
    let (others, home) = (strangers(&server, "s", 30).await, server.feed("r").await);
    let both = sorted([others.clone(), home.clone()].concat());
    let cases: [(_, &[usize], _); 5] = [
        ("", &[6, 6, 8, 10], both.clone()),
        ("recommended=0.05", &[1, 1, 18, 10], both.clone()),
        ("recommended=0.75", &[15, 15, 0, 0], both),
        ("recommended=0", &[0, 0], sorted(home)),
        ("recommended=1", &[20, 10], sorted(others)),
    ];
    for (query, counts, posts) in cases {
        let pages = server.as_reader("r").pages(&format!("/v1/users/r/for-you?{query}")).await;
        assert_eq!(pages.iter().map(count_recommended).collect::<Vec<_>>(), counts, "{query}");
        assert_eq!(sorted(pages.iter().flat_map(ids).collect()), posts, "{query}");
    }
    let singly = server.walk("/v1/users/r/for-you?limit=1").await;
    assert_eq!(ids(&singly), recommended(&server, "r", "for-you").await);
}

#[tokio::test]
async fn parameters_that_do_not_fit_are_refused_by_name() {
    let server = TestServer::start().await;
    for share in ["-0.1", "1.5", "NaN", "inf", "half", ""] {
        server.get(&format!("/v1/users/r/for-you?recommended={share}")).await.bad_input("recommended");
    }
    for (path, name) in [
        ("discover?recommended=1", "recommended"),
        ("feed?rank=top&recommended=1", "recommended"),
        ("feed?reasons=recent", "reasons"),
        ("discover?reasons=recent,luck", "\"luck\" is not one of"),
        ("for-you?reasons=", "reasons"),
        ("feed?explain=true", "explain"),
        ("for-you?at=p", "at"),
    ] {
        server.get(&format!("/v1/users/r/{path}")).await.bad_input(name);
    }
}

#[tokio::test]
async fn a_post_that_a_followed_user_has_reposted_is_not_also_recommended() {
    let server = configured(&Setup::new(), PATIENT).await;
    strangers(&server, "s", 2).await;
    server.follow("r", "pal").await;
    server.repost("pal", "repost", "s0").await;
    assert_eq!(recommended(&server, "r", "for-you").await, ["repost", "s1"]);
}

#[tokio::test]
async fn following_or_unfollowing_during_a_walk_repeats_nothing() {
    let server = configured(&Setup::new(), &format!("rankings.personal.candidates = 8\n{PATIENT}")).await;
    for author in ["a", "b", "c", "d", "e", "left"] {
        fill(&server, author, 8, HOUR).await;
    }
    let others = strangers(&server, "s", 60).await;
    let path = "/v1/users/r/for-you?recommended=0.5&limit=14";
    let mut pages = vec![server.get(path).await.is(200)];
    assert!(field(&pages[0], "author").contains(&"left".into()));
    server.unfollow("r", "left").await;
    while let Some(page) = pages.last().filter(|page| page["next"].is_string()) {
        for author in field(page, "author").iter().filter(|author| others.contains(author)) {
            server.follow("r", author).await;
        }
        pages.push(server.get(&after(path, page)).await.is(200));
    }
    let mut shown = pages.iter().flat_map(ids).collect::<Vec<_>>();
    shown.retain(|id| !id.starts_with("left") || ids(&pages[0]).contains(id));
    let of_left = ids(&pages[0]).into_iter().filter(|id| id.starts_with("left"));
    let kept =
        ["a", "b", "c", "d", "e"].iter().flat_map(|author| (0..8).map(move |n| format!("{author}{n}")));
    assert_eq!(sorted(shown), sorted(kept.chain(of_left).chain(others).collect()));
}

/// Two nodes where they can share a database, and cursors that carry their windows: with no Redis, or one that is down.
#[tokio::test]
async fn a_long_walk_gives_every_post_once_in_short_cursors_on_any_node_while_likes_arrive() {
    let hangs_up = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut storage = Storage::fresh().await;
    storage.redis =
        storage.database_url().is_none().then(|| format!("redis://{}", hangs_up.local_addr().unwrap()));
    tokio::spawn(async move { while hangs_up.accept().await.is_ok() {} });
    let mut nodes = vec![configured(&Setup::new().on(&storage), PATIENT).await];
    if storage.database_url().is_some() {
        nodes.push(configured(&Setup::new().on(&storage), PATIENT).await);
    }
    let (server, others) = (&nodes[0], strangers(&nodes[0], "s", 1_500).await);
    for author in 0..20 {
        fill(server, &format!("a{author}-"), 25, HOUR).await;
    }
    likes(server, "r", ["a0-0"]).await;
    for fan in 0..6 {
        let oldest = others[fan * 200..][..200].iter().map(String::as_str);
        likes(server, &format!("fan{fan}"), oldest.chain(["a0-0"])).await;
    }
    for (feed, home) in [("discover", vec![]), ("for-you", server.feed_with("r", "limit=200").await)] {
        let path = format!("/v1/users/r/{feed}?limit=100");
        let mut pages = vec![server.get(&path).await.is(200)];
        while let Some(page) = pages.last().filter(|page| page["next"].is_string()) {
            assert!(
                page["next"].to_string().len() < 7_000 && page["degraded"] == false && ids(page).len() == 100
            );
            likes(
                server,
                &format!("late{}", pages.len()),
                ids(page).iter().map(String::as_str).chain(["a0-0"]),
            )
            .await;
            pages.push(nodes[pages.len() % nodes.len()].get(&after(&path, page)).await.is(200));
        }
        let personal =
            pages.iter().flat_map(|page| field(page, "reason")).filter(|it| it == "liked_by_similar");
        assert!(personal.count() > 120, "{feed} was personal for one window only");
        assert_eq!(sorted(pages.iter().flat_map(ids).collect()), sorted([others.clone(), home].concat()));
    }
}

#[tokio::test]
async fn a_long_run_of_posts_that_cannot_be_recommended_does_not_hold_up_the_followed_ones() {
    let server = configured(&Setup::new(), PATIENT).await;
    server.put_json("/v1/groups/park", json!({"visibility": "public"})).await.is(200);
    server.put("/v1/groups/park/members/far").await.is(204);
    server.publish_with("far", "deep", json!({"group": "park"})).await;
    server.batch("posts", (0..4_500).map(|_| json!({"author": "muted"}))).await;
    server.relate("r", "mutes", "muted").await;
    fill(&server, "a", 30, HOUR).await;
    let pages = server.pages("/v1/users/r/for-you").await;
    assert_eq!((ids(&pages[0]).len(), count_recommended(&pages[0])), (20, 0));
    assert_eq!(pages.iter().map(count_recommended).sum::<usize>(), 1);
    assert_eq!(pages.iter().flat_map(ids).count(), 31);
}

#[tokio::test]
async fn a_ranked_cursor_of_the_last_release_is_a_410() {
    let server = TestServer::start().await;
    let signer = Signer::new(&server.engine().store.installation.cursor_secret);
    // The first kind of cursor, with a stored window, no used entries and an empty trail.
    let state = (0u8, 0u8, 7u128, [0u8; 12]);
    for (feed, path) in
        [("home", "feed?rank=top&"), ("discover", "discover?"), ("discover", "discover?rank=top&")]
    {
        let cursor = signer.sign(&["ranked", feed, "r", "top"], &state);
        assert_eq!(
            server.get(&format!("/v1/users/r/{path}cursor={cursor}")).await.problem(410),
            "cursor_expired"
        );
    }
}
