//! Puts the users around a reader in order, as a pure function of what was read about them.

use fanline_model::UserId;
use foldhash::HashMap;

use super::SuggestionReason::{self, EngagedWith, FollowsYou, FriendsOfFriends, Popular};

/// Hidden lists count only if there are this many of them, and only for a user who is in `AGREEING` of them.
const FEWEST_HIDDEN: usize = 5;
const AGREEING: u32 = 3;
/// The most that a follow of the reader, or the reader's own engagement, adds. The votes add up to 1 at most.
const OWN_SIGNAL: f64 = 0.5;
/// The reactions to one author that earn half of that.
const HALF_ENGAGED: f64 = 5.0;
/// Added to the number of users, so that in a small network a few followers outweigh nothing personal.
const EXTRA_USERS: usize = 1_000;

/// Whom one of those whom the reader follows follows in turn.
pub struct Ballot {
    /// A sample, if they are many.
    pub follows: Vec<UserId>,
    pub follow_count: usize,
    /// The reader may not list them.
    pub is_hidden: bool,
}

pub struct Signals {
    pub ballots: Vec<Ballot>,
    /// Some of the reader's followers, each with whether the reader follows them back.
    pub followers: Vec<(UserId, bool)>,
    /// Authors, with the points that the reader's reactions and comments gave them.
    pub engaged_with: Vec<(UserId, u32)>,
    /// The most followed of the network's `users`, each with their followers.
    pub popular: Vec<(UserId, i64)>,
    pub users: usize,
}

#[derive(Default)]
struct Tally {
    open: f64,
    hidden: f64,
    hidden_votes: u32,
    follows_reader: f64,
    engaged: f64,
    popularity: f64,
}

impl Ballot {
    /// A follow says more, the fewer its maker has.
    fn weight(&self) -> f64 {
        1.0 / (1.0 + self.follow_count as f64).sqrt()
    }
}

impl Signals {
    /// Best first. It may hold users who must not be suggested.
    pub fn rank(mut self) -> Vec<(UserId, SuggestionReason)> {
        if self.ballots.iter().filter(|ballot| ballot.is_hidden).count() < FEWEST_HIDDEN {
            self.ballots.retain(|ballot| !ballot.is_hidden);
        }
        // Equal votes then add up to exactly equal scores.
        self.ballots.sort_by_key(|ballot| ballot.follow_count);
        let mut tallies = HashMap::<UserId, Tally>::default();
        let all_votes: f64 = self.ballots.iter().map(Ballot::weight).sum();
        for ballot in &self.ballots {
            let vote = ballot.weight() / all_votes;
            for user in &ballot.follows {
                let tally = tallies.entry(*user).or_default();
                if ballot.is_hidden {
                    tally.hidden += vote;
                    tally.hidden_votes += 1;
                } else {
                    tally.open += vote;
                }
            }
        }
        // A follower means little to a celebrity, or to a reader whom a crowd of bots has found.
        let followed_back = self.followers.iter().filter(|(_, is_followed)| *is_followed).count();
        let chance = (followed_back + 1) as f64 / (self.followers.len() + 2) as f64;
        for (user, _) in &self.followers {
            tallies.entry(*user).or_default().follows_reader = OWN_SIGNAL * chance;
        }
        for &(user, points) in &self.engaged_with {
            let points = f64::from(points);
            tallies.entry(user).or_default().engaged = OWN_SIGNAL * points / (points + HALF_ENGAGED);
        }
        for &(user, followers) in &self.popular {
            tallies.entry(user).or_default().popularity =
                followers as f64 / (self.users + EXTRA_USERS) as f64;
        }
        let scored = tallies.into_iter().map(|(user, tally)| (tally.score(), user, tally.reason()));
        let mut scored = Vec::from_iter(scored.filter(|(score, ..)| *score > 0.0));
        scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        scored.into_iter().map(|(_, user, reason)| (user, reason)).collect()
    }
}

impl Tally {
    fn votes(&self) -> f64 {
        self.open + if self.hidden_votes >= AGREEING { self.hidden } else { 0.0 }
    }

    fn score(&self) -> f64 {
        self.votes() + self.follows_reader + self.engaged + self.popularity
    }

    /// What the reader already knows comes first.
    fn reason(&self) -> SuggestionReason {
        if self.follows_reader > 0.0 {
            FollowsYou
        } else if self.engaged > 0.0 {
            EngagedWith
        } else if self.votes() > 0.0 {
            FriendsOfFriends
        } else {
            Popular
        }
    }
}
