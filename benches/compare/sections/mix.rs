use anyhow::{Result, ensure};
use fanline::{
    bench::{Figures, Mix, Shares, System, Table, amount, check_under_load, drive, figures_table},
    generate::Network,
};

use super::{
    STRATEGIES, warm_all,
    witness::{Blocks, Witness},
};
use crate::{
    chart::{Bar, Chart},
    datasets::Dataset,
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::cpu,
    rivals::{Query, Rival, start_ceiling},
    stage::Backend,
};

const RIVALS: [(&str, Rival); 3] = [
    ("PostgreSQL alone, JOIN", Rival::PostgresAlone(Query::Join)),
    ("PostgreSQL alone, LATERAL", Rival::PostgresAlone(Query::Lateral)),
    ("Redis recipe", Rival::RedisRecipe),
];
/// In windows, the same for Fanline and its rivals.
const WARM_UP: u32 = 2;
const CEILING: &str = "HTTP ceiling";

struct Row {
    name: String,
    flat_out: Figures,
    fixed_rate: Figures,
}

pub async fn run(lab: &Lab, dataset: &Dataset, findings: &mut Findings) -> Result<()> {
    let (network, mut witness, mut rows, mut checked) = (&dataset.network, Witness::default(), Vec::new(), 0);
    for backend in Backend::BOTH {
        let (mut stages, mut systems) = (Vec::new(), Vec::new());
        for strategy in STRATEGIES {
            let name = format!("{}, {strategy}", backend.name());
            if lab.wants(&name) {
                let stage = lab.stage(dataset, backend).await?;
                systems.push((name, stage.start(&["--strategy", strategy]).await?));
                stages.push(stage);
            }
        }
        warm_all(systems.iter().map(|(_, system)| system), network).await?;
        for (name, system) in &systems {
            witness.examine(name, system.api(), network, Blocks::Applied).await?;
            let load = Mix::scripts(network, Shares::USUAL, "checked");
            let pages = check_under_load(system.api(), network, &network.readers, lab.window(), load).await?;
            ensure!(pages.wrong.is_empty(), "{name} differs from plain SQL: {:?}", pages.wrong);
            checked += pages.pages;
            drive(system.api(), lab.windows(WARM_UP), Mix::scripts(network, Shares::USUAL, "warm-up"))
                .await?;
        }
        rows.extend(measure(lab, &systems, network, Shares::USUAL).await?);
    }
    for (name, rival) in RIVALS.into_iter().filter(|(name, _)| lab.wants(name)) {
        let (system, _stage) = rival.start(lab, dataset).await?;
        system.read_each(&network.graph, &network.readers, "").await?;
        witness.examine(name, system.api(), network, Blocks::Ignored).await?;
        drive(system.api(), lab.windows(WARM_UP), Mix::scripts(network, Shares::USUAL, "warm-up")).await?;
        rows.extend(measure(lab, &[(name.into(), system)], network, Shares::USUAL).await?);
    }
    if let Some(bytes) = rows.first().map(|row| row.flat_out.page_bytes) {
        rows.extend(
            measure(lab, &[(CEILING.into(), start_ceiling(bytes).await?)], network, Shares::FIRST_PAGES)
                .await?,
        );
    }
    judge(&rows, findings)?;
    describe(dataset, &rows, checked, findings)
}

/// Flat out in turns, keeping each system's median round; then at a rate that is the same for all.
async fn measure(
    lab: &Lab,
    systems: &[(String, System)],
    network: &Network,
    shares: Shares,
) -> Result<Vec<Row>> {
    let mut rounds: Vec<Vec<Figures>> = systems.iter().map(|_| Vec::new()).collect();
    for round in ["first", "second", "third"] {
        for ((_, system), rounds) in systems.iter().zip(&mut rounds) {
            rounds.push(system.measure(lab.window(), Mix::scripts(network, shares, round)).await?);
        }
    }
    let mut rows = Vec::new();
    for ((name, system), mut rounds) in systems.iter().zip(rounds) {
        rounds.sort_by_key(|round| round.cpu_us.map(|cpu| (cpu * 1e3) as u64));
        let load = lab.windows(2).at(lab.size(1_000.0, 100.0));
        let fixed_rate = system.measure(load, Mix::scripts(network, shares, "fixed rate")).await?;
        rows.push(Row { name: name.clone(), flat_out: rounds.swap_remove(1), fixed_rate });
    }
    Ok(rows)
}

