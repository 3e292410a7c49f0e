//! A client that keeps a feed and a badge in step from the events of one stream alone.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use crate::{
    live::listener::{Block, Listener, live_path},
    support::{Client, History, PATIENCE, history::Replica},
};

pub struct Subscriber {
    /// Its place in `History::replicas`.
    at: usize,
    stream: Option<Listener>,
    last_id: String,
    oldest: Option<String>,
    badge: Value,
    /// The `update` and `remove` events that it has applied.
    pub changes: usize,
}

impl Subscriber {
    /// Reads a first page.
    pub async fn new(history: &mut History, node: &Client) -> Subscriber {
        let (query, limit) = (history.followed_query(), history.one_of(&[4, 10, 200]));
        let page = node.get(&query.path(limit)).await.is(200);
        let mut replica = Replica::new(query, &history.model);
        replica.add_page(&history.model, &page);
        history.replicas.push(replica);
        let (at, last_id) = (history.replicas.len() - 1, page["head"].as_str().unwrap().to_owned());
        Subscriber { at, stream: None, last_id, oldest: None, badge: Value::Null, changes: 0 }
    }

    /// Drops the stream with whatever it has not read.
    pub fn hang_up(&mut self) {
        self.stream = None;
    }

    async fn start_afresh(&mut self, history: &mut History, node: &Client) {
        *self = Subscriber { changes: self.changes, ..Subscriber::new(history, node).await };
    }

    /// Does nothing if it has a stream that can go on.
    pub async fn connect(&mut self, history: &mut History, node: &Client) {
        let replica = &history.replicas[self.at];
        if history.model.is_erased(&replica.query.viewer) || self.stream.is_none() && replica.has_run_dry() {
            self.start_afresh(history, node).await;
        }
        if self.stream.is_none() {
            let replica = &mut history.replicas[self.at];
            self.oldest = replica.oldest(&history.model);
            let query = format!("changes=true{}", replica.parameters(self.oldest.as_deref()));
            let path = live_path(&replica.query.viewer, &query);
            let stream =
                Listener::send(node.request("GET", &path).header("last-event-id", &self.last_id)).await;
            history.note(format!("client {} opens {path}", self.at));
            (self.last_id, self.badge) = (stream.last_id.clone(), Value::Null);
            self.stream = Some(stream);
        }
    }

    /// False if nothing came in time.
    async fn apply_next(&mut self, history: &mut History, node: &Client, deadline: Instant) -> bool {
        self.connect(history, node).await;
        let stream = self.stream.as_mut().unwrap();
        let Ok(block) = timeout_at(deadline, stream.block()).await else { return false };
        self.last_id = stream.last_id.clone();
        let (name, data) = match block.expect("the stream stays open") {
            Block::Item(item) => ("post".to_owned(), item),
            Block::Named(name, data) => (name, data),
            Block::Cursor | Block::Comment => return true,
        };
        history.note(format!("client {} gets {name} {}", self.at, data.get("id").unwrap_or(&data)));
        let (replica, model) = (&mut history.replicas[self.at], &history.model);
        match name.as_str() {
            // A stream sends new posts wherever they belong.
            "post" if replica.is_below_floor(model, &data) => {}
            "post" | "update" => replica.put(&data, &Value::Null),
            "place" => {
                let item = replica.held.iter().find(|held| held["id"] == data["id"]).cloned();
                replica.put(&item.expect("its update has just come"), &data["below"]);
            }
            "remove" => replica.remove(data["id"].as_str().unwrap()),
            "notifications" => self.badge = data,
            _ => {
                assert!(
                    name == "reset" && replica.may_be_reset(self.oldest.as_deref()),
                    "no cause for {name}"
                );
                self.start_afresh(history, node).await;
            }
        }
        self.changes += usize::from(name == "update" || name == "remove");
        true
    }

    /// Applies up to so many of the events that have come.
    pub async fn read_some(&mut self, history: &mut History, node: &Client, events: usize) {
        for _ in 0..events {
            if !self.apply_next(history, node, Instant::now() + Duration::from_millis(2)).await {
                break;
            }
        }
    }

    /// Applies events until it holds what a new walk would give, and the model's badge.
    pub async fn catch_up(&mut self, history: &mut History, node: &Client) {
        let deadline = Instant::now() + PATIENCE / 3;
        self.connect(history, node).await;
        while let Err(difference) = self.compare(history) {
            assert!(self.apply_next(history, node, deadline).await, "client {}: {difference}", self.at);
        }
    }

    fn compare(&self, history: &History) -> Result<(), String> {
        let replica = &history.replicas[self.at];
        let badge = history.model.badge(&replica.query.viewer, &[]);
        if self.badge != badge {
            return Err(format!("the badge of {} is {}, and not {badge}", replica.query.viewer, self.badge));
        }
        replica.compare(&history.model)
    }
}
