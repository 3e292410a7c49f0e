//! A post as a line of JSON: the body of `POST /v1/posts`, but with a file's looser ids and times.

use fanline_model::{AudienceSpec, Id, Json, NewPost, Reach};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{excerpt, ids, json, time};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with the fields of a post")]
struct Post<'a> {
    #[serde(borrow)]
    author: &'a RawValue,
    id: Option<&'a RawValue>,
    text: Option<String>,
    kind: Option<String>,
    #[serde(default)]
    data: Json,
    created_at: Option<&'a RawValue>,
    audience: Option<&'a RawValue>,
    repost_of: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Audience<'a> {
    to: Reach,
    #[serde(borrow)]
    only: Option<Vec<&'a RawValue>>,
    except: Option<Vec<&'a RawValue>>,
}

pub fn read(line: &str) -> Result<NewPost, String> {
    if line.trim_start().starts_with('[') {
        return Err("expected an object with the fields of a post, not a list".into());
    }
    let post: Post = json::parse(line)?;
    let time = |value| time::parse(&unquoted(value)).map_err(|cause| format!("created_at: {cause}"));
    Ok(NewPost {
        author: ids::from_json("author", post.author)?,
        id: post.id.map(|id| ids::from_json("id", id)).transpose()?,
        text: post.text,
        kind: post.kind,
        data: post.data,
        created_at: post.created_at.map(time).transpose()?,
        audience: post.audience.map(|value| audience(&unquoted(value))).transpose()?,
        repost_of: post.repost_of.map(|id| ids::from_json("repost_of", id)).transpose()?,
    })
}

/// The API's JSON object, or just the word `public` or `friends`.
pub fn audience(text: &str) -> Result<AudienceSpec, String> {
    let whole = |to| Ok(AudienceSpec { to, only: None, except: None });
    match text.to_lowercase().as_str() {
        "public" => return whole(Reach::Public),
        "friends" => return whole(Reach::Friends),
        _ if text.starts_with('{') => {}
        _ => {
            return Err(format!(
                "audience: expected public, friends or a JSON object, not {}",
                excerpt(text)
            ));
        }
    }
    let audience: Audience = json::parse(text).map_err(|cause| format!("audience: {cause}"))?;
    let users = |field, list: Option<Vec<&RawValue>>| -> Result<Option<Vec<Id>>, String> {
        list.map(|list| list.into_iter().map(|id| ids::from_json(field, id)).collect()).transpose()
    };
    Ok(AudienceSpec {
        to: audience.to,
        only: users("audience.only", audience.only)?,
        except: users("audience.except", audience.except)?,
    })
}

/// The content of a string, or any other value as it was written.
fn unquoted(value: &RawValue) -> String {
    let string = Some(value.get()).filter(|text| text.starts_with('"'));
    string.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.get().to_owned())
}
