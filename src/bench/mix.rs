//! The mix of reads and writes that an application sends.

use std::str::FromStr;

use fanline_model::NewPost;
use rand::{RngExt, seq::IndexedRandom};
use serde::Serialize;

use super::{Kind, Request, Script, segment};
use crate::generate::{self, Population, Random, User, sentence};

/// How often each kind of request comes, relative to the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Shares {
    pub first_pages: u32,
    /// The page after the one that the connection last read.
    pub scrolls: u32,
    pub posts: u32,
    pub reactions: u32,
    /// Follows, and in turn the unfollows that undo them.
    pub follows: u32,
}

impl Shares {
    pub const USUAL: Shares = Shares { first_pages: 72, scrolls: 18, posts: 5, reactions: 4, follows: 1 };
    pub const FIRST_PAGES: Shares = Shares { first_pages: 1, ..Shares::NONE };
    pub const POSTS: Shares = Shares { posts: 1, ..Shares::NONE };
    const NONE: Shares = Shares { first_pages: 0, scrolls: 0, posts: 0, reactions: 0, follows: 0 };

    fn total(&self) -> u32 {
        self.first_pages + self.scrolls + self.posts + self.reactions + self.follows
    }
}

impl FromStr for Shares {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shares, Self::Err> {
        let numbers = text.split(',').map(|number| number.trim().parse::<u16>().map(u32::from));
        match numbers.collect::<Result<Vec<_>, _>>().as_deref() {
            Ok(&[0, 0, 0, 0, 0]) => Err("at least one share must be above zero"),
            Ok(&[first_pages, scrolls, posts, reactions, follows]) => {
                Ok(Shares { first_pages, scrolls, posts, reactions, follows })
            }
            _ => Err("expected five whole numbers, such as 72,18,5,4,1"),
        }
    }
}

/// One connection's part of the mix.
pub struct Mix<'a> {
    network: &'a dyn Population,
    readers: &'a [User],
    shares: Shares,
    random: Random,
    /// The reader of the last page, with that page's cursor and first post.
    reader: User,
    next: String,
    top_post: String,
    followed: Option<(User, User)>,
}

impl<'a> Mix<'a> {
    /// Runs with different names make different requests; the same name gives every server the same.
    pub fn scripts(network: &'a dyn Population, shares: Shares, run: &'a str) -> impl Fn(u64) -> Mix<'a> {
        Mix::among(network, network.readers(), shares, run)
    }

    /// As `scripts`, with only these readers.
    pub fn among(
        network: &'a dyn Population,
        readers: &'a [User],
        shares: Shares,
        run: &'a str,
    ) -> impl Fn(u64) -> Mix<'a> {
        move |connection| Mix {
            network,
            readers,
            shares,
            random: generate::random(network.seed(), &format!("{run} {connection}")),
            reader: 0,
            next: String::new(),
            top_post: String::new(),
            followed: None,
        }
    }

    fn any_reader(&mut self) -> User {
        *self.readers.choose(&mut self.random).expect("there is a reader")
    }

    fn path_to(&self, user: User) -> String {
        segment(&self.network.name(user)).to_string()
    }

    fn first_page(&mut self, request: &mut Request) -> Kind {
        self.reader = self.any_reader();
        self.next.clear();
        request.get(format_args!("/v1/users/{}/feed", self.path_to(self.reader)));
        Kind::Read
    }

    fn scroll(&mut self, request: &mut Request) -> Kind {
        if self.next.is_empty() {
            return self.first_page(request);
        }
        request.get(format_args!("/v1/users/{}/feed?cursor={}", self.path_to(self.reader), self.next));
        Kind::Read
    }

    fn post(&mut self, request: &mut Request) -> Kind {
        let author = self.network.name(self.network.author(&mut self.random)).into_owned();
        let post = NewPost { text: Some(sentence(&mut self.random)), ..NewPost::by(author) };
        request.send("POST", format_args!("/v1/posts"), &serde_json::to_string(&post).expect("plain JSON"));
        Kind::Post
    }

    fn react(&mut self, request: &mut Request) -> Kind {
        if self.top_post.is_empty() {
            return self.first_page(request);
        }
        let reader = self.path_to(self.reader);
        request.send("PUT", format_args!("/v1/posts/{}/reactions/like/{reader}", self.top_post), "");
        self.top_post.clear();
        Kind::OtherWrite
    }

    fn follow(&mut self, request: &mut Request) -> Kind {
        let (method, (reader, author)) = match self.followed.take() {
            Some(follow) => ("DELETE", follow),
            None => {
                self.followed = self.new_follow();
                let Some(follow) = self.followed else { return self.first_page(request) };
                ("PUT", follow)
            }
        };
        let (reader, author) = (self.path_to(reader), self.path_to(author));
        request.send(method, format_args!("/v1/users/{reader}/following/{author}"), "");
        Kind::OtherWrite
    }

    /// In a very dense graph there may be no one left to follow.
    fn new_follow(&mut self) -> Option<(User, User)> {
        (0..16).find_map(|_| {
            let reader = self.any_reader();
            Some((reader, self.network.new_followee(reader, &mut self.random)?))
        })
    }
}

impl Script for Mix<'_> {
    fn next(&mut self, request: &mut Request) -> Option<Kind> {
        let Shares { first_pages, scrolls, posts, reactions, .. } = self.shares;
        Some(match self.random.random_range(0..self.shares.total()) {
            draw if draw < first_pages => self.first_page(request),
            draw if draw < first_pages + scrolls => self.scroll(request),
            draw if draw < first_pages + scrolls + posts => self.post(request),
            draw if draw < first_pages + scrolls + posts + reactions => self.react(request),
            _ => self.follow(request),
        })
    }

    /// Parsing the page would cost more than serving it did, and its two ends hold all that is needed.
    fn read(&mut self, page: &[u8]) {
        const END_BYTES: usize = 400;
        let (start, end) =
            (&page[..page.len().min(END_BYTES)], &page[page.len().saturating_sub(END_BYTES)..]);
        string_after(r#"[{"id":""#, start).clone_into(&mut self.top_post);
        string_after(r#""next":""#, end).clone_into(&mut self.next);
    }
}

/// Empty if there is none.
fn string_after<'a>(opening: &str, json: &'a [u8]) -> &'a str {
    let rest = str::from_utf8(json).ok().and_then(|json| json.split_once(opening));
    rest.and_then(|(_, rest)| rest.split_once('"')).map_or("", |(string, _)| string)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::{Habits, Network, Shape};
    use fanline_model::Time;

    #[test]
    fn requests_come_in_their_shares_and_use_the_page_that_was_read() {
        let habits = Habits { active: 0.5, posts: 0, now: Time(0), seed: 1 };
        let network = Network::new(Shape::of(500).graph(1), 500, habits);
        let (mut mix, mut request) = (Mix::scripts(&network, Shares::USUAL, "test")(0), Request::new("key"));
        let lines: Vec<String> = (0..20_000)
            .map(|_| {
                mix.read(br#"{"items":[{"id":"p7"},{"id":"p6"}],"next":"abc","head":"def"}"#);
                mix.next(&mut request);
                request.line()
            })
            .collect();
        let percent = |part| (lines.iter().filter(|line| line.contains(part)).count() as f64 / 200.0).round();
        assert_eq!(
            ["/feed", "?cursor=abc", "POST", "/p7/reactions/", "/following/"].map(percent),
            [90., 18., 5., 4., 1.]
        );
    }
}
