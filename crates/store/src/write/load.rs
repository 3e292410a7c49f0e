//! Loads the rows that writes have asked for: at most one query for each table, however many writes there are.

use std::collections::BTreeMap;

use fanline_model::{Id, Position, Result, UserId, limits::MODERATORS_TOLD};

use super::tables::{CommentSummary, DeletedComment, IdUse, PostSummary, Tables};
use crate::{
    read,
    record::Record,
    sql::{Connection, Integer, Row, Value, params},
    tables::{
        ActKey, ActRow, CommentRow, CommentTombstone, EdgeRow, EdgeTotalsRow, EndedTokensRow, GroupRow,
        ListRow, MarkerRow, NoticeRow, NotificationRow, PostRow, PostTombstone, ProfileRow, ReactionRow,
        RecipientRow, RecountRow, ReportRow, SeenRow, SuspensionJob, UserRow, WebhookRow,
    },
};

impl Tables {
    /// Loads every row that was asked for in vain.
    pub fn load(&mut self, db: &mut dyn Connection) -> Result<()> {
        self.load_users(db)?;
        self.load_posts(db)?;
        self.edges.load(|edges| {
            let params = read::edges::keys(edges);
            Ok(keyed(
                db.records_each("WHERE kind = $1 AND owner = $2 AND other = $3", 3, &params)?,
                EdgeRow::edge,
            ))
        })?;
        self.edge_totals.load(|keys| {
            let params: Vec<_> = keys.iter().flat_map(|(kind, number)| [*kind as i64, *number]).collect();
            let rows = db.records_each("WHERE kind = $1 AND number = $2", 2, &params)?;
            Ok(keyed(rows, |row: &EdgeTotalsRow| (row.kind, row.number)))
        })?;
        self.reactions.load(|keys| {
            let params: Vec<_> = keys.iter().flat_map(|(post, user)| [post.0, user.integer()]).collect();
            Ok(by_post_and_reactor(db.records_each("WHERE post = $1 AND reactor = $2", 2, &params)?))
        })?;
        self.load_comments(db)?;
        self.load_groups_and_lists(db)?;
        self.load_notifications(db)?;
        self.load_moderation(db)?;
        self.load_marks(db)
    }

    fn load_moderation(&mut self, db: &mut dyn Connection) -> Result<()> {
        self.suspension_jobs.load(|owners| {
            Ok(keyed(db.records("WHERE owner = ANY($1)", &params![owners])?, |row: &SuspensionJob| row.owner))
        })?;
        self.reports.load(|ids| {
            Ok(keyed(db.records("WHERE id = ANY($1)", &[Value::ids(ids)])?, |row: &ReportRow| row.id.clone()))
        })?;
        self.open_reports
            .load(|users| Ok(users.iter().copied().zip(read::reports::open_by(db, users)?).collect()))
    }

    fn load_comments(&mut self, db: &mut dyn Connection) -> Result<()> {
        let Tables { comments, comment_places, .. } = self;
        comments.load(|ids| {
            let sql = format!(
                "{} WHERE id = ANY($1) AND author > 0
                 UNION ALL SELECT NULL, id, NULL, author{} FROM deleted_comments WHERE id = ANY($1)",
                CommentRow::SELECT,
                ", NULL".repeat(CommentRow::TABLE.columns.len() - 4),
            );
            let read = |row: &dyn Row| match row.optional_int(0) {
                Some(_) => Ok((row.id(1), IdUse::Taken(CommentRow::read(row)?))),
                None => {
                    let tombstone = CommentTombstone { id: row.id(1), author: row.optional_user(3) };
                    Ok((row.id(1), IdUse::Deleted(DeletedComment { tombstone, placeholder: None })))
                }
            };
            let found = db.all(&sql, &[Value::ids(ids)], read)?.into_iter().collect::<Result<Vec<_>>>()?;
            for (_, id_use) in &found {
                if let IdUse::Taken(comment) = id_use {
                    comment_places.learn(comment.position, comment.into());
                }
            }
            Ok(found)
        })?;
        comment_places.load(|positions| {
            let sql =
                "SELECT position, id, post, author FROM comments WHERE position = ANY($1) AND author > 0";
            let read = |row: &dyn Row| CommentSummary {
                position: row.position(0),
                id: row.id(1),
                post: row.position(2),
                author: row.user(3),
            };
            Ok(keyed(db.all(sql, &params![positions], read)?, |comment| comment.position))
        })
    }

