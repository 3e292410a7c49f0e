//! An audience in a cell: the API's JSON object with a file's looser ids, or just `public` or `friends`.

use fanline_model::{AudienceSpec, Id, Reach};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{cell::Cell, excerpt, ids, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Audience<'a> {
    to: Reach,
    #[serde(borrow)]
    only: Option<Vec<&'a RawValue>>,
    except: Option<Vec<&'a RawValue>>,
}

pub fn parse(text: &str) -> Result<AudienceSpec, String> {
    let whole = |to| Ok(AudienceSpec { to, only: None, except: None });
    match text.to_lowercase().as_str() {
        "public" => return whole(Reach::Public),
        "followers" => return whole(Reach::Followers),
        "friends" => return whole(Reach::Friends),
        _ if text.starts_with('{') => {}
        _ => {
            return Err(format!(
                "expected public, followers, friends or a JSON object, not {}",
                excerpt(text)
            ));
        }
    }
    let audience: Audience = json::parse(text)?;
    let users = |field, list: Option<Vec<&RawValue>>| -> Result<Option<Vec<Id>>, String> {
        let id = |value| ids::from_cell(field, &Cell::from_json(value).map_err(|error| error.to_string())?);
        list.map(|list| list.into_iter().map(id).collect()).transpose()
    };
    Ok(AudienceSpec {
        to: audience.to,
        only: users("only", audience.only)?,
        except: users("except", audience.except)?,
    })
}
