//! Rows as structs whose fields are named as their columns are.

use fanline_model::{
    Code, DeliveryMode, EdgeKind, Filing, Flags, GroupId, Id, Joining, ListId, NotificationKind, Position,
    Posting, ReportState, Result, Senders, Time, UserId, Visibility,
};

use crate::sql::{Connection, Row, Table, Value};

/// Declared with [`record!`].
pub trait Record: Sized {
    const TABLE: Table;
    /// How many of the first columns are the primary key.
    const KEY: usize;
    /// `SELECT` with every column, up to where a `WHERE` would go.
    const SELECT: &str;
    /// The columns alone, with commas between.
    const COLUMNS: &str;

    fn read(row: &dyn Row) -> Result<Self>;

    /// Adds a value for each column.
    fn write<'a>(&'a self, values: &mut Vec<Value<'a>>);
}

/// A value as one column holds it.
pub trait Column: Sized {
    /// `None` if the stored value is not one of this type.
    fn read(row: &dyn Row, column: usize) -> Option<Self>;
    fn value(&self) -> Value<'_>;
}

macro_rules! record {
    ($(#[$doc:meta])* $name:ident in $table:literal by $key:literal {
        $(#[$first_doc:meta])* $first:ident: $first_type:ty, $($(#[$field_doc:meta])* $field:ident: $type:ty,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name { $(#[$first_doc])* pub $first: $first_type, $($(#[$field_doc])* pub $field: $type,)* }

        impl $crate::record::Record for $name {
            const TABLE: $crate::sql::Table =
                $crate::sql::Table { name: $table, columns: &[stringify!($first), $(stringify!($field)),*] };
            const KEY: usize = $key;
            const SELECT: &str = concat!("SELECT ", stringify!($first), $(", ", stringify!($field),)* " FROM ", $table);

            const COLUMNS: &str = concat!(stringify!($first), $(", ", stringify!($field),)*);

            fn read(row: &dyn $crate::sql::Row) -> fanline_model::Result<$name> {
                let mut columns = $crate::record::Columns::of::<$name>(row);
                Ok($name { $first: columns.take()?, $($field: columns.take()?,)* })
            }

            fn write<'a>(&'a self, values: &mut Vec<$crate::sql::Value<'a>>) {
                use $crate::record::Column;
                values.extend([self.$first.value(), $(self.$field.value()),*]);
            }
        }
    };
}
pub(crate) use record;

/// A row's columns, taken from left to right.
pub struct Columns<'r> {
    row: &'r dyn Row,
    table: Table,
    next: usize,
}

impl<'r> Columns<'r> {
    pub fn of<R: Record>(row: &'r dyn Row) -> Columns<'r> {
        Columns { row, table: R::TABLE, next: 0 }
    }

    pub fn take<C: Column>(&mut self) -> Result<C> {
        let (Table { name, columns }, column) = (&self.table, self.next);
        self.next += 1;
        C::read(self.row, column).ok_or_else(|| {
            Code::Internal
                .because(format!("{name}.{} holds a value that Fanline never writes", columns[column]))
        })
    }
}

const ROWS_IN_A_STATEMENT: usize = 16_384;

impl dyn Connection + '_ {
    /// `rest` is the query from its `WHERE` on.
    pub fn records<R: Record>(&mut self, rest: &str, params: &[Value]) -> Result<Vec<R>> {
        self.all(&format!("{} {rest}", R::SELECT), params, R::read)?.into_iter().collect()
    }

    /// The rows of one run of the query for each `width` of `params`.
    pub fn records_each<R: Record>(&mut self, rest: &str, width: usize, params: &[i64]) -> Result<Vec<R>> {
        self.all_each(&format!("{} {rest}", R::SELECT), width, params, R::read)?
            .into_iter()
            .flatten()
            .collect()
    }

    pub fn insert_records<R: Record>(&mut self, records: &[R]) -> Result<()> {
        records.chunks(ROWS_IN_A_STATEMENT).try_for_each(|records| self.insert(&R::TABLE, &values(records)))
    }

    pub fn update_records<R: Record>(&mut self, records: &[R]) -> Result<()> {
        records
            .chunks(ROWS_IN_A_STATEMENT)
            .try_for_each(|records| self.update(&R::TABLE, R::KEY, &values(records)))
    }

