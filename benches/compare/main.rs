//! Every figure of docs/performance.md: Fanline against its targets, and against what people build instead.
//!
//! `cargo bench -- --help` lists the sections. Each can be run alone.

mod bare;
mod chart;
mod datasets;
mod delay;
mod document;
mod findings;
mod lab;
mod probe;
mod rivals;
mod roles;
mod sections;
mod stage;
mod stores;

use std::{panic::AssertUnwindSafe, path::PathBuf, time::Instant};

use anyhow::{Result, anyhow, ensure};
use clap::{Parser, ValueEnum};
use futures_util::FutureExt;

use crate::{findings::Findings, lab::Lab, sections::Section};

/// The rivals get the allocator that Fanline has.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(
    bin_name = "cargo bench --",
    about = "Measures Fanline and rewrites the figures in docs/performance.md"
)]
pub struct Options {
    /// What to measure [default: everything]
    sections: Vec<Section>,

    /// The follow file of the main graph, with numbers as ids [default: a generated graph]
    #[arg(long, env = "FANLINE_BENCH_GRAPH", value_name = "FILE")]
    graph: Option<PathBuf>,

    /// Real likes for the section `recommendations`, as `fanline evaluate` takes them
    #[arg(long, env = "FANLINE_BENCH_LIKES", value_name = "FILE")]
    likes: Option<PathBuf>,

    /// The follows among the users of --likes
    #[arg(long, env = "FANLINE_BENCH_LIKERS_FOLLOWS", value_name = "FILE", requires = "likes")]
    likers_follows: Option<PathBuf>,

    /// The users of the section `large` on SQLite and on PostgreSQL, each a multiple of 100,000
    #[arg(long, num_args = 2, default_values = ["10000000", "10000000"], value_names = ["SQLITE", "POSTGRES"])]
    large_users: Vec<u32>,

    /// Tiny sizes, to see that everything runs; implies --no-save
    #[arg(long)]
    smoke: bool,

    /// Print the figures, and leave the docs alone
    #[arg(long)]
    no_save: bool,

    /// Measure nothing; rewrite the docs from the saved figures
    #[arg(long, conflicts_with_all = ["sections", "smoke", "no_save"])]
    render: bool,

    /// Run only the servers, neighbours or parts of `recommendations` whose names hold this; implies --no-save
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,

    /// The length of each measurement, longer for a profiler's sake
    #[arg(long, value_name = "DURATION", value_parser = fanline_model::duration)]
    window: Option<std::time::Duration>,

    /// Where loaded data sets are kept between runs; it must be on a real disk
    #[arg(long, env = "FANLINE_BENCH_SCRATCH", default_value = env!("CARGO_TARGET_TMPDIR"), value_name = "FOLDER")]
    scratch: PathBuf,

    /// Load the data sets again
    #[arg(long)]
    fresh: bool,

    /// The binary to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_fanline"), value_name = "FILE")]
    fanline: PathBuf,

    /// Another build's binary, which the sections `release` and `notifications` compare this one with
    #[arg(long, env = "FANLINE_BENCH_BASELINE", value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// `cargo bench` passes this, and `cargo test --all-targets` does not
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    fanline_server::install_tls();
    rlimit::increase_nofile_limit(u64::MAX)?;
    if let Some(role) = roles::Role::of_this_process() {
        return tokio::runtime::Runtime::new()?.block_on(role.play());
    }
    let options = Options::parse();
    if options.render {
        return document::render();
    }
    if !options.bench && !options.smoke && options.sections.is_empty() {
        eprintln!("Nothing to do: run `cargo bench`, or name a section.");
        return Ok(());
    }
    fanline::cli::bench::on_one_thread(measure(options))
}

async fn measure(options: Options) -> Result<()> {
    let save = !options.smoke && !options.no_save && options.only.is_none();
    ensure!(
        !save || !cfg!(debug_assertions),
        "a debug build's figures do not belong in the docs: add --no-save"
    );
    let named = Some(options.sections.clone()).filter(|named| !named.is_empty());
    let mut everything = Section::value_variants().to_vec();
    everything.retain(|section| *section != Section::Large);
    everything.retain(|section| *section != Section::Release || options.baseline.is_some());
    let lab = Lab::open(options)?;
    let mut failed = Vec::new();
    for section in named.unwrap_or(everything) {
        let (name, start, mut findings) = (section.name(), Instant::now(), Findings::new());
        println!("\n## {name}\n");
        // One section's failure should not cost the others their figures.
        let outcome = AssertUnwindSafe(Box::pin(section.run(&lab, &mut findings))).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| Err(anyhow!("see above")));
        println!("{findings}({name} took {:.0} s)", start.elapsed().as_secs_f64());
        match outcome {
            Ok(()) if save => document::save(&name, &findings)?,
            Ok(()) => {}
            Err(error) => {
                eprintln!("{name} failed: {error:#}");
                failed.push(name);
            }
        }
    }
    ensure!(failed.is_empty(), "these sections failed: {}", failed.join(", "));
    Ok(())
}
