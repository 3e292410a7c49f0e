//! Random writes, drawn from few users and few times so that they collide.

use rand::{
    RngExt,
    seq::{IndexedRandom, SliceRandom},
};
use serde_json::{Value, json};

use super::{History, Mix};
use crate::support::{
    HOUR, SECOND,
    model::{Model, Op, Pair, Reaction, Verdict},
    now, time,
};

pub const KINDS: [&str; 3] = ["post", "photo", "poll"];

impl History {
    pub fn random_op(&mut self) -> Op {
        if self.mix >= Mix::Moderation
            && let Some(op) = self.moderating_op()
        {
            return op;
        }
        if self.mix >= Mix::Notifications
            && let Some(op) = self.notifying_op()
        {
            return op;
        }
        if self.mix >= Mix::Communities
            && let Some(op) = self.community_op()
        {
            return op;
        }
        let social = self.mix >= Mix::Social && self.chance(50);
        let op = if social { self.social_op() } else { self.core_op() };
        op.unwrap_or_else(|| Op::Post(self.draft()))
    }

    /// Undated posts, with a delete and perhaps a follow or unfollow among them.
    pub fn commuting_ops(&mut self) -> Vec<Op> {
        let mut ops: Vec<Op> = (0..4).map(|_| Op::Post(self.undated_draft())).collect();
        let pair = self.pair();
        match self.rng.random_range(0..6) {
            0 => ops.push(Op::Unfollow(pair)),
            // Nothing would tell the order of its notification and of a mention.
            1 if ops.iter().any(|op| matches!(op, Op::Post(body) if body["mentions"].is_array())) => {}
            1 => ops.push(self.follow(pair)),
            _ => {}
        }
        ops.extend(self.post_id().map(Op::Delete));
        ops.shuffle(&mut self.rng);
        ops
    }

    fn core_op(&mut self) -> Option<Op> {
        // Follows come thick at first and seldom later, since each voids an inbox.
        let enough = if self.mix >= Mix::Communities { 7 } else { 2 * self.users.len() };
        let sparse = self.model.follows.len() < enough;
        let pair = self.pair();
        Some(match self.rng.random_range(0..100) {
            0..60 if sparse => self.follow(pair),
            0..5 => self.follow(pair),
            5..6 => self.follow((pair.0.clone(), pair.0)),
            6..10 => Op::Unfollow(pair),
            10..20 => Op::Delete(self.post_id()?),
            20..24 => self.edit()?,
            24..26 => Op::Redate(self.post_id()?, self.anchor - self.rng.random_range(0..10) * 6 * HOUR),
            26..31 => self.batch(),
            31..36 => {
                let user = self.living_user();
                Op::Profile(user, json!({"delivery": self.one_of(&["auto", "auto", "push", "pull"])}))
            }
            _ => return None,
        })
    }

    fn social_op(&mut self) -> Option<Op> {
        let (pair, user) = (self.pair(), self.user());
        Some(match self.rng.random_range(0..100) {
            0..3 => Op::Block(pair, true),
            3..8 => Op::Block(self.model.blocks.choose(&mut self.rng)?.clone(), false),
            8..12 => Op::Mute(pair, true),
            12..17 => Op::Mute(self.model.mutes.choose(&mut self.rng)?.clone(), false),
            17..21 => Op::Profile(user, json!({"history_days": self.one_of(&[None, Some(1), Some(2)])})),
            21..50 => Op::Post(self.repost()?),
            50..70 => {
                let kind = self.one_of(&["like", "like", "love"]).to_owned();
                Op::React(Reaction { target: self.post_id()?, user, kind }, true)
            }
            70..74 => Op::React(self.model.reactions.choose(&mut self.rng)?.clone(), false),
            74..85 => {
                let id = self.new_id("c");
                Op::Comment(
                    self.post_id()?,
                    json!({"author": user, "text": format!("text of {id}"), "id": id}),
                )
            }
            85..88 => Op::DeleteComment(self.model.comments.choose(&mut self.rng)?.id.clone()),
            88..94 => {
                let feed = self.model.feed(&user);
                let seen: Vec<_> = feed.into_iter().take(6).filter(|_| self.chance(50)).collect();
                seen.first()?;
                Op::Seen(user, seen)
            }
            _ if self.mix < Mix::Erasure => return None,
            _ => match self.model.erased.first() {
                Some(erased) => Op::Profile(erased.clone(), json!({"name": "Back again"})),
                // Only a user who exists is sure to be erased.
                None => Op::Erase(self.model.follows.choose(&mut self.rng)?.0.clone()),
            },
        })
    }

    pub(super) fn follow(&mut self, pair: Pair) -> Op {
        let explicit = self.mix >= Mix::Social && (self.model.follows(&pair.0, &pair.1) || self.chance(30));
        let reposts = (explicit && !self.model.must_ask_to_follow(&pair)).then(|| self.chance(50));
        Op::Follow { pair, reposts }
    }

    fn edit(&mut self) -> Option<Op> {
        let id = self.post_id()?;
        let changes = match self.rng.random_range(0..3) {
            0 | 1 if self.mix >= Mix::Social && self.chance(70) => json!({"audience": self.audience()}),
            _ if self.model.post(&id).is_repost() => return None,
            0 => json!({"data": {"edit": self.ids_made}}),
            _ => json!({"text": format!("edit {} of {id}", self.ids_made)}),
        };
        Some(Op::Edit(id, changes))
    }

