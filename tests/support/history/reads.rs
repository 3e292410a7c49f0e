//! Random reads, each compared with the model.

use rand::RngExt;
use serde_json::{Value, json};

use super::{History, Mix, generate::KINDS, walks::Walk};
use crate::support::{
    encode, field, ids,
    model::{Query, Source},
};

impl History {
    pub async fn read(&mut self) {
        let limit = self.one_of(&[1, 2, 3, 3, 5, 8, 20]);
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

    /// Walks every home feed to its end, and checks every user's counts and lists.
    pub async fn check_all(&mut self) {
        for user in self.users.clone() {
            self.check_feed(&user).await;
            self.check_user(&user).await;
        }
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

    fn pause(&mut self, walk: Walk) {
        if self.paused.len() == 6 {
            self.paused.swap_remove(self.rng.random_range(0..6));
        }
        self.paused.push(walk);
    }

    fn query(&mut self) -> Query {
        let mut query = Query::home(&self.living_user());
        match self.rng.random_range(0..100) {
            0..12 if !self.model.posts.is_empty() => {
                let post = self.post_id().unwrap();
                query.source = Source::Author(self.model.post(&post).author.clone());
            }
            _ if self.mix == Mix::Core => {}
            12..20 => query.kinds = vec![self.one_of(&KINDS), self.one_of(&KINDS)],
            20..28 => query.exclude_kinds = vec![self.one_of(&KINDS)],
            28..38 => query.unseen = true,
            _ => {}
        }
        query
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
            assert_eq!([single.status, reactions.status, comments.status], [404; 3]);
            return;
        }
        let item = self.model.item(&viewer, post);
        self.compare(&single.is(200), &item);
        self.compare(&several["items"][0], &item);
        let reactions = reactions.is(200);
        let given = field(&reactions, "user").into_iter().zip(field(&reactions, "kind"));
        let expected = self.model.reactions_on(&viewer, post).into_iter();
        assert_eq!(sorted(given), sorted(expected.map(|it| (it.user.clone(), it.kind.clone()))));
        let expected: Vec<_> = self.model.comments_on(&viewer, post).iter().map(|it| it.id.clone()).collect();
        assert_eq!(ids(&comments.is(200)), expected);
    }

    async fn check_user(&mut self, user: &str) {
        let path = format!("/v1/users/{}", encode(user));
        let profile = self.get(&path).await;
        if self.model.is_erased(user) {
            profile.problem(404);
            return;
        }
        let those =
            |related: &dyn Fn(&str) -> bool| sorted(self.users.iter().filter(|it| related(it)).cloned());
        let lists = [
            ("followers", those(&|other| self.model.follows(other, user))),
            ("following", those(&|other| self.model.follows(user, other))),
            ("friends", those(&|other| self.model.are_friends(user, other))),
        ];
        let posts = self.model.posts.iter().filter(|post| post.author == user && !post.deleted).count();
        let counts = [lists[0].1.len(), lists[1].1.len(), posts];
        if profile.status == 404 && counts == [0; 3] {
            return;
        }
        let profile = profile.is(200);
        if !self.erasing {
            let given = ["followers", "following", "posts"].map(|count| profile[count].clone());
            assert_eq!(given, counts.map(Value::from), "followers, following and posts of {user}");
        }
        for (list, expected) in lists {
            let page = self.get(&format!("{path}/{list}")).await.is(200);
            assert_eq!(sorted(ids(&page)), expected, "{list} of {user}");
        }
    }
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items
}