    fn load_notifications(&mut self, db: &mut dyn Connection) -> Result<()> {
        let Tables { notifications, notification_numbers, .. } = self;
        notification_numbers.load(|keys| {
            let learn = |row: NotificationRow| {
                let found = ((row.number, row.recipient), row.key());
                notifications.learn(row.key(), row);
                found
            };
            Ok(read::notifications::numbered(db, keys)?.into_iter().flatten().map(learn).collect())
        })?;
        notifications.load(|keys| {
            let params: Vec<_> = keys
                .iter()
                .flat_map(|key| [key.target, key.kind as i64, key.recipient.integer(), key.part])
                .collect();
            let rest = "WHERE target = $1 AND kind = $2 AND recipient = $3 AND part = $4";
            Ok(keyed(db.records_each(rest, 4, &params)?, NotificationRow::key))
        })?;
        let of_acts = |keys: &[ActKey]| -> Vec<i64> {
            keys.iter()
                .flat_map(|key| {
                    [key.actor, key.target, key.kind as i64, key.recipient.integer(), key.notice.0]
                })
                .collect()
        };
        const SAME_ACTOR: &str = "WHERE actor = $1 AND target = $2 AND kind = $3 AND recipient = $4";
        self.acts.load(|keys| {
            Ok(keyed(
                db.records_each(&format!("{SAME_ACTOR} AND notice = $5"), 5, &of_acts(keys))?,
                ActRow::key,
            ))
        })?;
        self.standing_notices.load(|keys| {
            let sql = format!("SELECT count(*) FROM acts {SAME_ACTOR} AND notice > $5 AND undone IS NULL");
            Ok(keys
                .iter()
                .copied()
                .zip(db.all_each(&sql, 5, &of_acts(keys), |row| row.int(0))?.concat())
                .collect())
        })?;
        self.notices.load(|ids| {
            Ok(keyed(db.records("WHERE id = ANY($1)", &[Value::ids(ids)])?, |row: &NoticeRow| row.id.clone()))
        })?;
        self.recipients.load(|owners| {
            Ok(keyed(db.records("WHERE owner = ANY($1)", &params![owners])?, |row: &RecipientRow| row.owner))
        })?;
        self.moderators.load(|groups| {
            // The condition is that of the index `moderators`.
            let sql = format!("SELECT owner FROM edges WHERE kind = 4 AND flags & 3 > 0 AND other = $1 ORDER BY owner LIMIT {MODERATORS_TOLD}");
            let params: Vec<_> = groups.iter().map(|group| group.0).collect();
            Ok(groups.iter().copied().zip(db.all_each(&sql, 1, &params, |row| row.user(0))?).collect())
        })?;
        self.told.load(|requests| {
            let params: Vec<_> = requests.iter().flat_map(|request| [request.owner, request.other]).collect();
            let sql = "SELECT recipient FROM acts WHERE actor = $1 AND target = $2 AND (undone IS NULL OR withheld = 1)";
            Ok(requests.iter().copied().zip(db.all_each(sql, 2, &params, |row| row.user(0))?).collect())
        })
    }

    fn load_groups_and_lists(&mut self, db: &mut dyn Connection) -> Result<()> {
        let Tables { group_ids, groups, lists, .. } = self;
        group_ids.load(|ids| {
            let learn = |row: GroupRow| {
                let found = (row.id.clone(), row.number);
                groups.learn(row.number, row);
                found
            };
            Ok(db.records("WHERE id = ANY($1)", &[Value::ids(ids)])?.into_iter().map(learn).collect())
        })?;
        groups.load(|numbers| {
            Ok(keyed(db.records("WHERE number = ANY($1)", &params![numbers])?, |row: &GroupRow| row.number))
        })?;
        lists.load(|owners| {
            Ok(grouped(db.records("WHERE owner = ANY($1)", &params![owners])?, |row: &ListRow| row.owner))
        })
    }

