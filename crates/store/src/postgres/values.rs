//! Parameters and columns, between the shared types and the driver's.

use bytes::BytesMut;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use crate::sql::{Row, Value};

pub type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

pub fn parameters<'a>(values: &'a [Value]) -> Vec<Parameter<'a>> {
    let type_of = |value: &Value| match value {
        Value::Int(_) => Type::INT8,
        Value::Text(_) => Type::TEXT,
        Value::Bytes(_) => Type::BYTEA,
        Value::Ints(_) => Type::INT8_ARRAY,
        Value::Texts(_) => Type::TEXT_ARRAY,
    };
    values.iter().map(|value| (value as _, type_of(value))).collect()
}

/// Turns values that come row after row into one list for each column.
pub fn columns<T>(values: &[T], width: usize) -> Vec<Vec<&T>> {
    (0..width).map(|column| values.iter().skip(column).step_by(width).collect()).collect()
}

pub fn arrays<'a>(columns: &'a [Vec<&Value>]) -> Vec<Parameter<'a>> {
    let type_of = |column: &[&Value]| match column[0] {
        Value::Int(_) => Type::INT8_ARRAY,
        Value::Text(_) => Type::TEXT_ARRAY,
        Value::Bytes(_) => Type::BYTEA_ARRAY,
        Value::Ints(_) | Value::Texts(_) => unreachable!("no column holds lists"),
    };
    columns.iter().map(|column| (column as _, type_of(column))).collect()
}

impl ToSql for Value<'_> {
    fn to_sql(
        &self,
        as_type: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        match self {
            Value::Int(None) | Value::Text(None) => Ok(IsNull::Yes),
            Value::Int(Some(number)) => number.to_sql_checked(as_type, out),
            Value::Text(Some(text)) => text.to_sql_checked(as_type, out),
            Value::Bytes(bytes) => bytes.to_sql_checked(as_type, out),
            Value::Ints(numbers) => numbers.to_sql_checked(as_type, out),
            Value::Texts(texts) => texts.to_sql_checked(as_type, out),
        }
    }

    /// Each variant checks for itself.
    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl Row for tokio_postgres::Row {
    /// A literal and a comparison are integers too, as they are in SQLite.
    fn optional_int(&self, column: usize) -> Option<i64> {
        match *self.columns()[column].type_() {
            Type::INT4 => self.get::<_, Option<i32>>(column).map(i64::from),
            Type::BOOL => self.get::<_, Option<bool>>(column).map(i64::from),
            _ => self.get(column),
        }
    }

    fn optional_text(&self, column: usize) -> Option<&str> {
        self.get(column)
    }

    fn bytes(&self, column: usize) -> &[u8] {
        self.get::<_, Option<&[u8]>>(column).unwrap_or_default()
    }
}
