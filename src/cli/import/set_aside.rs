//! The file that `--rejects` names.

use std::{
    fs::File,
    io::BufWriter,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use fanline_files::{BadLine, Place, Rejects};

pub struct SetAside {
    file: Rejects<BufWriter<File>>,
    /// A row may give several items, and is written once.
    last: Place,
    pub rows: u64,
}

/// Writing the rejects must not destroy what is being imported, or become part of it.
pub fn check_apart(rejects: &Path, inputs: &[PathBuf]) -> Result<()> {
    ensure!(rejects != Path::new("-"), "--rejects takes the name of a file");
    let folder = rejects.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let Ok(place) = rejects.canonicalize().or_else(|_| folder.canonicalize()) else { return Ok(()) };
    let is_apart =
        inputs.iter().all(|input| !input.canonicalize().is_ok_and(|input| place.starts_with(input)));
    ensure!(
        is_apart,
        "--rejects: {} is what is being imported, or is in it; choose another name",
        rejects.display()
    );
    Ok(())
}

impl SetAside {
    pub fn create(path: &Path, header: Option<String>) -> Result<SetAside> {
        let file = File::create(path).and_then(|file| Rejects::new(BufWriter::new(file), header));
        let file = file.with_context(|| format!("--rejects: cannot write {}", path.display()))?;
        Ok(SetAside { file, last: Place::default(), rows: 0 })
    }

    /// In the order of their lines. Each must have its row.
    pub fn add(&mut self, mut rows: Vec<BadLine>) -> Result<()> {
        rows.sort_by(|a, b| (&a.place.file, a.place.line).cmp(&(&b.place.file, b.place.line)));
        for bad in rows {
            if bad.place != self.last {
                let row = bad.place.row.as_deref().expect("the reader gave each row's text");
                self.file.add(&bad.to_string(), row).context("--rejects: cannot write the file")?;
                (self.last, self.rows) = (bad.place, self.rows + 1);
            }
        }
        self.file.flush().context("--rejects: cannot write the file")
    }
}
