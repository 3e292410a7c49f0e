//! Rows that wait for their turn in a temporary file that has no name, so that they take no memory.

use std::{
    fs::File,
    io::{BufRead, BufReader, BufWriter, Seek, Write},
    marker::PhantomData,
};

use anyhow::{Context, Result};
use serde::{Serialize, de::DeserializeOwned};

pub struct Spool<T> {
    /// Made for the first row.
    file: Option<BufWriter<File>>,
    pub count: u64,
    rows: PhantomData<T>,
}

impl<T> Default for Spool<T> {
    fn default() -> Spool<T> {
        Spool { file: None, count: 0, rows: PhantomData }
    }
}

impl<T: Serialize + DeserializeOwned> Spool<T> {
    pub fn push(&mut self, row: &T) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                none.insert(BufWriter::new(tempfile::tempfile().context("cannot make a temporary file")?))
            }
        };
        self.count += 1;
        writeln!(file, "{}", serde_json::to_string(row)?).context("cannot write a temporary file")
    }

    pub fn into_rows(self) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
        let mut file =
            self.file.map(BufWriter::into_inner).transpose().context("cannot write a temporary file")?;
        file.iter_mut().try_for_each(Seek::rewind)?;
        let lines = file.into_iter().flat_map(|file| BufReader::new(file).lines());
        Ok(lines.map(|line| Ok(serde_json::from_str(&line.context("cannot read a temporary file")?)?)))
    }
}
