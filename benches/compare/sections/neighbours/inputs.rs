//! The costly inputs. Each prepares what it needs, and is then sent beside the bystander.

use std::{cell::Cell, time::Duration};

use anyhow::{Result, ensure};
use fanline::bench::{Api, Connection, Kind, Load, Request, drive, import_list};
use futures_util::future::try_join_all;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::{
    io::AsyncWriteExt,
    net::{TcpSocket, TcpStream},
};

use super::{
    bystander::Latencies,
    data::{LARGE_AUTHORS, block, fan, large_text, like},
    scene::{Scene, new_name},
};
use crate::{
    datasets::{flush, write},
    probe::cycle,
};

/// The default `--token-rate`.
const TOKEN_RATE: f64 = 50.0;

#[derive(Clone, Copy)]
pub enum Input {
    /// This user reads their feed with this query, as fast as a token may.
    Pages(&'static str, &'static str),
    PagesDuringErasure,
    /// 800 readers at once ask for the feeds of large posts, with this query.
    LargePages(&'static str),
    StalledDownloads,
    StalledStreams,
    NewNamesInExcept,
    Erasure,
    SmallErasures,
    Suspension,
    Comments,
    Blocks,
    Reposts,
    ImportOfFollows,
    ImportOfPosts,
    ImportOfLikes,
    RefusedMutes,
    HeldSnapshot,
}

impl Input {
    /// Whether it is an import, a batch or an erasure, which may hold the log's lock for a turn.
    pub fn is_bulk_write(self) -> bool {
        use Input::*;
        matches!(
            self,
            PagesDuringErasure
                | Erasure
                | SmallErasures
                | Suspension
                | Comments
                | Blocks
                | Reposts
                | ImportOfFollows
                | ImportOfPosts
                | ImportOfLikes
        )
    }

