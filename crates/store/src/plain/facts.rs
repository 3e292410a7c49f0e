//! One post, how its author and group stand to the reader, and whether the reader may see it.

use fanline_model::{Result, Time};

use super::{DAY, Entry};
use crate::sql::{Connection, Row, params};

/// The reader is `$1`.
const FACTS: &str = "
    SELECT position, posts.id, text_json, posts.created_at, edited_at, repost_of, audience_json, topics_json,
        author, erased + suspended + hidden, history_days, private,
        (SELECT count(*) FROM edges WHERE edges.kind = 1 AND owner = $1 AND other = author)
            + (SELECT count(*) FROM edges WHERE edges.kind = 1 AND owner = author AND other = $1),
        (SELECT count(*) FROM edges WHERE edges.kind = 2 AND owner = $1 AND other = author),
        (SELECT flags FROM edges WHERE edges.kind = 0 AND owner = $1 AND other = author),
        (SELECT count(*) FROM edges WHERE edges.kind = 0 AND owner = author AND other = $1),
        group_number, groups.id, visibility,
        (SELECT flags FROM edges WHERE edges.kind = 4 AND owner = $1 AND other = group_number)
    FROM posts JOIN users ON users.id = author LEFT JOIN groups ON groups.number = group_number
    WHERE position = $2";

/// Stored values: of a group's visibility, and among the flags of a follow and of a membership.
const PUBLIC: i64 = 1;
const WITHOUT_REPOSTS: i64 = 1;
const NOT_AT_HOME: i64 = 4;

pub struct Facts {
    pub position: i64,
    pub entry: Entry,
    pub repost_of: Option<i64>,
    pub author: i64,
    pub own: bool,
    pub muted: bool,
    pub followed_without_reposts: bool,
    pub group: Option<Group>,
    audience: serde_json::Value,
    /// Its author is erased or suspended, or a moderator has hidden it.
    is_taken_down: bool,
    author_private: bool,
    history_days: i64,
    blocked: bool,
    followed: bool,
    follows_back: bool,
}

pub struct Group {
    pub number: i64,
    /// It is public, or the reader is a member.
    pub is_readable: bool,
    pub is_kept_from_home: bool,
    is_deleted: bool,
}

impl Facts {
    pub fn of(
        db: &mut dyn Connection,
        reader: i64,
        reader_erased: bool,
        position: i64,
    ) -> Result<Option<Facts>> {
        db.one(FACTS, &params![reader, position], |row| Facts::read(row, reader, reader_erased))
    }

    fn read(row: &dyn Row, reader: i64, reader_erased: bool) -> Facts {
        // An erased reader's follows and memberships end before their rows are removed.
        let flags = |column| row.optional_int(column).filter(|_| !reader_erased);
        let (author, follow) = (row.int(8), flags(14));
        let (group_id, visibility, membership) = (row.optional_text(17), row.optional_int(18), flags(19));
        Facts {
            position: row.int(0),
            entry: Entry {
                id: row.text(1).to_owned(),
                text: serde_json::from_str(row.text(2)).unwrap_or_default(),
                created_at: row.time(3),
                edited_at: row.optional_int(4).map(Time),
                repost_of: None,
                group: group_id.map(str::to_owned),
                topics: serde_json::from_str(row.text(7)).unwrap_or_default(),
            },
            repost_of: row.optional_int(5),
            audience: serde_json::from_str(row.text(6)).unwrap_or_default(),
            author,
            own: author == reader,
            is_taken_down: row.flag(9),
            history_days: row.int(10),
            author_private: row.flag(11),
            blocked: row.flag(12),
            muted: row.flag(13),
            followed: follow.is_some(),
            followed_without_reposts: follow.is_some_and(|flags| flags & WITHOUT_REPOSTS != 0),
            follows_back: row.flag(15),
            group: row.optional_int(16).map(|number| Group {
                number,
                is_readable: visibility == Some(PUBLIC) || membership.is_some(),
                is_kept_from_home: membership.is_some_and(|flags| flags & NOT_AT_HOME != 0),
                is_deleted: group_id.is_none(),
            }),
        }
    }

    /// The original, if this is a plain repost.
    pub fn reposted(&self) -> Option<i64> {
        self.repost_of.filter(|_| self.entry.text.is_empty())
    }

    pub fn is_for_few(&self) -> bool {
        matches!(self.audience["spec"]["to"].as_str(), Some("friends" | "only"))
    }

    pub fn shows_to(&self, reader: &str, now: Time) -> bool {
        if self.is_taken_down || self.group.as_ref().is_some_and(|group| group.is_deleted) {
            return false;
        }
        let is_let_in = match &self.group {
            Some(group) => group.is_readable,
            None => self.followed || !self.author_private,
        };
        let audience = &self.audience["spec"];
        let lists =
            |list: &str| audience[list].as_array().is_some_and(|names| names.iter().any(|it| it == reader));
        let reaches = match audience["to"].as_str() {
            Some("followers") => self.followed,
            Some("friends") => self.followed && self.follows_back,
            Some("only") => lists("only"),
            _ => true,
        };
        let too_old =
            self.history_days > 0 && now.0 - self.entry.created_at.0 > self.history_days.saturating_mul(DAY);
        self.own || (is_let_in && reaches && !lists("except") && !self.blocked && !too_old)
    }
}
