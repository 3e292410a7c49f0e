//! What follows from any change to an edge: its revision, its event, and the end of its notifications.

use fanline_model::{
    Edge, EdgeKind, End, EventType, Flags, GroupId, Named, NotificationKind, Position, Revision, Subject,
};

use super::{Decision, Origin, Transaction, acts::About};
use crate::tables::{ActKey, EdgeRow};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EdgeChange {
    Added,
    Updated,
    Removed,
}

/// The members of a list have no events of their own, and no event names a muted word.
fn event_type(kind: EdgeKind, change: EdgeChange) -> Option<EventType> {
    use EventType::*;
    let (added, updated, removed) = match kind {
        EdgeKind::Follow => (FollowAdded, Some(FollowUpdated), FollowRemoved),
        EdgeKind::Block => (BlockAdded, None, BlockRemoved),
        EdgeKind::Mute => (MuteAdded, None, MuteRemoved),
        EdgeKind::FollowRequest => (FollowRequested, None, FollowRequestRemoved),
        EdgeKind::Member => (MemberAdded, Some(MemberUpdated), MemberRemoved),
        EdgeKind::GroupRequest => (MemberRequested, None, MemberRequestRemoved),
        EdgeKind::Topic => (TopicFollowed, None, TopicUnfollowed),
        EdgeKind::Bookmark => (BookmarkAdded, None, BookmarkRemoved),
        EdgeKind::Less => (LessAdded, None, LessRemoved),
        EdgeKind::List
        | EdgeKind::ListUser
        | EdgeKind::ListTopic
        | EdgeKind::ListGroup
        | EdgeKind::MutedWord => return None,
    };
    match change {
        EdgeChange::Added => Some(added),
        EdgeChange::Updated => updated,
        EdgeChange::Removed => Some(removed),
    }
}

/// What the other end of a follow, or of a request for one, is told.
pub fn follow_act(edge: Edge) -> ActKey {
    let kind = if edge.kind == EdgeKind::Follow {
        NotificationKind::Follow
    } else {
        NotificationKind::FollowRequest
    };
    ActKey::new(kind, edge.owning_user(), edge.other, edge.other_user())
}

pub fn acceptance(follow: Edge) -> ActKey {
    ActKey::new(NotificationKind::FollowAccepted, follow.other_user(), follow.owner, follow.owning_user())
}

impl Transaction<'_> {
    pub(super) fn prefetch_edge_news(&self, edge: Edge) {
        let _ = self.is_mutual(edge);
    }

    /// It must come straight after the change is recorded. `before` are the flags that the edge had.
    pub(super) fn report_edge(
        &mut self,
        row: &EdgeRow,
        change: EdgeChange,
        before: Option<Flags>,
    ) -> Decision<()> {
        let (edge, far_end) = (row.edge(), self.far_end(row));
        self.revise_edge(edge, before)?;
        if change == EdgeChange::Removed {
            self.undo_acts_of(edge)?;
        }
        if edge.kind == EdgeKind::MutedWord {
            self.emit(EventType::MutedWordsUpdated, [edge.owning_user().into()]);
        }
        if let Some((kind, far_end)) = event_type(edge.kind, change).zip(far_end?) {
            self.emit(kind, [edge.owning_user().into(), far_end]);
        }
        Ok(())
    }

    fn revise_edge(&mut self, edge: Edge, flags: Option<Flags>) -> Decision<()> {
        // An imported follow is only stamped on the rows of its two users.
        if edge.kind.shapes_feeds() && (edge.kind != EdgeKind::Follow || self.origin != Origin::Import) {
            let is_mutual = self.is_mutual(edge)?;
            self.revise(Subject::owner_of(edge), Revision::Edge { edge, flags, is_mutual });
            if is_mutual || edge.kind == EdgeKind::Block {
                self.revise(Subject::reader(edge.other_user()), Revision::Edge { edge, flags, is_mutual });
            }
        }
        Ok(())
    }

    fn is_mutual(&self, edge: Edge) -> Decision<bool> {
        Ok(edge.kind == EdgeKind::Follow
            && self.origin != Origin::Import
            && self.edge_flags(edge.reversed())?.is_some())
    }

    /// `None` if it has been deleted, which had an event of its own, or if no event names it.
    fn far_end(&self, row: &EdgeRow) -> Decision<Option<Named>> {
        Ok(match row.kind.rule().ends {
            [End::List, _] | [_, End::List] => None,
            [_, End::User] => Some(row.edge().other_user().into()),
            [_, End::Topic] => row.label.as_ref().map(Named::from),
            [_, End::Group] => self.tables.groups.get(&GroupId(row.other))?.map(|group| (&group.id).into()),
            [_, End::Post] => self.post_at(Position(row.other))?.map(|post| (&post.id).into()),
        })
    }

    fn undo_acts_of(&mut self, edge: Edge) -> Decision<()> {
        match edge.kind {
            EdgeKind::Follow => self.undo_all(&[follow_act(edge), acceptance(edge)]),
            EdgeKind::FollowRequest => self.undo(follow_act(edge)),
            EdgeKind::GroupRequest => {
                let told = self.tables.told.get(&edge)?.into_iter().flatten();
                let acts: Vec<_> = told
                    .map(|user| {
                        ActKey::new(NotificationKind::GroupRequest, edge.owning_user(), edge.other, *user)
                    })
                    .collect();
                self.undo_all(&acts)
            }
            _ => Ok(()),
        }
    }

    /// For a request that has just been made.
    pub(super) fn tell_moderators(&mut self, request: Edge, about: &About) -> Decision<()> {
        let moderators = self.tables.moderators.get(&GroupId(request.other))?.cloned().unwrap_or_default();
        let act = |user: &_| {
            ActKey::new(NotificationKind::GroupRequest, request.owning_user(), request.other, *user)
        };
        moderators.iter().for_each(|user| self.prefetch_act(act(user)));
        moderators.iter().try_for_each(|user| self.notify(act(user), about))?;
        self.tables.told.set(request, moderators);
        Ok(())
    }
}
