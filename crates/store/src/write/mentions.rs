//! Who is told of a post or a comment. Each user is told once, for the first reason that applies.

use fanline_model::{Id, NotificationKind, Position, UserId};

use super::{Actor, Decision, Origin, Stop, Transaction, acts::About};
use crate::tables::ActKey;

/// A post or a comment.
pub struct Writing {
    pub position: Position,
    pub author: UserId,
    pub about: About,
    /// Those whom it answers.
    pub addressees: Vec<(NotificationKind, UserId)>,
}

impl Transaction<'_> {
    pub(super) fn prefetch_mentions(&self, names: &[Id]) {
        names
            .iter()
            .filter(|_| self.origin == Origin::Request)
            .for_each(|name| self.tables.names.prefetch(name));
    }

    pub(super) fn announce(&mut self, writing: &Writing, mentions: &[Id], actor: Actor) -> Decision<()> {
        for (index, &(kind, user)) in writing.addressees.iter().enumerate() {
            if writing.addressees[..index].iter().all(|(_, earlier)| *earlier != user) {
                self.notify(ActKey::new(kind, writing.author, writing.position, user), &writing.about)?;
            }
        }
        self.change_mentions(writing, &[], mentions, actor)
    }

    pub(super) fn change_mentions(
        &mut self,
        writing: &Writing,
        before: &[Id],
        now: &[Id],
        actor: Actor,
    ) -> Decision<()> {
        if self.origin != Origin::Request {
            return Ok(());
        }
        let only_in = |names: &[Id], others: &[Id]| {
            names.iter().filter(|name| !others.contains(name)).cloned().collect::<Vec<_>>()
        };
        let (added, dropped) = (only_in(now, before), only_in(before, now));
        [&added, &dropped].iter().for_each(|names| self.prefetch_mentions(names));
        let mention = |user| ActKey::new(NotificationKind::Mention, writing.author, writing.position, user);

        let (mut acts, mut undone) = (Vec::new(), Vec::new());
        for name in &added {
            match self.introduce("mentions", name, actor.map(|_| writing.author)) {
                Ok(user) if writing.addressees.iter().all(|(_, told)| *told != user) => {
                    acts.push(mention(user))
                }
                // They are erased, or the token may make no more users. The text stands all the same.
                Ok(_) | Err(Stop::Refused(_)) => {}
                Err(missing) => return Err(missing),
            }
        }
        for name in &dropped {
            undone.extend(self.find_user(name)?.map(mention));
        }
        acts.iter().for_each(|act| self.prefetch_act(*act));
        self.undo_all(&undone)?;
        acts.into_iter().try_for_each(|act| self.notify(act, &writing.about))
    }
}
