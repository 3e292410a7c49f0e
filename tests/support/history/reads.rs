//! Random reads, each compared with the model.

use rand::{RngExt, seq::IteratorRandom};
use serde_json::json;

use super::{History, Mix, assert_matches, compare::assert_same_reactions, generate::KINDS, walks::Walk};
use crate::support::{
    encode, ids,
    model::{Model, Op, Query, Source},
};

impl History {
    pub async fn read(&mut self) {
        let limit = self.one_of(&[1, 2, 3, 3, 5, 8, 20]);
        if self.mix >= Mix::Notifications && self.chance(60) {
            return self.read_notifications(limit).await;
        }
        if self.mix >= Mix::Communities && self.chance(22) {
            return match self.rng.random_range(0..10) {
                0..4 => self.open_in_the_middle(limit).await,
                4..7 => self.check_thread().await,
                7 => self.poll_for_bookmarks(limit).await,
                _ => self.check_some_roster().await,
            };
        }
        match self.rng.random_range(0..100) {
            0..35 if !self.paused.is_empty() => self.resume(limit).await,
            0..85 => {
                let mut walk = Walk::new(self.query());
                if self.turn_page(&mut walk, limit).await {
                    self.pause(walk);
                }
            }
            85..88 => {
                let query = self.query();
                self.check_walk(query, limit.max(5)).await;
            }
            88..97 => self.check_post().await,
            _ => {
                let user = self.living_user();
                self.check_user(&user).await;
            }
        }
    }

    /// Walks every user's feeds to their ends, and checks all counts and lists.
    pub async fn check_all(&mut self) {
        for user in self.users.clone() {
            self.check_feed(&user).await;
            self.check_user(&user).await;
            if self.mix >= Mix::Communities && !self.model.is_erased(&user) {
                for source in self.community_sources(&user) {
                    self.check_walk(Query::of(&user, source), 30).await;
                }
                self.check_choices(&user).await;
                self.check_trending(&user).await;
            }
            if self.mix >= Mix::Notifications && !self.model.is_erased(&user) {
                self.check_notifications(&user, vec![], 20).await;
                self.check_notification_settings(&user).await;
            }
        }
        self.check_syncers().await;
        for group in self.model.groups.clone().into_keys() {
            self.check_group(&group).await;
        }
    }

    /// The user's bookmarks and lists, every group, and one topic.
    pub fn community_sources(&mut self, user: &str) -> Vec<Source> {
        let mut sources = vec![Source::Bookmarks, Source::Topic(self.topic())];
        let lists = self.model.lists.keys().filter(|(owner, _)| owner == user);
        sources.extend(lists.map(|(_, list)| Source::List(list.clone())));
        sources.extend(self.model.groups.keys().cloned().map(Source::Group));
        sources
    }

    pub async fn check_feed(&mut self, reader: &str) {
        let limit = self.one_of(&[4, 7, 30]);
        self.check_walk(Query::home(reader), limit).await;
    }

    async fn check_walk(&mut self, query: Query, limit: usize) {
        let mut walk = Walk::new(query);
        while self.turn_page(&mut walk, limit).await && !walk.has_ended() {}
    }

    /// Goes on with a walk that writes have overtaken, or polls for what came after it.
    async fn resume(&mut self, limit: usize) {
        let mut walk = self.paused.swap_remove(self.rng.random_range(0..self.paused.len()));
        if walk.has_ended() || self.chance(25) {
            walk = walk.poll();
        }
        if self.turn_page(&mut walk, limit).await {
            self.pause(walk);
        }
    }

    /// By chance alone, a user would seldom save a post between a page and its poll.
    async fn poll_for_bookmarks(&mut self, limit: usize) {
        let user = self.living_user();
        let mut walk = Walk::new(Query::of(&user, Source::Bookmarks));
        self.turn_page(&mut walk, limit).await;
        for _ in 0..2 {
            let Some(post) = self.post_id() else { return };
            self.perform(vec![Op::Bookmark((user.clone(), post), true)]).await;
        }
        let mut poll = walk.poll();
        self.turn_page(&mut poll, limit).await;
        self.pause(poll);
    }

