//! A plan, for people to read.

use std::fmt::{self, Formatter};

use bytesize::ByteSize;
use fanline_model::Strategy;

use super::{
    Plan, Prediction,
    sizing::{Limit, MACHINE_CORES},
};
use crate::client::terminal::count;

const BAR_WIDTH: u64 = 30;

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.distribution(f)?;
        self.comparison(f)?;
        self.databases(f)?;
        self.recommendation(f)
    }
}

impl Plan {
    fn distribution(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let network = &self.network;
        let [users, follows, followers, following] =
            [network.users, network.follows, network.most_followers, network.most_following].map(count);
        writeln!(
            f,
            "{users} users and {follows} follows. Most followers: {followers}. Most followed by one user: {following}.\n"
        )?;
        writeln!(f, "{:>23} {:>12} {:>11}", "Followers", "Users", "Of follows")?;
        let tallest = network.followers.iter().map(|bucket| bucket.users).max().unwrap_or(1);
        for bucket in network.followers.iter().filter(|bucket| bucket.users > 0) {
            let range = match bucket.from == bucket.to {
                true => count(bucket.to),
                false => format!("{} to {}", count(bucket.from), count(bucket.to)),
            };
            let share = 100.0 * bucket.follows as f64 / network.follows.max(1) as f64;
            let bar = "#".repeat((bucket.users * BAR_WIDTH).div_ceil(tallest) as usize);
            writeln!(f, "{range:>23} {:>12} {share:>10.1}%  {bar}", count(bucket.users))?;
        }
        Ok(())
    }

    fn comparison(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let load = &self.load;
        let [reads, posts] = [load.reads_per_second, load.posts_per_second].map(figure);
        let (readers, percent) =
            (count(load.readers(&self.network).round() as u64), figure(load.active * 100.0));
        writeln!(
            f,
            "\nAt {reads} reads and {posts} posts a second, with {readers} active readers ({percent}%):\n"
        )?;
        let headings = [
            ["", "Authors", "Deliveries", "Deliveries", "Outboxes", "CPU for", "Cores", "Inboxes", "Inboxes"],
            [
                "Strategy",
                "pulled",
                "a post",
                "a second",
                "a read",
                "a read",
                "in all",
                "in process",
                "in Redis",
            ],
        ];
        for cells in headings.map(|row| row.map(String::from)).into_iter().chain(self.options.iter().map(row))
        {
            write!(f, "{:<20}", cells[0])?;
            cells[1..].iter().try_for_each(|cell| write!(f, " {cell:>10}"))?;
            writeln!(f)?;
        }
        let after = match load.after.as_secs() {
            seconds if seconds >= 86_400 => format!("{} days", figure(seconds as f64 / 86_400.0)),
            seconds => format!("{} seconds", count(seconds)),
        };
        writeln!(
            f,
            "\nMemory is after {after}, starting from {} posts. CPU is for warm caches, on SQLite.",
            count(load.past_posts)
        )?;
        writeln!(
            f,
            "{}\n",
            match self.network.posts {
                0 =>
                    "All users are taken to post equally often. If large authors post more, deliveries are higher.",
                _ => "Authors are taken to post in the proportions that they have so far.",
            }
        )
    }

    fn databases(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let load = &self.load;
        let [writes, cold] = [load.writes_per_second(), load.cold * 100.0].map(figure);
        writeln!(f, "With {writes} writes a second in all, and {cold}% of the reads cold:\n")?;
        writeln!(
            f,
            "{:<20} {:>10} {:>10} {:>10} {:>10}  First limit",
            "", "Warm read", "Cold read", "Cores", "Disk"
        )?;
        for (name, sizing) in
            [("SQLite", &self.databases.sqlite), ("PostgreSQL and Redis", &self.databases.postgres)]
        {
            let [warm, cold] =
                [sizing.read_micros, sizing.cold_read_micros].map(|micros| format!("{micros:.0} µs"));
            let (cores, disk) = (cores(sizing.cores), ByteSize(sizing.disk_bytes).to_string());
            let [reads, writes] =
                [load.reads_per_second, load.writes_per_second()].map(|rate| figure(rate * sizing.limit_at));
            let limit = match sizing.first_limit {
                _ if sizing.limit_at.is_infinite() => "none".into(),
                Limit::Writes => format!("the rate of writes, at {reads} reads and {writes} writes a second"),
                Limit::Cores => {
                    format!("its {MACHINE_CORES} cores, at {reads} reads and {writes} writes a second")
                }
            };
            writeln!(f, "{name:<20} {warm:>10} {cold:>10} {cores:>10} {disk:>10}  {limit}")?;
        }
        writeln!(f)
    }

    fn recommendation(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let advice = &self.advice;
        if advice.one_machine {
            writeln!(f, "Recommended: one machine is enough, with SQLite and inboxes in the process.")?;
        } else {
            let (nodes, memory, shards) = (advice.nodes, ByteSize(advice.redis_bytes), advice.redis_shards);
            let spread = if shards > 1 { format!(" over {shards} shards") } else { String::new() };
            writeln!(
                f,
                "Recommended: {nodes} nodes of {MACHINE_CORES} cores, PostgreSQL, and Redis for {memory}{spread}."
            )?;
        }
        if advice.past_write_ceiling {
            writeln!(
                f,
                "One database orders all writes, and is not known to take this many. Measure yours with `fanline bench`."
            )?;
        }
        write!(f, "\n  {}", advice.command)
    }
}

fn row(option: &Prediction) -> [String; 9] {
    [
        match (option.strategy, option.pull_above) {
            (_, Some(above)) => format!("hybrid above {}", count(above)),
            (Strategy::Pull, _) => "pull".into(),
            _ => "push".into(),
        },
        count(option.pulled_authors),
        figure(option.deliveries_per_post),
        figure(option.deliveries_per_second),
        figure(option.outboxes_per_read),
        format!("{:.0} µs", option.read_micros),
        cores(option.cores),
        ByteSize(option.inbox_bytes).to_string(),
        ByteSize(option.redis_bytes).to_string(),
    ]
}

fn cores(cores: f64) -> String {
    if cores < 0.01 { "<0.01".into() } else { figure(cores) }
}

/// About three digits.
fn figure(number: f64) -> String {
    let decimals = match number {
        100.0.. => return count(number.round() as u64),
        10.0.. => 1,
        0.1.. => 2,
        _ => 4,
    };
    format!("{number:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}
