//! What each viewer sees.

use std::{cmp::Reverse, collections::BTreeMap};

use serde_json::{Value, json};

use super::{Comment, Model, Post, Reaction, holds};
use crate::support::{DAY, now, time};

#[derive(Clone, Debug)]
pub enum Source {
    Home,
    Author(String),
}

#[derive(Clone, Debug)]
pub struct Query {
    pub viewer: String,
    pub source: Source,
    pub kinds: Vec<&'static str>,
    pub exclude_kinds: Vec<&'static str>,
    pub unseen: bool,
}

impl Query {
    pub fn home(viewer: &str) -> Query {
        let viewer = viewer.to_owned();
        Query { viewer, source: Source::Home, kinds: vec![], exclude_kinds: vec![], unseen: false }
    }
}

impl Model {
    pub fn may_see(&self, viewer: &str, post: &Post) -> bool {
        if post.deleted || self.reposted(post).is_some_and(|original| !self.may_see(viewer, original)) {
            return false;
        }
        let reached = match post.audience["to"].as_str().unwrap() {
            "public" => true,
            "friends" => self.are_friends(viewer, &post.author),
            _ => post.lists("only", viewer),
        };
        let too_old =
            |(author, days): &(String, i64)| *author == post.author && post.created_at < now() - days * DAY;
        viewer == post.author
            || reached
                && !post.lists("except", viewer)
                && !self.blocked(viewer, &post.author)
                && !self.history_days.iter().any(too_old)
    }

    /// The original of a repost; not of a quote.
    fn reposted(&self, post: &Post) -> Option<&Post> {
        post.repost_of.filter(|_| post.is_repost()).map(|original| &self.posts[original])
    }

    /// Whether the reader has muted the post's author, or that of one of the two originals that it may show.
    pub fn shows_muted(&self, reader: &str, post: &Post) -> bool {
        let original = |post: &&Post| {
            post.repost_of.map(|at| &self.posts[at]).filter(|original| self.may_see(reader, original))
        };
        std::iter::successors(Some(post), original)
            .take(3)
            .any(|shown| holds(&self.mutes, reader, &shown.author))
    }

    /// Every rule of the home feed but the one against repeats.
    fn passes(&self, reader: &str, post: &Post) -> bool {
        let is_unwanted_repost =
            post.is_repost() && holds(&self.follows_without_reposts, reader, &post.author);
        (post.author == reader || self.follows(reader, &post.author))
            && self.may_see(reader, post)
            && !self.shows_muted(reader, post)
            && !is_unwanted_repost
    }

    fn is_repeat(&self, reader: &str, post: &Post, head: usize) -> bool {
        let Some(original) = self.reposted(post) else { return false };
        self.posts[..head].iter().any(|earlier| {
            self.reposted(earlier).unwrap_or(earlier).commit == original.commit
                && earlier.key() < post.key()
                && post.created_at - earlier.created_at <= DAY
                && self.passes(reader, earlier)
        })
    }

    /// What is left of a walk that began after `head` commits and last gave the post `after`.
    pub fn walk(&self, query: &Query, since: Option<usize>, head: usize, after: Option<usize>) -> Vec<&Post> {
        let viewer = query.viewer.as_str();
        let order = |post: &Post| Reverse(if since.is_some() { (0, post.commit) } else { post.key() });
        let mut posts: Vec<&Post> = self.posts[since.unwrap_or(0)..head]
            .iter()
            .filter(|post| after.is_none_or(|last| order(post) > order(&self.posts[last])))
            .filter(|post| match &query.source {
                Source::Home => self.passes(viewer, post) && !self.is_repeat(viewer, post, head),
                Source::Author(author) => post.author == *author && self.may_see(viewer, post),
            })
            .filter(|post| query.kinds.is_empty() || query.kinds.contains(&post.kind.as_str()))
            .filter(|post| !query.exclude_kinds.contains(&post.kind.as_str()))
            .filter(|post| !(query.unseen && holds(&self.seen, viewer, &post.id)))
            .collect();
        posts.sort_by_key(|post| order(post));
        posts
    }

    /// The ids in a whole home feed.
    pub fn feed(&self, reader: &str) -> Vec<String> {
        let posts = self.walk(&Query::home(reader), None, self.posts.len(), None);
        posts.iter().map(|post| post.id.clone()).collect()
    }

    /// Whether `viewer` sees what `user` left on `post`.
    fn sees_engagement(&self, viewer: &str, post: &Post, user: &str) -> bool {
        let in_circle = user == viewer || user == post.author || self.are_friends(viewer, user);
        !self.blocked(viewer, user) && (post.audience["to"] == "public" || viewer == post.author || in_circle)
    }

    pub fn reactions_on(&self, viewer: &str, post: &Post) -> Vec<&Reaction> {
        let shown = |it: &&Reaction| it.post == post.id && self.sees_engagement(viewer, post, &it.user);
        self.reactions.iter().filter(shown).collect()
    }

    pub fn comments_on(&self, viewer: &str, post: &Post) -> Vec<&Comment> {
        let shown = |it: &&Comment| it.post == post.id && self.sees_engagement(viewer, post, &it.author);
        self.comments.iter().filter(shown).collect()
    }

    /// The post as `viewer` is shown it, with `own_reactions` sorted.
    pub fn item(&self, viewer: &str, post: &Post) -> Value {
        let (mut counts, mut own) = (BTreeMap::<&str, u32>::new(), vec![]);
        for reaction in self.reactions_on(viewer, post) {
            *counts.entry(&reaction.kind).or_default() += 1;
            own.extend((reaction.user == viewer).then_some(&reaction.kind));
        }
        own.sort();
        let original = post.repost_of.map(|at| &self.posts[at]).filter(|it| self.may_see(viewer, it));
        json!({
            "id": post.id,
            "author": post.author,
            "kind": post.kind,
            "text": post.text,
            "data": post.data,
            "created_at": time(post.created_at),
            "edited_at": post.edited_at,
            "audience": if viewer == post.author { post.audience.clone() } else { json!({"to": post.audience["to"]}) },
            "reactions": counts,
            "own_reactions": own,
            "comments": self.comments_on(viewer, post).len(),
            "repost_of": original.map(|original| self.item(viewer, original)),
        })
    }
}
