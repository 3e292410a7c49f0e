//! Reads of all that is not a post or a comment: users, groups, topics and lists, with their counts.

use rand::RngExt;
use serde_json::{Value, json};

use super::{History, assert_matches, compare::assert_same_items};
use crate::support::{
    encode,
    model::{Pair, holds},
};

/// The firsts of the pairs whose second is `second`.
fn firsts(pairs: &[Pair], second: &str) -> Vec<Value> {
    pairs.iter().filter(|pair| pair.1 == second).map(|pair| json!({"id": pair.0})).collect()
}

fn seconds(pairs: &[Pair], first: &str) -> Vec<Value> {
    pairs.iter().filter(|pair| pair.0 == first).map(|pair| json!({"id": pair.1})).collect()
}

impl History {
    pub(super) async fn check_some_roster(&mut self) {
        let (user, group) = (self.living_user(), self.group());
        match self.rng.random_range(0..5) {
            0 => self.check_choices(&user).await,
            1 => self.check_group(&group).await,
            2 => self.check_trending(&user).await,
            3 => self.check_suggestions(&user).await,
            _ => self.check_follows_by_token(&user).await,
        }
    }

    fn without_suspended(&self, mut users: Vec<Value>) -> Vec<Value> {
        users.retain(|user| !self.model.is_suspended(user["id"].as_str().unwrap()));
        users
    }

    async fn check_roster(&mut self, path: &str, expected: Vec<Value>) {
        let expected = self.without_suspended(expected);
        let limit = self.one_of(&[2, 20, 20]);
        assert_same_items(&self.get_all(&format!("{path}?limit={limit}")).await, expected);
    }

    /// A count may still hold what an erasure has yet to remove.
    fn check_count(&self, shown: &Value, name: &str, expected: usize) {
        let given = shown[name].as_u64().unwrap_or_else(|| panic!("no {name} in {shown}")) as usize;
        assert!(given == expected || self.erasing && given > expected, "{name} is not {expected} in {shown}");
    }

    pub(super) async fn check_user(&mut self, user: &str) {
        let path = format!("/v1/users/{}", encode(user));
        let (profile, model) = (self.get(&path).await, &self.model);
        if model.is_erased(user) {
            profile.problem(404);
            return;
        }
        let [followers, following] = [firsts(&model.follows, user), seconds(&model.follows, user)]
            .map(|users| self.without_suspended(users));
        let friends = followers.iter().filter(|follower| following.contains(follower)).cloned().collect();
        let posts = model.posts.iter().filter(|post| post.author == user && !post.deleted).count();
        let counts = [("followers", followers.len()), ("following", following.len()), ("posts", posts)];
        if profile.status == 404 && counts.iter().all(|(_, count)| *count == 0) {
            return;
        }
        let profile = profile.is(200);
        assert_matches(&profile, &model.profile(user));
        assert_eq!(profile["suspended"], model.is_suspended(user));
        for (name, count) in counts {
            self.check_count(&profile, name, count);
        }
        for (list, expected) in [("followers", followers), ("following", following), ("friends", friends)] {
            self.check_roster(&format!("{path}/{list}"), expected).await;
        }
    }