    pub(super) fn pause(&mut self, walk: Walk) {
        if self.paused.len() == 6 {
            self.paused.swap_remove(self.rng.random_range(0..6));
        }
        self.paused.push(walk);
    }

    pub(super) fn query(&mut self) -> Query {
        let mut query = self.unfiltered_query().unwrap_or_else(|| Query::home(&self.living_user()));
        match self.rng.random_range(0..100) {
            _ if self.mix == Mix::Core => {}
            0..8 => query.kinds = vec![self.one_of(&KINDS), self.one_of(&KINDS)],
            8..16 => query.exclude_kinds = vec![self.one_of(&KINDS)],
            16..26 => query.unseen = true,
            _ => {}
        }
        if self.mix >= Mix::Communities {
            query.after = self.time_of_a_post().filter(|_| self.chance(8));
            query.before = self.time_of_a_post().filter(|_| self.chance(8));
            if self.chance(40) {
                query.expand =
                    ["author", "comments", "reactions"].into_iter().filter(|_| self.chance(70)).collect();
            }
        }
        query
    }

    /// `None` stands for a home feed.
    fn unfiltered_query(&mut self) -> Option<Query> {
        Some(match self.rng.random_range(0..100) {
            0..10 => {
                let post = self.post_id()?;
                Query::of(&self.living_user(), Source::Author(self.model.post(&post).author.clone()))
            }
            _ if self.mix < Mix::Communities => return None,
            10..22 => {
                let group = self.group();
                Query::of(
                    &self.user_who(|model, user| model.may_read_group(user, &group)),
                    Source::Group(group),
                )
            }
            22..33 => Query::of(&self.living_user(), Source::Topic(self.topic())),
            33..47 => {
                let (owner, list) = self.model.lists.keys().choose(&mut self.rng)?;
                Query::of(owner, Source::List(list.clone()))
            }
            47..55 => {
                let saves =
                    |model: &Model, user: &str| !model.whole(&Query::of(user, Source::Bookmarks)).is_empty();
                Query::of(&self.user_who(saves), Source::Bookmarks)
            }
            _ => return None,
        })
    }

    fn time_of_a_post(&mut self) -> Option<i64> {
        self.model.posts.iter().choose(&mut self.rng).map(|post| post.created_at)
    }

    /// Reaches one post in every way but a feed.
    async fn check_post(&mut self) {
        let (Some(id), viewer) = (self.post_id(), self.living_user()) else { return };
        let as_viewer = format!("viewer={}", encode(&viewer));
        let single = self.get(&format!("/v1/posts/{id}?{as_viewer}")).await;
        let several = self.get(&format!("/v1/posts?id={id}&{as_viewer}")).await.is(200);
        let reactions = self.get(&format!("/v1/posts/{id}/reactions?limit=200&{as_viewer}")).await;
        let comments = self.get(&format!("/v1/posts/{id}/comments?limit=200&{as_viewer}")).await;

        let post = self.model.post(&id);
        if !self.model.may_see(&viewer, post) {
            assert_eq!(several["items"], json!([]));
            assert_eq!([reactions.status, comments.status], [404; 2]);
            match self.model.may_fetch_hidden_post(&viewer, post) {
                true => assert_matches(&single.is(200), &json!({"text": post.text, "hidden": true})),
                false => drop(single.problem(404)),
            }
            return;
        }
        let item = self.model.item(&viewer, post, &[]);
        assert_matches(&single.is(200), &item);
        assert_matches(&several["items"][0], &item);
        assert_same_reactions(&reactions.is(200), &self.model.reactions_on(&viewer, post));
        let expected = self.model.comments_on(&viewer, post).into_iter();
        assert_eq!(ids(&comments.is(200)), expected.map(|comment| comment.id.clone()).collect::<Vec<_>>());
    }
}
