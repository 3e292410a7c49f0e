//! Which posts each feed holds, and in what order.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{List, Listed, Model, Post, fold, holds};
use crate::support::{DAY, encode, now, time};

#[derive(Clone, Debug)]
pub enum Source {
    Home,
    Author(String),
    Group(String),
    /// In any spelling.
    Topic(String),
    /// One of the viewer's.
    List(String),
    Bookmarks,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub viewer: String,
    pub source: Source,
    pub kinds: Vec<&'static str>,
    pub exclude_kinds: Vec<&'static str>,
    pub unseen: bool,
    pub after: Option<i64>,
    pub before: Option<i64>,
    pub expand: Vec<&'static str>,
}

impl Query {
    pub fn of(viewer: &str, source: Source) -> Query {
        Query {
            viewer: viewer.to_owned(),
            source,
            kinds: vec![],
            exclude_kinds: vec![],
            unseen: false,
            after: None,
            before: None,
            expand: vec![],
        }
    }

    pub fn home(viewer: &str) -> Query {
        Query::of(viewer, Source::Home)
    }

    pub fn path(&self, limit: usize) -> String {
        let viewer = encode(&self.viewer);
        let mut path = match &self.source {
            Source::Home => format!("/v1/users/{viewer}/feed?"),
            Source::Author(author) => format!("/v1/users/{}/posts?viewer={viewer}&", encode(author)),
            Source::Group(group) => format!("/v1/groups/{}/posts?viewer={viewer}&", encode(group)),
            Source::Topic(topic) => format!("/v1/topics/{}/posts?viewer={viewer}&", encode(topic)),
            Source::List(list) => format!("/v1/users/{viewer}/lists/{}/feed?", encode(list)),
            Source::Bookmarks => format!("/v1/users/{viewer}/bookmarks?"),
        };
        path += &format!("limit={limit}");
        let lists =
            [("kinds", &self.kinds), ("exclude_kinds", &self.exclude_kinds), ("expand", &self.expand)];
        for (name, values) in lists.into_iter().filter(|(_, values)| !values.is_empty()) {
            path += &format!("&{name}={}", values.join(","));
        }
        for (name, bound) in [("after", self.after), ("before", self.before)] {
            path.extend(bound.map(|bound| format!("&{name}={}", encode(&time(bound)))));
        }
        if self.unseen { path + "&unseen=true" } else { path }
    }
}

/// A post in a feed.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// Its commit; or among bookmarks, its place in `Model::bookmarks`.
    pub number: usize,
    pub post: &'a Post,
}

impl Model {
    /// Whether the group or list is there, for anyone.
    pub fn has_source(&self, query: &Query) -> bool {
        match &query.source {
            Source::Group(group) => self.groups.contains_key(group),
            Source::List(list) => self.lists.contains_key(&(query.viewer.clone(), list.clone())),
            _ => true,
        }
    }

    /// If not, the feed is a 404.
    pub fn may_read(&self, query: &Query) -> bool {
        match &query.source {
            Source::Group(group) => self.may_read_group(&query.viewer, group),
            _ => self.has_source(query),
        }
    }

    /// Whether the post comes from this user, topic or group.
    fn comes_from(&self, viewer: &str, post: &Post, source: &Listed) -> bool {
        match source {
            Listed::User(user) => post.author == *user && post.group.is_none(),
            Listed::Topic(topic) => post.topics.contains(topic) && !self.is_outside(viewer, post),
            Listed::Group(group) => post.group.as_ref() == Some(group) && !self.is_outside(viewer, post),
        }
    }

    fn comes_from_list(&self, owner: &str, post: &Post, list: &List) -> bool {
        list.members.iter().any(|member| self.comes_from(owner, post, member))
    }

    fn comes_home(&self, reader: &str, post: &Post) -> bool {
        let is_excluded = self.lists.iter().any(|((owner, _), list)| {
            owner == reader && list.fields["exclusive"] == true && self.comes_from_list(reader, post, list)
        });
        if is_excluded && post.author != reader {
            return false;
        }
        let by_topic = post.topics.iter().any(|topic| holds(&self.followed_topics, reader, topic));
        match &post.group {
            None => post.author == reader || self.follows(reader, &post.author) || by_topic,
            Some(group) => match self.member(reader, group) {
                Some(member) => member.home,
                None => by_topic && self.is_public_group(group),
            },
        }
    }

