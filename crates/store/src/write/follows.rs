//! Edges between users: follows, requests to follow, blocks and mutes.

use fanline_model::{Code, Edge, EdgeKind, Flags, Id};

use super::{
    Actor, Admission, Decision, Transaction,
    acts::About,
    edge_news::{acceptance, follow_act},
    edges::Details,
};

impl Transaction<'_> {
    /// Follows, or asks to if the other user is private. An existing follow or request takes these flags.
    pub fn follow(&mut self, users: [&Id; 2], flags: Flags, actor: Actor) -> Decision<Admission> {
        let follow = self.name_edge(EdgeKind::Follow, users, actor)?;
        self.follow_or_ask(follow, flags)
    }

    fn follow_or_ask(&mut self, follow: Edge, flags: Flags) -> Decision<Admission> {
        self.prefetch_act(follow_act(follow));
        self.refuse_across_block(follow)?;
        let (edge, admission) =
            match self.loaded_user(follow.other_user()).private && self.edge_flags(follow)?.is_none() {
                true => (follow.of_kind(EdgeKind::FollowRequest), Admission::Requested),
                false => (follow, Admission::Granted),
            };
        let is_new = match admission {
            Admission::Requested => self.add_edge(edge, flags.into())?,
            Admission::Granted => self.add_follow(edge, flags.into())?,
        };
        if is_new {
            self.notify(follow_act(edge), &About::default())?;
        }
        self.set_edge(edge, flags).map(|()| admission)
    }

    /// Follows at once. Says whether that is new.
    pub(super) fn add_follow(&mut self, follow: Edge, details: Details) -> Decision<bool> {
        self.refuse_across_block(follow)?;
        self.remove_edge(follow.of_kind(EdgeKind::FollowRequest))?;
        self.add_edge(follow, details)
    }

    /// A request is consent to be followed back. Without one, following back is an ordinary follow.
    pub fn accept_follow(
        &mut self,
        [follower, followee]: [&Id; 2],
        follow_back: bool,
    ) -> Decision<Admission> {
        let not_asked = || Code::NotFound.because("other: they have not asked to follow");
        self.tables.names.prefetch(follower);
        let ends = self.find_living_user("user", followee)?.zip(self.find_user(follower)?);
        let (followee, follower) = ends
            .filter(|(_, follower)| !self.loaded_user(*follower).author().is_gone())
            .ok_or_else(not_asked)?;
        let follow = EdgeKind::Follow.between(follower, followee);
        self.prefetch_pair(follow);
        let request = self.edge_flags(follow.of_kind(EdgeKind::FollowRequest))?;
        self.add_follow_if_asked(follow, request)?.then_some(()).ok_or_else(not_asked)?;
        match request {
            _ if !follow_back || self.edge_flags(follow.reversed())?.is_some() => Ok(Admission::Granted),
            Some(_) => self.add_follow(follow.reversed(), Details::default()).map(|_| Admission::Granted),
            None => self.follow_or_ask(follow.reversed(), Flags::NONE),
        }
    }

    /// Says whether the follow exists afterwards.
    fn add_follow_if_asked(&mut self, follow: Edge, request: Option<Flags>) -> Decision<bool> {
        if let Some(flags) = request {
            self.prefetch_act(acceptance(follow));
            self.add_follow(follow, flags.into())?;
            self.notify(acceptance(follow), &About::default())?;
        }
        Ok(self.edge_flags(follow)?.is_some())
    }

    /// `kind` is a block or a mute.
    pub fn shun(&mut self, kind: EdgeKind, users: [&Id; 2], actor: Actor) -> Decision<()> {
        let edge = self.name_edge(kind, users, actor)?;
        self.add_shunning(edge, Details::default()).map(drop)
    }

    /// A block ends follows and requests both ways.
    pub(super) fn add_shunning(&mut self, edge: Edge, details: Details) -> Decision<bool> {
        self.prefetch_edge(edge);
        if edge.kind == EdgeKind::Block {
            self.prefetch_pair(edge);
            for kind in [EdgeKind::Follow, EdgeKind::FollowRequest] {
                self.remove_edge(edge.of_kind(kind))?;
                self.remove_edge(edge.reversed().of_kind(kind))?;
            }
        }
        self.add_edge(edge, details)
    }

    /// Ends the first user's edges of these kinds to the second. Whoever is not `acting` may have been erased.
    pub fn end_edges(&mut self, kinds: &[EdgeKind], [owner, other]: [&Id; 2], acting: &Id) -> Decision<()> {
        [owner, other].iter().for_each(|name| self.tables.names.prefetch(name));
        self.find_living_user(kinds[0].rule().fields[usize::from(acting != owner)], acting)?;
        let Some((owner, other)) = self.find_user(owner)?.zip(self.find_user(other)?) else { return Ok(()) };
        self.prefetch_edge(kinds[0].between(owner, other));
        if kinds[0] == EdgeKind::Follow {
            let follow = EdgeKind::Follow.between(owner, other);
            [follow_act(follow), acceptance(follow)].into_iter().for_each(|act| self.prefetch_undo(act));
        }
        kinds.iter().for_each(|kind| _ = self.edge_flags(kind.between(owner, other)));
        kinds.iter().try_for_each(|kind| self.remove_edge(kind.between(owner, other)))
    }

    fn prefetch_pair(&self, edge: Edge) {
        for kind in [EdgeKind::Follow, EdgeKind::FollowRequest] {
            let _ = [edge, edge.reversed()].map(|edge| self.edge_flags(edge.of_kind(kind)));
        }
    }

    fn refuse_across_block(&self, follow: Edge) -> Decision<()> {
        // Each is asked for before any can stop the write, so that one load fetches them all.
        let _ = [follow, follow.of_kind(EdgeKind::FollowRequest)].map(|edge| self.edge_flags(edge));
        self.prefetch_edge_news(follow);
        match self.is_across_block(follow)? {
            true => Err(Code::Blocked.because("followee: one of the two blocks the other").into()),
            false => Ok(()),
        }
    }

    /// Whether either end of the edge blocks the other.
    pub(super) fn is_across_block(&self, edge: Edge) -> Decision<bool> {
        let [forward, back] =
            [edge, edge.reversed()].map(|edge| self.edge_flags(edge.of_kind(EdgeKind::Block)));
        Ok(forward?.or(back?).is_some())
    }
}
