//! One row's values, by field. An error begins with the field's name.

use std::collections::BTreeMap;

use fanline_model::{Id, Json, Time, check_time};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde_json::value::{RawValue, to_raw_value};

use crate::{
    cell::{Cell, Spelling, boolean},
    columns::{Columns, Origin},
    excerpt, ids, json,
    table::Row,
    time::{self, DateOrder},
};

pub struct Values<'a> {
    pub columns: &'a Columns,
    pub row: &'a Row,
    pub dates: Option<DateOrder>,
}

impl<'a> Values<'a> {
    fn at(&self, origin: &'a Origin) -> &'a Cell {
        match origin {
            Origin::Column(at) => self.row.cell(*at),
            Origin::Constant(cell) => cell,
        }
    }

    fn cell(&self, field: &str) -> Option<&'a Cell> {
        self.columns.of(field).map(|origin| self.at(origin))
    }

    /// `None` if the field is empty or NULL, or the file does not have it.
    pub fn filled(&self, field: &str) -> Option<&'a str> {
        self.cell(field)?.filled()
    }

    pub fn parsed<T>(
        &self,
        field: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        self.filled(field).map(parse).transpose().map_err(|cause| format!("{field}: {cause}"))
    }

    pub fn key(&self, field: &str) -> Result<Id, String> {
        ids::from_cell(field, self.cell(field).unwrap_or(&Cell::default()))
    }

    pub fn id(&self, field: &str) -> Result<Option<Id>, String> {
        self.filled(field).map(|_| self.key(field)).transpose()
    }

    /// As it stands, with its spaces.
    pub fn text(&self) -> Result<Option<String>, String> {
        let Some(cell) = self.cell("text") else { return Ok(None) };
        match cell.spelling {
            Spelling::Json => Err(format!("text: expected a string, not {}", excerpt(&cell.text))),
            Spelling::JsonString => Ok(Some(cell.text.clone())),
            _ => Ok((!cell.is_empty()).then(|| cell.text.clone())),
        }
    }

    pub fn created_at(&self) -> Result<Option<Time>, String> {
        let time = self.parsed("created_at", |text| time::parse(text, self.dates))?;
        check_time(time).map(|()| time).map_err(|error| error.detail)
    }

    pub fn flag(&self, field: &str) -> Result<Option<bool>, String> {
        self.parsed(field, |text| {
            let by_time = || (time::is_never(text) || time::is_likely(text)).then(|| !time::is_never(text));
            boolean(text)
                .or_else(by_time)
                .ok_or_else(|| format!("expected true or false, not {}", excerpt(text)))
        })
    }

    /// One of the API's words, in any letter case.
    pub fn word<T: DeserializeOwned>(&self, field: &str) -> Result<Option<T>, String> {
        self.parsed(field, |text| {
            T::deserialize(text.to_lowercase().into_deserializer()).map_err(|error: value::Error| {
                format!("{:.300}", error.to_string().replace("variant", "word"))
            })
        })
    }

    /// Takes `["a", 1]`, `a, b`, `#a #b`, and the lists that PostgreSQL and Python print: `{a,b}` and `['a', 'b']`.
    pub fn list<T: TryFrom<String, Error = String>>(&self, field: &str) -> Result<Vec<T>, String> {
        let parse = |text: &str| {
            if let Ok(values) = serde_json::from_str::<Vec<&RawValue>>(text) {
                let read = |value| {
                    ids::from_cell("an item", &Cell::from_json(value).map_err(|error| error.to_string())?)
                };
                return values.into_iter().map(|value| T::try_from(read(value)?.to_string())).collect();
            }
            let list = text.strip_prefix(['[', '{']).and_then(|rest| rest.strip_suffix([']', '}']));
            let quotes: &[char] = if list.is_some() { &['"', '\''] } else { &[] };
            let names = list.unwrap_or(text).split([',', ';', '|']).flat_map(|part| part.split(" #"));
            let names = names.map(|name| name.trim().trim_matches(quotes)).filter(|name| !name.is_empty());
            names.map(|name| T::try_from(name.to_owned())).collect()
        };
        Ok(self.parsed(field, parse)?.unwrap_or_default())
    }

    /// The field's own column, with the keys that other columns add to it. A table's cells become strings.
    pub fn json(&self, field: &str) -> Result<Json, String> {
        let own = self.cell(field).and_then(|cell| match cell.spelling {
            Spelling::JsonString => Some(Json::parse(&serde_json::Value::from(cell.value()).to_string())),
            _ => cell.filled().map(Json::parse),
        });
        let own =
            own.transpose().map_err(|cause| format!("{field}: expected JSON: {cause}"))?.unwrap_or_default();
        let inside = |(name, origin): &'a (String, Origin)| {
            let (key, cell) = (name.strip_prefix(field)?.strip_prefix('.')?, self.at(origin));
            cell.filled().map(|_| (key, cell))
        };
        let mut added = self.columns.all.iter().filter_map(inside).peekable();
        if added.peek().is_none() {
            return Ok(own);
        }
        let mut object = json::parse::<Option<BTreeMap<String, Box<RawValue>>>>(own.as_str())
            .map_err(|_| format!("{field}: it is not a JSON object, so it cannot take other columns"))?
            .unwrap_or_default();
        for (key, cell) in added {
            let value = match cell.spelling {
                Spelling::Json => RawValue::from_string(cell.text.clone()),
                _ => to_raw_value(cell.value()),
            };
            if object.insert(key.into(), value.map_err(|error| error.to_string())?).is_some() {
                return Err(format!("{field}: two columns give it the key {}", excerpt(key)));
            }
        }
        json::checked(&object).map_err(|cause| format!("{field}: {cause}"))
    }
}
