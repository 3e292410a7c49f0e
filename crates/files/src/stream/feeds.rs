//! What Stream's feeds stand for. An application chooses its own feed groups, so only Stream's usual ones are known.

use anyhow::{Result, bail, ensure};
use fanline_model::{Id, Topic};
use foldhash::HashMap;

use crate::{excerpt, options::Options};

#[derive(Clone, Copy)]
enum Meaning {
    User,
    Timeline,
    Group,
    Topic,
    Ignored,
}

#[derive(PartialEq)]
pub enum Feed {
    /// What this user posts.
    User(Id),
    /// What this user reads.
    Timeline(Id),
    /// Named by the whole feed id, since several feed groups may be groups.
    Group(Id),
    Topic(Topic),
    Ignored,
}

pub struct FeedGroups(HashMap<String, Meaning>);

impl FeedGroups {
    pub fn new(options: &Options) -> Result<FeedGroups> {
        let Options { map, ignore, with_rows, .. } = options.clone();
        ensure!(
            *options == Options { map, ignore, with_rows, ..Options::default() },
            "of the flags that say how to read a file, Stream's export takes only --map and --ignore"
        );
        let mut groups =
            vec![("user", Meaning::User), ("timeline", Meaning::Timeline), ("hashtag", Meaning::Topic)];
        groups.extend(["notification", "foryou", "story", "stories"].map(|name| (name, Meaning::Ignored)));
        for given in &options.map {
            let meaning = match given.field.as_str() {
                "user" => Meaning::User,
                "timeline" => Meaning::Timeline,
                "group" => Meaning::Group,
                "topic" => Meaning::Topic,
                other => bail!("--map: a feed is a user, timeline, group or topic, not {}", excerpt(other)),
            };
            groups.push((&given.value, meaning));
        }
        groups.extend(options.ignore.iter().map(|name| (name.as_str(), Meaning::Ignored)));
        Ok(FeedGroups(groups.into_iter().map(|(name, meaning)| (name.to_owned(), meaning)).collect()))
    }

    /// The feed's group, if nothing says what that is.
    pub fn unknown<'a>(&self, fid: &'a str) -> Option<&'a str> {
        fid.split_once(':').map(|(group, _)| group).filter(|group| !self.0.contains_key(*group))
    }

    pub fn feed(&self, fid: &str) -> Result<Feed, String> {
        let (group, id) =
            fid.split_once(':').ok_or_else(|| format!("a feed is GROUP:ID, not {}", excerpt(fid)))?;
        Ok(match self.0.get(group) {
            Some(Meaning::User) => Feed::User(id.parse()?),
            Some(Meaning::Timeline) => Feed::Timeline(id.parse()?),
            Some(Meaning::Group) => Feed::Group(fid.parse()?),
            Some(Meaning::Topic) => Feed::Topic(id.to_owned().try_into()?),
            // An unknown group that has no activities or follows stops nothing.
            Some(Meaning::Ignored) | None => Feed::Ignored,
        })
    }
}
