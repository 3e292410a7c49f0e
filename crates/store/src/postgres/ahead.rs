//! Answers that were fetched together, before the queries that want them.
//!
//! An answer serves only the same query with the same parameters, in the same snapshot. So a rehearsal that guesses
//! wrongly wastes work, and changes no result.

use bytes::BytesMut;
use tokio_postgres::{
    Row,
    types::{IsNull, ToSql, Type, to_sql_checked},
};

use super::{session::Failure, values::Parameter};

#[derive(Default)]
pub struct Ahead {
    /// `Some` during a rehearsal.
    pub rehearsed: Option<Vec<Query>>,
    pub answers: Vec<(Query, Vec<Row>)>,
}

#[derive(PartialEq)]
pub struct Query {
    pub sql: String,
    params: Vec<(Encoded, Type)>,
}

/// A parameter as it is sent, which borrows nothing. `None` is null.
#[derive(Debug, PartialEq)]
struct Encoded(Option<BytesMut>);

impl Ahead {
    /// `None` if the query must be sent.
    pub fn answer(&mut self, sql: &str, params: &[Parameter]) -> Result<Option<Vec<Row>>, Failure> {
        if self.rehearsed.is_none() && self.answers.is_empty() {
            return Ok(None);
        }
        let query = Query::new(sql, params)?;
        if let Some(rehearsed) = &mut self.rehearsed {
            rehearsed.push(query);
            return Ok(Some(Vec::new()));
        }
        let place = self.answers.iter().position(|(fetched, _)| *fetched == query);
        Ok(place.map(|place| self.answers.swap_remove(place).1))
    }
}

impl Query {
    fn new(sql: &str, params: &[Parameter]) -> Result<Query, Failure> {
        let encode = |(value, as_type): &Parameter| {
            let mut bytes = BytesMut::new();
            let is_null = value.to_sql_checked(as_type, &mut bytes).map_err(Failure::new)?;
            Ok((Encoded(matches!(is_null, IsNull::No).then_some(bytes)), as_type.clone()))
        };
        Ok(Query { sql: sql.to_owned(), params: params.iter().map(encode).collect::<Result<_, Failure>>()? })
    }

    pub fn parameters(&self) -> Vec<Parameter<'_>> {
        self.params.iter().map(|(value, as_type)| (value as _, as_type.clone())).collect()
    }
}

impl ToSql for Encoded {
    fn to_sql(
        &self,
        _: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        let Some(bytes) = &self.0 else { return Ok(IsNull::Yes) };
        out.extend_from_slice(bytes);
        Ok(IsNull::No)
    }

    /// It was checked when it was encoded.
    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
