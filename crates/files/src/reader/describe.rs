//! Says how a file is being read.

use super::Reader;
use crate::{
    cell::Cell, columns::Origin, excerpt, layout::Layout, names::plain_name, rejects, table::Format,
    time::DateOrder,
};

impl Reader {
    /// In a line.
    pub fn describe(&self) -> String {
        let opening = self.layout.as_ref().map(Layout::describe);
        let opening = opening.or(self.matrix.as_ref().map(|_| ", Matrix Market".into()));
        let mut parts = vec![self.table.describe() + &opening.unwrap_or_default()];
        let mut fields = &self.columns.all[..];
        if let (true, Some((_, others))) = (self.kind.is_pair(), fields.split_at_checked(2)) {
            parts.push(self.direction());
            fields = others;
        }
        let used = fields.iter().map(|(field, origin)| match (origin, self.name(origin)) {
            (Origin::Constant(cell), _) => format!("{} = {}", field.escape_debug(), excerpt(cell.value())),
            (_, Some(name)) if plain_name(name) == plain_name(field) => field.escape_debug().to_string(),
            (_, Some(name)) => format!("{} as {}", excerpt(name), field.escape_debug()),
            (Origin::Column(at), None) => format!("{} as {}", at + 1, field.escape_debug()),
        });
        let unused = self.columns.unused(&self.table).map(|at| excerpt(&self.table.header[at]));
        let dates = self.habits.dates.map(|order| match order {
            DateOrder::DayFirst => "the day first".to_owned(),
            DateOrder::MonthFirst => "the month first".to_owned(),
        });
        let lists = [
            ("columns", Vec::from_iter(used)),
            ("dates have", Vec::from_iter(dates)),
            ("not storing", Vec::from_iter(unused)),
        ];
        let filled = lists.iter().filter(|(_, list)| !list.is_empty());
        parts.extend(filled.map(|(words, list)| format!("{words} {}", list.join(", "))));
        parts.join("; ")
    }

    fn name(&self, origin: &Origin) -> Option<&str> {
        let Origin::Column(at) = origin else { return None };
        self.table.header.get(*at).map(String::as_str).filter(|name| !name.is_empty())
    }

    fn direction(&self) -> String {
        let [one, other] = [0, 1].map(|end| {
            let origin = self.columns.of(self.kind.fields()[end].name);
            match (origin, origin.and_then(|origin| self.name(origin))) {
                (Some(Origin::Constant(cell)), _) => format!("the user {}", excerpt(cell.value())),
                (_, Some(key)) if self.table.format == Format::JsonObjects => excerpt(key),
                (Some(Origin::Column(at)), Some(name)) => format!("column {} ({})", at + 1, excerpt(name)),
                (Some(Origin::Column(at)), None) => format!("column {}", at + 1),
                (None, _) => "nobody".into(),
            }
        });
        match self.mutual {
            true => format!("{one} and {other} follow each other"),
            false => format!("{one} {} {other}", self.kind.name()),
        }
    }

    /// Whether each row is two follows.
    pub fn is_mutual(&self) -> bool {
        self.mutual
    }

    /// The header that a file of [`crate::Rejects`] needs, or `None` for JSON objects.
    pub fn header_for_rejects(&self) -> Option<String> {
        let mut names = self.table.header.clone();
        if names.is_empty() {
            names.resize(self.table.profiles.len().max(2), String::new());
        }
        // Their places say nothing there. `--reverse` has swapped the fields' names, and will again.
        if self.kind.is_pair() && self.layout.as_ref().is_none_or(|layout| layout.ends.is_some()) {
            for (field, (_, origin)) in self.kind.fields().iter().zip(&self.columns.all).take(2) {
                if let Origin::Column(at) = origin {
                    names[*at] = field.name.into();
                }
            }
        }
        let names = Vec::from_iter(names.iter().map(|name| Cell::bare(name)));
        (self.table.format != Format::JsonObjects).then(|| rejects::csv(&names))
    }
}
