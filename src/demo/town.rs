//! Decides who follows whom, and what happens next. It only fills batches, and sends nothing.

use std::{collections::VecDeque, time::Duration};

use fanline_model::{
    AudienceSpec, Batch, BatchComment, BatchFollow, BatchReaction, Id, NewPost, Reach, Time,
};
use rand::{RngExt, seq::IndexedRandom};

use super::{
    cast::{self, CAST, CELEBRITY, CIRCLE, READER, STRANGER},
    script::Script,
};
use crate::generate::{self, Random};

const HISTORY: Duration = Duration::from_secs(4 * 24 * 3600);
const HISTORY_POSTS: u32 = 400;
/// People respond only to this many of the latest posts.
const ATTENTION: usize = 8;
const REACTIONS: [(&str, u32); 4] = [("like", 14), ("love", 3), ("laugh", 2), ("wow", 1)];

#[derive(Clone)]
struct Said {
    id: Id,
    author: Id,
    to_friends: bool,
}

pub struct Town {
    crowd: Vec<Id>,
    recent: VecDeque<Said>,
    posts: u64,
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
            script: Script::default(),
            random: generate::random(7420, "demo"),
        }
    }

    pub fn population(&self) -> usize {
        CAST.len() + self.crowd.len()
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
        let stranger = self.speak(&mut batch, Id::trusted(STRANGER), None);
        let forecast = self.speak(&mut batch, Id::trusted("weather_frog"), None);
        self.pass_on(&mut batch, Id::trusted("night_owl"), &stranger, false, None);
        self.confide(&mut batch, Id::trusted("moon_baker"), None);
        self.pass_on(&mut batch, Id::trusted("captain_teapot"), &forecast, true, None);
        self.speak(&mut batch, Id::trusted(CELEBRITY), None);
        (0..60).for_each(|_| self.respond(&mut batch, None));
        batch
    }

    /// Adds a post, a repost, a quote or a word to friends.
    pub fn post(&mut self, batch: &mut Batch, at: Option<Time>) {
        let roll = self.random.random_range(0..100);
        let author = match roll {
            14..20 => self.friend(),
            20..40 => self.anyone(),
            _ => {
                let character = CAST.choose_weighted(&mut self.random, |it| it.pace);
                Id::trusted(character.expect("the cast has a pace").handle)
            }
        };
        // The reader has a past; the present is left to whoever is trying the demo.
        if at.is_none() && author.as_str() == READER {
            return;
        }
        let shareable = self.noticed().filter(|it| !it.to_friends && it.author != author);
        match (roll, shareable) {
            (0..8, Some(original)) => self.pass_on(batch, author, &original, false, at),
            (8..14, Some(original)) => self.pass_on(batch, author, &original, true, at),
            (14..20, _) => self.confide(batch, author, at),
            _ => drop(self.speak(batch, author, at)),
        }
    }

    /// Adds a reaction or a comment to a recent post.
    pub fn respond(&mut self, batch: &mut Batch, created_at: Option<Time>) {
        let Some(Said { id: post, author, to_friends }) = self.noticed() else { return };
        let user = if to_friends { self.friend() } else { self.anyone() };
        if user == author || user.as_str() == READER {
            return;
        }
        if self.random.random_bool(0.15) {
            let text = self.script.say(cast::COMMENTS, &mut self.random);
            batch.comments.push(BatchComment { created_at, ..BatchComment::new(post, user, text) });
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
        let lines =
            CAST.iter().find(|it| it.handle == author.as_str()).map_or(cast::CROWD_LINES, |it| it.lines);
        let text = Some(self.script.say(lines, &mut self.random));
        self.publish(batch, NewPost { text, created_at: at, ..NewPost::by(author) })
    }

    fn confide(&mut self, batch: &mut Batch, author: Id, at: Option<Time>) {
        let text = Some(self.script.say(cast::CIRCLE_LINES, &mut self.random));
        let audience = Some(AudienceSpec { to: Reach::Friends, ..AudienceSpec::default() });
        self.publish(batch, NewPost { text, audience, created_at: at, ..NewPost::by(author) });
    }

    fn pass_on(&mut self, batch: &mut Batch, author: Id, original: &Said, quote: bool, at: Option<Time>) {
        let text = quote.then(|| self.script.say(cast::QUOTES, &mut self.random));
        let repost_of = Some(original.id.clone());
        self.publish(batch, NewPost { text, repost_of, created_at: at, ..NewPost::by(author) });
    }

    fn publish(&mut self, batch: &mut Batch, post: NewPost) -> Said {
        self.posts += 1;
        let id = Id::trusted(format!("town-{}", self.posts));
        let said = Said { id: id.clone(), author: post.author.clone(), to_friends: post.audience.is_some() };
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

    fn friend(&mut self) -> Id {
        Id::trusted(CIRCLE[self.random.random_range(0..CIRCLE.len())])
    }

    fn anyone(&mut self) -> Id {
        match self.random.random_bool(0.15) {
            true => Id::trusted(CAST[self.random.random_range(0..CAST.len())].handle),
            false => self.crowd[self.random.random_range(0..self.crowd.len())].clone(),
        }
    }
}