fn judge(rows: &[Row], findings: &mut Findings) -> Result<()> {
    let costs = rows.iter().map(|row| Ok((&row.name, cpu(&row.flat_out)?))).collect::<Result<Vec<_>>>()?;
    let best =
        |prefix: &str| costs.iter().filter(|it| it.0.starts_with(prefix)).map(|it| it.1).reduce(f64::min);
    for (backend, of_postgres, of_recipe) in
        [(Backend::Embedded, 0.1, 1.0 / 3.0), (Backend::PostgresRedis, 0.25, 0.45)]
    {
        let name = backend.name();
        let baselines = [
            ("PostgreSQL alone", best("PostgreSQL alone"), of_postgres),
            ("the Redis recipe", best("Redis recipe"), of_recipe),
            ("the better of push and pull", best(&format!("{name}, pu")), 1.1),
        ];
        for (baseline, theirs, most) in baselines {
            if let Some(costs) = best(&format!("{name}, hybrid")).zip(theirs) {
                findings.ratio(format!("{name}, hybrid / {baseline}"), costs.into(), "µs CPU", AtMost(most));
            }
        }
    }
    let at_fixed_rate = |name: &str| rows.iter().find(|row| row.name == name)?.fixed_rate.cpu_us;
    if let Some(costs) = at_fixed_rate("PostgreSQL + Redis, hybrid").zip(at_fixed_rate("Redis recipe")) {
        let what = "PostgreSQL + Redis, hybrid / the Redis recipe, at the fixed rate";
        findings.ratio(what, costs.into(), "µs CPU", AtMost(1.0));
    }
    Ok(())
}

fn describe(dataset: &Dataset, rows: &[Row], checked: u64, findings: &mut Findings) -> Result<()> {
    let Network { graph, habits, readers, .. } = &dataset.network;
    let [users, follows, posts, readers, checked] = [
        graph.users().len(),
        graph.followees().len(),
        habits.posts as usize,
        readers.len(),
        checked as usize,
    ]
    .map(|count| amount(count as f64));
    let caption = format!(
        "Flat out on the {} ({users} users, {follows} follows, {posts} posts, {readers} active readers; \
         {checked} pages checked against plain SQL)",
        dataset.name
    );
    findings.table(caption, figures_table(rows.iter().map(|row| (row.name.as_str(), &row.flat_out))));

    let mut table = Table::new(&["", "CPU µs", "read p50 ms", "read p99 ms", "write p99 ms", "not served"]);
    let mut bars = Vec::new();
    for Row { name, flat_out, fixed_rate } in rows {
        let not_served = Some((fixed_rate.refused + fixed_rate.unsent) as f64);
        let Figures { cpu_us, read_p50_ms, read_p99_ms, write_p99_ms, .. } = *fixed_rate;
        table.row(name, [cpu_us, read_p50_ms, read_p99_ms, write_p99_ms, not_served].map(amount));
        bars.push(Bar { label: name.clone(), value: cpu(flat_out)?, highlighted: name.ends_with("hybrid") });
        findings.run(format!("{name}, flat out"), flat_out);
        findings.run(format!("{name}, fixed rate"), fixed_rate);
    }
    findings.table(
        format!("At {} requests a second", amount(rows.first().and_then(|row| row.fixed_rate.rate))),
        table,
    );
    let title = format!("CPU for each request of the mix, µs over all processes, {}", dataset.name);
    findings.charts.push(Chart { title, groups: vec![bars] });
    Ok(())
}
