//! Gives each field its column: the one that a flag names, or the one with the surest of its names.

pub mod pairs;
mod unused;

use anyhow::{Context, Result, bail, ensure};

use crate::{
    cell::{Cell, boolean, is_integer},
    excerpt,
    kind::{Field, Holds, Kind},
    names::{column_named, is_creation_time, plain_name},
    options::Options,
    table::{Profile, Table},
};

#[derive(PartialEq)]
pub enum Origin {
    Column(usize),
    Constant(Cell),
}

pub struct Columns {
    kind: Kind,
    /// The fields that the file has, and then the keys inside them, such as `data.bio`.
    pub all: Vec<(String, Origin)>,
}

/// For each of the kind's fields, the columns that it could be read from. Several are equally likely.
pub fn candidates(kind: Kind, header: &[&str], options: &Options) -> Vec<Vec<usize>> {
    let mapped = |name: &str| column_named(header, name).filter(|at| *at < header.len());
    let mut free = header.to_vec();
    options.map.iter().filter_map(|given| mapped(&given.value)).for_each(|at| free[at] = "");
    let wanted = [0, 1].map(|end| !options.gives(kind.fields()[end].name));
    let ends = kind.is_pair().then(|| pairs::known(kind, &free, wanted).unwrap_or_default());
    let find = |(index, field): (usize, &Field)| match (options.mapped(field.name), ends) {
        (Some(name), _) => Vec::from_iter(mapped(name)),
        _ if options.gives(field.name) => Vec::new(),
        (_, Some(ends)) if index < 2 => Vec::from_iter(ends[index]),
        _ => surest(field, &free),
    };
    kind.fields().iter().enumerate().map(find).collect()
}

fn surest(field: &Field, header: &[&str]) -> Vec<usize> {
    let named = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..header.len()).filter(|&at| test(&plain_name(header[at]))).collect()
    };
    let in_group = |group: &&str| named(&|name| group.split(' ').any(|known| plain_name(known) == name));
    let is_surest =
        |own: &&&str| !field.others.first().is_some_and(|group| group.split(' ').any(|name| name == **own));
    let own = [field.name];
    let known =
        own.iter().filter(is_surest).chain(field.others).map(in_group).find(|columns| !columns.is_empty());
    known.unwrap_or_else(|| named(&|name| field.name == "created_at" && is_creation_time(name)))
}

/// The first field that every row needs, and for which `has` is false. A reaction may be to a comment.
pub fn missing(kind: Kind, has: impl Fn(&str) -> bool) -> Option<&'static str> {
    let needed = kind.fields().iter().filter(|field| field.holds == Holds::Key).map(|field| field.name);
    needed.into_iter().find(|name| !(has(name) || *name == "post" && has("comment")))
}

/// Refuses a flag that names no field of this kind, or one that another flag has named.
pub fn check_flags(kind: Kind, options: &Options) -> Result<()> {
    let given = Vec::from_iter(options.map.iter().chain(&options.set).map(|given| given.field.as_str()));
    for (index, name) in given.iter().enumerate() {
        let field = name.split_once('.').map(|(field, _)| field).filter(|field| field.ends_with("data"));
        let fields = Vec::from_iter(kind.fields().iter().map(|field| field.name)).join(", ");
        ensure!(
            kind.has(field.unwrap_or(name)),
            "{} have no field {}, only {fields}",
            kind.name(),
            excerpt(name)
        );
        ensure!(!given[..index].contains(name), "--map and --set name {} twice", excerpt(name));
    }
    ensure!(kind.has("data") || !options.others_in_data, "--data: {} have no data", kind.name());
    ensure!(kind == Kind::Follows || !options.mutual, "--mutual is only for follows");
    ensure!(kind.is_pair() || !options.reverse, "--reverse is only for follows, blocks and mutes");
    Ok(())
}

impl Columns {
    /// `ends` are the columns of a pair's users, where their places say which is which.
    pub fn assign(kind: Kind, table: &Table, ends: Option<[usize; 2]>, options: &Options) -> Result<Columns> {
        let (header, mut all) = (table.names(), Vec::new());
        let mapped = |name: &str| {
            let at = table.column(name).filter(|at| *at < table.profiles.len());
            at.map(Origin::Column).with_context(|| format!("--map: there is no column {}", excerpt(name)))
        };
        let found = candidates(kind, &header, options);
        let unaided = candidates(kind, &header, &Options { set: Vec::new(), ..options.clone() });
        for (index, field) in kind.fields().iter().enumerate() {
            let name = field.name;
            let origin = match (options.mapped(name), options.constant(name), &found[index][..]) {
                (Some(column), ..) => Some(mapped(column)?),
                (_, Some(value), _) => match unaided[index].first().map(|at| table.flag(*at, "")) {
                    Some(column) => bail!("--set: the column {column} is {name} too; pass --ignore {column}"),
                    None => Some(Origin::Constant(Cell::bare(value))),
                },
                _ if index < 2 && ends.is_some() => ends.map(|ends| Origin::Column(ends[index])),
                (.., [one, other, ..]) => bail!(
                    "both {} and {} could be {name}; say which with --map {name}=COLUMN",
                    excerpt(header[*one]),
                    excerpt(header[*other])
                ),
                (.., [only]) if suits(field, table.profiles.get(*only)) => Some(Origin::Column(*only)),
                _ => None,
            };
            all.extend(origin.map(|origin| (name.to_owned(), origin)));
        }
        for given in options.map.iter().filter(|given| given.field.contains('.')) {
            all.push((given.field.clone(), mapped(&given.value)?));
        }
        let constants = options.set.iter().filter(|given| given.field.contains('.'));
        all.extend(constants.map(|given| (given.field.clone(), Origin::Constant(Cell::bare(&given.value)))));

        let mut columns = Columns { kind, all };
        if let Some(field) = missing(kind, |name| columns.of(name).is_some()).filter(|_| !header.is_empty()) {
            let names = excerpt(&header.join(", "));
            bail!("no column of {names} names the {field}; pass --map {field}=COLUMN or --set {field}=VALUE");
        }
        columns.settle_unused(table, options)?;
        Ok(columns)
    }

    pub fn of(&self, field: &str) -> Option<&Origin> {
        self.all.iter().find(|(name, _)| name == field).map(|(_, origin)| origin)
    }

    pub fn column(&self, field: &str) -> Option<usize> {
        if let Some(Origin::Column(at)) = self.of(field) { Some(*at) } else { None }
    }

    /// Those that have a name.
    pub fn unused(&self, table: &Table) -> impl Iterator<Item = usize> {
        let is_used = |at: usize| self.all.iter().any(|(_, origin)| *origin == Origin::Column(at));
        (0..table.header.len()).filter(move |at| !is_used(*at) && !table.header[*at].is_empty())
    }
}

/// `reposts` and `mentions` are also the names of counts.
fn suits(field: &Field, profile: Option<&Profile>) -> bool {
    let is_switch = |value: &str| value.is_empty() || boolean(value).is_some();
    match field.holds {
        Holds::Flag => profile.is_some_and(|column| column.all(is_switch) || column.holds_times()),
        Holds::List => {
            profile.is_some_and(|column| column.values.iter().any(|it| !it.is_empty() && !is_integer(it)))
        }
        _ => true,
    }
}
