//! With the database a millisecond away, a kind of write that takes round trips of its own falls far behind posts.

use std::cell::Cell;

use anyhow::{Result, ensure};
use fanline::{
    bench::{Kind, Load, Request, Table, amount, drive},
    generate::{Network, Random, User, random, sentence},
};
use rand::RngExt;
use serde_json::json;

use crate::{
    findings::{Bound::AtLeast, Findings},
    lab::{Lab, SEED},
    probe::in_turns,
    stage::Backend,
};

const WRITERS: usize = 256;

#[derive(Clone, Copy)]
enum Write {
    Post,
    Follow,
    Comment,
    Delete,
    SeenMark,
}

/// Posts come first, since the deletes use them up.
const WRITES: [(&str, Write); 5] = [
    ("Posts", Write::Post),
    ("Follows", Write::Follow),
    ("Comments", Write::Comment),
    ("Deletes", Write::Delete),
    ("Seen marks", Write::SeenMark),
];

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let network = &lab.small().network;
    let stage = lab.stage(lab.small(), Backend::PostgresRedis).await?.delay_postgres().await?;
    let system = stage.start(&[]).await?;
    let authors = network.history().map(|post| post.author).collect();
    let writers = Writers { network, authors, posted: Cell::new(0), deleted: Cell::new(0) };
    let (load, mut turn) = (Load { connections: WRITERS, ..lab.window() }, 0);
    let rates: [f64; WRITES.len()] = in_turns(lab.size(5, 1), async |which| {
        turn += 1;
        let ((name, write), writers) = (WRITES[which], &writers);
        let script = |connection| {
            let mut random = random(SEED, &format!("writes {turn} {connection}"));
            move |request: &mut Request| writers.next(write, &mut random, request)
        };
        let outcome = drive(system.api(), load, script).await?;
        ensure!(outcome.refused == 0, "{name}: {} were refused", outcome.refused);
        system.api().settle().await?;
        Ok(outcome.answered() as f64 / outcome.elapsed.as_secs_f64())
    })
    .await?;

    let mut table = Table::new(&["", "a second", "over posts"]);
    for ((name, write), rate) in WRITES.into_iter().zip(rates) {
        table.row(name, [rate, rate / rates[0]].map(amount));
        if !matches!(write, Write::Post) {
            findings.ratio(format!("{name} / posts"), [rate, rates[0]], "a second", AtLeast(0.5));
        }
    }
    let away = amount(stage.delay().added_ms);
    findings.table(format!("{WRITERS} writers, one write a request, with PostgreSQL {away} ms away"), table);
    Ok(())
}

struct Writers<'a> {
    network: &'a Network,
    /// Of each post of the history.
    authors: Vec<User>,
    posted: Cell<u64>,
    deleted: Cell<u64>,
}

impl Writers<'_> {
    /// Each write changes something, but for the few follows and marks that chance repeats.
    fn next(&self, write: Write, random: &mut Random, request: &mut Request) -> Option<Kind> {
        let graph = &self.network.graph;
        let (user, other, post) = self.strangers(random);
        let (user, other) = (graph.name(user), graph.name(other));
        match write {
            Write::Post => {
                let id = format!("new{}", self.posted.replace(self.posted.get() + 1));
                let post = json!({"id": id, "author": user, "text": sentence(random)});
                request.send("POST", format_args!("/v1/posts"), &post.to_string());
            }
            Write::Follow => request.send("PUT", format_args!("/v1/users/{user}/following/{other}"), ""),
            Write::Comment => {
                let comment = json!({"author": user, "text": sentence(random)});
                request.send("POST", format_args!("/v1/posts/{post}/comments"), &comment.to_string());
            }
            Write::Delete if self.deleted.get() == self.posted.get() => return None,
            Write::Delete => {
                let number = self.deleted.replace(self.deleted.get() + 1);
                request.send("DELETE", format_args!("/v1/posts/new{number}"), "");
            }
            Write::SeenMark => {
                let marks = json!({"posts": [post]});
                request.send("POST", format_args!("/v1/users/{user}/seen"), &marks.to_string());
            }
        }
        Some(Kind::OtherWrite)
    }

    /// A user, another whom they could follow, and a post that they may see.
    fn strangers(&self, random: &mut Random) -> (User, User, fanline_model::Id) {
        loop {
            let [user, other] = [(); 2].map(|()| random.random_range(self.network.graph.users()));
            let post = random.random_range(0..self.authors.len());
            if self.network.may_follow(user, other) && !self.network.social.blocked(user, self.authors[post])
            {
                return (user, other, Network::post_id(post as u64));
            }
        }
    }
}
