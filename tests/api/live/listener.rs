//! A client of Server-Sent Events that keeps its last id as a browser does.

use reqwest::{RequestBuilder, Response};
use serde_json::Value;

use crate::support::{Client, encode};

pub struct Listener {
    response: Response,
    unread: Vec<u8>,
    pub last_id: String,
}

#[derive(Debug, PartialEq)]
pub enum Block {
    Item(Value),
    /// An event of `changes=true`, and its data.
    Named(String, Value),
    /// Only an id.
    Cursor,
    Comment,
}

pub fn live_path(reader: &str, query: &str) -> String {
    format!("/v1/users/{}/feed/live?{query}", encode(reader))
}

impl Listener {
    pub async fn open(client: &Client, reader: &str) -> Listener {
        Listener::open_with(client, reader, "").await
    }

    pub async fn open_with(client: &Client, reader: &str, query: &str) -> Listener {
        Listener::send(client.request("GET", &live_path(reader, query))).await
    }

    pub async fn resume(client: &Client, reader: &str, last_id: &str) -> Listener {
        Listener::send(client.request("GET", &live_path(reader, "")).header("last-event-id", last_id)).await
    }

    /// Every stream begins with an id.
    pub async fn send(request: RequestBuilder) -> Listener {
        let response = request.timeout(3 * crate::support::PATIENCE).send().await.unwrap();
        assert_eq!(response.status(), 200, "{}", response.text().await.unwrap());
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        let mut listener = Listener { response, unread: vec![], last_id: String::new() };
        assert_eq!(listener.block().await, Some(Block::Cursor));
        listener
    }

    /// `None` at a clean end.
    pub async fn block(&mut self) -> Option<Block> {
        let end = loop {
            match self.unread.windows(2).position(|pair| pair == b"\n\n") {
                Some(end) => break end,
                None => self.unread.extend(self.response.chunk().await.expect("the stream goes on")?),
            }
        };
        let text = String::from_utf8(self.unread.drain(..end + 2).collect()).unwrap();
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name));
        if let Some(id) = field("id: ") {
            self.last_id = id.to_owned();
        }
        let data = field("data: ").map(|data| serde_json::from_str(data).unwrap());
        Some(match (field("event: "), field("id: "), data) {
            (Some(name), _, Some(data)) => Block::Named(name.to_owned(), data),
            (_, Some(_), Some(item)) => Block::Item(item),
            (_, Some(_), None) => Block::Cursor,
            (_, None, _) => Block::Comment,
        })
    }

    pub async fn item(&mut self) -> Value {
        loop {
            if let Block::Item(item) = self.block().await.expect("an item comes before the end") {
                return item;
            }
        }
    }

    /// The ids of the items up to and with this one.
    pub async fn through(&mut self, last: &str) -> Vec<String> {
        let mut ids = Vec::<String>::new();
        while ids.last().is_none_or(|id| id != last) {
            ids.push(self.item().await["id"].as_str().unwrap().to_owned());
        }
        ids
    }

    /// Hangs up, and gives what a reconnect would send.
    pub fn close(self) -> String {
        self.last_id
    }
}
