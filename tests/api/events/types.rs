//! What each write makes.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Setup, TestServer};

/// A request, as `[USER:]METHOD PATH [BODY]`, and its events, as a type and its ids.
const STEPS: &[(&str, &[&str])] = &[
    (r#"PUT users/ada {"name":"Ada"}"#, &["user.created user=ada", "user.updated user=ada"]),
    ("PUT users/bo/following/ada", &["user.created user=bo", "follow.added follower=bo followee=ada"]),
    ("PUT users/bo/following/ada", &[]),
    (r#"PUT users/bo/following/ada {"reposts":false}"#, &["follow.updated follower=bo followee=ada"]),
    (
        r#"POST posts {"id":"p","author":"ada","text":"Hi"}"#,
        &["post.created post=p author=ada group= repost_of="],
    ),
    (r#"POST posts {"id":"p","author":"ada","text":"Hi"}"#, &[]),
    (
        r#"POST posts {"id":"r","author":"bo","repost_of":"p"}"#,
        &["post.created post=r author=bo group= repost_of=p"],
    ),
    (r#"PATCH posts/p {"text":"Hello"}"#, &["post.updated post=p author=ada"]),
    (r#"PATCH posts/p {"created_at":"2020-01-01T00:00:00Z"}"#, &["post.updated post=p author=ada"]),
    ("PUT posts/p/reactions/like/bo", &["reaction.added post=p user=bo kind=like"]),
    ("PUT posts/p/reactions/like/bo", &[]),
    ("DELETE posts/p/reactions/like/bo", &["reaction.removed post=p user=bo kind=like"]),
    ("DELETE posts/p/reactions/like/bo", &[]),
    (
        r#"POST posts/p/comments {"id":"c","author":"bo","text":"A"}"#,
        &["comment.created comment=c post=p author=bo reply_to="],
    ),
    (
        r#"POST posts/p/comments {"id":"d","author":"ada","text":"B","reply_to":"c"}"#,
        &["comment.created comment=d post=p author=ada reply_to=c"],
    ),
    (r#"PATCH comments/c {"text":"C"}"#, &["comment.updated comment=c post=p author=bo"]),
    ("PUT comments/c/reactions/love/ada", &["comment_reaction.added comment=c user=ada kind=love"]),
    ("DELETE comments/c/reactions/love/ada", &["comment_reaction.removed comment=c user=ada kind=love"]),
    (
        r#"PATCH comments/c {"hidden":true}"#,
        &["comment.updated comment=c post=p author=bo", "comment.hidden comment=c post=p author=bo"],
    ),
    (
        r#"PATCH comments/c {"hidden":false}"#,
        &["comment.updated comment=c post=p author=bo", "comment.restored comment=c post=p author=bo"],
    ),
    (
        r#"PATCH posts/p {"hidden":true}"#,
        &["post.updated post=p author=ada", "post.hidden post=p author=ada"],
    ),
    (
        r#"PATCH posts/p {"hidden":false}"#,
        &["post.updated post=p author=ada", "post.restored post=p author=ada"],
    ),
    (r#"PUT users/bo {"suspended":true}"#, &["user.updated user=bo", "user.suspended user=bo"]),
    (r#"PUT users/bo {"suspended":false}"#, &["user.updated user=bo", "user.unsuspended user=bo"]),
    ("PUT users/bo/muted-words/cat", &["muted_words.updated user=bo"]),
    ("DELETE users/bo/muted-words/cat", &["muted_words.updated user=bo"]),
    (
        r#"bo:POST reports {"id":"bo:1","post":"p"}"#,
        &["report.created report=bo:1 reporter=bo post=p comment= user="],
    ),
    (r#"PATCH reports/bo:1 {"state":"closed"}"#, &["report.updated report=bo:1"]),
    ("DELETE comments/d", &["comment.deleted comment=d post=p author=ada"]),
    ("PUT users/bo/bookmarks/p", &["bookmark.added user=bo post=p"]),
    ("DELETE users/bo/bookmarks/p", &["bookmark.removed user=bo post=p"]),
    ("PUT users/bo/less/p", &["less.added user=bo post=p"]),
    ("DELETE users/bo/less/p", &["less.removed user=bo post=p"]),
    (r#"POST users/bo/seen {"posts":["p"]}"#, &[]),
    (r#"PUT users/bo/marker {"post":"p"}"#, &[]),
    ("DELETE posts/r", &["post.deleted post=r author=bo"]),
    ("PUT users/bo/bookmarks/p", &["bookmark.added user=bo post=p"]),
    ("PUT posts/p/reactions/wow/bo", &["reaction.added post=p user=bo kind=wow"]),
    ("DELETE posts/p", &["post.deleted post=p author=ada"]),
    ("PUT users/ada/mutes/bo", &["mute.added muter=ada muted=bo"]),
    ("DELETE users/ada/mutes/bo", &["mute.removed muter=ada muted=bo"]),
    (
        "PUT users/ada/blocks/bo",
        &["block.added blocker=ada blocked=bo", "follow.removed follower=bo followee=ada"],
    ),
    ("DELETE users/ada/blocks/bo", &["block.removed blocker=ada blocked=bo"]),
    (r#"PUT users/ada {"private":true}"#, &["user.updated user=ada"]),
    ("PUT users/bo/following/ada", &["follow.requested follower=bo followee=ada"]),
    (
        "PUT users/ada/requests/bo",
        &["follow.request_removed follower=bo followee=ada", "follow.added follower=bo followee=ada"],
    ),
    (r#"PUT groups/g {"join":"request","visibility":"public"}"#, &["group.created group=g"]),
    (r#"PUT groups/g {"name":"G"}"#, &["group.updated group=g"]),
    ("bo:PUT groups/g/members/bo", &["member.requested user=bo group=g"]),
    ("PUT groups/g/members/bo", &["member.request_removed user=bo group=g", "member.added user=bo group=g"]),
    (r#"PUT groups/g/members/bo {"role":"moderator"}"#, &["member.updated user=bo group=g"]),
    (
        r#"POST posts {"id":"q","author":"bo","group":"g"}"#,
        &["post.created post=q author=bo group=g repost_of="],
    ),
    ("DELETE groups/g/members/bo", &["member.removed user=bo group=g"]),
    ("PUT groups/g/members/ada", &["member.added user=ada group=g"]),
    ("DELETE groups/g", &["group.deleted group=g", "post.deleted post=q author=bo"]),
    ("PUT users/bo/topics/%23Rust", &["topic.followed user=bo topic=rust"]),
    ("DELETE users/bo/topics/RUST", &["topic.unfollowed user=bo topic=rust"]),
    (r#"PUT users/bo/lists/l {"name":"L"}"#, &["list.updated owner=bo list=l"]),
    ("PUT users/bo/lists/l/users/ada", &["list.updated owner=bo list=l"]),
    ("DELETE users/bo/lists/l/users/ada", &["list.updated owner=bo list=l"]),
    ("DELETE users/bo/lists/l", &["list.deleted owner=bo list=l"]),
    ("DELETE users/bo/tokens", &["user.tokens_ended user=bo"]),
    (
        r#"POST batch {"posts":[{"id":"b","author":"bo"}]}"#,
        &["post.created post=b author=bo group= repost_of="],
    ),
    (
        "DELETE users/bo",
        &["user.erased user=bo", "post.deleted post=b author=bo", "follow.removed follower=bo followee=ada"],
    ),
];

/// The event without its `id` and `at`.
fn bare(event: &Value) -> String {
    let mut fields = event.as_object().unwrap().clone();
    assert!(fields.remove("id").is_some() && fields.remove("at").is_some(), "{event}");
    fields.sort_keys();
    Value::Object(fields).to_string()
}

fn written_out(short: &str) -> String {
    let (kind, ids) = short.split_once(' ').unwrap_or((short, ""));
    let mut event = json!({"id": "", "at": "", "type": kind});
    for (name, id) in ids.split(' ').filter_map(|pair| pair.split_once('=')) {
        event[name] = Some(id).filter(|id| !id.is_empty()).into();
    }
    bare(&event)
}

#[tokio::test]
async fn each_write_makes_its_events_with_their_ids_and_the_manual_and_the_schema_have_them_all() {
    let server = Setup::new().stepped().start().await;
    let (mut cursor, mut all, mut wrong) = (None, vec![], vec![]);
    for (step, expected) in STEPS {
        let mut words = step.splitn(3, ' ');
        let (method, path) = (words.next().unwrap(), format!("/v1/{}", words.next().unwrap()));
        let body = words.next().map_or(Value::Null, |body| serde_json::from_str(body).unwrap());
        match method.split_once(':') {
            Some((user, method)) => server.as_user(user).call(method, &path, body).await.ok(),
            None => server.call(method, &path, body).await.ok(),
        };
        server.erase().await;
        let (events, next) = server.events_after(cursor.as_deref(), "").await;
        let others = events.iter().filter(|event| event["type"] != "notification.created");
        let mut came = Vec::from_iter(others.map(bare));
        let mut expected = Vec::from_iter(expected.iter().map(|short| written_out(short)));
        came.sort();
        expected.sort();
        if came != expected {
            wrong.push(format!("{step} made {}", came.join(" ")));
        }
        all.extend(events);
        cursor = Some(next);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));

    let second = TestServer::start().await;
    second.call_raw("POST", "/v1/dump", server.get("/v1/dump").await.text).await.is(200);
    let loaded = second.events("").await;
    assert_eq!(Vec::from_iter(loaded.iter().map(bare)), [written_out("dump.loaded")]);
    all.extend(loaded);

    let made = BTreeSet::from_iter(all.iter().map(|event| event["type"].as_str().unwrap()));
    let manual = include_str!("../../../docs/events.md")
        .split("## Types")
        .nth(1)
        .unwrap()
        .split("\n## ")
        .next()
        .unwrap();
    let cells = manual.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next());
    let listed = cells.flat_map(|cell| cell.split('`')).filter(|word| word.contains('.'));
    assert_eq!(made, listed.collect());
    let document = server.get("/openapi.json").await.is(200);
    let schema = document["components"]["schemas"]["Event"]["properties"].as_object().unwrap();
    assert_eq!(
        made,
        schema["type"]["enum"].as_array().unwrap().iter().map(|kind| kind.as_str().unwrap()).collect()
    );
    let fields = BTreeSet::from_iter(all.iter().flat_map(|event| event.as_object().unwrap().keys()));
    assert_eq!(fields, schema.keys().collect());
}

#[tokio::test]
async fn a_notifications_event_fetches_it_and_is_there_only_while_its_recipient_may_see_the_act() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    server.react("p", "like", "bo").await;
    server.react("p", "like", "cy").await;
    let hidden = json!({"mentions": ["eve"], "audience": {"to": "friends"}});
    server.publish_with("ada", "hidden", hidden).await;
    let announced = async || server.events("types=notification.created&limit=1").await;
    let both = announced().await;
    let id = server.get("/v1/users/ada/notifications").await.is(200)["items"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let like = |actor| {
        written_out(&format!(
            "notification.created user=ada notification={id} kind=reaction actor={actor} post=p comment= group= target="
        ))
    };
    assert_eq!(Vec::from_iter(both.iter().map(bare)), [like("bo"), like("cy")]);
    assert_eq!(server.get(&format!("/v1/users/ada/notifications/{id}")).await.is(200)["actor_count"], 2);

    server.relate("ada", "mutes", "bo").await;
    assert_eq!(announced().await, both[1..]);
    server.unrelate("ada", "mutes", "bo").await;
    assert_eq!(announced().await, both);
    server.delete_post("p").await;
    assert_eq!(announced().await, both[..0]);
}
