//! Clients that keep a feed in step through `/feed/changes`.

use rand::RngExt;
use serde_json::{Value, json};

use super::{History, Mix, Replica, generate::KINDS};
use crate::support::{encode, ids, model::Query};

pub struct Syncer {
    pub replica: Replica,
    head: String,
    /// The `next` of its last page of the feed, until it first syncs.
    next_page: Option<String>,
    /// A sync that it has begun: its `oldest` and its `next`.
    under_way: Option<(Option<String>, String)>,
}

/// What the clients of a history have been through.
#[derive(Debug, Default)]
pub struct SyncTally {
    compared: usize,
    items: usize,
    removed: usize,
}

impl History {
    /// After a write: one client syncs every time, and the others now and then.
    pub(super) async fn run_syncers(&mut self) {
        for (at, eagerness) in [100, 25, 6].into_iter().enumerate() {
            if at == self.syncers.len() {
                let syncer = self.new_syncer().await;
                self.syncers.push(syncer);
            } else if self.chance(eagerness) {
                let syncer = self.syncers.remove(at);
                let syncer = self.advance(syncer, eagerness == 100).await;
                self.syncers.insert(at, syncer);
            }
        }
    }

    pub(super) async fn check_syncers(&mut self) {
        for mut syncer in std::mem::take(&mut self.syncers) {
            if self.sync(&mut syncer).await {
                self.syncers.push(syncer);
            }
        }
    }

    /// A long history whose clients were always reset, or never told of anything, would prove nothing.
    pub fn assert_clients_had_work(&self) {
        let SyncTally { compared, items, removed } = self.sync_tally;
        assert!(
            self.mix < Mix::Notifications || compared > 100 && items > 50 && removed > 2,
            "{:?}",
            self.sync_tally
        );
    }

    /// A home feed with filters that a sync takes.
    pub fn followed_query(&mut self) -> Query {
        let mut query = Query::home(&self.living_user());
        match self.rng.random_range(0..10) {
            0 => query.kinds = vec!["post", self.one_of(&KINDS)],
            1 => query.exclude_kinds = vec![self.one_of(&KINDS)],
            _ => {}
        }
        query.expand = ["author", "comments", "reactions"].into_iter().filter(|_| self.chance(30)).collect();
        query
    }

    async fn new_syncer(&mut self) -> Syncer {
        let (query, limit) = (self.followed_query(), self.one_of(&[2, 5, 10, 200]));
        let page = self.get(&query.path(limit)).await.is(200);
        let mut replica = Replica::new(query, &self.model);
        replica.add_page(&self.model, &page);
        let (head, next_page) = (text(&page["head"]).unwrap(), text(&page["next"]));
        Syncer { replica, head, next_page, under_way: None }
    }

    async fn advance(&mut self, mut syncer: Syncer, is_eager: bool) -> Syncer {
        let goes_on = match self.rng.random_range(0..100) {
            0..3 => false,
            _ if self.model.is_erased(&syncer.replica.query.viewer) => !is_eager,
            3..25 if syncer.under_way.is_none() && syncer.replica.floor.is_some() => {
                self.page_on(&mut syncer).await;
                !is_eager || self.sync(&mut syncer).await
            }
            // Writes then fall between the pages of one sync.
            25..60 if !is_eager => self.sync_page(&mut syncer, 1).await.is_some(),
            _ => self.sync(&mut syncer).await,
        };
        if goes_on { syncer } else { self.new_syncer().await }
    }

    /// Reads older posts, and keeps its head.
    async fn page_on(&mut self, syncer: &mut Syncer) {
        let Some(last) = syncer.replica.held.last().cloned() else { return };
        let place = match &syncer.next_page {
            Some(next) => format!("cursor={}", encode(next)),
            None => format!("at={}", encode(last["id"].as_str().unwrap())),
        };
        let reply = self.get(&format!("{}&{place}", syncer.replica.query.path(3))).await;
        // If the post has gone or moved, the client must sync first.
        let first = &reply.body["items"][0];
        if syncer.next_page.is_some()
            || first["id"] == last["id"] && first["created_at"] == last["created_at"]
        {
            let page = reply.is(200);
            syncer.replica.add_page(&self.model, &page);
            syncer.next_page = syncer.next_page.as_ref().and(text(&page["next"]));
        }
    }