    pub async fn send(self, scene: &Scene<'_>) -> Result<Latencies> {
        let size = |full: usize| scene.lab.size(full, full / 100);
        match self {
            Input::Pages(user, query) => {
                let reader = scene.as_user(user).await?;
                scene.bystander.beside(read_pages(scene, &reader, user, query)).await
            }
            Input::PagesDuringErasure => {
                let (reader, stranger) =
                    (scene.as_user("plain").await?, scene.new_author(size(5_000)).await?);
                let reads = read_pages(scene, &reader, "plain", "");
                let both = async { tokio::try_join!(reads, erase(scene, scene.api(), &stranger)).map(drop) };
                scene.bystander.beside(both).await
            }
            Input::LargePages(query) => large_pages(scene, size(800), query).await,
            Input::StalledDownloads => {
                let reader = scene.as_user("large-0").await?;
                let downloads = (0..11).map(|_| stall(&reader, "/v1/users/large-0/feed?limit=200".into()));
                scene.bystander.beside(hold(scene, try_join_all(downloads))).await
            }
            Input::StalledStreams => stalled_streams(scene).await,
            Input::NewNamesInExcept => new_names_in_except(scene).await,
            Input::Erasure => {
                let user = scene.new_author(size(1_000)).await?;
                scene.bystander.beside(erase(scene, &scene.as_user(&user).await?, &user)).await
            }
            Input::SmallErasures => {
                let users = [scene.new_author(1).await?, new_name(), scene.new_author(1).await?, new_name()];
                let erasures = async {
                    for user in users {
                        scene.api().call(Method::DELETE, &format!("/v1/users/{user}")).await?;
                        tokio::time::sleep(scene.bystander.window / 5).await;
                    }
                    Ok(())
                };
                scene.bystander.beside(erasures).await
            }
            Input::Suspension => suspension(scene, size(50_000)).await,
            Input::Comments => {
                let post = scene.new_post("Discuss").await?;
                let comment = |number| json!({"post": post, "author": fan(number), "text": "Hello"});
                batch(scene, "/v1/batch", "comments", (0..size(2_000)).map(comment)).await
            }
            Input::Blocks => {
                let blocker = new_name();
                batch(scene, "/v1/batch", "blocks", (0..size(1_000)).map(|at| block(&blocker, &fan(at))))
                    .await
            }
            Input::Reposts => {
                let (post, name) = (scene.new_post("Pass it on").await?, new_name());
                let repost = |number| json!({"author": format!("{name}-{number}"), "repost_of": post});
                batch(scene, "/v1/batch", "posts", (0..size(1_000)).map(repost)).await
            }
            Input::ImportOfFollows => {
                let name = new_name();
                let line = |row| format!("{name}-{} {name}-author-{}\n", row / 20, row * 7 % 9_973);
                import(scene, "follows", "follows.txt", (0..size(200_000)).map(line).collect()).await
            }
            Input::ImportOfPosts => {
                let name = new_name();
                let post = |row| json!({"id": format!("{name}-{row}"), "author": format!("{name}-{}", row % 9_973), "text": "Hello"});
                let lines = (0..size(200_000)).map(|row| format!("{}\n", post(row)));
                import(scene, "posts", "posts.jsonl", lines.collect()).await
            }
            Input::ImportOfLikes => {
                let post = scene.new_post(&large_text()).await?;
                let likes = (0..size(200_000)).map(|number| like(&post, &fan(number)));
                batch(scene, "/v1/batch?import=true", "reactions", likes).await
            }
            Input::RefusedMutes => refused_mutes(scene).await,
            Input::HeldSnapshot => held_snapshot(scene, size(30_000)).await,
        }
    }
}

fn at_token_rate(scene: &Scene<'_>) -> Load {
    Load { connections: 8, ..Load::flat_out(scene.bystander.window) }.at(TOKEN_RATE)
}

async fn read_pages(scene: &Scene<'_>, reader: &Api, user: &str, query: &str) -> Result<()> {
    let paths = [format!("/v1/users/{user}/feed{query}")];
    let outcome = drive(reader, at_token_rate(scene), cycle(&paths)).await?;
    ensure!(outcome.answered() > 0, "{user} was given no page");
    Ok(())
}

async fn erase(scene: &Scene<'_>, caller: &Api, user: &str) -> Result<()> {
    caller.call(Method::DELETE, &format!("/v1/users/{user}")).await?;
    scene.erasures_end().await
}

async fn suspension(scene: &Scene<'_>, posts: usize) -> Result<Latencies> {
    let user = new_name();
    let id = |number| format!("{user}-{number}");
    import_list(scene.api(), "posts", (0..posts).map(|number| json!({"id": id(number), "author": user})))
        .await?;
    import_list(scene.api(), "reactions", (0..posts).map(|number| like(&id(number), &user))).await?;
    scene.api().settle().await?;
    let there_and_back = async {
        let (mut connection, mut request) =
            (Connection::open(scene.api().address).await?, Request::new(&scene.api().key));
        for suspended in [true, false] {
            request.send(
                "PUT",
                format_args!("/v1/users/{user}"),
                &json!({"suspended": suspended}).to_string(),
            );
            let (status, _) = connection.call(&request).await?;
            ensure!(status == 200, "a suspension gave {status}");
            scene.erasures_end().await?;
        }
        Ok(())
    };
    scene.bystander.beside(there_and_back).await
}

async fn large_pages(scene: &Scene<'_>, readers: usize, query: &str) -> Result<Latencies> {
    let once = |connection| {
        let mut author = Some(connection as usize % LARGE_AUTHORS);
        move |request: &mut Request| {
            request.get(format_args!("/v1/users/large-{}/feed{query}", author.take()?));
            Some(Kind::Read)
        }
    };
    let reads = async {
        let outcome = drive(scene.api(), Load { connections: readers, ..Load::until_done() }, once).await?;
        ensure!(outcome.answered() > 0, "no large page was served");
        eprintln!("  {} large pages were served and {} refused", outcome.answered(), outcome.refused);
        Ok(())
    };
    scene.bystander.beside(reads).await
}

/// Sends a request, and reads none of the answer.
async fn stall(caller: &Api, path: String) -> Result<TcpStream> {
    let (socket, mut request) = (TcpSocket::new_v4()?, Request::new(&caller.key));
    socket.set_recv_buffer_size(4_096)?;
    let mut stream = socket.connect(caller.address).await?;
    request.get(format_args!("{path}"));
    stream.write_all(request.bytes()).await?;
    Ok(stream)
}

/// Keeps the stalled connections open for a window, and sees that they were being answered.
async fn hold(scene: &Scene<'_>, opening: impl Future<Output = Result<Vec<TcpStream>>>) -> Result<()> {
    let streams = opening.await?;
    tokio::time::sleep(scene.bystander.window).await;
    ensure!(answered(&streams[0]).await || answered(&streams[1]).await, "no download began");
    Ok(())
}

async fn answered(stream: &TcpStream) -> bool {
    let mut status_line = [0; 12];
    let peeked = tokio::time::timeout(Duration::from_secs(5), stream.peek(&mut status_line)).await;
    peeked.is_ok_and(|read| read.is_ok()) && &status_line == b"HTTP/1.1 200"
}

/// The listeners' followee posts 16 KiB ten times a second, which would put 160 MB a second in buffers.
async fn stalled_streams(scene: &Scene<'_>) -> Result<Latencies> {
    let mut streams = Vec::new();
    for listener in 0..scene.sizes.listeners {
        streams.push(stall(scene.api(), format!("/v1/users/listener-{listener}/feed/live")).await?);
    }
    for stream in &streams {
        ensure!(answered(stream).await, "a live stream did not open");
    }
    let post = json!({"author": "speaker", "text": "x".repeat(16 << 10)}).to_string();
    let script = |request: &mut Request| {
        request.send("POST", format_args!("/v1/posts"), &post);
        Some(Kind::Post)
    };
    let posts = async { drive(scene.api(), at_token_rate(scene).at(10.0), |_| script).await.map(drop) };
    scene.bystander.beside(posts).await
}

/// Ten new names a post, which is what a token may keep up.
async fn new_names_in_except(scene: &Scene<'_>) -> Result<Latencies> {
    let author = scene.new_author(1).await?;
    let token = scene.as_user(&author).await?;
    let script = |request: &mut Request| {
        let audience = json!({"to": "public", "except": ([(); 10].map(|()| new_name()))});
        let post = json!({"author": author, "text": "Hello", "audience": audience});
        request.send("POST", format_args!("/v1/posts"), &post.to_string());
        Some(Kind::Post)
    };
    let posts = async {
        ensure!(drive(&token, at_token_rate(scene), |_| script).await?.posts > 0, "no post was stored");
        Ok(())
    };
    scene.bystander.beside(posts).await
}

async fn batch(
    scene: &Scene<'_>,
    path: &str,
    list: &str,
    items: impl Iterator<Item = Value>,
) -> Result<Latencies> {
    let items = Vec::from_iter(items);
    let (count, body) = (items.len(), json!({list: items}).to_string());
    let (mut connection, mut request) =
        (Connection::open(scene.api().address).await?, Request::new(&scene.api().key));
    request.send("POST", format_args!("{path}"), &body);
    let send = async {
        let (_, answer) = connection.call(&request).await?;
        let answer: Value = serde_json::from_slice(answer)?;
        ensure!(answer[list]["added"] == count, "the batch of {count} {list} gave {answer}");
        Ok(())
    };
    scene.bystander.beside(send).await
}

async fn import(scene: &Scene<'_>, what: &str, file_name: &str, rows: String) -> Result<Latencies> {
    let file = write(scene.stage.folder().join(file_name), rows)?;
    scene.bystander.beside(async { scene.stage.import(&scene.system, what, &file).await.map(drop) }).await
}

/// Two rounds of 100 at once, which a token's burst allows.
async fn refused_mutes(scene: &Scene<'_>) -> Result<Latencies> {
    let (token, past_limit) = (scene.as_user("mutes-many").await?, Cell::new(0));
    let mute = async || {
        let (mut connection, mut request) =
            (Connection::open(token.address).await?, Request::new(&token.key));
        request.send("PUT", format_args!("/v1/users/mutes-many/mutes/star"), "");
        let (status, _) = connection.call(&request).await?;
        ensure!(matches!(status, 422 | 429), "a mute past the limit gave {status}");
        past_limit.set(past_limit.get() + usize::from(status == 422));
        anyhow::Ok(())
    };
    let rounds = async {
        for _ in 0..2 {
            try_join_all((0..100).map(|_| mute())).await?;
            tokio::time::sleep(scene.bystander.window / 3).await;
        }
        ensure!(past_limit.get() >= 100, "only {} mutes got past the token's rate", past_limit.get());
        Ok(())
    };
    scene.bystander.beside(rounds).await
}

/// The commits are made one at a time, with no delay and no flush so that they take seconds.
async fn held_snapshot(scene: &Scene<'_>, commits: usize) -> Result<Latencies> {
    let (holder, admin) = (scene.stage.postgres().connect().await?, scene.stage.postgres().connect().await?);
    holder.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM pg_class").await?;
    let configure = async |change: &str| {
        admin.batch_execute(&format!("ALTER SYSTEM {change}")).await?;
        admin.batch_execute("SELECT pg_reload_conf()").await
    };
    let (mut left, post) = (0..commits, json!({"author": new_name(), "text": "Hello"}).to_string());
    let mut script = Some(move |request: &mut Request| {
        request.send("POST", format_args!("/v1/posts"), &post);
        left.next().map(|_| Kind::Post)
    });
    let one_at_a_time = Load { connections: 1, ..Load::until_done() };
    configure("SET fsync = off").await?;
    let posting = drive(scene.api(), one_at_a_time, |_| script.take().expect("there is one connection"));
    let posted = scene.stage.delay().undelayed(posting).await;
    configure("RESET fsync").await?;
    posted?;
    // The bystander must not pay for the flushes that were put off.
    flush(scene.stage.folder())?;
    let latencies = scene.bystander.alone().await;
    holder.batch_execute("ROLLBACK").await?;
    latencies
}