    fn batch(&mut self) -> Op {
        let (mut follows, mut posts) = (vec![self.pair()], vec![]);
        let (model, keep) = (&self.model, self.rng.random_bool(0.3));
        follows.retain(|(a, b)| keep && !model.blocked(a, b) && !model.is_erased(a) && !model.is_erased(b));
        for _ in 0..self.rng.random_range(1..7) {
            let mut post = self.draft();
            post["author"] = self.living_user().into();
            posts.push(post);
        }
        let repost = self.model.posts.iter().rfind(|post| post.is_repost() && !post.deleted).cloned();
        if let Some(repost) = repost.filter(|_| self.chance(30)) {
            let original = self.model.original(&repost).id.clone();
            let second = json!({"id": self.new_id("p"), "author": repost.author, "repost_of": original});
            if self.model.verdict(&Op::Post(second.clone())) == Verdict::Accepted {
                posts.push(second);
            }
        }
        Op::Batch { follows, posts }
    }

    fn undated_draft(&mut self) -> Value {
        let id = self.new_id("p");
        let mut post = json!({"author": self.user(), "text": format!("\"{id}\" \\ é\n"), "id": id});
        if self.chance(30) {
            post["kind"] = self.one_of(&KINDS).into();
            post["data"] = json!({"n": [self.ids_made, null]});
        }
        if self.mix >= Mix::Social && self.chance(35) {
            post["audience"] = self.audience();
        }
        if self.mix >= Mix::Communities {
            self.place_in_communities(&mut post);
        }
        post
    }

    fn draft(&mut self) -> Value {
        let mut post = self.undated_draft();
        let jitter = self.one_of(&[-1, 0, 0, 1]);
        let recent = self.post_id().map(|id| self.model.post(&id).created_at);
        let created_at = match self.rng.random_range(0..100) {
            // These two are mostly late enough to be pushed, yet out of order.
            0..10 => recent.map(|at| at + jitter),
            10..20 => Some(now() - self.rng.random_range(1..20) * SECOND),
            20..35 => Some(self.anchor - self.rng.random_range(0..10) * 6 * HOUR + jitter),
            35..38 => Some(now() + 200 * SECOND),
            _ => None,
        };
        if let Some(created_at) = created_at {
            post["created_at"] = time(created_at).into();
        }
        post
    }

    /// Often of something reposted before, so that the rule against repeats has work.
    fn repost(&mut self) -> Option<Value> {
        let again: Vec<_> = self.model.posts.iter().rev().filter_map(|post| post.repost_of).take(3).collect();
        let again = again.choose(&mut self.rng).map(|at| self.model.posts[*at].id.clone());
        let mut post = self.draft();
        post["repost_of"] = again.filter(|_| self.chance(50)).or_else(|| self.post_id())?.into();
        if self.chance(80) {
            let mut absent = vec!["text", "data", "server_data"];
            // A plain repost that keeps one of these is refused.
            if self.chance(95) {
                absent.extend(["group", "topics", "mentions"]);
            }
            post.as_object_mut().unwrap().retain(|name, _| !absent.contains(&name.as_str()));
        }
        Some(post)
    }

    pub(super) fn audience(&mut self) -> Value {
        let mut audience = json!({"to": self.one_of(&["public", "friends", "friends", "only"])});
        if self.mix >= Mix::Communities && self.chance(30) {
            audience["to"] = "followers".into();
        }
        if audience["to"] == "only" {
            audience["only"] = self.users.clone().into_iter().filter(|_| self.chance(60)).collect();
        }
        if self.chance(30) {
            audience["except"] = json!([self.user()]);
        }
        audience
    }

    /// Mostly a recent one; it may be deleted.
    pub(super) fn post_id(&mut self) -> Option<String> {
        let oldest = if self.chance(75) { self.model.posts.len().saturating_sub(8) } else { 0 };
        self.model.posts[oldest..].choose(&mut self.rng).map(|post| post.id.clone())
    }

    pub(super) fn new_id(&mut self, prefix: &str) -> String {
        self.ids_made += 1;
        format!("{prefix}{}", self.ids_made)
    }

    pub(super) fn user(&mut self) -> String {
        self.users.choose(&mut self.rng).unwrap().clone()
    }

    pub(super) fn living_user(&mut self) -> String {
        let living: Vec<_> = self.users.iter().filter(|user| !self.model.is_erased(user)).collect();
        living.choose(&mut self.rng).unwrap().to_string()
    }

    pub(super) fn pair(&mut self) -> Pair {
        let two: Vec<_> = self.users.sample(&mut self.rng, 2).cloned().collect();
        (two[0].clone(), two[1].clone())
    }

    /// Mostly a living user for whom `suits` holds.
    pub(super) fn user_who(&mut self, suits: impl Fn(&Model, &str) -> bool) -> String {
        let model = &self.model;
        let suited: Vec<_> =
            self.users.iter().filter(|user| !model.is_erased(user) && suits(model, user)).cloned().collect();
        let chosen = suited.choose(&mut self.rng).cloned();
        chosen.filter(|_| self.chance(88)).unwrap_or_else(|| self.living_user())
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).unwrap()
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.random_ratio(percent, 100)
    }
}
