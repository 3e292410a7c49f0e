//! Reads an export of Stream's Activity Feeds, version 3: JSON Lines of `{"type", "data"}`, in any files and order.

mod convert;
mod feeds;
mod fields;
mod record;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use convert::{Converter, Outcome};
use feeds::FeedGroups;
use record::Type;

use crate::{
    BadLine, Place, excerpt, item::Entry, json, lines::Lines, options::Options, source::Source, spool::Spool,
};

/// The items of an export, each after those that it needs.
pub struct StreamExport {
    converter: Converter,
    /// Each with its text.
    records: Box<dyn Iterator<Item = Result<Place>> + Send>,
    /// One record may give several.
    entries: VecDeque<Entry>,
    /// How many records of each type the files have.
    found: BTreeMap<String, u64>,
    /// How many records were left out for each reason, so far.
    pub left_out: BTreeMap<String, u64>,
}

impl StreamExport {
    /// A path may be a folder of files. All are read before the first item is given.
    pub fn open(paths: &[PathBuf], options: &Options) -> Result<StreamExport> {
        let mut converter = Converter::new(FeedGroups::new(options)?);
        let (mut found, mut left_out) = (BTreeMap::new(), BTreeMap::new());
        let mut spools = BTreeMap::<Type, Spool<Place>>::new();
        let mut unknown_groups = BTreeSet::new();
        for path in files(paths)? {
            let file: Arc<str> =
                if path == Path::new("-") { "standard input".into() } else { path.to_string_lossy().into() };
            for line in Lines::new(Source::open(&path)?).with_context(|| file.to_string())? {
                let line = line.with_context(|| file.to_string())?;
                if json::is_filler(&line) {
                    continue;
                }
                // It cannot be set aside, since it may be what makes other records private.
                let parsed = record::parse(&line.text, &options.ignore).map_err(|cause| line.bad(cause));
                let (name, record) = parsed.with_context(|| file.to_string())?;
                let Some((kind, record)) = record else {
                    *left_out.entry(format!("of the type {}", excerpt(&name))).or_default() += 1;
                    continue;
                };
                *found.entry(name).or_default() += 1;
                unknown_groups.extend(converter.survey(kind, &record));
                let place = Place { file: Some(file.clone()), line: line.number, row: Some(line.text) };
                spools.entry(kind).or_default().push(&place)?;
            }
        }
        if let Some(first) = unknown_groups.first() {
            let names = Vec::from_iter(unknown_groups.iter().take(20).map(|name| excerpt(name))).join(", ");
            let first = first.escape_debug();
            bail!(
                "nothing was stored, since the export has feeds in the groups {names}; say what each group's feeds \
                 are, as in --map user={first}, timeline={first}, group={first} or topic={first}, or pass --ignore {first}"
            );
        }
        ensure!(
            !found.is_empty(),
            "the export has no users, feeds, follows, activities, comments or reactions"
        );
        let spools = spools.into_values().map(Spool::into_rows).collect::<Result<Vec<_>>>()?;
        let records = Box::new(spools.into_iter().flatten());
        Ok(StreamExport { converter, records, entries: VecDeque::new(), found, left_out })
    }

    /// What the files hold, in a line.
    pub fn describe(&self) -> String {
        let counts = Vec::from_iter(self.found.iter().map(|(name, count)| format!("{name} ({count})")));
        format!("records of the types {}", counts.join(", "))
    }

    fn convert(&mut self, place: Place) -> Result<(), BadLine> {
        let parsed = record::parse(place.row.as_deref().unwrap_or_default(), &[]);
        let (kind, record) = parsed.ok().and_then(|(_, record)| record).expect("it was read before");
        // Without a user's or a feed's record, activities could be shown to the wrong people.
        let row = || place.row.clone().filter(|_| kind > Type::Feed);
        let bad = |cause| BadLine { place: Place { row: row(), ..place.clone() }, cause };
        match self.converter.convert(kind, &record).map_err(bad)? {
            Outcome::LeftOut(reason) => *self.left_out.entry(reason.into()).or_default() += 1,
            Outcome::Items(items) => {
                items.iter().try_for_each(|item| item.check()).map_err(bad)?;
                self.entries.extend(items.into_iter().map(|item| Entry { place: place.clone(), item }));
            }
        }
        Ok(())
    }
}

impl Iterator for StreamExport {
    type Item = Result<Entry, BadLine>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.entries.is_empty() {
            let place = self.records.next()?.map_err(|error| BadLine::new(0, format!("{error:#}")));
            if let Err(bad) = place.and_then(|place| self.convert(place)) {
                return Some(Err(bad));
            }
        }
        self.entries.pop_front().map(Ok)
    }
}

/// With each folder replaced by the files in and below it, other than hidden ones.
fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        let inside = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut inside: Vec<PathBuf> = inside.with_context(|| format!("cannot read {}", path.display()))?;
        let is_hidden =
            |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        inside.retain(|path| !is_hidden(path));
        inside.sort();
        found.extend(files(&inside)?);
    }
    Ok(found)
}