    fn load_users(&mut self, db: &mut dyn Connection) -> Result<()> {
        let Tables { names, users, last_stored_user, .. } = self;
        names.load(|names| {
            let found = read::users::named(db, names)?;
            if found.len() < names.len() && last_stored_user.is_none() {
                *last_stored_user = Some(read::users::last_number(db)?);
            }
            let learn = |(name, row): (Id, UserRow)| {
                let user = row.id;
                users.learn(user, row);
                (name.clone(), (user, name))
            };
            Ok(found.into_iter().map(learn).collect())
        })?;
        users.load(|numbers| Ok(keyed(read::users::numbered(db, numbers)?, |row| row.id)))?;
        self.profiles.load(|owners| {
            Ok(keyed(db.records("WHERE owner = ANY($1)", &params![owners])?, |row: &ProfileRow| row.owner))
        })?;
        self.recounts.load(|owners| {
            Ok(keyed(db.records("WHERE owner = ANY($1)", &params![owners])?, |row: &RecountRow| row.owner))
        })?;
        self.ended_tokens.load(|names| {
            Ok(keyed(db.records("WHERE name = ANY($1)", &[Value::ids(names)])?, |row: &EndedTokensRow| {
                row.name.clone()
            }))
        })
    }

    fn load_posts(&mut self, db: &mut dyn Connection) -> Result<()> {
        let Tables { post_ids, posts, whole_posts, reposts, .. } = self;
        reposts.load(|keys| {
            let sql = "SELECT position, octet_length(text_json) = 2 FROM posts WHERE repost_of = $1 AND author = $2";
            let params: Vec<_> = keys.iter().flat_map(|(post, user)| [post.0, user.integer()]).collect();
            let runs = db.all_each(sql, 2, &params, |row| row.flag(1).then(|| row.position(0)))?;
            Ok(keys.iter().copied().zip(runs.into_iter().map(|run| run.into_iter().flatten().collect())).collect())
        })?;
        post_ids.load(|ids| {
            let sql = format!(
                "SELECT {} FROM posts WHERE id = ANY($1)
                 UNION ALL SELECT NULL, id, author{} FROM deleted_posts WHERE id = ANY($1)",
                PostSummary::COLUMNS,
                ", NULL".repeat(PostSummary::WIDTH - 3)
            );
            let mut found = Vec::new();
            db.query(&sql, &[Value::ids(ids)], &mut |row| {
                let id = row.id(1);
                let id_use = match row.optional_int(0).map(Position) {
                    Some(position) => {
                        posts.learn(position, PostSummary::read(row));
                        IdUse::Taken(position)
                    }
                    None => IdUse::Deleted(PostTombstone { id: id.clone(), author: row.optional_user(2) }),
                };
                found.push((id, id_use));
            })?;
            Ok(found)
        })?;
        posts.load(|positions| {
            let sql = format!("SELECT {} FROM posts WHERE position = ANY($1)", PostSummary::COLUMNS);
            Ok(keyed(db.all(&sql, &params![positions], PostSummary::read)?, |post| post.key.position))
        })?;
        whole_posts.load(|positions| {
            Ok(keyed(db.records("WHERE position = ANY($1)", &params![positions])?, |row: &PostRow| {
                row.position
            }))
        })
    }

    fn load_marks(&mut self, db: &mut dyn Connection) -> Result<()> {
        self.seen.load(|keys| {
            let params: Vec<_> = keys.iter().flat_map(|(reader, post)| [reader.integer(), post.0]).collect();
            Ok(keyed(db.records_each("WHERE reader = $1 AND post = $2", 2, &params)?, |row: &SeenRow| {
                (row.reader, row.post)
            }))
        })?;
        self.seen_versions.load(|readers| {
            let versions = readers.iter().copied().zip(read::marks::seen_versions(db, readers)?);
            Ok(keyed(versions.collect(), |(reader, _)| *reader))
        })?;
        self.webhooks.load(|names| {
            Ok(keyed(db.records("WHERE name = ANY($1)", &[Value::ids(names)])?, |row: &WebhookRow| {
                row.name.clone()
            }))
        })?;
        self.markers.load(|readers| {
            Ok(keyed(db.records("WHERE reader = ANY($1)", &params![readers])?, |row: &MarkerRow| row.reader))
        })
    }
}

fn keyed<K, R>(rows: Vec<R>, key: impl Fn(&R) -> K) -> Vec<(K, R)> {
    rows.into_iter().map(|row| (key(&row), row)).collect()
}

fn grouped<K: Ord, R>(rows: Vec<R>, key: impl Fn(&R) -> K) -> Vec<(K, Vec<R>)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    rows.into_iter().for_each(|row| groups.entry(key(&row)).or_default().push(row));
    groups.into_iter().collect()
}

pub fn by_post_and_reactor(rows: Vec<ReactionRow>) -> Vec<((Position, UserId), Vec<ReactionRow>)> {
    grouped(rows, |row| (row.post, row.reactor))
}