    /// Every rule of the feed but its filters and the one against repeats.
    fn passes(&self, query: &Query, post: &Post) -> bool {
        let viewer = query.viewer.as_str();
        let comes = match &query.source {
            Source::Home => self.comes_home(viewer, post),
            Source::Author(author) => self.comes_from(viewer, post, &Listed::User(author.clone())),
            Source::Group(group) => self.comes_from(viewer, post, &Listed::Group(group.clone())),
            Source::Topic(topic) => self.comes_from(viewer, post, &Listed::Topic(fold(topic))),
            Source::List(id) => {
                let list = self.lists.get(&(viewer.to_owned(), id.clone()));
                list.is_some_and(|list| self.comes_from_list(viewer, post, list))
            }
            Source::Bookmarks => true,
        };
        let is_unwanted = || {
            self.shows_muted(viewer, post)
                || post.is_repost() && holds(&self.follows_without_reposts, viewer, &post.author)
        };
        let heeds_mutes = !matches!(query.source, Source::Author(_) | Source::Bookmarks);
        comes && self.may_see(viewer, post) && !(heeds_mutes && is_unwanted())
    }

    fn is_repeat(&self, query: &Query, post: &Post, head: usize) -> bool {
        let repeats = |earlier: &Post| {
            self.original(earlier).commit == self.original(post).commit
                && earlier.key() < post.key()
                && post.created_at - earlier.created_at <= DAY
                && self.passes(query, earlier)
        };
        matches!(query.source, Source::Home | Source::List(_))
            && post.is_repost()
            && self.posts[..head].iter().any(repeats)
    }

    fn fits_filters(&self, query: &Query, post: &Post) -> bool {
        let kind = self.original(post).kind.as_str();
        (query.kinds.is_empty() || query.kinds.contains(&kind))
            && !query.exclude_kinds.contains(&kind)
            && !(query.unseen && holds(&self.seen, &query.viewer, &post.id))
            && query.after.is_none_or(|after| post.created_at > after)
            && query.before.is_none_or(|before| post.created_at < before)
    }

    /// The number of the next entry that this feed could get.
    pub fn head(&self, query: &Query) -> usize {
        if matches!(query.source, Source::Bookmarks) { self.bookmarks.len() } else { self.posts.len() }
    }

    /// What is left of a walk that began at `head` and last gave the entry numbered `last`.
    pub fn walk(
        &self,
        query: &Query,
        since: Option<usize>,
        head: usize,
        last: Option<usize>,
    ) -> Vec<Entry<'_>> {
        let of_bookmarks = matches!(query.source, Source::Bookmarks);
        let entry = |number: usize| {
            if !of_bookmarks {
                return Some(Entry { number, post: &self.posts[number] });
            }
            let saved = &self.bookmarks[number];
            (saved.user == query.viewer && !saved.forgotten)
                .then(|| Entry { number, post: self.post(&saved.post) })
        };
        let order = |number: usize| {
            Reverse(if since.is_some() || of_bookmarks { (0, number) } else { self.posts[number].key() })
        };
        let mut entries: Vec<Entry> = (since.unwrap_or(0)..head)
            .filter(|number| last.is_none_or(|last| order(*number) > order(last)))
            .filter_map(entry)
            .filter(|entry| self.passes(query, entry.post) && !self.is_repeat(query, entry.post, head))
            .filter(|entry| self.fits_filters(query, entry.post))
            .collect();
        entries.sort_by_key(|entry| order(entry.number));
        entries
    }

    pub fn whole(&self, query: &Query) -> Vec<Entry<'_>> {
        self.walk(query, None, self.head(query), None)
    }

    /// The ids in a whole home feed.
    pub fn feed(&self, reader: &str) -> Vec<String> {
        self.whole(&Query::home(reader)).iter().map(|entry| entry.post.id.clone()).collect()
    }

    /// The number of posts in the home feed above the reader's marker.
    pub fn newer(&self, reader: &str) -> Option<usize> {
        let marker = self.markers.get(reader)?;
        let feed = self.whole(&Query::home(reader));
        Some(feed.iter().filter(|entry| entry.post.key() > *marker).count().min(100))
    }

    /// Each trending topic with its number of authors.
    pub fn trending(&self, viewer: &str) -> Vec<(&str, usize)> {
        let counts = |post: &&Post| {
            !post.deleted
                && post.created_at > now() - 7 * DAY
                && self.is_open_to_all(post)
                && !self.is_too_old(post)
                && !self.blocked(viewer, &post.author)
        };
        let mut authors = BTreeMap::<&str, BTreeSet<&str>>::new();
        for post in self.posts.iter().filter(counts) {
            for topic in post.topics.iter().filter(|topic| !self.has_muted_word(viewer, topic)) {
                authors.entry(topic).or_default().insert(&post.author);
            }
        }
        let mut topics: Vec<_> = authors.into_iter().map(|(topic, authors)| (topic, authors.len())).collect();
        topics.sort_by_key(|(topic, authors)| (Reverse(*authors), *topic));
        topics
    }
}
