//! Who may see what.

use super::{Comment, Model, Post, holds};
use crate::support::{DAY, now};

impl Model {
    pub fn may_see(&self, viewer: &str, post: &Post) -> bool {
        self.may_see_at_any_age(viewer, post) && (viewer == post.author || !self.is_too_old(post))
    }

    pub(super) fn may_see_at_any_age(&self, viewer: &str, post: &Post) -> bool {
        if post.deleted
            || self.is_taken_down(post)
            || post.is_repost() && !self.may_see(viewer, self.original(post))
        {
            return false;
        }
        let admitted = match &post.group {
            Some(group) => self.may_read_group(viewer, group),
            None => !self.is_private(&post.author) || self.follows(viewer, &post.author),
        };
        let reached = match post.audience["to"].as_str().unwrap() {
            "public" => true,
            "followers" => self.follows(viewer, &post.author),
            "friends" => self.are_friends(viewer, &post.author),
            _ => post.lists("only", viewer),
        };
        viewer == post.author
            || admitted && reached && !post.lists("except", viewer) && !self.blocked(viewer, &post.author)
    }

    pub(super) fn is_too_old(&self, post: &Post) -> bool {
        let days = self.setting(&post.author, "history_days").as_i64();
        days.is_some_and(|days| post.created_at < now() - days * DAY)
    }

    pub fn is_public_group(&self, group: &str) -> bool {
        self.groups.get(group).is_some_and(|fields| fields["visibility"] == "public")
    }

    pub fn may_read_group(&self, viewer: &str, group: &str) -> bool {
        self.is_public_group(group) || self.member(viewer, group).is_some()
    }

    /// If not, it is a 404 for them.
    pub fn knows_of_group(&self, viewer: &str, group: &str) -> bool {
        self.may_read_group(viewer, group)
            || self.groups.get(group).is_some_and(|fields| fields["join"] != "invite")
    }

    /// Whether it is in a private group, or outside groups and by a private user.
    pub fn is_in_private(&self, post: &Post) -> bool {
        match &post.group {
            Some(group) => !self.is_public_group(group),
            None => self.is_private(&post.author),
        }
    }

    pub(super) fn is_open_to_all(&self, post: &Post) -> bool {
        !self.is_taken_down(post) && post.has_plain_public_audience() && !self.is_in_private(post)
    }

    /// Of those who may see a post, only an author who has left its private group is outside.
    pub(super) fn is_outside(&self, viewer: &str, post: &Post) -> bool {
        post.group.as_ref().is_some_and(|group| !self.may_read_group(viewer, group))
    }

    /// Whether the reader has muted the post's author, or that of one of the two originals that it may show, or a word in any.
    pub fn shows_muted(&self, reader: &str, post: &Post) -> bool {
        let original = |post: &&Post| {
            post.repost_of.map(|at| &self.posts[at]).filter(|original| self.may_see(reader, original))
        };
        std::iter::successors(Some(post), original)
            .take(3)
            .any(|shown| holds(&self.mutes, reader, &shown.author) || self.is_muted_by_word(reader, shown))
    }

    /// Whether `viewer` sees what `user` left on `post`, or on one of its comments.
    pub(super) fn sees_engagement(&self, viewer: &str, post: &Post, user: &str) -> bool {
        if self.is_suspended(user) {
            return false;
        }
        if self.is_outside(viewer, post) {
            return user == viewer;
        }
        let is_shared = post.audience["to"] == "public" || post.audience["to"] == "followers";
        let in_circle = user == viewer || user == post.author || self.are_friends(viewer, user);
        !self.blocked(viewer, user) && (is_shared || viewer == post.author || in_circle)
    }

    pub fn sees_comment(&self, viewer: &str, comment: &Comment) -> bool {
        let post = self.post(&comment.post);
        !comment.deleted
            && !comment.hidden
            && self.may_see(viewer, post)
            && self.sees_engagement(viewer, post, &comment.author)
    }

    /// Whether the viewer's token may list this user's followers and follows.
    pub fn may_list_follows(&self, viewer: &str, user: &str) -> bool {
        let sees_posts = !self.blocked(viewer, user)
            && !self.is_suspended(user)
            && (!self.is_private(user) || self.follows(viewer, user));
        viewer == user || self.setting(user, "public_follows") == true && sees_posts
    }
}