    /// Syncs to the end, and compares. False if the client must start afresh.
    async fn sync(&mut self, syncer: &mut Syncer) -> bool {
        if self.model.is_erased(&syncer.replica.query.viewer) {
            return false;
        }
        let limit = self.one_of(&[1, 2, 5, 200, 200]);
        // One that writes have overtaken leaves them to the next.
        for _ in 0..1 + usize::from(syncer.under_way.is_some()) {
            loop {
                if self.sync_page(syncer, limit).await.is_none() {
                    return false;
                }
                if syncer.under_way.is_none() {
                    break;
                }
            }
        }
        syncer.replica.compare(&self.model).unwrap_or_else(|difference| panic!("{difference}"));
        syncer.replica.move_head(&self.model);
        self.sync_tally.compared += 1;
        // The steps of an erasure or a suspension are changes too.
        if !self.erasing && self.model.suspended.is_empty() && self.chance(25) {
            let Some(again) = self.sync_page(syncer, limit).await else { return false };
            let said = [&again["items"], &again["removed"], &again["next"]];
            assert_eq!(said, [&json!([]), &json!([]), &Value::Null], "a sync right after a sync");
        }
        true
    }

    /// Applies one page. `None` if the client must start afresh.
    async fn sync_page(&mut self, syncer: &mut Syncer, limit: usize) -> Option<Value> {
        let replica = &mut syncer.replica;
        let (oldest, cursor) = match syncer.under_way.take() {
            Some((oldest, next)) => (oldest, format!("&cursor={}", encode(&next))),
            None if replica.has_run_dry() => return None,
            None => (replica.oldest(&self.model), String::new()),
        };
        let (reader, since) = (encode(&replica.query.viewer), encode(&syncer.head));
        let parameters = replica.parameters(oldest.as_deref());
        let path = format!("/v1/users/{reader}/feed/changes?since={since}&limit={limit}{parameters}{cursor}");
        let reply = self.get(&path).await;
        // A dump is loaded into another installation.
        if replica.is_uprooted && reply.body["code"] == "invalid_cursor" {
            return None;
        }
        let page = reply.is(200);
        let (items, removed) = (page["items"].as_array().unwrap(), page["removed"].as_array().unwrap());
        self.note(format!("  gives {:?}, and removes {removed:?}", ids(&page)));
        if page["reset"] == true {
            assert!(replica.may_be_reset(oldest.as_deref()) && items.is_empty(), "no cause for {page}");
            return None;
        }
        assert!(items.len() <= limit, "{page}");
        replica.check_items(&self.model, items);
        removed.iter().for_each(|id| replica.remove(id.as_str().unwrap()));
        items.iter().for_each(|item| replica.put(item, &page["below"][item["id"].as_str().unwrap()]));
        self.sync_tally.items += items.len();
        self.sync_tally.removed += removed.len();
        syncer.next_page = None;
        match text(&page["next"]) {
            Some(next) => syncer.under_way = Some((oldest, next)),
            None => syncer.head = text(&page["head"]).expect("a sync ends with a head"),
        }
        Some(page)
    }

    /// The cursors that clients hold may be of another installation now.
    pub(super) fn uproot_syncers(&mut self) {
        self.syncers.retain(|syncer| syncer.under_way.is_none());
        for syncer in &mut self.syncers {
            syncer.replica.held.retain(|item| self.model.posts.iter().any(|post| item["id"] == post.id));
            (syncer.replica.is_uprooted, syncer.next_page) = (true, None);
        }
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}
