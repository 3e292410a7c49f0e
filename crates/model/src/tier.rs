//! Which posts are pushed. Any answer gives exact feeds; a good one gives cheap ones.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Key, Time, limits::PUSH_CEILING};

const MINUTE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    Hybrid,
    Push,
    Pull,
}

impl Strategy {
    pub const ALL: [Strategy; 3] = [Strategy::Hybrid, Strategy::Push, Strategy::Pull];

    pub fn name(self) -> &'static str {
        match self {
            Strategy::Hybrid => "hybrid",
            Strategy::Push => "push",
            Strategy::Pull => "pull",
        }
    }
}

/// An author's tier as set by hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum DeliveryMode {
    #[default]
    Auto = 0,
    Push = 1,
    Pull = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Push,
    Pull,
}

/// What an author's tier depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    pub delivery: DeliveryMode,
    pub followers: u64,
    /// When their followers put them in the pull tier, if they are in it.
    pub pulled_since: Option<Time>,
    /// When their recent posts will have been paid for, at the allowed rate.
    pub paced_until: Time,
}

#[derive(Clone, Copy, Debug)]
pub struct TierRules {
    pub strategy: Strategy,
    pub pull_above: u64,
    pub push_below: u64,
    pub stay: Duration,
    pub posts_per_minute: u32,
}

impl TierRules {
    /// Enters the pull tier at once; leaves it only well below the threshold and after the minimum stay.
    pub fn settle(&self, standing: &mut Standing, now: Time) {
        standing.pulled_since = match standing.pulled_since {
            None if standing.followers > self.pull_above => Some(now),
            Some(since) if standing.followers < self.push_below && now.since(since) >= self.stay => None,
            unchanged => unchanged,
        };
    }

    pub fn tier(&self, mut standing: Standing, now: Time) -> Tier {
        self.settle(&mut standing, now);
        let busy = standing.paced_until.since(now) > MINUTE;
        match (self.strategy, standing.delivery) {
            _ if standing.followers > PUSH_CEILING => Tier::Pull,
            (Strategy::Pull, _) | (_, DeliveryMode::Pull) => Tier::Pull,
            (Strategy::Push, _) | (_, DeliveryMode::Push) => Tier::Push,
            _ if standing.pulled_since.is_some() || busy => Tier::Pull,
            _ => Tier::Push,
        }
    }

    /// Counts a new post against its author's rate, and says whether to push it.
    pub fn admit(&self, standing: &mut Standing, key: Key) -> bool {
        let now = key.position.time();
        if now.since(key.created_at) > MINUTE {
            return false;
        }
        // The debt is capped, so that an author who slows down is pushed again within a minute.
        let paid = standing.paced_until.max(now).plus(MINUTE / self.posts_per_minute);
        standing.paced_until = paid.min(now.plus(2 * MINUTE));
        self.settle(standing, now);
        self.tier(*standing, now) == Tier::Push
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Position;

    const RULES: TierRules = TierRules {
        strategy: Strategy::Hybrid,
        pull_above: 10,
        push_below: 8,
        stay: Duration::from_secs(100),
        posts_per_minute: 3,
    };

    fn second(n: i64) -> Position {
        Position(n * 1_000_000)
    }

    #[test]
    fn an_author_leaves_the_pull_tier_only_below_the_lower_threshold_and_after_the_stay() {
        let mut standing = Standing::default();
        let history = [(0, 10), (1, 11), (2, 7), (200, 8), (201, 7), (202, 10)];
        let tiers = history.map(|(at, followers)| {
            standing.followers = followers;
            RULES.settle(&mut standing, second(at).time());
            RULES.tier(standing, second(at).time())
        });
        assert_eq!(tiers, [Tier::Push, Tier::Pull, Tier::Pull, Tier::Pull, Tier::Push, Tier::Push]);
    }

    #[test]
    fn a_burst_of_posts_is_pulled_until_the_author_slows_down() {
        let mut standing = Standing::default();
        let pushed = [0, 0, 0, 0, 0, 0, 0, 0, 90].map(|at| RULES.admit(&mut standing, second(at).key()));
        assert_eq!(pushed, [true, true, true, false, false, false, false, false, true]);
    }

    #[test]
    fn neither_the_push_strategy_nor_a_setting_pushes_past_the_ceiling_or_an_old_post() {
        let rules = TierRules { strategy: Strategy::Push, ..RULES };
        let mut standing = Standing { delivery: DeliveryMode::Push, ..Standing::default() };
        assert!(!rules.admit(&mut standing, Key { created_at: Time(0), position: second(61) }));
        standing.followers = PUSH_CEILING;
        assert!(rules.admit(&mut standing, second(62).key()));
        standing.followers += 1;
        assert!(!rules.admit(&mut standing, second(63).key()));
    }
}
