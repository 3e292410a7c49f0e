//! What a server costs. Processes are read from /proc, so elsewhere than on Linux their figures are absent.

use std::{fs, time::Duration};

use redis::aio::MultiplexedConnection;

/// The unit of /proc, whatever the kernel's own tick.
const TICKS_A_SECOND: f64 = 100.0;

#[derive(Clone)]
pub enum Meter {
    /// A process with its children, living and dead.
    Process(u32),
    /// By its own account, so it may be on another machine.
    Redis(MultiplexedConnection),
    Unreachable,
}

impl Meter {
    /// User and system time so far.
    pub async fn cpu(&self) -> Option<Duration> {
        let seconds = match self {
            Meter::Process(id) => {
                let ticks: u64 = family(*id)?.iter().map(|process| process.ticks).sum();
                ticks as f64 / TICKS_A_SECOND
            }
            Meter::Redis(redis) => {
                let info = info(redis, "cpu").await?;
                info.get::<f64>("used_cpu_sys")? + info.get::<f64>("used_cpu_user")?
            }
            Meter::Unreachable => return None,
        };
        Some(Duration::from_secs_f64(seconds))
    }

    /// Resident bytes, with shared pages counted once.
    pub async fn memory(&self) -> Option<u64> {
        match self {
            Meter::Process(id) => {
                Some(family(*id)?.iter().filter_map(|process| bytes(process.id, "smaps_rollup", "Pss")).sum())
            }
            Meter::Redis(redis) => info(redis, "memory").await?.get("used_memory_rss"),
            Meter::Unreachable => None,
        }
    }

    /// The PostgreSQL server that has this backend, if it runs on this machine.
    pub fn postgres(backend: u32) -> Meter {
        let named_postgres = |process: &Process| process.name == "postgres";
        let parent =
            Process::read(backend).filter(named_postgres).and_then(|backend| Process::read(backend.parent));
        parent.filter(named_postgres).map_or(Meter::Unreachable, |parent| Meter::Process(parent.id))
    }
}

/// A size from /proc/ID/status, such as `VmHWM`, in bytes.
pub fn process_status(id: u32, field: &str) -> Option<u64> {
    bytes(id, "status", field)
}

fn bytes(id: u32, file: &str, field: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/{id}/{file}")).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
    Some(value.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

async fn info(redis: &MultiplexedConnection, section: &str) -> Option<redis::InfoDict> {
    redis::cmd("INFO").arg(section).query_async(&mut redis.clone()).await.ok()
}

struct Process {
    id: u32,
    name: String,
    parent: u32,
    /// Its own, and those of its children that have ended.
    ticks: u64,
}

impl Process {
    fn read(id: u32) -> Option<Process> {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<&str> = rest.split_whitespace().collect();
        let ticks = fields.get(11..15)?.iter().filter_map(|ticks| ticks.parse::<u64>().ok()).sum();
        Some(Process { id, name: name.to_owned(), parent: fields[1].parse().ok()?, ticks })
    }
}

fn family(id: u32) -> Option<Vec<Process>> {
    let ids = fs::read_dir("/proc").ok()?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let family: Vec<Process> =
        ids.filter_map(Process::read).filter(|process| process.id == id || process.parent == id).collect();
    Some(family).filter(|family| !family.is_empty())
}
