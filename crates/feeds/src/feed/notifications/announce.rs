//! The event `notification.created`, which is given only while its recipient may see its act.

use fanline_model::{Event, Id, Named, NotificationId, Position, Result, UserId};
use fanline_store::{
    read::{
        notifications::{self, ActsOf, FoundAct, Which},
        users,
    },
    sql::Connection,
    tables::NotificationRow,
};
use serde::Serialize;

use super::render::group_and_target;
use crate::{
    feed::{Feeds, viewer::Viewer},
    node::{View, try_all},
};

/// Each may need its recipient's edges, which can be long.
const JUDGED_AT_ONCE: usize = 64;

#[derive(Clone, Serialize)]
pub struct Announced {
    pub user: Id,
    pub notification: String,
    pub kind: String,
    pub actor: Option<Id>,
    pub post: Option<Id>,
    pub comment: Option<Id>,
    pub group: Option<Id>,
    pub target: Option<Id>,
}

/// A recipient, their notification's number, and its act's position.
type ActPlace = (UserId, Position, Position);

impl Feeds {
    /// One for each of these events, which must be of that type.
    pub async fn announced(&self, events: &[&Event]) -> Result<Vec<Option<Announced>>> {
        let mut all = Vec::new();
        for events in events.chunks(JUDGED_AT_ONCE) {
            let places: Vec<_> = events.iter().map(|event| place(event).expect("it was stored so")).collect();
            let found = self.node.store.read(move |db| load(db, &places)).await?;
            let judge = |view: &View, (user, row, act): &(Id, NotificationRow, FoundAct)| {
                let viewer = Viewer::named(view, Some(user))?;
                let rules = self.rules(&viewer, None, None)?;
                let is_seen = rules.open(row)?.map_or(Ok(false), |open| rules.sees(open, &act.row))?;
                Ok(is_seen.then(|| announce(user, row, act)))
            };
            let judge_all = |view: &View| {
                try_all(found.iter().map(|found| found.as_ref().map_or(Ok(None), |found| judge(view, found))))
            };
            all.extend(self.node.reading().await?.resolve(judge_all).await?);
        }
        Ok(all)
    }
}

fn place(event: &Event) -> Option<ActPlace> {
    let [Named::User(user), Named::Id(number), Named::Id(act)] = &event.ids[..] else { return None };
    let [number, act] = [number, act].map(|id| id.parse().ok().map(|NotificationId(position)| position));
    Some((*user, number?, act?))
}

/// Each with its recipient's id. `None` for one that is gone.
fn load(
    db: &mut dyn Connection,
    places: &[ActPlace],
) -> Result<Vec<Option<(Id, NotificationRow, FoundAct)>>> {
    let rows = notifications::numbered(
        db,
        &places.iter().map(|(user, number, _)| (*number, *user)).collect::<Vec<_>>(),
    )?;
    let key = |(row, (_, _, act)): (&Option<NotificationRow>, &ActPlace)| {
        let &NotificationRow { number, recipient, kind, target, .. } = row.as_ref()?;
        Some(ActsOf {
            number,
            recipient,
            kind,
            target,
            which: Which::Below { position: Position(act.0 + 1), count: 1, undone_after: Position::MAX },
        })
    };
    let mut acts =
        notifications::acts(db, &rows.iter().zip(places).filter_map(key).collect::<Vec<_>>())?.into_iter();
    let recipients = users::ids(db, &places.iter().map(|(user, ..)| *user).collect::<Vec<_>>())?;
    let join = |(row, (user, _, position)): (Option<NotificationRow>, &ActPlace)| {
        let row = row?;
        let act = acts.next()?.pop().filter(|act| act.row.position == *position)?;
        Some((recipients.get(user)?.clone(), row, act))
    };
    Ok(rows.into_iter().zip(places).map(join).collect())
}

fn announce(user: &Id, row: &NotificationRow, act: &FoundAct) -> Announced {
    let [group, target] = group_and_target(row).map(Option::<&Id>::cloned);
    Announced {
        user: user.clone(),
        notification: NotificationId(row.number).to_string(),
        kind: row.kind_name().to_owned(),
        actor: act.name.clone(),
        post: row.post_id.clone(),
        comment: row.comment_id.clone(),
        group,
        target,
    }
}