    pub fn delete_records<R: Record>(&mut self, records: &[R]) -> Result<()> {
        let (table, mut keys) =
            (Table { name: R::TABLE.name, columns: &R::TABLE.columns[..R::KEY] }, Vec::new());
        for record in records {
            let end = keys.len() + R::KEY;
            record.write(&mut keys);
            keys.truncate(end);
        }
        if keys.is_empty() { Ok(()) } else { self.delete(&table, &keys) }
    }
}

fn values<R: Record>(records: &[R]) -> Vec<Value<'_>> {
    let mut values = Vec::with_capacity(records.len() * R::TABLE.columns.len());
    records.iter().for_each(|record| record.write(&mut values));
    values
}

/// A column of integers, given the conversions from and to one.
macro_rules! integer_column {
    ($type:ty, $from:expr, $to:expr) => {
        impl $crate::record::Column for $type {
            fn read(row: &dyn $crate::sql::Row, column: usize) -> Option<Self> {
                row.optional_int(column).and_then($from)
            }

            fn value(&self) -> $crate::sql::Value<'_> {
                $crate::sql::Value::Int(Some(*self).map($to))
            }
        }

        impl $crate::record::Column for Option<$type> {
            fn read(row: &dyn $crate::sql::Row, column: usize) -> Option<Self> {
                row.optional_int(column).map_or(Some(None), |stored| Some(stored).and_then($from).map(Some))
            }

            fn value(&self) -> $crate::sql::Value<'_> {
                $crate::sql::Value::Int(self.map($to))
            }
        }
    };
}

/// A column that holds one of an enum's variants, by number.
macro_rules! enum_column {
    ($type:ty, $variants:expr) => {
        $crate::record::integer_column!(
            $type,
            |stored| $variants.into_iter().find(|variant| *variant as i64 == stored),
            |variant| variant as i64
        );
    };
}
pub(crate) use {enum_column, integer_column};

integer_column!(i64, Some, i64::from);
integer_column!(u64, |stored| stored.try_into().ok(), |count| count as i64);
integer_column!(u32, |stored| stored.try_into().ok(), i64::from);
integer_column!(Time, |stored| Some(Time(stored)), |time| time.0);
integer_column!(Position, |stored| Some(Position(stored)), |position| position.0);
integer_column!(UserId, |stored| stored.try_into().ok().map(UserId), |user| user.0.into());
integer_column!(Flags, |stored| stored.try_into().ok().map(Flags), |flags| flags.0.into());
integer_column!(bool, |stored| Some(stored != 0), i64::from);
integer_column!(GroupId, |stored| Some(GroupId(stored)), i64::from);
integer_column!(ListId, |stored| Some(ListId(stored)), i64::from);
integer_column!(Filing, |stored| Some(Filing(stored)), |filing| filing.0);
enum_column!(Visibility, [Visibility::Private, Visibility::Public]);
enum_column!(Joining, [Joining::Invite, Joining::Request, Joining::Open]);
enum_column!(Posting, [Posting::Members, Posting::Moderators]);
enum_column!(ReportState, [ReportState::Open, ReportState::Closed]);
enum_column!(EdgeKind, EdgeKind::ALL);
enum_column!(NotificationKind, NotificationKind::ALL);
enum_column!(Senders, [Senders::Everyone, Senders::Following]);
enum_column!(DeliveryMode, [DeliveryMode::Auto, DeliveryMode::Push, DeliveryMode::Pull]);

impl Column for Id {
    fn read(row: &dyn Row, column: usize) -> Option<Id> {
        row.optional_text(column).map(Id::trusted)
    }

    fn value(&self) -> Value<'_> {
        self.into()
    }
}

impl Column for Option<Id> {
    fn read(row: &dyn Row, column: usize) -> Option<Self> {
        Some(Id::read(row, column))
    }

    fn value(&self) -> Value<'_> {
        Value::Text(self.as_deref().map(Into::into))
    }
}

impl Column for String {
    fn read(row: &dyn Row, column: usize) -> Option<String> {
        row.optional_text(column).map(str::to_owned)
    }

    fn value(&self) -> Value<'_> {
        self.as_str().into()
    }
}

impl Column for Option<String> {
    fn read(row: &dyn Row, column: usize) -> Option<Self> {
        Some(String::read(row, column))
    }

    fn value(&self) -> Value<'_> {
        Value::Text(self.as_deref().map(Into::into))
    }
}