    /// A user's relations, requests, groups, topics and lists.
    pub(super) async fn check_choices(&mut self, user: &str) {
        let (path, model) = (format!("/v1/users/{}", encode(user)), self.model.clone());
        let others: Vec<_> = self.users.iter().filter(|other| *other != user).cloned().collect();
        let named: Vec<_> = others.iter().map(|other| format!("id={}", encode(other))).collect();
        let relations = self.get(&format!("{path}/relations?{}", named.join("&"))).await.is(200);
        let relation = |other: &String| {
            let is_there = !model.is_suspended(other);
            json!({
                "id": other,
                "following": is_there && model.follows(user, other),
                "followed_by": is_there && model.follows(other, user),
                "requested": is_there && holds(&model.follow_requests, user, other),
                "blocking": holds(&model.blocks, user, other),
                "muting": holds(&model.mutes, user, other),
            })
        };
        assert_same_items(&relations["items"], others.iter().map(relation));

        self.check_roster(&format!("{path}/requests"), firsts(&model.follow_requests, user)).await;
        self.check_roster(&format!("{path}/topics"), seconds(&model.followed_topics, user)).await;
        self.check_roster(&format!("{path}/muted-words"), seconds(&model.muted_words, user)).await;
        let groups = model.members.iter().filter(|member| member.user == user);
        let groups = groups.map(|member| json!({"id": member.group, "role": member.role})).collect();
        self.check_roster(&format!("{path}/groups"), groups).await;
        let lists: Vec<_> = model.lists.iter().filter(|((owner, _), _)| owner == user).collect();
        let fields = lists.iter().map(|(_, list)| list.fields.clone()).collect();
        self.check_roster(&format!("{path}/lists"), fields).await;
        for ((_, id), list) in lists {
            for kind in ["user", "topic", "group"] {
                let members =
                    list.members.iter().map(|member| member.parts()).filter(|parts| parts.0 == kind);
                let members = members.map(|(_, id)| json!({"id": id})).collect();
                self.check_roster(&format!("{path}/lists/{}/{kind}s", encode(id)), members).await;
            }
        }
    }

    pub(super) async fn check_group(&mut self, group: &str) {
        let (path, viewer) = (format!("/v1/groups/{}", encode(group)), self.living_user());
        let shown = self.get_as(Some(&viewer), &path).await;
        let listed = self.get_as(Some(&viewer), &format!("{path}/members")).await;
        let model = &self.model;
        let may_read = model.may_read_group(&viewer, group);
        assert_eq!(listed.status, if may_read { 200 } else { 404 }, "{listed}");
        let Some(fields) = model.groups.get(group) else {
            shown.problem(404);
            return;
        };
        let members = model.members.iter().filter(|member| member.group == group);
        let members: Vec<_> = members.map(|member| json!({"id": member.user, "role": member.role})).collect();
        if model.knows_of_group(&viewer, group) {
            let shown = shown.is(200);
            assert_matches(&shown, fields);
            assert_eq!(shown["role"], json!(model.role(&viewer, group)), "{shown}");
            if may_read {
                self.check_count(&shown, "members", self.without_suspended(members.clone()).len());
            } else {
                assert!(shown["members"].is_null(), "{shown}");
            }
        } else {
            shown.problem(404);
        }
        let requests = firsts(&model.join_requests, group);
        self.check_roster(&format!("{path}/members"), members).await;
        self.check_roster(&format!("{path}/requests"), requests).await;
    }

    pub(super) async fn check_trending(&mut self, viewer: &str) {
        let limit = self.one_of(&[2, 20]);
        let given = self.get_as(Some(viewer), &format!("/v1/topics?limit={limit}")).await.is(200);
        let topics = self.model.trending(viewer).into_iter().take(limit);
        let expected: Value = topics.map(|(id, authors)| json!({"id": id, "authors": authors})).collect();
        assert_eq!(given["items"], expected);
    }

    async fn check_follows_by_token(&mut self, viewer: &str) {
        let user = self.user_who(|model, user| model.setting(user, "public_follows") == true);
        let follows = &self.model.follows;
        for (list, users) in [("followers", firsts(follows, &user)), ("following", seconds(follows, &user))] {
            let path = format!("/v1/users/{}/{list}?expand=author", encode(&user));
            let (reply, model) = (self.get_as(Some(viewer), &path).await, &self.model);
            if !model.may_list_follows(viewer, &user) {
                assert!(matches!(reply.status, 403 | 404), "{reply}");
                continue;
            }
            let shown = users.iter().map(|user| user["id"].as_str().unwrap());
            let shown = shown.filter(|user| !model.blocked(viewer, user) && !model.is_suspended(user));
            let expected = shown.map(|user| json!({"id": user, "author_profile": model.profile(user)}));
            assert_same_items(&reply.is(200)["items"], expected);
        }
    }
}
