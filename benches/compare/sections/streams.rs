use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fanline::{
    bench::{Api, Kind, Request, System, amount, process_status},
    generate::User,
};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::{cpu, feed_of, in_turns},
    stage::Backend,
};

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let graph = &lab.main().network.graph;
    let stages =
        [lab.stage(lab.main(), Backend::Embedded).await?, lab.stage(lab.main(), Backend::Embedded).await?];
    let systems = [stages[0].start(&[]).await?, stages[1].start(&[]).await?];
    let followers = graph.users().filter(|&user| !graph.following(user).is_empty());
    let stride = (followers.clone().count() / lab.size(10_000, 200)).max(1);
    let readers = Vec::from_iter(followers.step_by(stride).take(lab.size(10_000, 200)));

    let resident = |which: usize| {
        let bytes = process_status(systems[which].child.id, "VmRSS").context("memory is read from /proc")?;
        anyhow::Ok(bytes as f64 / 1024.0)
    };
    // A stream's memory counts once it has carried an item. The server without streams takes the same posts.
    let more_at_first = resident(0)? - resident(1)?;
    let mut streams = Vec::new();
    for some in readers.chunks(50) {
        let opening = some.iter().map(|&reader| open(systems[0].api(), feed_of(graph, reader)));
        streams.extend(futures_util::future::try_join_all(opening).await?);
    }
    for (some, streams) in readers.chunks(100).zip(streams.chunks_mut(100)) {
        let post = |&reader: &User| json!({"author": graph.name(reader), "text": format!("From {reader}.")});
        let batch = json!({"posts": Vec::from_iter(some.iter().map(post))});
        for system in &systems {
            system.api().post("/v1/batch", &batch).await?;
        }
        for (reader, stream) in some.iter().zip(streams) {
            read_until(stream, &format!("From {reader}.")).await?;
        }
    }
    let (count, more) = (streams.len() as f64, resident(0)? - resident(1)? - more_at_first);
    findings.ratio("KiB more than a server without streams / open streams", [more, count], "", AtMost(32.0));

    let costs = in_turns(3, async |which| unrelated_post_cpu(lab, &systems[which]).await).await?;
    findings.ratio(
        format!("A post with {} unrelated streams open / with none", amount(count)),
        costs,
        "µs CPU",
        AtMost(1.1),
    );

    let author = lab.main().network.unmuted_follows(readers[0]).next().context("a reader mutes everyone")?;
    let author = graph.name(author);
    systems[0].api().post("/v1/posts", &json!({"author": author, "text": "Still there?"})).await?;
    read_until(&mut streams[0], "Still there?").await
}

async fn open(api: &Api, feed: String) -> Result<TcpStream> {
    let mut request = Request::new(&api.key);
    request.get(format_args!("{feed}/live"));
    let mut stream = TcpStream::connect(api.address).await?;
    stream.write_all(request.bytes()).await?;
    read_until(&mut stream, "text/event-stream").await?;
    Ok(stream)
}

async fn read_until(stream: &mut TcpStream, text: &str) -> Result<()> {
    let mut received = Vec::with_capacity(4_096);
    while !String::from_utf8_lossy(&received).contains(text) {
        let read = tokio::time::timeout(Duration::from_secs(30), stream.read_buf(&mut received)).await;
        ensure!(
            matches!(read, Ok(Ok(1..))),
            "a stream gave no {text:?}, but {}",
            String::from_utf8_lossy(&received)
        );
    }
    Ok(())
}

/// The authors are new accounts, whom nobody follows.
async fn unrelated_post_cpu(lab: &Lab, system: &System) -> Result<f64> {
    let script = |connection| {
        let post = json!({"author": format!("stranger-{connection}"), "text": "Hello"}).to_string();
        move |request: &mut Request| {
            request.send("POST", format_args!("/v1/posts"), &post);
            Some(Kind::Post)
        }
    };
    cpu(&system.measure(lab.window(), script).await?)
}
