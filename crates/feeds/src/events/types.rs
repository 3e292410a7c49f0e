use fanline_model::EventType;
use serde::Deserialize;

/// The types of event that a back end asks for. The default is all of them.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Types(Vec<EventType>);

impl Types {
    /// Each pattern is a type, or a beginning such as `post.*`, or `*`.
    pub fn matching<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<Types, String> {
        let mut types = Vec::new();
        for pattern in patterns.into_iter().map(str::trim) {
            let matches = |kind: &&EventType| match pattern.strip_suffix('*') {
                Some(beginning) if beginning.is_empty() || beginning.ends_with('.') => {
                    kind.name().starts_with(beginning)
                }
                _ => kind.name() == pattern,
            };
            if !EventType::ALL.iter().any(|kind| matches(&kind)) {
                return Err(format!("{pattern:.64?} is not a type of event, such as post.created or post.*"));
            }
            let added =
                Vec::from_iter(EventType::ALL.iter().filter(matches).filter(|kind| !types.contains(*kind)));
            types.extend(added);
        }
        if types.is_empty() {
            Err("name at least one type, or leave it out for all".into())
        } else {
            Ok(Types(types))
        }
    }

    pub fn has(&self, kind: EventType) -> bool {
        self.0.contains(&kind)
    }
}

impl Default for Types {
    fn default() -> Types {
        Types(EventType::ALL.to_vec())
    }
}

impl TryFrom<String> for Types {
    type Error = String;

    fn try_from(list: String) -> Result<Types, String> {
        Types::matching(list.split(','))
    }
}
