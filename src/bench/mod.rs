//! Measures a server from outside: its own process, real HTTP, and what the operating system says that it cost.
//!
//! `fanline bench` is [`run`]. The comparison with other designs, in benches/, is made of the same parts.

mod api;
mod check;
mod child;
mod fill;
mod load;
mod meter;
mod mix;
mod report;
mod run;
mod scratch;
mod system;
mod table;
mod wire;

pub use api::{Api, Metrics, segment};
pub use check::{Checked, check_under_load};
pub use child::{Child, random_key};
pub use fill::{batches, fill, fill_social, follow_batches, import_list, read_graph};
pub use load::{BoxedScript, Kind, Load, Outcome, Script, drive};
pub use meter::{Meter, process_status};
pub use mix::{Mix, Shares};
pub use report::{Machine, Report, StrategyRun, figures_table};
pub use run::{Settings, run};
pub use system::{Figures, System};
pub use table::{Table, amount, size};
pub use wire::{Connection, Request};
