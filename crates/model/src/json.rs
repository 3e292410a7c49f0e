use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::limits::JSON_DEPTH;

/// Any JSON, given back with its numbers and order of keys as they were sent.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(value_type = Value)]
pub struct Json(Box<RawValue>);

impl Json {
    pub fn parse(text: &str) -> Result<Json, String> {
        serde_json::from_str(text).map_err(|error| error.to_string())
    }

    /// For compact JSON that Fanline wrote, which may hold users' data one level deeper than they may send it.
    pub fn trusted(json: Box<RawValue>) -> Json {
        Json(json)
    }

    /// Compact, and so always on one line.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    pub fn is_null(&self) -> bool {
        self.as_str() == "null"
    }
}

impl Default for Json {
    fn default() -> Json {
        Json(RawValue::NULL.to_owned())
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Json, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        let compact = compact(raw.get()).map_err(de::Error::custom)?;
        RawValue::from_string(compact).map(Json).map_err(de::Error::custom)
    }
}

/// Drops the white space between the tokens of valid JSON. Refuses what would break a page for every
/// follower's parser: deep nesting, half of a surrogate pair, a number beyond a double's range.
fn compact(json: &str) -> Result<String, String> {
    let mut compact = String::with_capacity(json.len());
    let (mut depth, mut quoted, mut escaped) = (0, false, false);
    for character in json.chars() {
        match character {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => quoted = !quoted,
            _ if quoted => {}
            ' ' | '\t' | '\r' | '\n' => continue,
            '[' | '{' if depth == JSON_DEPTH => return Err(format!("nested more than {JSON_DEPTH} deep")),
            '[' | '{' => depth += 1,
            ']' | '}' => depth -= 1,
            _ => {}
        }
        compact.push(character);
    }
    // Oversized content is refused later, by its size; parsing it here would only cost memory.
    if compact.len() <= super::limits::CONTENT_BYTES {
        serde_json::from_str::<serde_json::Value>(&compact).map_err(|error| error.to_string())?;
    }
    Ok(compact)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_white_space_between_tokens_is_dropped() {
        let json = Json::parse("{ \"b\" : \"a \\\" [ \",\n \"a\": 18446744073709551617 }").unwrap();
        assert_eq!(json.as_str(), r#"{"b":"a \" [ ","a":18446744073709551617}"#);
    }

    #[test]
    fn what_other_parsers_choke_on_is_refused() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(Json::parse(&nested(32)).is_ok());
        for bad in [nested(33).as_str(), r#""\ud800""#, "1e999"] {
            assert!(Json::parse(bad).is_err(), "{bad}");
        }
    }
}
