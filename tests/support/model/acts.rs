//! Who is told of each write. Whether they are shown it is for `notifications.rs`.

use serde_json::Value;

use super::{Model, Op, Pair, Reaction, Verdict, holds, notifications::has};
use crate::support::{DAY, now};

/// What a notification is about, in the fields that its item has.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct About {
    pub kind: String,
    pub post: Option<String>,
    pub comment: Option<String>,
    pub group: Option<String>,
    pub target: Option<String>,
}

impl About {
    fn new(kind: &str, post: Option<&str>, comment: Option<&str>) -> About {
        let (post, comment) = (post.map(String::from), comment.map(String::from));
        About { kind: kind.to_owned(), post, comment, ..About::default() }
    }
}

/// One thing that one user was told.
#[derive(Clone, Debug)]
pub struct Act {
    /// Its place in `Model::acts`.
    pub number: usize,
    pub recipient: String,
    pub actor: Option<String>,
    pub about: About,
    /// The body of the request, if the application sent it.
    pub notice: Option<Value>,
    /// When its write was answered. Histories keep their writes clear of midnight.
    pub answered_at: i64,
    /// Only a write that would have told of it brings it back, so a batch does not.
    pub undone: bool,
    /// Erased or deleted, and so never to return.
    pub forgotten: bool,
}

/// Acts with the same gathering are one notification.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gathering {
    Daily { recipient: String, about: About, day: i64 },
    Alone(usize),
}

impl Act {
    pub fn gathering(&self) -> Gathering {
        if self.notice.is_none() && !["reaction", "repost", "follow"].contains(&self.about.kind.as_str()) {
            return Gathering::Alone(self.number);
        }
        let (recipient, about) = (self.recipient.clone(), self.about.clone());
        Gathering::Daily { recipient, about, day: self.answered_at / DAY }
    }
}

fn names(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|name| name.as_str().unwrap().to_owned()).collect()
}

impl Model {
    /// Notes the acts of an accepted write, before it is applied. Batches have none.
    pub(super) fn note_acts(&mut self, op: &Op) {
        match op {
            Op::Follow { pair, .. } => self.note_follow(pair),
            Op::Accept { pair, .. } if self.follow_requests.contains(pair) => {
                self.tell(&pair.0, &pair.1, About::new("follow_accepted", None, None));
            }
            Op::Accept { pair, follow_back: true } => self.note_follow(&(pair.1.clone(), pair.0.clone())),
            Op::Post(body) if self.first_repost(body).is_none() => self.note_post(body),
            Op::Edit(id, changes) => {
                let post = self.post(id).clone();
                let quoted = post.repost_of.map(|at| self.posts[at].author.clone());
                let told = post.mentions.into_iter().chain(quoted).collect();
                self.note_mentions(&post.author, changes, told, About::new("mention", Some(id), None));
            }
            Op::React(reaction, true) if !self.reactions.contains(reaction) => {
                let post = self.post(&reaction.target).clone();
                self.tell(&post.author, &reaction.user, About::new("reaction", Some(&post.id), None));
            }
            Op::ReactToComment(reaction, true) if !self.comment_reactions.contains(reaction) => {
                let comment = self.comment(&reaction.target).clone();
                let about = About::new("reaction", Some(&comment.post), Some(&comment.id));
                self.tell(&comment.author, &reaction.user, about);
            }
            Op::Comment(post, body) => {
                let about = |kind| About::new(kind, Some(post), body["id"].as_str());
                let author = body["author"].as_str().unwrap();
                let mut told = vec![];
                for (kind, user) in self.answered_by_comment(post, body["reply_to"].as_str()) {
                    if !told.contains(&user) {
                        self.tell(&user, author, about(kind));
                        told.push(user);
                    }
                }
                self.note_mentions(author, body, told, about("mention"));
            }
            Op::EditComment(id, changes) => {
                let comment = self.comment(id).clone();
                let answered = self.answered_by_comment(&comment.post, comment.reply_to.as_deref());
                let mut told = names(&comment.fields["mentions"]);
                told.extend(answered.into_iter().map(|(_, user)| user));
                let about = About::new("mention", Some(&comment.post), Some(id));
                self.note_mentions(&comment.author, changes, told, about);
            }
            Op::As(_, sent) => match &**sent {
                Op::Join(pair, _) if self.verdict(op) == Verdict::Requested => self.note_join_request(pair),
                _ => self.note_acts(sent),
            },
            Op::Notice(body) if !self.notices.contains(body) => {
                self.notices.push(body.clone());
                let text = |field: &str| body[field].as_str().map(String::from);
                let about = About { kind: text("kind").unwrap(), target: text("target"), ..About::default() };
                for user in names(&body["to"]) {
                    self.add_act(&user, text("actor"), about.clone(), Some(body.clone()));
                }
            }
            _ => {}
        }
    }

