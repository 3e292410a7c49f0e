//! The usual mix, with a fifth of its requests replaced by an application's other screens.

use fanline::{
    bench::{Kind, Mix, Request, Script, Shares},
    generate::{Names, Random, User, random},
};
use rand::{RngExt, seq::IndexedRandom};

use super::country::Country;

pub struct Screens<'a> {
    country: &'a Country,
    readers: &'a [User],
    mix: Mix<'a>,
    random: Random,
    is_in_mix: bool,
}

impl<'a> Screens<'a> {
    pub fn among(country: &'a Country, readers: &'a [User], run: &'a str) -> impl Fn(u64) -> Screens<'a> {
        move |connection| Screens {
            country,
            readers,
            mix: Mix::among(country, readers, Shares::USUAL, run)(connection),
            random: random(connection, run),
            is_in_mix: false,
        }
    }
}

impl Script for Screens<'_> {
    fn next(&mut self, request: &mut Request) -> Option<Kind> {
        let reader = *self.readers.choose(&mut self.random)?;
        let (name, group) = (self.country.name(reader), self.country.group_of(reader));
        let percent = self.random.random_range(0..100);
        self.is_in_mix = percent >= 20;
        match percent {
            0..10 => request.get(format_args!("/v1/users/{name}/notifications/count")),
            10..13 => request.get(format_args!("/v1/users/{name}/notifications")),
            13..18 => request.get(format_args!("/v1/groups/g{group}/posts?viewer={name}")),
            18..20 => request.get(format_args!("/v1/users/{name}/for-you")),
            _ => return self.mix.next(request),
        }
        Some(Kind::Read)
    }

    fn read(&mut self, body: &[u8]) {
        if self.is_in_mix {
            self.mix.read(body);
        }
    }
}
