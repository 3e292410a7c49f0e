//! A notification's bytes.

use std::io::Write;

use fanline_model::{Id, NotificationId, NotificationKind, Position};
use fanline_store::tables::NotificationRow;
use serde::{Deserialize, Serialize};

use super::rules::{Open, Rules};
use crate::{
    feed::{expand::Expand, render::write_item},
    node::{Attempt, CommentJson, NoticeData},
};

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct NotificationExpand {
    author: bool,
    post: bool,
    comment: bool,
}

impl NotificationExpand {
    pub(super) const ALL: Self = Self { author: true, post: true, comment: true };
}

impl TryFrom<String> for NotificationExpand {
    type Error = String;

    fn try_from(list: String) -> Result<Self, String> {
        list.split(',').try_fold(Self::default(), |expand, part| match part {
            "author" => Ok(Self { author: true, ..expand }),
            "post" => Ok(Self { post: true, ..expand }),
            "comment" => Ok(Self { comment: true, ..expand }),
            _ => Err(format!("{part:.64?} is not one of author, post and comment")),
        })
    }
}

/// The row's label, as `group` and as `target`.
pub fn group_and_target(row: &NotificationRow) -> [Option<&Id>; 2] {
    [NotificationKind::GroupRequest, NotificationKind::Notice]
        .map(|kind| row.label.as_ref().filter(|_| row.kind == kind))
}

/// The user must see one of its acts. After a failure, `out` ends with a part of it.
pub fn write_notification<'v>(
    out: &mut Vec<u8>,
    rules: &Rules<'_, 'v>,
    open: Open<'v>,
    expand: NotificationExpand,
) -> Attempt<()> {
    let (viewer, row) = (rules.viewer, open.row);
    let (actors, latest) = (rules.actors(open), &rules.latest(open)?.expect("the caller found one").row);
    let data = match row.kind {
        NotificationKind::Notice => &viewer.view.get::<NoticeData>(&latest.notice)?.0,
        _ => "null",
    };
    let (actors, [group, target], (seen, read)) =
        (actors?, group_and_target(row), rules.marks(row, latest.position));

    write!(out, r#"{{"id":"{}""#, NotificationId(row.number)).expect("a Vec takes any write");
    field(out, "kind", row.kind_name());
    field(out, "post", &row.post_id);
    field(out, "comment", &row.comment_id);
    field(out, "group", group);
    field(out, "target", target);
    begin_field(out, "data").extend_from_slice(data.as_bytes());
    field(out, "actors", actors.latest.iter().map(|act| &act.name).collect::<Vec<_>>());
    field(out, "actor_count", actors.count);
    field(out, "at", latest.created_at);
    field(out, "seen", seen);
    field(out, "read", read);

    // All are tried before any failure is passed on, so that one load fetches what they lack.
    let mut outcome = Ok(());
    if expand.author {
        begin_field(out, "actor_profiles").push(b'[');
        for (index, actor) in actors.latest.iter().filter_map(|act| act.row.key().user()).enumerate() {
            out.extend((index > 0).then_some(b','));
            outcome = viewer.write_profile(out, actor).and(outcome);
        }
        out.push(b']');
    }
    match open.post {
        _ if !expand.post => {}
        Some((item, _)) => {
            let expand = Expand { author: expand.author, ..Expand::default() };
            outcome = write_item(begin_field(out, "post_item"), viewer, item, expand).and(outcome);
        }
        None => field(out, "post_item", ()),
    }
    match open.post.filter(|_| row.comment_id.is_some()) {
        _ if !expand.comment => {}
        Some((item, _)) => {
            let is_current = |comment: &CommentJson| comment.read_at >= item.counts_changed().any;
            let comment = viewer.view.get_if(&Position(row.target), is_current)?;
            begin_field(out, "comment_item").extend_from_slice(comment.json.as_bytes());
        }
        None => field(out, "comment_item", ()),
    }
    out.push(b'}');
    outcome
}

fn field(out: &mut Vec<u8>, name: &str, value: impl Serialize) {
    serde_json::to_writer(begin_field(out, name), &value).expect("the value is plain JSON");
}

fn begin_field<'a>(out: &'a mut Vec<u8>, name: &str) -> &'a mut Vec<u8> {
    [",\"", name, "\":"].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
    out
}
