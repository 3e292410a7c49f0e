//! Making and removing edges of every kind.

use fanline_model::{
    Change, Code, Edge, EdgeKind, End, Flags, Id, Position, Time, UserId, limits::USERS_INTRODUCED,
};

use super::{Actor, Decision, Origin, Transaction, edge_news::EdgeChange};
use crate::tables::{EdgeRow, EdgeTotalsRow};

/// What an edge may have besides its ends.
#[derive(Clone, Copy, Default)]
pub struct Details<'a> {
    pub flags: Flags,
    /// By default, now.
    pub created_at: Option<Time>,
    pub label: Option<&'a Id>,
    pub expires_at: Option<Time>,
}

impl From<Flags> for Details<'_> {
    fn from(flags: Flags) -> Self {
        Details { flags, ..Details::default() }
    }
}

impl Transaction<'_> {
    /// An edge between two users, who exist from now on.
    pub(super) fn name_edge(
        &mut self,
        kind: EdgeKind,
        [owner, other]: [&Id; 2],
        actor: Actor,
    ) -> Decision<Edge> {
        let [owner_field, other_field] = kind.rule().fields;
        if owner == other {
            let detail =
                format!("{other_field}: {:?} is also the {owner_field}, and cannot be both", owner.as_str());
            return Err(Code::InvalidField.because(detail).into());
        }
        self.tables.names.prefetch(other);
        let owner = self.mention(owner_field, owner)?;
        Ok(kind.between(owner, self.introduce(other_field, other, actor.map(|_| owner))?))
    }

    /// Mentions a user. If they are new, that counts against the user whose token named them.
    pub(super) fn introduce(&mut self, field: &str, name: &Id, by: Option<UserId>) -> Decision<UserId> {
        if let (Some(by), None) = (by, self.find_user(name)?) {
            self.count_introduction(field, by)?;
        }
        self.mention(field, name)
    }

    /// For a user or a group that this user's token brings into being, and that may outlast them.
    pub(super) fn count_introduction(&mut self, field: &str, by: UserId) -> Decision<()> {
        if self.loaded_user(by).introduced >= USERS_INTRODUCED {
            let detail = format!(
                "{field}: it does not exist, and this user's tokens have already made {USERS_INTRODUCED} users and groups"
            );
            return Err(Code::LimitReached.because(detail).into());
        }
        self.change_user(by, |row| row.introduced += 1);
        Ok(())
    }

    /// Says whether the edge is new. One that is there already keeps its flags and its time.
    pub(super) fn add_edge(
        &mut self,
        edge: Edge,
        Details { flags, created_at, label, expires_at }: Details,
    ) -> Decision<bool> {
        self.prefetch_edge(edge);
        if self.edge_flags(edge)?.is_some() {
            return Ok(false);
        }
        self.check_limit(edge)?;
        let position = self.record(Change::EdgeSet { edge, flags });
        let created_at = match edge.kind {
            EdgeKind::Bookmark => position.time(),
            _ => created_at.unwrap_or(self.now).min(self.now),
        };
        let Edge { kind, owner, other } = edge;
        let (created_at, label, withheld) = (Some(created_at), label.cloned(), self.suspended_ends(edge)?);
        let row = EdgeRow { kind, owner, other, created_at, flags, label, withheld, expires_at };
        self.report_edge(&row, EdgeChange::Added, None)?;
        self.tables.edges.set(edge, row);
        self.count_edge(edge, 1, position)?;
        self.count_withheld(edge, withheld, 1).map(|()| true)
    }

    /// Makes the edge, or gives it these flags.
    pub(super) fn set_edge(&mut self, edge: Edge, flags: Flags) -> Decision<()> {
        if !self.add_edge(edge, flags.into())?
            && let Some(row) = self.edge(edge)?.filter(|row| row.flags != flags).cloned()
        {
            self.record(Change::EdgeSet { edge, flags });
            self.report_edge(&row, EdgeChange::Updated, Some(row.flags))?;
            self.tables.edges.set(edge, EdgeRow { flags, ..row });
        }
        Ok(())
    }

    pub(super) fn remove_edge(&mut self, edge: Edge) -> Decision<()> {
        if let Some(row) = self.edge(edge)?.cloned() {
            self.prefetch_edge(edge);
            self.tables.edges.remove(&edge);
            let position = self.record(Change::EdgeRemoved { edge });
            self.report_edge(&row, EdgeChange::Removed, Some(row.flags))?;
            self.count_withheld(edge, row.withheld, -1)?;
            self.count_edge(edge, -1, position)?;
        }
        Ok(())
    }

    /// `None` if there is no such edge.
    pub(super) fn edge_flags(&self, edge: Edge) -> Decision<Option<Flags>> {
        Ok(self.edge(edge)?.map(|row| row.flags))
    }

    /// Has the next load include all that adding or removing the edge needs.
    pub(super) fn prefetch_edge(&self, edge: Edge) {
        let _ = self.edge(edge);
        let _ = [0, 1].map(|end| self.totals(edge, end));
        self.prefetch_edge_news(edge);
    }

    pub(super) fn edge(&self, edge: Edge) -> Decision<Option<&EdgeRow>> {
        // An import asks about blocks and requests for each follow. Few users have any, which one row for each user shows.
        let owns_none = || -> Decision<bool> {
            Ok(self.origin == Origin::Import
                && edge.kind != EdgeKind::Follow
                && self.totals(edge, 0)?.outgoing == 0)
        };
        match self.is_new_end(edge, 0) || self.is_new_end(edge, 1) || owns_none()? {
            true => Ok(self.tables.edges.peek(&edge)),
            false => self.tables.edges.get(&edge),
        }
    }

    /// Whether this transaction made the owner, which is end 0, or the other end. It then has no rows to load.
    fn is_new_end(&self, edge: Edge, end: usize) -> bool {
        let number = [edge.owner, edge.other][end];
        match edge.kind.rule().ends[end] {
            End::User => self.is_new_user(UserId(number as u32)),
            End::Group | End::List | End::Post => number > self.previous.position.0,
            End::Topic => false,
        }
    }

    fn check_limit(&self, edge: Edge) -> Decision<()> {
        let rule = edge.kind.rule();
        let (most, setting) =
            rule.limit.map_or((self.options.max_follows, ", which is --max-follows"), |most| (most, ""));
        if self.totals(edge, 0)?.outgoing < most {
            return Ok(());
        }
        let (owner, things) =
            (if rule.ends[0] == End::List { "list" } else { "user" }, rule.plural.replace('_', " "));
        let detail = format!("{}: a {owner} can have at most {most} {things}{setting}", rule.fields[0]);
        Err(Code::LimitReached.because(detail).into())
    }

    // Follows are counted in the users' rows, which every follow rewrites anyway. Other kinds have `edge_totals`.

    fn totals(&self, edge: Edge, end: usize) -> Decision<EdgeTotalsRow> {
        let (kind, number) = (edge.kind, [edge.owner, edge.other][end]);
        if kind == EdgeKind::Follow {
            let user = self.user(UserId(number as u32))?;
            let (outgoing, incoming, withheld_incoming) =
                (user.following, user.followers, user.withheld_followers);
            return Ok(EdgeTotalsRow { kind, number, outgoing, incoming, withheld_incoming });
        }
        let (totals, key) = (&self.tables.edge_totals, (kind, number));
        let stored = if self.is_new_end(edge, end) { totals.peek(&key) } else { totals.get(&key)? };
        Ok(stored.cloned().unwrap_or(EdgeTotalsRow {
            kind,
            number,
            outgoing: 0,
            incoming: 0,
            withheld_incoming: 0,
        }))
    }

    /// What an edge should have as `withheld`. Only follows and members are in counts that users see.
    pub(super) fn suspended_ends(&self, edge: Edge) -> Decision<Flags> {
        let ends = match edge.kind {
            EdgeKind::Follow => [self.user(edge.owning_user()), self.user(edge.other_user())].map(Some),
            EdgeKind::Member => [Some(self.user(edge.owning_user())), None],
            _ => return Ok(Flags::NONE),
        };
        let mut flags = Flags::NONE;
        for (user, flag) in ends.into_iter().zip(EdgeRow::SUSPENDED_ENDS) {
            flags = flags.with(flag, user.transpose()?.is_some_and(|user| user.suspended));
        }
        Ok(flags)
    }

    pub(super) fn count_withheld(&mut self, edge: Edge, withheld: Flags, step: i64) -> Decision<()> {
        let [of_owner, of_other] = EdgeRow::SUSPENDED_ENDS.map(|end| withheld.has(end));
        if !of_owner && !of_other {
            return Ok(());
        }
        let (_, mut other) = (self.totals(edge, 0)?, self.totals(edge, 1)?);
        let add =
            |count: &mut u64, applies: bool| *count = count.saturating_add_signed(step * i64::from(applies));
        if edge.kind == EdgeKind::Follow {
            self.change_user(edge.other_user(), |row| add(&mut row.withheld_followers, of_owner));
            self.change_user(edge.owning_user(), |row| add(&mut row.withheld_following, of_other));
        } else {
            add(&mut other.withheld_incoming, of_owner);
            self.tables.edge_totals.set((other.kind, other.number), other);
        }
        Ok(())
    }

    fn count_edge(&mut self, edge: Edge, step: i64, position: Position) -> Decision<()> {
        let (mut owner, mut other) = (self.totals(edge, 0)?, self.totals(edge, 1)?);
        owner.outgoing = owner.outgoing.saturating_add_signed(step);
        other.incoming = other.incoming.saturating_add_signed(step);
        if edge.kind == EdgeKind::Follow {
            let imported = if self.origin == Origin::Import { position } else { Position(0) };
            self.change_user(edge.owning_user(), |row| {
                (row.following, row.follows_changed) = (owner.outgoing, position);
                row.follows_imported = row.follows_imported.max(imported);
            });
            let (tiers, now) = (self.options.tiers, self.now);
            self.change_user(edge.other_user(), |row| {
                row.followers = other.incoming;
                row.follows_imported = row.follows_imported.max(imported);
                row.change_standing(|standing| tiers.settle(standing, now));
            });
            return Ok(());
        }
        for totals in [owner, other] {
            let key = (totals.kind, totals.number);
            match totals.outgoing + totals.incoming {
                0 => _ = self.tables.edge_totals.remove(&key),
                _ => self.tables.edge_totals.set(key, totals),
            }
        }
        Ok(())
    }
}
