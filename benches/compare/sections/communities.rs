//! What groups, topics and expansions cost, each against the plainest request of its kind on the same server.
//!
//! | Name | |
//! |---|---|
//! | `plain-N` | follows 300 of the authors |
//! | `joiner-N` | follows the same 300 and 50 topics, and is in 20 groups |
//! | `large`, `small` | private groups of 1,000,000 members and of ten |
//! | `buried` | a topic whose newest 100,000 posts are in the private group `secret` |

use std::{cell::Cell, collections::BTreeSet};

use anyhow::{Result, ensure};
use fanline::{
    bench::{Api, Kind, Load, Request, System, amount, drive, import_list},
    generate::{random, sentence},
};
use rand::{RngExt, seq::index::sample};
use serde_json::{Value, json};

use super::warm_pages;
use crate::{
    findings::{
        Bound::{AtLeast, AtMost},
        Findings,
    },
    lab::{Lab, SEED},
    probe::{Probe, cpu, cycle, in_turns},
    stage::{Backend, Stage},
};

const PAGE: usize = 20;
const AUTHORS: usize = 2_000;
const TOPICS: usize = 500;
const GROUPS: usize = 200;
/// Of each reader.
const FOLLOWED_AUTHORS: usize = 300;
const FOLLOWED_TOPICS: usize = 50;
const JOINED_GROUPS: usize = 20;
const SMALL_GROUP: usize = 10;
const COMPARED_GROUPS: [&str; 2] = ["large", "small"];

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let stage = Stage::empty(lab, Backend::Embedded).await?;
    let system = stage.start(&[]).await?;
    home_pages(lab, &system, findings).await?;
    group_sizes(lab, &system, findings).await?;
    buried_topic(lab, system.api(), findings).await
}

async fn home_pages(lab: &Lab, system: &System, findings: &mut Findings) -> Result<()> {
    let (api, readers) = (system.api(), lab.size(200, 4));
    add_readers(api, readers).await?;
    add_profiles(api).await?;
    add_posts(api, lab.size(40_000, 1_000)).await?;
    let feeds = |reader: &str, query: &str| {
        Vec::from_iter((0..readers).map(|number| format!("/v1/users/{reader}-{number}/feed{query}")))
    };
    let paths =
        [feeds("plain", ""), feeds("joiner", ""), feeds("plain", "?expand=author,comments,reactions")];
    add_responses(api, &paths[..2].concat()).await?;
    warm_pages(api, &paths.concat()).await?;

    let joined = items(api, &format!("{}?limit=200", paths[1][0])).await?;
    ensure!(joined.iter().any(|item| item["group"].is_string()), "a reader's groups add nothing");
    let is_whole = |item: &Value| {
        let parts = [&item["latest_comments"][1], &item["latest_reactions"][2], item];
        parts.iter().all(|part| part["author_profile"]["name"].is_string())
    };
    ensure!(items(api, &paths[2][0]).await?.iter().all(is_whole), "an expanded item lacks a part");

    let measure = async |which: usize| cpu(&system.measure(lab.window(), cycle(&paths[which])).await?);
    let [plain, joined, expanded] = in_turns(lab.size(9, 1), measure).await?;
    let what = format!(
        "Home page of {FOLLOWED_AUTHORS} users, {FOLLOWED_TOPICS} topics and {JOINED_GROUPS} groups / of the users alone"
    );
    findings.ratio(what, [joined, plain], "µs CPU", AtMost(1.5));
    findings.ratio("Page with all three expansions / plain page", [expanded, plain], "µs CPU", AtMost(3.0));
    Ok(())
}

async fn add_readers(api: &Api, readers: usize) -> Result<()> {
    import_list(api, "groups", (0..GROUPS).map(|number| json!({"id": format!("group-{number}")}))).await?;
    let mut random = random(SEED, "readers of communities");
    for number in 0..readers {
        let [plain, joiner] = ["plain", "joiner"].map(|reader| format!("{reader}-{number}"));
        let mut draw = |prefix: &str, among, count| {
            Vec::from_iter(sample(&mut random, among, count).iter().map(|drawn| format!("{prefix}-{drawn}")))
        };
        let authors = draw("author", AUTHORS, FOLLOWED_AUTHORS);
        let topics = draw("topic", TOPICS, FOLLOWED_TOPICS);
        let groups = draw("group", GROUPS, JOINED_GROUPS);
        let follows = authors.iter().flat_map(|author| {
            [&plain, &joiner].map(|reader| json!({"follower": reader, "followee": author}))
        });
        let batch = json!({
            "follows": Vec::from_iter(follows),
            "topics": Vec::from_iter(topics.iter().map(|topic| json!({"user": joiner, "topic": topic}))),
            "members": Vec::from_iter(groups.iter().map(|group| json!({"group": group, "user": joiner}))),
        });
        api.post("/v1/batch", &batch).await?;
    }
    Ok(())
}

async fn add_profiles(api: &Api) -> Result<()> {
    let taken = &Cell::new(0);
    let script = |request: &mut Request| {
        let number = Some(taken.replace(taken.get() + 1)).filter(|&number| number < AUTHORS)?;
        let profile =
            json!({"name": format!("Author {number}"), "data": {"face": format!("faces/{number}.jpg")}});
        request.send("PUT", format_args!("/v1/users/author-{number}"), &profile.to_string());
        Some(Kind::OtherWrite)
    };
    let refused = drive(api, Load::until_done(), |_| script).await?.refused;
    ensure!(refused == 0, "{refused} profiles were refused");
    Ok(())
}

