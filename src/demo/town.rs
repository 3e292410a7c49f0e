//! Decides who follows whom, and what happens next. It only fills batches, and sends nothing.

use std::{collections::VecDeque, time::Duration};

use fanline_model::{
    AudienceSpec, Batch, BatchComment, BatchFollow, BatchReaction, Id, NewPost, Reach, Time, Topic,
};
use rand::{RngExt, seq::IndexedRandom};
use serde_json::{Value, json};

use super::{
    cast::{
        self, ALLOTMENTS, BOOK_CLUB, CAST, CELEBRITY, CIRCLE, GROUPS, Group, HERMIT, READER, STRANGER, TOPIC,
    },
    script::Script,
};
use crate::generate::{self, Random};

const HISTORY: Duration = Duration::from_secs(4 * 24 * 3600);
const HISTORY_POSTS: u32 = 400;
/// People respond only to this many of the latest posts.
const ATTENTION: usize = 8;
const NUISANCE: &str = "acorn_hawker";
const REACTIONS: [(&str, u32); 4] = [("like", 14), ("love", 3), ("laugh", 2), ("wow", 1)];

#[derive(Clone)]
struct Said {
    id: Id,
    author: Id,
    /// Those who respond to it, unless it is for everyone.
    insiders: Option<&'static [&'static str]>,
}

struct Comment {
    id: Id,
    post: Id,
    author: Id,
}

pub struct Town {
    crowd: Vec<Id>,
    recent: VecDeque<Said>,
    posts: u64,
    /// The latest comment, which the next one on that post may reply to.
    last_comment: Option<Comment>,
    comments: u64,
    script: Script,
    random: Random,
}

impl Town {
    pub fn new() -> Town {
        let animals = |mood| cast::ANIMALS.split(' ').map(move |it| Id::trusted(format!("{mood}_{it}")));
        Town {
            crowd: cast::MOODS.split(' ').flat_map(animals).collect(),
            recent: VecDeque::new(),
            posts: 0,
            last_comment: None,
            comments: 0,
            script: Script::default(),
            random: generate::random(7420, "demo"),
        }
    }

    pub fn population(&self) -> usize {
        // And the nuisance.
        CAST.len() + self.crowd.len() + 1
    }

    pub fn follows(&mut self) -> Batch {
        let mut pairs: Vec<(&str, &str)> = Vec::new();
        for star in CAST {
            let fans = self.crowd.iter().filter(|_| self.random.random_bool(star.fame));
            pairs.extend(fans.map(|fan| (fan.as_str(), star.handle)));
            for other in CAST.iter().map(|it| it.handle) {
                let follows = match (other, star.handle) {
                    (READER, followee) => followee != STRANGER,
                    (one, two) if CIRCLE.contains(&one) && CIRCLE.contains(&two) => true,
                    (follower, HERMIT) => CIRCLE.contains(&follower),
                    // The reader's friends are the circle and nobody else.
                    (_, READER) => false,
                    _ => self.random.random_bool(0.6),
                };
                pairs.extend(follows.then_some((other, star.handle)));
            }
        }
        for person in &self.crowd {
            for _ in 0..self.random.random_range(1..8) {
                // Cubing favours the first of the crowd, which gives the followers a long tail.
                let place = self.random.random::<f64>().powi(3) * self.crowd.len() as f64;
                pairs.push((person, &self.crowd[place as usize]));
            }
        }
        let follows = pairs.into_iter().filter(|(one, two)| one != two).map(|(follower, followee)| {
            BatchFollow { follower: Id::trusted(follower), followee: Id::trusted(followee), reposts: None }
        });
        Batch { follows: follows.collect(), ..Batch::default() }
    }

    /// A batch of the groups, their members, and the reader's topic and list.
    pub fn communities() -> Value {
        let (mut groups, mut members) = (Vec::new(), Vec::new());
        for group in GROUPS {
            let (visibility, join) =
                if group.is_public { ("public", "open") } else { ("private", "request") };
            groups.push(json!({"id": group.id, "name": group.name, "visibility": visibility, "join": join}));
            for (place, user) in group.members.iter().enumerate() {
                let role = if place == 0 { "owner" } else { "member" };
                members.push(json!({"group": group.id, "user": user, "role": role}));
            }
        }
        let listed = ["night_owl", "weather_frog"]
            .map(|user| json!({"owner": READER, "list": "neighbours", "user": user}));
        json!({
            "groups": groups,
            "members": members,
            "topics": [{"user": READER, "topic": TOPIC}],
            "lists": [{"owner": READER, "id": "neighbours", "name": "Neighbours"}],
            "list_members": listed,
        })
    }

