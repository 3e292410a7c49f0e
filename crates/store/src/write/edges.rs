//! Making and removing edges of every kind, with the few rules that are one kind's own.

use fanline_model::{
    Change, Code, Edge, EdgeKind, EdgeLimit, Flags, Id, Position, Time, UserId, limits::USERS_INTRODUCED,
};

use super::{Actor, Decision, Transaction};
use crate::tables::{EdgeRow, EdgeTotalsRow};

impl Transaction<'_> {
    /// Makes the edge, or gives it these flags.
    pub fn put_edge(
        &mut self,
        kind: EdgeKind,
        [owner, other]: [&Id; 2],
        flags: Flags,
        actor: Actor,
    ) -> Decision<()> {
        self.tables.names.prefetch(owner);
        let introduces = actor.is_some() && self.find_user(other)?.is_none();
        let edge = self.name_edge(kind, owner, other)?;
        if introduces
            && self.change_user(edge.owner, |row| {
                row.introduced += 1;
                row.introduced
            }) > USERS_INTRODUCED
        {
            let detail = format!(
                "{}: there is no such user, and this user's tokens have already named {USERS_INTRODUCED} who did not exist",
                kind.rule().other
            );
            return Err(Code::LimitReached.because(detail).into());
        }
        if !self.add_edge(edge, flags, None)?
            && let Some(row) = self.edge(edge)?.filter(|row| row.flags != flags)
        {
            self.tables.edges.set(edge, EdgeRow { flags, ..row.clone() });
            self.record(Change::EdgeSet { edge, flags });
        }
        Ok(())
    }

    /// The other user may have been erased: blocks and mutes outlast that.
    pub fn end_edge(&mut self, kind: EdgeKind, [owner, other]: [&Id; 2]) -> Decision<()> {
        self.tables.names.prefetch(other);
        match (self.find_living_user(kind.rule().owner, owner)?, self.find_user(other)?) {
            (Some(owner), Some(other)) => self.remove_edge(kind.between(owner, other)),
            _ => Ok(()),
        }
    }

    pub(super) fn name_edge(&mut self, kind: EdgeKind, owner: &Id, other: &Id) -> Decision<Edge> {
        let rule = kind.rule();
        if owner == other {
            let detail = format!(
                "{}: {:?} is also the {}, and cannot be both",
                rule.other,
                owner.as_str(),
                rule.owner
            );
            return Err(Code::InvalidField.because(detail).into());
        }
        self.tables.names.prefetch(other);
        Ok(kind.between(self.mention(rule.owner, owner)?, self.mention(rule.other, other)?))
    }

    /// Says whether the edge is new. One that is there already keeps its flags and its time.
    pub(super) fn add_edge(&mut self, edge: Edge, flags: Flags, at: Option<Time>) -> Decision<bool> {
        let (follow, block) =
            (Edge { kind: EdgeKind::Follow, ..edge }, Edge { kind: EdgeKind::Block, ..edge });
        // Each is asked for before any can stop the write, so that one load fetches them all.
        let (existing, count) =
            (self.edge(edge).map(|row| row.is_some()), self.edges_owned(edge.kind, edge.owner));
        let is_blocked = match edge.kind {
            EdgeKind::Follow => self.is_either_way(block),
            EdgeKind::Block => self.is_either_way(follow).map(|_| false),
            EdgeKind::Mute => Ok(false),
        };
        self.prefetch_totals(edge);
        if is_blocked? {
            return Err(Code::Blocked.because("followee: one of the two blocks the other").into());
        }
        if existing? {
            return Ok(false);
        }
        self.check_limit(edge.kind, count?)?;

        let created_at = Some(at.unwrap_or(self.now).min(self.now));
        self.tables
            .edges
            .set(edge, EdgeRow { kind: edge.kind, owner: edge.owner, other: edge.other, created_at, flags });
        let position = self.record(Change::EdgeSet { edge, flags });
        self.count_edge(edge, 1, position)?;
        if edge.kind == EdgeKind::Block {
            self.remove_edge(follow)?;
            self.remove_edge(follow.reversed())?;
        }
        Ok(true)
    }

    pub(super) fn remove_edge(&mut self, edge: Edge) -> Decision<()> {
        self.prefetch_totals(edge);
        if self.edge(edge)?.is_some() {
            self.tables.edges.remove(&edge);
            let position = self.record(Change::EdgeRemoved { edge });
            self.count_edge(edge, -1, position)?;
        }
        Ok(())
    }

    fn edge(&self, edge: Edge) -> Decision<Option<&EdgeRow>> {
        match self.is_new_user(edge.owner) || self.is_new_user(edge.other) {
            true => Ok(self.tables.edges.peek(&edge)),
            false => self.tables.edges.get(&edge),
        }
    }

    fn is_either_way(&self, edge: Edge) -> Decision<bool> {
        let (forward, back) = (self.edge(edge), self.edge(edge.reversed()));
        Ok(forward?.or(back?).is_some())
    }

    fn check_limit(&self, kind: EdgeKind, count: u64) -> Decision<()> {
        let rule = kind.rule();
        let (most, setting) = match rule.limit {
            EdgeLimit::MaxFollows => (self.options.max_follows, ", which is --max-follows"),
            EdgeLimit::Fixed(most) => (most, ""),
        };
        if count < most {
            return Ok(());
        }
        let detail = format!("{}: a user can have at most {most} {}{setting}", rule.owner, rule.plural);
        Err(Code::LimitReached.because(detail).into())
    }

    // Follows are counted in the users' rows, which every follow rewrites anyway. Other kinds have `edge_totals`.

    fn edges_owned(&self, kind: EdgeKind, owner: UserId) -> Decision<u64> {
        match kind {
            EdgeKind::Follow => Ok(self.user(owner)?.following),
            _ => Ok(self.totals(kind, owner)?.outgoing),
        }
    }

    fn prefetch_totals(&self, edge: Edge) {
        for end in [edge.owner, edge.other] {
            let _ = self.edges_owned(edge.kind, end);
        }
    }

    fn totals(&self, kind: EdgeKind, number: UserId) -> Decision<EdgeTotalsRow> {
        let (totals, key) = (&self.tables.edge_totals, (kind, number));
        let stored = if self.is_new_user(number) { totals.peek(&key) } else { totals.get(&key)? };
        Ok(stored.cloned().unwrap_or(EdgeTotalsRow { kind, number, outgoing: 0, incoming: 0 }))
    }

    fn count_edge(
        &mut self,
        Edge { kind, owner, other }: Edge,
        step: i64,
        position: Position,
    ) -> Decision<()> {
        if kind == EdgeKind::Follow {
            self.user(owner).and(self.user(other))?;
            self.change_user(owner, |row| {
                (row.following, row.follows_changed) = (row.following.saturating_add_signed(step), position);
            });
            let (tiers, now) = (self.options.tiers, self.now);
            self.change_user(other, |row| {
                row.followers = row.followers.saturating_add_signed(step);
                row.change_standing(|standing| tiers.settle(standing, now));
            });
            return Ok(());
        }
        for (number, outgoing, incoming) in [(owner, step, 0), (other, 0, step)] {
            let mut totals = self.totals(kind, number)?;
            totals.outgoing = totals.outgoing.saturating_add_signed(outgoing);
            totals.incoming = totals.incoming.saturating_add_signed(incoming);
            self.tables.edge_totals.set((kind, number), totals);
        }
        Ok(())
    }
}
