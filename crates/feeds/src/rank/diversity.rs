//! The selector: takes the best entry that does not crowd its author or its kind.
//!
//! It works on what was really shown, as each page is read, so its rules hold across pages and windows and
//! whatever has been deleted meanwhile. It compares scores only by their ratio, so it suits a formula of any scale.

use fanline_model::UserId;
use serde::{Deserialize, Serialize};

use super::{settings::RankingSettings, window::Entry};

/// An author's share is counted in any run of this many items.
pub const STRETCH: usize = 10;

/// The end of what a walk has shown.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Trail {
    /// The latest first.
    authors: [Option<UserId>; STRETCH - 1],
    kind: u8,
    kind_run: u8,
}

/// From the least important to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    KindRun,
    AuthorShare,
    AuthorRun,
}

impl Rule {
    /// How many times an entry's score may have halved, for it to go before one that breaks this rule.
    fn tolerance(self) -> i16 {
        match self {
            Rule::KindRun => 4,
            Rule::AuthorShare => 12,
            Rule::AuthorRun => i16::MAX,
        }
    }
}

pub struct Selector {
    author_share: usize,
    /// Zero if kinds are not to be mixed, or cannot be.
    kind_run: u8,
}

impl Trail {
    pub fn push(&mut self, entry: &Entry) {
        self.authors.rotate_right(1);
        self.authors[0] = Some(entry.author);
        self.kind_run = if entry.kind == self.kind { self.kind_run.saturating_add(1) } else { 1 };
        self.kind = entry.kind;
    }

    /// The author of the last two items, if it is the same.
    pub fn barred(&self) -> Option<UserId> {
        self.authors[0].filter(|_| self.authors[0] == self.authors[1])
    }
}

impl Selector {
    pub fn new(settings: &RankingSettings) -> Selector {
        Selector { author_share: settings.author_share, kind_run: settings.kind_run }
    }

    /// `unused` are best first, and gain no entry from one call to the next.
    pub fn pick<'w>(
        &mut self,
        trail: &Trail,
        unused: impl Iterator<Item = (usize, &'w Entry)>,
    ) -> Option<(usize, &'w Entry)> {
        let rule_against = self.rules(trail);
        let (mut best, mut has_other_kinds) = (None, false);
        for (index, entry) in unused {
            let broken = rule_against(entry);
            has_other_kinds |= entry.kind != trail.kind;
            let displaces = |(least, (_, chosen)): (Rule, (usize, &Entry))| {
                broken < Some(least) && chosen.level - entry.level <= least.tolerance()
            };
            if best.is_none_or(displaces) {
                let Some(broken) = broken else { return Some((index, entry)) };
                best = Some((broken, (index, entry)));
            }
        }
        // Spares later picks a search of the whole window for a kind that is not there.
        if !has_other_kinds && self.tired_kind(trail).is_some() {
            self.kind_run = 0;
        }
        best.map(|(_, pick)| pick)
    }

    /// The most important rule that showing this entry next would break.
    pub fn rule_against(&self, trail: &Trail, entry: &Entry) -> Option<Rule> {
        self.rules(trail)(entry)
    }

    fn rules(&self, trail: &Trail) -> impl Fn(&Entry) -> Option<Rule> + use<> {
        let (barred, tired_kind) = (trail.barred(), self.tired_kind(trail));
        let mut sated = [UserId::STRANGER; STRETCH - 1];
        for (slot, author) in sated.iter_mut().zip(trail.authors) {
            let shown = trail.authors.iter().filter(|other| **other == author).count();
            *slot = author.filter(|_| shown >= self.author_share).unwrap_or(UserId::STRANGER);
        }
        move |entry| match entry.author {
            author if barred == Some(author) => Some(Rule::AuthorRun),
            author if sated.contains(&author) => Some(Rule::AuthorShare),
            _ => (tired_kind == Some(entry.kind)).then_some(Rule::KindRun),
        }
    }

    fn tired_kind(&self, trail: &Trail) -> Option<u8> {
        (self.kind_run > 0 && trail.kind_run >= self.kind_run).then_some(trail.kind)
    }
}