    /// A batch of what the town's one nuisance has written. Nobody follows them.
    pub fn nuisance() -> Value {
        json!({
            "posts": [
                        {"id": "town-offer", "author": NUISANCE, "text": "MIRACLE acorns! Pay for ten today and get one some day."},
                        {"id": "town-notice", "author": "slow_snail", "text": "I have reached the far side of the path.",
                         "created_at": Time::now().minus(HISTORY)},
                    ],
            "comments": [{"id": "town-jibe", "post": "town-notice", "author": NUISANCE, "text": "Nobody cares. Buy my acorns."}],
        })
    }

    /// So that a moderator has something to do.
    pub fn reports() -> [Value; 3] {
        [
            json!({"id": "town-report-1", "reporter": "garden_robot", "post": "town-offer", "reason": "I paid, and no acorn came."}),
            json!({"id": "town-report-2", "reporter": "slow_snail", "comment": "town-jibe", "reason": "Rude, and an advert."}),
            json!({"id": "town-report-3", "reporter": "night_owl", "user": NUISANCE, "reason": "Posts nothing but adverts."}),
        ]
    }

    /// Some days of posts, and the responses to them.
    pub fn history(&mut self, now: Time) -> Batch {
        let (mut batch, gap) = (Batch::default(), HISTORY / HISTORY_POSTS);
        for left in (1..=HISTORY_POSTS).rev() {
            let at = Some(now.minus(gap * left).plus(gap.mul_f64(self.random.random_range(0.0..0.9))));
            self.post(&mut batch, at);
            (0..5).for_each(|_| self.respond(&mut batch, at));
        }
        batch
    }

    /// The top of the reader's feed, with one of everything.
    pub fn opening(&mut self) -> Batch {
        let mut batch = Batch::default();
        self.speak(&mut batch, Id::trusted(HERMIT), None);
        self.tell_group(&mut batch, &ALLOTMENTS, Id::trusted("tidy_mole"), None);
        let review = self.tell_group(&mut batch, &BOOK_CLUB, Id::trusted("library_moth"), None);
        let mut parent = None;
        for author in ["night_owl", "library_moth", "witty_wren"] {
            parent = Some(self.comment(&mut batch, &review.id, Id::trusted(author), parent, None));
        }
        let stranger = self.speak(&mut batch, Id::trusted(STRANGER), None);
        let forecast = self.speak(&mut batch, Id::trusted("weather_frog"), None);
        self.pass_on(&mut batch, Id::trusted("night_owl"), &stranger, false, None);
        self.confide(&mut batch, Id::trusted("moon_baker"), None);
        self.pass_on(&mut batch, Id::trusted("captain_teapot"), &forecast, true, None);
        self.speak(&mut batch, Id::trusted(CELEBRITY), None);
        (0..60).for_each(|_| self.respond(&mut batch, None));
        batch
    }

    /// Adds a post, a repost, a quote, or a word to friends or to a group.
    pub fn post(&mut self, batch: &mut Batch, at: Option<Time>) {
        let roll = self.random.random_range(0..100);
        let group = GROUPS[self.random.random_range(0..GROUPS.len())];
        let author = match roll {
            14..20 => self.one_of(&CIRCLE),
            20..30 => self.one_of(group.members),
            30..45 => self.anyone(),
            _ => {
                let character = CAST.choose_weighted(&mut self.random, |it| it.pace);
                Id::trusted(character.expect("the cast has a pace").handle)
            }
        };
        // The reader has a past; the present is left to whoever is trying the demo.
        if at.is_none() && author.as_str() == READER {
            return;
        }
        let shareable = self.noticed().filter(|it| it.insiders.is_none() && it.author != author);
        match (roll, shareable) {
            (0..8, Some(original)) => self.pass_on(batch, author, &original, false, at),
            (8..14, Some(original)) => self.pass_on(batch, author, &original, true, at),
            (14..20, _) => self.confide(batch, author, at),
            (20..30, _) => drop(self.tell_group(batch, group, author, at)),
            _ => drop(self.speak(batch, author, at)),
        }
    }

    /// Adds a reaction, a comment or a reply to a recent post.
    pub fn respond(&mut self, batch: &mut Batch, created_at: Option<Time>) {
        let Some(Said { id: post, author, insiders }) = self.noticed() else { return };
        let user = match insiders {
            Some(insiders) => self.one_of(insiders),
            None => self.anyone(),
        };
        if user == author || user.as_str() == READER {
            return;
        }
        if self.random.random_bool(0.15) {
            let parent = self.last_comment.take().filter(|last| last.post == post && last.author != user);
            self.comment(batch, &post, user, parent.map(|parent| parent.id), created_at);
        } else {
            let (kind, _) = REACTIONS.choose_weighted(&mut self.random, |it| it.1).expect("they have weight");
            batch.reactions.push(BatchReaction { post, user, kind: (*kind).to_owned(), created_at });
        }
    }

