//! How the places of a walk are shared between its two parts.

use super::reason::Reason;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Followed,
    Recommended,
}

impl Part {
    pub fn of(reason: Reason) -> Part {
        if reason == Reason::FOLLOWING { Part::Followed } else { Part::Recommended }
    }
}

#[derive(Clone, Copy)]
pub struct Blend {
    recommended: f64,
}

impl Blend {
    pub fn new(recommended: f64) -> Option<Blend> {
        (0.0..=1.0).contains(&recommended).then_some(Blend { recommended })
    }

    pub fn share(self, part: Part) -> f64 {
        if part == Part::Recommended { self.recommended } else { 1.0 - self.recommended }
    }

    pub fn has(self, part: Part) -> bool {
        self.share(part) > 0.0
    }

    /// The part that a place belongs to, and then the one that stands in for it. Recommended places are spread evenly.
    pub fn parts_for(self, place: u32) -> impl Iterator<Item = Part> {
        let recommended_among = |places: f64| (places * self.recommended + 0.5) as u64;
        let parts = match recommended_among(f64::from(place) + 1.0) > recommended_among(place.into()) {
            true => [Part::Recommended, Part::Followed],
            false => [Part::Followed, Part::Recommended],
        };
        parts.into_iter().filter(move |part| self.has(*part))
    }
}