/// Every post has a topic and a fifth are in groups, so about half of a joiner's page comes by those ways.
async fn add_posts(api: &Api, count: usize) -> Result<()> {
    let mut random = random(SEED, "posts of communities");
    let post = |_| {
        let [author, topic, group] = [AUTHORS, TOPICS, GROUPS].map(|among| random.random_range(0..among));
        json!({
            "author": format!("author-{author}"),
            "text": sentence(&mut random),
            "topics": [format!("topic-{topic}")],
            "group": random.random_bool(0.2).then(|| format!("group-{group}")),
        })
    };
    import_list(api, "posts", (0..count).map(post)).await
}

/// Gives three comments and five likes to each post on these pages.
async fn add_responses(api: &Api, paths: &[String]) -> Result<()> {
    let mut posts = BTreeSet::new();
    for path in paths {
        posts
            .extend(items(api, path).await?.iter().filter_map(|item| item["id"].as_str().map(str::to_owned)));
    }
    let (mut random, mut comments, mut likes) = (random(SEED, "responses"), Vec::new(), Vec::new());
    for post in posts {
        for author in sample(&mut random, AUTHORS, 3) {
            comments.push(
                json!({"post": post, "author": format!("author-{author}"), "text": sentence(&mut random)}),
            );
        }
        for user in sample(&mut random, AUTHORS, 5) {
            likes.push(json!({"post": post, "user": format!("author-{user}"), "kind": "like"}));
        }
    }
    import_list(api, "comments", comments.into_iter()).await?;
    import_list(api, "reactions", likes.into_iter()).await
}

async fn group_sizes(lab: &Lab, system: &System, findings: &mut Findings) -> Result<()> {
    let (api, sizes, rounds) = (system.api(), [lab.size(1_000_000, 2_000), SMALL_GROUP], lab.size(7, 1));
    for (group, size) in COMPARED_GROUPS.into_iter().zip(sizes) {
        api.post("/v1/batch", &json!({"groups": [{"id": group}]})).await?;
        let member = |number| json!({"group": group, "user": format!("member-{number}")});
        import_list(api, "members", (0..size).map(member)).await?;
        import_list(api, "posts", (0..10 * PAGE).map(|number| post_in(group, number))).await?;
        let members = &api.get(&format!("/v1/groups/{group}")).await?["members"];
        ensure!(*members == size, "the group {group} has {members} members");
    }
    let mut add = |doing: &str, costs| {
        let what = format!("{doing} a group of {} members / of {SMALL_GROUP}", amount(sizes[0] as f64));
        findings.ratio(what, costs, "µs CPU", AtMost(1.2));
    };

    let paths = COMPARED_GROUPS.map(|group| {
        Vec::from_iter(
            (0..SMALL_GROUP).map(|number| format!("/v1/groups/{group}/posts?viewer=member-{number}")),
        )
    });
    for path in paths.iter().flatten() {
        ensure!(items(api, path).await?.len() == PAGE, "{path} is not a full page");
    }
    let read = async |which: usize| cpu(&system.measure(lab.window(), cycle(&paths[which])).await?);
    add("Reading", in_turns(rounds, read).await?);

    let post = async |which: usize| {
        let script = |connection| {
            let post = post_in(COMPARED_GROUPS[which], connection as usize).to_string();
            move |request: &mut Request| {
                request.send("POST", format_args!("/v1/posts"), &post);
                Some(Kind::Post)
            }
        };
        cpu(&system.measure(lab.window(), script).await?)
    };
    add("Posting to", in_turns(rounds, post).await?);

    // Each connection's user leaves before joining again, so that the small group stays small.
    let join = async |which: usize| {
        let script = |connection| {
            let mut methods = ["DELETE", "PUT"].into_iter().cycle();
            move |request: &mut Request| {
                let group = COMPARED_GROUPS[which];
                request.send(
                    methods.next()?,
                    format_args!("/v1/groups/{group}/members/author-{connection}"),
                    "",
                );
                Some(Kind::OtherWrite)
            }
        };
        cpu(&system.measure(Load { connections: 8, ..lab.window() }, script).await?)
    };
    add("Joining and leaving", in_turns(rounds, join).await?);
    Ok(())
}

/// By one of the members whom both groups have.
fn post_in(group: &str, number: usize) -> Value {
    json!({"author": format!("member-{}", number % SMALL_GROUP), "group": group, "text": "Hello"})
}

async fn buried_topic(lab: &Lab, api: &Api, findings: &mut Findings) -> Result<()> {
    let hidden = lab.size(100_000, 3_000);
    api.post("/v1/batch", &json!({"groups": [{"id": "secret"}]})).await?;
    let post = |group| json!({"author": "author-0", "group": group, "topics": ["buried"], "text": "Hello"});
    import_list(api, "posts", (0..2 * PAGE).map(|_| post(None))).await?;
    import_list(api, "posts", (0..hidden).map(|_| post(Some("secret")))).await?;

    let (milliseconds, page) = Probe::open(api).await?.get("/v1/topics/buried/posts?viewer=plain-0").await?;
    let shown = page["items"].as_array().map_or(&[][..], Vec::as_slice);
    ensure!(shown.iter().all(|item| item["group"].is_null()), "an outsider sees a private group's post");
    let what = format!(
        "Posts on an outsider's first page of a topic whose newest {} are in a private group",
        amount(hidden as f64)
    );
    findings.target(
        what,
        format!("{} ms, cold", amount(milliseconds)),
        shown.len() as f64,
        AtLeast(PAGE as f64),
    );
    Ok(())
}

async fn items(api: &Api, path: &str) -> Result<Vec<Value>> {
    Ok(serde_json::from_value(api.get(path).await?["items"].take())?)
}