    /// Someone who opens their feed. A few do so often and most hardly ever.
    pub fn visitor(&mut self) -> Id {
        let place = self.random.random::<f64>().powi(8) * self.crowd.len() as f64;
        self.crowd[place as usize].clone()
    }

    fn speak(&mut self, batch: &mut Batch, author: Id, at: Option<Time>) -> Said {
        let (lines, topics) = match CAST.iter().find(|it| it.handle == author.as_str()) {
            Some(character) => (character.lines, character.topics),
            None => (cast::CROWD_LINES, cast::CROWD_TOPICS),
        };
        let (text, topics) = (Some(self.script.say(lines, &mut self.random)), topics_of(topics));
        let insiders = (author.as_str() == HERMIT).then_some(&CIRCLE[..]);
        self.publish(batch, NewPost { text, topics, created_at: at, ..NewPost::by(author) }, insiders)
    }

    fn tell_group(&mut self, batch: &mut Batch, group: &Group, author: Id, at: Option<Time>) -> Said {
        let post = NewPost {
            text: Some(self.script.say(group.lines, &mut self.random)),
            group: Some(Id::trusted(group.id)),
            topics: topics_of(group.topics),
            created_at: at,
            ..NewPost::by(author)
        };
        self.publish(batch, post, (!group.is_public).then_some(group.members))
    }

    fn comment(
        &mut self,
        batch: &mut Batch,
        post: &Id,
        author: Id,
        reply_to: Option<Id>,
        at: Option<Time>,
    ) -> Id {
        self.comments += 1;
        let id = Id::trusted(format!("town-comment-{}", self.comments));
        self.last_comment = Some(Comment { id: id.clone(), post: post.clone(), author: author.clone() });
        let lines = if reply_to.is_some() { cast::REPLIES } else { cast::COMMENTS };
        let comment = BatchComment::new(post.clone(), author, self.script.say(lines, &mut self.random));
        batch.comments.push(BatchComment { id: Some(id.clone()), reply_to, created_at: at, ..comment });
        id
    }

    fn confide(&mut self, batch: &mut Batch, author: Id, at: Option<Time>) {
        let text = Some(self.script.say(cast::CIRCLE_LINES, &mut self.random));
        let audience = Some(AudienceSpec { to: Reach::Friends, ..AudienceSpec::default() });
        self.publish(batch, NewPost { text, audience, created_at: at, ..NewPost::by(author) }, Some(&CIRCLE));
    }

    fn pass_on(&mut self, batch: &mut Batch, author: Id, original: &Said, quote: bool, at: Option<Time>) {
        let text = quote.then(|| self.script.say(cast::QUOTES, &mut self.random));
        let repost_of = Some(original.id.clone());
        self.publish(batch, NewPost { text, repost_of, created_at: at, ..NewPost::by(author) }, None);
    }

    fn publish(
        &mut self,
        batch: &mut Batch,
        post: NewPost,
        insiders: Option<&'static [&'static str]>,
    ) -> Said {
        self.posts += 1;
        let id = Id::trusted(format!("town-{}", self.posts));
        let said = Said { id: id.clone(), author: post.author.clone(), insiders };
        if post.repost_of.is_none() {
            self.recent.truncate(ATTENTION - 1);
            self.recent.push_front(said.clone());
        }
        batch.posts.push(NewPost { id: Some(id), ..post });
        said
    }

    /// A recent post; the better known its author, the likelier.
    fn noticed(&mut self) -> Option<Said> {
        let fame = |said: &Said| CAST.iter().find(|it| it.handle == &*said.author).map_or(0.03, |it| it.fame);
        self.recent.make_contiguous().choose_weighted(&mut self.random, fame).ok().cloned()
    }

    fn one_of(&mut self, users: &[&str]) -> Id {
        Id::trusted(users[self.random.random_range(0..users.len())])
    }

    fn anyone(&mut self) -> Id {
        match self.random.random_bool(0.15) {
            true => Id::trusted(CAST[self.random.random_range(0..CAST.len())].handle),
            false => self.crowd[self.random.random_range(0..self.crowd.len())].clone(),
        }
    }
}

fn topics_of(names: &[&str]) -> Vec<Topic> {
    names.iter().map(|&name| name.to_owned().try_into().expect("the cast's topics are ids")).collect()
}
