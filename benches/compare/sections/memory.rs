use std::cell::Cell;

use anyhow::{Context, Result};
use fanline::bench::{Kind, Load, Mix, Request, Shares, Table, amount, drive, process_status, size};

use crate::{
    datasets::Dataset,
    findings::{Bound::AtMost, Findings},
    lab::Lab,
    probe::feed_of,
    stage::Backend,
};

pub const MIB: f64 = (1 << 20) as f64;
const BUDGET_MIB: f64 = 64.0;
/// What a node may hold beyond `--memory`.
pub const FIXED_MIB: f64 = 128.0;
pub const BYTES_FOR_EACH_USER: f64 = 64.0;

pub async fn run(lab: &Lab, findings: &mut Findings) -> Result<()> {
    let mut table =
        Table::new(&["", "users", "readers", "at the start", "after a tenth of them", "after all"]);
    let mut beyond_budget = Vec::new();
    for dataset in [lab.main(), lab.celebrities()] {
        let users = dataset.network.graph.users().len() as f64;
        let (readers, peaks) = peaks(lab, dataset).await?;
        table.row(dataset.name, [users, readers as f64].map(amount).into_iter().chain(peaks.map(size)));
        let (peak, allowed) =
            (peaks[2] as f64 / MIB, BUDGET_MIB + FIXED_MIB + BYTES_FOR_EACH_USER * users / MIB);
        let what =
            format!("Peak / (budget + {FIXED_MIB} MiB + {BYTES_FOR_EACH_USER} B a user), {}", dataset.name);
        findings.ratio(what, [peak, allowed], "MiB", AtMost(1.0));
        beyond_budget.push((users, (peak - BUDGET_MIB) * MIB));
    }
    let [(few, less), (many, more)] = beyond_budget[..] else { unreachable!("there are two networks") };
    let each = ((more - less) / (many - few)).max(0.0);
    let (fixed, each) = (size((less - each * few) as u64), amount(each));
    let caption = format!(
        "Peak resident memory under `--memory {BUDGET_MIB}MiB`, which comes to a fixed part of {fixed} and {each} \
         bytes for each user"
    );
    findings.table(caption, table);
    Ok(())
}

/// Every user reads their feed, for as long as time allows, and the mix runs after a tenth of them and at the end.
async fn peaks(lab: &Lab, dataset: &Dataset) -> Result<(u32, [u64; 3])> {
    let (network, stage) = (&dataset.network, lab.stage(dataset, Backend::Embedded).await?);
    let system = stage.start(&["--memory", &format!("{BUDGET_MIB}MiB")]).await?;
    let peak =
        || process_status(system.child.id, "VmHWM").context("memory is read from /proc, which needs Linux");
    let (users, read) = (network.graph.users().end, &Cell::new(0));
    let peak_after = async |readers: u32, load: Load| {
        let script = |request: &mut Request| {
            // A stride that shares no factor with the count reaches every user once, in no telling order.
            let turn = Some(read.get()).filter(|turn| *turn < readers)?;
            let reader = (u64::from(turn) * 2_147_483_647 % u64::from(users)) as u32;
            read.set(turn + 1);
            request.get(format_args!("{}", feed_of(&network.graph, reader)));
            Some(Kind::Read)
        };
        drive(system.api(), load, |_| script).await?;
        drive(system.api(), lab.windows(2), Mix::scripts(network, Shares::USUAL, &readers.to_string()))
            .await?;
        peak()
    };
    let peaks =
        [peak()?, peak_after(users / 10, lab.windows(5)).await?, peak_after(users, lab.windows(30)).await?];
    Ok((read.get(), peaks))
}