    fn note_follow(&mut self, pair: &Pair) {
        if !self.follows.contains(pair) {
            let kind = if self.must_ask_to_follow(pair) { "follow_request" } else { "follow" };
            self.tell(&pair.1, &pair.0, About::new(kind, None, None));
        }
    }

    fn note_post(&mut self, body: &Value) {
        let (id, author) = (body["id"].as_str(), body["author"].as_str().unwrap());
        let original = body["repost_of"].as_str().map(|id| self.original(self.post(id)).clone());
        if let Some(original) = &original {
            let is_plain = body["text"].is_null();
            let (kind, post) = if is_plain { ("repost", Some(&*original.id)) } else { ("quote", id) };
            self.tell(&original.author, author, About::new(kind, post, None));
        }
        let told = original.into_iter().map(|original| original.author).collect();
        self.note_mentions(author, body, told, About::new("mention", id, None));
    }

    fn answered_by_comment(&self, post: &str, reply_to: Option<&str>) -> Vec<(&'static str, String)> {
        let replied = reply_to.map(|parent| ("reply", self.comment(parent).author.clone()));
        replied.into_iter().chain([("comment", self.post(post).author.clone())]).collect()
    }

    fn note_mentions(&mut self, author: &str, fields: &Value, told: Vec<String>, about: About) {
        for user in names(&fields["mentions"]).iter().filter(|user| !told.contains(user)) {
            self.tell(user, author, about.clone());
        }
    }

    fn note_join_request(&mut self, (user, group): &Pair) {
        if holds(&self.join_requests, user, group) {
            return;
        }
        let about = About { group: Some(group.clone()), ..About::new("group_request", None, None) };
        for member in self.members.clone() {
            if member.group == *group && member.role != "member" {
                self.tell(&member.user, user, about.clone());
            }
        }
    }

    /// An act that is done again keeps its first place.
    fn tell(&mut self, recipient: &str, actor: &str, about: About) {
        let is_same = |act: &Act| {
            act.recipient == recipient && act.actor.as_deref() == Some(actor) && act.about == about
        };
        match self.acts.iter_mut().find(|act| !act.forgotten && is_same(act)) {
            Some(act) => act.undone = false,
            None => self.add_act(recipient, Some(actor.to_owned()), about, None),
        }
    }

    fn add_act(&mut self, recipient: &str, actor: Option<String>, about: About, notice: Option<Value>) {
        if actor.as_deref() != Some(recipient) && !self.is_erased(recipient) {
            let (number, recipient) = (self.acts.len(), recipient.to_owned());
            self.acts.push(Act {
                number,
                recipient,
                actor,
                about,
                notice,
                answered_at: now(),
                undone: false,
                forgotten: false,
            });
        }
    }

    /// After each write.
    pub(super) fn note_undoing(&mut self) {
        for at in 0..self.acts.len() {
            let act = &self.acts[at];
            self.acts[at].undone = act.undone || act.notice.is_none() && !self.stands(act);
        }
    }

    fn stands(&self, act: &Act) -> bool {
        let (recipient, actor, about) = (act.recipient.as_str(), act.actor.as_deref().unwrap(), &act.about);
        let reacts = |reactions: &[Reaction], target: &str| {
            reactions.iter().any(|reaction| reaction.user == actor && reaction.target == target)
        };
        match (about.kind.as_str(), about.post.as_deref(), about.comment.as_deref()) {
            ("reaction", _, Some(comment)) => reacts(&self.comment_reactions, comment),
            ("reaction", Some(post), None) => reacts(&self.reactions, post),
            ("repost", Some(post), _) => {
                self.reposts_of(self.post(post)).iter().any(|repost| repost.author == actor)
            }
            ("mention", _, Some(comment)) => has(&self.comment(comment).fields["mentions"], recipient),
            ("mention", Some(post), None) => self.post(post).mentions.iter().any(|user| user == recipient),
            ("follow", ..) => self.follows(actor, recipient),
            ("follow_request", ..) => holds(&self.follow_requests, actor, recipient),
            ("follow_accepted", ..) => self.follows(recipient, actor),
            ("group_request", ..) => holds(&self.join_requests, actor, about.group.as_deref().unwrap()),
            _ => true,
        }
    }

    pub(super) fn forget_acts(&mut self, goes: impl Fn(&Act) -> bool) {
        self.acts.iter_mut().for_each(|act| act.forgotten |= goes(act));
        let kept: Vec<_> = self.acts.iter().filter(|act| !act.forgotten).map(Act::gathering).collect();
        self.notification_ids.retain(|gathering, _| kept.contains(gathering));
    }
}
