//! Posts, comments and profiles as a viewer is shown them. `own_reactions` and `topics` are sorted.

use std::{cmp::Reverse, collections::BTreeMap};

use serde_json::{Value, json};

use super::{Comment, Model, Post, Reaction};
use crate::support::time;

impl Model {
    pub fn profile(&self, user: &str) -> Value {
        json!({
            "id": user,
            "name": self.setting(user, "name"),
            "data": self.setting(user, "data"),
            "server_data": self.setting(user, "server_data"),
            "private": self.is_private(user),
        })
    }

    pub fn reactions_on(&self, viewer: &str, post: &Post) -> Vec<&Reaction> {
        let shown = |reaction: &&Reaction| {
            reaction.target == post.id && self.sees_engagement(viewer, post, &reaction.user)
        };
        self.reactions.iter().filter(shown).collect()
    }

    pub fn reactions_on_comment(&self, viewer: &str, comment: &Comment) -> Vec<&Reaction> {
        let shown = |reaction: &&Reaction| {
            reaction.target == comment.id
                && self.sees_engagement(viewer, self.post(&comment.post), &reaction.user)
        };
        self.comment_reactions.iter().filter(shown).collect()
    }

    /// Replies too.
    pub fn comments_on(&self, viewer: &str, post: &Post) -> Vec<&Comment> {
        let shown = |comment: &&Comment| comment.post == post.id && self.sees_comment(viewer, comment);
        self.comments.iter().filter(shown).collect()
    }

    /// The replies to a comment, or with no parent the top level, with those that stay as placeholders.
    pub fn thread(&self, viewer: &str, post: &str, parent: Option<&str>) -> Vec<&Comment> {
        let stays = |comment: &&Comment| {
            self.sees_comment(viewer, comment) || !self.thread(viewer, post, Some(&comment.id)).is_empty()
        };
        let is_child = |comment: &&Comment| comment.post == post && comment.reply_to.as_deref() == parent;
        self.comments.iter().filter(is_child).filter(stays).collect()
    }

    /// Puts comments that are oldest first in the named order.
    pub fn order_comments(&self, viewer: &str, comments: &mut [&Comment], order: &str) {
        let reactions = |comment: &Comment| {
            if self.sees_comment(viewer, comment) {
                self.reactions_on_comment(viewer, comment).len()
            } else {
                0
            }
        };
        match order {
            "newest" => comments.reverse(),
            "top" => comments.sort_by_key(|comment| Reverse(reactions(comment))),
            _ => {}
        }
    }

    pub(super) fn comment_without_counts(&self, comment: &Comment, with_author: bool) -> Value {
        let mut item = comment.fields.clone();
        item["id"] = json!(comment.id);
        item["post"] = json!(comment.post);
        item["author"] = json!(comment.author);
        item["reply_to"] = json!(comment.reply_to);
        if with_author {
            item["author_profile"] = self.profile(&comment.author);
        }
        item
    }

    pub fn comment_item(&self, viewer: &str, comment: &Comment, with_author: bool) -> Value {
        if !self.sees_comment(viewer, comment) {
            return json!({"id": comment.id, "unavailable": true});
        }
        let mut item = self.comment_without_counts(comment, with_author);
        add_reactions(&mut item, viewer, &self.reactions_on_comment(viewer, comment));
        item["replies"] = self.thread(viewer, &comment.post, Some(&comment.id)).len().into();
        item
    }

    pub fn item(&self, viewer: &str, post: &Post, expand: &[&str]) -> Value {
        let (reactions, comments) = (self.reactions_on(viewer, post), self.comments_on(viewer, post));
        let reposts = self.reposts_of(post);
        let is_counted = |repost: &&&Post| {
            self.is_open_to_all(repost) && self.sees_engagement(viewer, post, &repost.author)
        };
        let for_original: Vec<&str> =
            expand.iter().copied().filter(|part| post.is_repost() || *part == "author").collect();
        let original = post.repost_of.map(|at| &self.posts[at]).filter(|shown| self.may_see(viewer, shown));
        let mut item = json!({
            "id": post.id,
            "author": post.author,
            "kind": post.kind,
            "text": post.text,
            "data": post.data,
            "server_data": post.server_data,
            "created_at": time(post.created_at),
            "edited_at": post.edited_at,
            "audience": if viewer == post.author { post.audience.clone() } else { json!({"to": post.audience["to"]}) },
            "group": post.group,
            "topics": post.topics,
            "mentions": post.mentions,
            "comments": comments.len(),
            "reposts": reposts.iter().filter(is_counted).count(),
            "own_repost": reposts.iter().find(|repost| repost.author == viewer).map(|repost| &repost.id),
            "repost_of": original.map(|original| self.item(viewer, original, &for_original)),
        });
        add_reactions(&mut item, viewer, &reactions);
        if expand.contains(&"author") {
            item["author_profile"] = self.profile(&post.author);
        }
        if expand.contains(&"comments") {
            let latest = comments.iter().rev().take(2);
            item["latest_comments"] =
                latest.map(|comment| self.comment_without_counts(comment, true)).collect();
        }
        if expand.contains(&"reactions") {
            let mut latest: Vec<_> = reactions.into_iter().rev().collect();
            latest.sort_by_key(|reaction| !self.follows(viewer, &reaction.user));
            let shown = |Reaction { user, kind, .. }: &Reaction| json!({"user": user, "kind": kind, "author_profile": self.profile(user)});
            item["latest_reactions"] = latest.into_iter().take(3).map(shown).collect();
        }
        item
    }
}

fn add_reactions(item: &mut Value, viewer: &str, reactions: &[&Reaction]) {
    let (mut counts, mut own) = (BTreeMap::<&str, u32>::new(), vec![]);
    for reaction in reactions {
        *counts.entry(&reaction.kind).or_default() += 1;
        own.extend((reaction.user == viewer).then_some(&reaction.kind));
    }
    own.sort();
    item["reactions"] = json!(counts);
    item["own_reactions"] = json!(own);
}
