use fanline_model::{Id, Result};

use crate::{
    events::Place,
    sql::{Connection, params},
    tables::WebhookRow,
};

/// How far a webhook had come when it was last saved.
pub fn place(db: &mut dyn Connection, name: &Id) -> Result<Option<Place>> {
    Ok(db.records::<WebhookRow>("WHERE name = $1", &params![name])?.pop().map(|row| row.place))
}
