use std::{
    io::{self, ErrorKind},
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::Path,
};

use anyhow::{Context, Result};
use fanline_server::{
    Server,
    config::{self, Config},
};

use super::serve::{start_logging, stop_signal};
use crate::{
    client::{Client, terminal},
    demo::{AWAKE_FOR, BOOK_CLUB, CELEBRITY, Demo, PULL_ABOVE, READER, STRANGER, TOPIC},
};

#[derive(clap::Args)]
pub struct Args {
    /// The address to serve on [default: 127.0.0.1:7420, or a free port if that is taken]
    #[arg(long, value_name = "ADDRESS", value_parser = config::address)]
    listen: Option<SocketAddr>,
}

pub async fn run(args: Args) -> Result<()> {
    start_logging();
    let stop = stop_signal()?;
    let folder = tempfile::Builder::new().prefix("fanline-demo-").tempdir();
    let folder = folder.context("cannot make a temporary folder")?;
    let server = start(args.listen, folder.path()).await?;
    let outcome = tokio::select! {
        outcome = show(&server, folder.path()) => outcome,
        () = stop => Ok(()),
    };
    server.stop().await;
    outcome.and(folder.close().context("cannot remove the temporary folder"))
}

async fn start(listen: Option<SocketAddr>, folder: &Path) -> Result<Server> {
    // `from_flags` does not read the environment, whose settings may name real data.
    let mut config = Config::from_flags(["--pull-above", &PULL_ABOVE.to_string()])?;
    config.data = folder.join("data");
    config.listen = listen.unwrap_or(config.listen);
    let is_taken = |error: &io::Error| error.kind() == ErrorKind::AddrInUse;
    match Server::start(config.clone()).await {
        Err(error) if listen.is_none() && error.downcast_ref().is_some_and(is_taken) => {
            config.listen.set_port(0);
            Server::start(config).await
        }
        outcome => outcome,
    }
}

/// Ends only if it fails.
async fn show(server: &Server, folder: &Path) -> Result<()> {
    let (url, key) = (reachable(&server.url()), server.api_key());
    let demo = Demo::populate(Client::new(&url, key)?).await.context("cannot fill the demo")?;
    let feed = terminal::page(&demo.feed(READER, 5).await?);
    let (people, folder, examples) = (demo.population(), folder.display(), examples(&url, key));
    terminal::print(&format!(
        "Fanline is serving a made-up town of {people} on {url}\n\
         Its data is in {folder} until you stop it.\n\n\
         The home feed of {READER}:\n\n{feed}\n\n\
         Try these in another terminal:\n\n{examples}\n\
         Open the console, signed in:\n\n  {url}/#key={key}&user={READER}\n\n\
         Every route is described at {url}/docs\n\
         The town goes on posting by itself. Ctrl-C stops it."
    ))?;
    demo.live().await;
    let hours = AWAKE_FOR.as_secs() / 3600;
    terminal::print(&format!("After {hours} hours the town has gone to sleep. The server is still up."))?;
    std::future::pending().await
}

/// A server that listens on every address is called on the loopback one.
fn reachable(url: &str) -> String {
    url.replace(&format!("//{}:", Ipv4Addr::UNSPECIFIED), &format!("//{}:", Ipv4Addr::LOCALHOST))
        .replace(&format!("[{}]", Ipv6Addr::UNSPECIFIED), &format!("[{}]", Ipv6Addr::LOCALHOST))
}

/// Each line stands alone, with no shell variable to set first.
fn examples(url: &str, key: &str) -> String {
    let post = format!(r#"{{"id":"hello","author":"{STRANGER}","text":"Hello from the deep"}}"#);
    let post = format!(" -H 'Content-Type: application/json' -d '{post}'");
    let examples = [
        (format!("Post as {STRANGER}"), "posts".to_owned(), post.as_str()),
        (format!("Have {READER} follow them"), format!("users/{READER}/following/{STRANGER}"), " -X PUT"),
        ("Like the post".to_owned(), format!("posts/hello/reactions/like/{READER}"), " -X PUT"),
        ("Read the feed, which has it already".to_owned(), format!("users/{READER}/feed?limit=5"), ""),
        (
            "Ask why it is there, and how it came".to_owned(),
            format!("users/{READER}/feed/explain?post=hello"),
            "",
        ),
        ("Read it ranked".to_owned(), format!("users/{READER}/feed?rank=top&limit=3"), ""),
        (
            "Read a private group as a member, with names and the latest comments".to_owned(),
            format!("groups/{}/posts?viewer={READER}&expand=author,comments&limit=2", BOOK_CLUB.id),
            "",
        ),
        ("Read a topic".to_owned(), format!("topics/{TOPIC}/posts?viewer={READER}&limit=3"), ""),
        (
            format!("{CELEBRITY} has over {PULL_ABOVE} followers, so is in the pull tier"),
            format!("users/{CELEBRITY}"),
            "",
        ),
    ];
    let line = |(purpose, path, flags)| {
        format!("  # {purpose}\n  curl '{url}/v1/{path}' -H 'Authorization: Bearer {key}'{flags}\n")
    };
    examples.map(line).concat()
}
