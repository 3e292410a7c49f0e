//! `fanline evaluate`, on generated likes.

use std::collections::{BTreeMap, BTreeSet};

use fanline::generate::Tastes;

use super::{Ran, finish};
use crate::support::fanline;

/// Runs in a folder that has these files, and checks that it leaves nothing there.
async fn evaluate(files: &[(&str, &str)], arguments: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let mut command = fanline();
    command.arg("evaluate").args(arguments).current_dir(&folder).env("TMPDIR", folder.path());
    let ran = finish(command.env("FANLINE_DATA", "real-data"), b"").await;
    assert_eq!(folder.path().read_dir().unwrap().count(), files.len(), "{ran:?}");
    ran
}

/// Each row's recall and coverage.
fn rows(report: &str) -> BTreeMap<String, [f64; 2]> {
    let row = |line: &str| {
        let cells = Vec::from_iter(line.split('|').map(str::trim));
        Some((cells.get(1)?.to_string(), [cells.get(2)?.parse().ok()?, cells.get(4)?.parse().ok()?]))
    };
    report.lines().filter_map(row).collect()
}

/// The CRC-32 of zlib, bit by bit.
fn crc32(text: &str) -> u32 {
    let step = |crc: u32, _| if crc & 1 == 1 { crc >> 1 ^ 0xEDB8_8320 } else { crc >> 1 };
    !text.bytes().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(byte), step))
}

#[tokio::test]
async fn the_split_and_the_baseline_are_as_documented_and_the_default_ranking_beats_it() {
    let likes = Tastes { users: 200, posts: 200, mean_likes: 20.0 }.likes(1);
    let file: String = likes.iter().map(|(user, post)| format!("{user}\t{post:03}\t1\n")).collect();
    let report = evaluate(
        &[("likes", &format!("userID\tartistID\tweight\n{file}"))],
        &["likes", "--top=10", "--readers=50"],
    )
    .await
    .ok();

    let (held_out, known): (Vec<&(u32, u32)>, Vec<_>) =
        likes.iter().partition(|(user, post)| crc32(&format!("{user} {post:03}")).is_multiple_of(5));
    let mut readers = Vec::from_iter(BTreeSet::from_iter(held_out.iter().map(|like| like.0)));
    let counts =
        format!("Held out: {} engagements of {} users, of whom 50 are asked", held_out.len(), readers.len());
    assert!(report.contains(&counts), "{counts} is not in {report}");
    readers.sort_by_key(|reader| crc32(&reader.to_string()));
    let mut posts = Vec::from_iter(BTreeSet::from_iter(likes.iter().map(|like| like.1)));
    posts.sort_by_cached_key(|post| std::cmp::Reverse(known.iter().filter(|like| like.1 == *post).count()));
    let (mut recall, mut shown) = (0.0, BTreeSet::<&u32>::new());
    for &reader in &readers[..50] {
        let list = Vec::from_iter(posts.iter().filter(|post| !known.contains(&&(reader, **post))).take(10));
        let theirs = Vec::from_iter(held_out.iter().filter(|like| like.0 == reader));
        recall +=
            theirs.iter().filter(|like| list.contains(&&like.1)).count() as f64 / theirs.len() as f64 / 50.0;
        shown.extend(list);
    }
    let rows = rows(&report);
    let (liked, personal) = (rows["most liked"], rows["discover?rank=personal"]);
    assert!((liked[0] - recall).abs() < 0.001, "not {recall}: {report}");
    assert!((liked[1] - shown.len() as f64 / posts.len() as f64).abs() < 0.001, "{report}");
    assert!(personal[0] > liked[0] && personal[1] > liked[1], "{report}");
    assert!(rows["discover?reasons=liked_by_similar"][0] > liked[0], "{report}");
    assert_eq!(rows["discover?reasons=liked_by_following"], [0.0, 0.0]);
}

const POSTS: &str = r#"id,author,data,tags,created_at
old,ada,,cats,2020-01-01
hit,bo,"{""good"": 1}",cats,2020-01-02
miss,cy,,dogs,2020-01-03
home,di,,,2020-01-04
unborn,ed,,,2020-03-01
"#;

/// The last three are held out: one is of a post that did not exist yet.
const LIKES: &str = "user,post,kind,date
r,old,love,2020-02-01
x,miss,like,2020-02-02
y,miss,comment,2020-02-03
r,hit,like,2020-03-02
r,home,like,2020-03-03
r,unborn,like,2020-03-04
";

#[tokio::test]
async fn a_teams_own_rankings_are_measured_on_its_posts_and_follows_and_its_stores_are_left_alone() {
    let config = r#"data = "real-data"
        database = "not a database"
        redis = "not a Redis"
        [rankings.good]
        formula = "data.good"
        [rankings.bad]
        formula = "-data.good""#;
    let files = [
        ("likes", LIKES),
        ("posts", POSTS),
        ("follows", "follower,followee\ndi,r\n"),
        ("fanline.toml", config),
    ];
    let arguments = "likes|--latest|--one-in=2|--top=1|--config=fanline.toml|--posts=posts|--posts-flags|--map topics=tags\
                     |--follows=follows|--follows-flags|--reverse";
    let report = evaluate(&files, &Vec::from_iter(arguments.split('|'))).await.ok();
    assert!(
        report.contains("3 engagements, 4 posts and 1 follows.\nHeld out: 2 engagements of 1 users"),
        "{report}"
    );
    let rows = rows(&report);
    for (row, recall) in [
        ("most liked", 0.0),
        ("discover?rank=good", 0.5),
        ("discover?rank=bad", 0.0),
        ("feed", 0.5),
        ("for-you?rank=good", 0.5),
        ("discover?reasons=interest", 0.5),
    ] {
        assert_eq!(rows[row], [recall, 0.25], "{row} in {report}");
    }
    assert_eq!(
        rows["discover?reasons=trending"],
        [0.0, 0.25],
        "old likes were not moved up to now: {report}"
    );
}

#[tokio::test]
async fn bad_input_is_refused_with_its_cause() {
    let views = LIKES.replace("love", "view");
    for (likes, flags, cause) in [
        ("user,post\n", "", "likes: there are no engagements"),
        ("1,2\n3,4\n", "", "likes: line 1: expected a header"),
        ("user,post\na,b\n,c\n", "", "likes: line 3: user: the cell is empty"),
        ("user,post\na,b\n", "--latest", "--latest needs a column of times"),
        ("user,post\na,b\n", "--one-in=1000000", "a smaller --one-in"),
        (
            &views,
            "--latest --one-in=2 --posts=posts",
            "line 2: the kind \"view\" is not comment or one of like",
        ),
        (LIKES, "--posts=posts --posts-flags=--mutual", "--posts-flags): --mutual is only for follows"),
        (LIKES, "--posts=posts --posts-flags=--map=topics=nope", "--posts-flags): --map: there is no column"),
        (LIKES, "--config=posts", "--config posts: line 1"),
        (LIKES, "--follows=missing", "cannot read missing"),
    ] {
        let arguments = Vec::from_iter(["likes"].into_iter().chain(flags.split_whitespace()));
        evaluate(&[("likes", likes), ("posts", POSTS)], &arguments).await.fails_with(cause);
    }
}
