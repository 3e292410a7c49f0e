//! Whom to follow, in a network small enough that nothing is sampled. `--public-follows` is off.

use super::{Model, holds};

#[derive(Debug)]
pub struct Suggested {
    pub user: String,
    pub reason: &'static str,
    pub score: f64,
}

impl Model {
    pub fn may_suggest(&self, reader: &str, user: &str) -> bool {
        user != reader
            && !self.is_erased(reader)
            && !self.is_erased(user)
            && !self.is_suspended(user)
            && !self.blocked(reader, user)
            && !self.follows(reader, user)
            && !holds(&self.mutes, reader, user)
            && !holds(&self.follow_requests, reader, user)
            && (!self.is_private(user) || self.follows(user, reader))
    }

    /// In no order.
    pub fn suggestions(&self, reader: &str, users: &[String], is_key: bool) -> Vec<Suggested> {
        let followers = |user: &str| {
            Vec::from_iter(
                users.iter().filter(|other| self.follows(other, user) && !self.is_suspended(other)),
            )
        };
        let own_followers = followers(reader);
        let followed_back = own_followers.iter().filter(|other| self.follows(reader, other)).count();
        let suggest = |user: &String| {
            let (votes, points) = (self.votes(reader, user, is_key), self.points(reader, user));
            let mut score = votes
                + 0.5 * points / (points + 5.0)
                + if self.is_private(user) {
                    0.0
                } else {
                    followers(user).len() as f64 / (users.len() + 1000) as f64
                };
            let reason = if self.follows(user, reader) {
                score += 0.5 * (followed_back + 1) as f64 / (own_followers.len() + 2) as f64;
                "follows_you"
            } else if points > 0.0 {
                "engaged_with"
            } else if votes > 0.0 {
                "friends_of_friends"
            } else if followers(user).is_empty() {
                return None;
            } else {
                "popular"
            };
            Some(Suggested { user: user.clone(), reason, score })
        };
        users.iter().filter(|user| self.may_suggest(reader, user)).filter_map(suggest).collect()
    }

    /// The share of the reader's followees who follow this user, by weight.
    pub fn votes(&self, reader: &str, user: &str, is_key: bool) -> f64 {
        let count = |voter: &str| self.follows.iter().filter(|pair| pair.0 == voter).count();
        let voters = |setting: Option<bool>| -> Vec<&String> {
            let followees = self.follows.iter().filter(|pair| pair.0 == reader).map(|pair| &pair.1);
            followees
                .filter(|voter| {
                    count(voter) > 0
                        && !self.is_private(voter)
                        && !self.is_suspended(voter)
                        && !holds(&self.mutes, reader, voter)
                })
                .filter(|voter| self.setting(voter, "public_follows").as_bool() == setting)
                .collect()
        };
        let (open, mut hidden) = (voters(Some(true)), voters(None));
        if !is_key || hidden.len() < 5 {
            hidden.clear();
        }
        let weight = |voter: &&String| 1.0 / (1.0 + count(voter) as f64).sqrt();
        let all: f64 = open.iter().chain(&hidden).map(weight).sum();
        hidden.retain(|voter| self.follows(voter, user));
        if hidden.len() < 3 {
            hidden.clear();
        }
        open.iter()
            .chain(&hidden)
            .filter(|voter| self.follows(voter, user))
            .map(|voter| weight(voter) / all)
            .sum()
    }

    fn points(&self, reader: &str, author: &str) -> f64 {
        let is_theirs =
            |id: &str| self.posts.iter().any(|post| post.id == id && post.author == author && !post.deleted);
        let reactions =
            self.reactions.iter().filter(|reaction| reaction.user == reader && is_theirs(&reaction.target));
        let comments = self.comments.iter().filter(|comment| comment.author == reader && !comment.deleted);
        (reactions.count() + 2 * comments.filter(|comment| is_theirs(&comment.post)).count()) as f64
    }
}
