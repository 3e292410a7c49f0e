//! A user's newest notifications, counted afresh from their acts. Kind 2 is a quote, 3 to 5 are a reply, a comment
//! and a mention, and 9 is a request to join a group.

use std::collections::HashSet;

use fanline_model::{Position, Result};
use serde::Deserialize;

use super::{Facts, PlainFeed};
use crate::sql::{Row, params};

const LOOKED_AT: usize = 200;

/// The reader is `$1`, and `$3` says that they hear only from those whom they follow.
const ACTS: &str = "
    SELECT position, actor, repost, (SELECT name FROM users WHERE id = actor),
        (SELECT count(*) FROM edges AS e WHERE e.kind = 0 AND owner = $1 AND other = actor)
            + (SELECT count(*) FROM edges AS e WHERE e.kind = 0 AND owner = actor AND other = $1)
    FROM acts WHERE recipient = $1 AND number = $2 AND undone IS NULL AND (actor < 0 OR
        (SELECT erased + suspended FROM users WHERE id = actor) = 0
        AND (SELECT count(*) FROM edges AS e WHERE e.kind IN (1, 2) AND owner = $1 AND other = actor) = 0
        AND (SELECT count(*) FROM edges AS e WHERE e.kind = 1 AND owner = actor AND other = $1) = 0
        AND (SELECT count(*) FROM edges AS e WHERE e.kind = 0 AND owner = $1 AND other = actor) >= $3)
    ORDER BY position DESC";

/// What is compared of a notification.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Notified {
    pub id: String,
    pub actors: Vec<String>,
    pub actor_count: usize,
    pub seen: bool,
    pub read: bool,
}

#[derive(Default)]
struct Settings {
    seen_to: i64,
    read_to: i64,
    only_followed: bool,
    off: Vec<String>,
    muted_posts: Vec<String>,
}

struct Stored {
    number: i64,
    place: i64,
    read_to: i64,
    post: Option<i64>,
    kind: String,
    /// The posts whose muting hides it.
    post_ids: [String; 2],
    is_for_moderators_only: bool,
    is_comment_hidden: bool,
    /// Of the comment or post that it tells of. A reaction or a repost has none.
    text: String,
    topics: Vec<String>,
}

impl PlainFeed<'_> {
    /// The newest that have an act after `expired_to`, and whether they are all.
    pub fn notifications(&mut self, expired_to: Position) -> Result<(Vec<Notified>, bool)> {
        let (settings, stored) = (self.notification_settings()?, self.stored_notifications(expired_to)?);
        let floor = stored.get(LOOKED_AT - 1).map(|last| last.place);
        let mut found = Vec::new();
        for one in stored.iter().filter(|_| !self.erased).collect::<Vec<_>>() {
            let is_muted = one.post_ids.iter().any(|id| settings.muted_posts.contains(id))
                || self.has_muted_word(&one.text, &one.topics);
            if !is_muted
                && !settings.off.contains(&one.kind)
                && !one.is_for_moderators_only
                && !one.is_comment_hidden
            {
                found.extend(self.notified(one, &settings)?.filter(|(latest, _)| Some(*latest) >= floor));
            }
        }
        found.sort_by_key(|(latest, _)| -latest);
        Ok((found.into_iter().map(|(_, notified)| notified).collect(), floor.is_none()))
    }

    fn notification_settings(&mut self) -> Result<Settings> {
        let sql =
            "SELECT seen_to, read_to, senders, off_json, muted_posts_json FROM recipients WHERE owner = $1";
        let list = |json: &str| serde_json::from_str(json).unwrap_or_default();
        let read = |row: &dyn Row| Settings {
            seen_to: row.int(0),
            read_to: row.int(1),
            only_followed: row.flag(2),
            off: list(row.text(3)),
            muted_posts: list(row.text(4)),
        };
        Ok(self.db.one(sql, &params![self.reader], read)?.unwrap_or_default())
    }

    fn stored_notifications(&mut self, expired_to: Position) -> Result<Vec<Stored>> {
        let sql =
            "SELECT number, place, read_to, post, kind, own_kind, post_id, CASE kind WHEN 2 THEN label END,
                       kind = 9 AND (SELECT count(*) FROM edges AS e JOIN groups ON groups.number = other
                                     WHERE e.kind = 4 AND owner = $1 AND other = target AND flags % 4 > 0) = 0,
                   (SELECT c.hidden FROM comments AS c WHERE c.position = target),
                   CASE WHEN kind BETWEEN 2 AND 5 THEN coalesce((SELECT text_json FROM posts WHERE position = target),
                       (SELECT text_json FROM comments WHERE position = target)) END,
                   CASE WHEN kind BETWEEN 2 AND 5 THEN (SELECT topics_json FROM posts WHERE position = target) END
                   FROM notifications WHERE recipient = $1 AND place >= 0 AND place > $2 ORDER BY place DESC LIMIT $3";
        let read = |row: &dyn Row| Stored {
            number: row.int(0),
            place: row.int(1),
            read_to: row.int(2),
            post: row.optional_int(3),
            kind: row
                .optional_text(5)
                .unwrap_or(fanline_model::NotificationKind::ALL[row.int(4) as usize].name())
                .into(),
            post_ids: [6, 7].map(|column| row.text(column).into()),
            is_for_moderators_only: row.flag(8),
            is_comment_hidden: row.flag(9),
            text: serde_json::from_str(row.text(10)).unwrap_or_default(),
            topics: serde_json::from_str(row.text(11)).unwrap_or_default(),
        };
        self.db.all(sql, &params![self.reader, expired_to, LOOKED_AT], read)
    }

    fn shows_repost(&mut self, position: i64) -> Result<bool> {
        let repost = Facts::of(self.db, self.reader, self.erased, position)?;
        self.consulted.note(position, repost.as_ref().map(|repost| repost.author));
        Ok(repost.is_some_and(|repost| repost.shows_to(self.name, repost.entry.created_at)))
    }

    /// With the position of its latest act.
    fn notified(&mut self, stored: &Stored, settings: &Settings) -> Result<Option<(i64, Notified)>> {
        let mut circle_of = None;
        if let Some(post) = stored.post {
            let Some(post) = self.visible(post)? else { return Ok(None) };
            let is_original_hidden = post
                .reposted()
                .map_or(Ok(false), |original| self.visible(original).map(|it| it.is_none()))?;
            if is_original_hidden || post.group.as_ref().is_some_and(|group| !group.is_readable) {
                return Ok(None);
            }
            circle_of = (post.is_for_few() && !post.own).then_some(post.author);
        }
        let read = |row: &dyn Row| {
            (
                row.int(0),
                row.int(1),
                row.optional_int(2),
                row.optional_text(3).map(String::from),
                row.int(4) == 2,
            )
        };
        let (mut latest, mut actors, mut met) = (None, Vec::new(), HashSet::new());
        for (position, actor, repost, name, is_friend) in
            self.db.all(ACTS, &params![self.reader, stored.number, settings.only_followed], read)?
        {
            if circle_of.is_none_or(|author| actor == author || is_friend)
                && repost.map_or(Ok(true), |repost| self.shows_repost(repost))?
            {
                latest.get_or_insert(position);
                actors.extend(name.filter(|_| met.insert(actor) && met.len() <= 3));
            }
        }
        Ok(latest.map(|latest| {
            let (seen, read) = (latest <= settings.seen_to, latest <= settings.read_to.max(stored.read_to));
            (
                latest,
                Notified { id: format!("{:x}", stored.number), actors, actor_count: met.len(), seen, read },
            )
        }))
    }
}
