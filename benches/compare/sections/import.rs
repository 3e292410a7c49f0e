use std::fmt::Write;

use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::{
    bare,
    findings::{
        Bound::{AtLeast, AtMost},
        Findings,
    },
    lab::{Lab, SEED},
    stage::{Backend, Stage},
};

const ROUNDS: usize = 3;
const TEXT: &str =
    "\"A sentence of about the length that people write, with a comma in it and a little more.\"";

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    follows(lab, findings).await?;
    for backend in Backend::BOTH.into_iter().filter(|backend| lab.wants(backend.name())) {
        other_kinds(lab, backend, findings).await?;
    }
    Ok(())
}

async fn follows(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let stage = Stage::empty(lab, Backend::Embedded).await?;
    let file =
        lab.graph_file().map_or_else(|| lab.main().write_follows(stage.folder()), |file| Ok(file.into()))?;
    let system = stage.start(&[]).await?;
    let seconds = stage.import(&system, "follows", &file).await?;
    system.child.stop().await?;

    let tables = bare::large_tables(&stage.sqlite_file(), lab.main().network.graph.users().len())?;
    ensure!(tables.len() >= 2, "the users and the follows should have filled two tables: {tables:?}");
    let whole = Vec::from_iter(tables.iter().map(|table| (table.as_str(), "true")));
    let bare = bare::sqlite(&stage.sqlite_file(), &whole)?;
    let what = format!("`fanline import follows` / bare bulk insert, {}", lab.main().name);
    findings.ratio(what, [seconds, bare], "s", AtMost(3.0));
    Ok(())
}

/// Imports as many rows of each kind into an empty server, in the order of a move.
async fn other_kinds(lab: &Lab, backend: Backend, findings: &mut Findings) -> Result<()> {
    let (rows, folder) = (lab.size(200_000, 300), lab.folder()?);
    let mut kinds = Vec::new();
    for (kind, table) in tables(rows)? {
        let file = folder.path().join(kind);
        std::fs::write(&file, table)?;
        kinds.push((kind, file, Vec::new()));
    }
    for _ in 0..lab.size(ROUNDS, 1) {
        let stage = Stage::empty(lab, backend).await?;
        let system = stage.start(&[]).await?;
        for (kind, file, rates) in &mut kinds {
            rates.push(f64::from(rows) / stage.import(&system, kind, file).await?);
        }
        system.child.stop().await?;
    }
    let median = |wanted: &str| {
        let mut rates = kinds.iter().find(|(kind, ..)| *kind == wanted).expect("it was imported").2.clone();
        rates.sort_by(f64::total_cmp);
        rates[rates.len() / 2]
    };
    for (kind, least) in [("users", 1.0), ("comments", 0.5), ("reactions", 0.5)] {
        let what = format!("{}, `fanline import {kind}` / `import posts`", backend.name());
        findings.ratio(what, [median(kind), median("posts")], "rows/s", AtLeast(least));
    }
    Ok(())
}

/// Newest first, so that each reply, which a fifth of the comments are, comes before its parent.
fn tables(rows: u32) -> Result<[(&'static str, String); 4]> {
    let mut rng = StdRng::seed_from_u64(SEED);
    let [mut users, mut posts, mut comments, mut reactions] = [
        "id,name,data\n",
        "id,author,text,created_at\n",
        "id,post,author,reply_to,text,created_at\n",
        "user,post,created_at\n",
    ]
    .map(String::from);
    // A few posts get most of the engagement.
    let popular = |rng: &mut StdRng| (rng.random::<f64>().powi(3) * f64::from(rows)) as u32;
    let commented = Vec::from_iter((0..rows).map(|_| popular(&mut rng)));
    for row in (0..rows).rev() {
        let [author, commenter, liker] = [(); 3].map(|()| rng.random_range(0..rows));
        let time = 1_700_000_000 + row;
        let parent = (row % 5 == 4).then(|| 5 * rng.random_range(0..=row / 5));
        let (post, parent) =
            (commented[parent.unwrap_or(row) as usize], parent.map(|parent| format!("c{parent}")));
        writeln!(users, "u{row},User {row},\"{{\"\"avatar\"\": \"\"https://example.com/{row}.jpg\"\"}}\"")?;
        writeln!(posts, "p{row},u{author},{TEXT},{time}")?;
        writeln!(comments, "c{row},p{post},u{commenter},{},{TEXT},{time}", parent.unwrap_or_default())?;
        writeln!(reactions, "u{liker},p{},{time}", popular(&mut rng))?;
    }
    Ok([("users", users), ("posts", posts), ("comments", comments), ("reactions", reactions)])
}
