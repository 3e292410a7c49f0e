//! Progress on standard error: a bar in a terminal, and a line now and then in a log.

use std::time::{Duration, Instant};

use fanline_files::{BytesRead, Source};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::client::terminal::count;

const LOG_EVERY: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    read: BytesRead,
    size: Option<u64>,
    unit: String,
    logged: Instant,
}

impl Progress {
    /// With no source, it only counts.
    pub fn new(source: Option<&Source>, unit: String) -> Progress {
        let (read, size) = source.map(|source| (source.read.clone(), source.size)).unwrap_or_default();
        let template = match size {
            Some(_) => "{bar:30} {percent}%  {msg}  {eta} left",
            None => "{spinner} {msg}",
        };
        let bar = ProgressBar::new(size.unwrap_or_default())
            .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Progress { bar, read, size, unit, logged: Instant::now() }
    }

    pub fn show(&mut self, done: u64) {
        let message = format!("{} {}", count(done), self.unit);
        if !self.bar.is_hidden() {
            self.bar.set_message(message);
            self.bar.set_position(self.read.get());
        } else if self.logged.elapsed() >= LOG_EVERY {
            self.logged = Instant::now();
            match self.size.and_then(|size| (self.read.get() * 100).checked_div(size)) {
                Some(percent) => eprintln!("{message} ({percent}%)"),
                None => eprintln!("{message}"),
            }
        }
    }
}
