//! Groups and their members, with what each role may do.

use fanline_model::{
    Change, Code, EdgeKind, Error, EventType, Flags, GroupEdit, GroupId, Id, Joining, MemberEdit, Position,
    Posting, Revision, Role, Subject, Time, UserId, Visibility,
};

use super::{Actor, Admission, Decision, Stop, Transaction, acts::About, edges::Details};
use crate::tables::{GroupRow, json};

/// The same for a secret group and for one that never was.
pub fn group_not_found() -> Error {
    Code::NotFound.because("group: no such group")
}

fn forbidden<T>(detail: &str) -> Decision<T> {
    Err(Code::Forbidden.because(detail).into())
}

impl Transaction<'_> {
    pub(super) fn find_group(&self, id: &Id) -> Decision<Option<&GroupRow>> {
        self.tables.group_ids.get(id)?.map_or(Ok(None), |number| self.tables.groups.get(number))
    }

    pub(super) fn is_public_group(&self, group: GroupId) -> Decision<bool> {
        Ok(self.tables.groups.get(&group)?.is_some_and(|row| row.visibility == Visibility::Public))
    }

    /// `None` for one who is not a member.
    pub(super) fn role(&self, name: &Id, group: GroupId) -> Decision<Option<Role>> {
        let user = self.find_user(name)?.filter(|user| !self.loaded_user(*user).is_erased());
        Ok(self.membership(user, group)?.map(Role::of))
    }

    fn membership(&self, user: Option<UserId>, group: GroupId) -> Decision<Option<Flags>> {
        user.map_or(Ok(None), |user| self.edge_flags(EdgeKind::Member.between(user, group)))
    }

    /// The group, if it exists for the actor, and their role in it. The key is like an owner.
    pub(super) fn known_group(&self, id: &Id, actor: Actor) -> Decision<(&GroupRow, Option<Role>)> {
        actor.iter().for_each(|name| self.tables.names.prefetch(name));
        let group = self.find_group(id)?.ok_or_else(group_not_found)?;
        let role = actor.map_or(Ok(Some(Role::Owner)), |name| self.role(name, group.number))?;
        if group.is_secret() && role.is_none() { Err(group_not_found().into()) } else { Ok((group, role)) }
    }

    /// `may_create` is the refusal for a token that may not take this id. It is also given for a secret group.
    pub fn put_group(
        &mut self,
        id: &Id,
        edit: &GroupEdit,
        actor: Actor,
        may_create: &Result<(), Error>,
    ) -> Decision<()> {
        actor.iter().for_each(|name| self.tables.names.prefetch(name));
        let Some(group) = self.find_group(id)? else {
            may_create.clone()?;
            let owner = actor.map(|name| self.mention("user", name)).transpose()?;
            owner.into_iter().try_for_each(|owner| self.count_introduction("group", owner))?;
            let group = self.create_group(id, edit);
            return owner
                .map_or(Ok(()), |owner| self.set_edge(EdgeKind::Member.between(owner, group), Flags::OWNER));
        };
        match actor.map_or(Ok(Some(Role::Owner)), |name| self.role(name, group.number))? {
            Some(Role::Owner) => {}
            None if group.is_secret() && may_create.is_err() => return Ok(may_create.clone()?),
            _ => return forbidden("group: only an owner may change it"),
        }
        let mut row = edited(group.clone(), edit);
        let (number, before) = (group.number, group.visibility);
        let refiling = row.visibility != before;
        if refiling {
            row.refiled_to = Some(Position(0));
        }
        self.store_group(row, refiling);
        if refiling {
            self.revise(Subject::visibility(number), Revision::Group(number, before));
        }
        self.emit(EventType::GroupUpdated, [id.into()]);
        Ok(())
    }

    /// No group may have the id.
    pub(super) fn create_group(&mut self, id: &Id, edit: &GroupEdit) -> GroupId {
        let (number, null) = (GroupId(self.tick().0.0), || "null".to_owned());
        let row = GroupRow {
            number,
            id: id.clone(),
            visibility: Visibility::default(),
            joining: Joining::default(),
            posting: Posting::default(),
            refiled_to: None,
            name_json: null(),
            data_json: null(),
            server_data_json: null(),
        };
        self.tables.group_ids.set(id.clone(), number);
        self.store_group(edited(row, edit), false);
        self.emit(EventType::GroupCreated, [id.into()]);
        number
    }

    pub(super) fn store_group(&mut self, row: GroupRow, refiling: bool) {
        self.record(Change::GroupChanged { group: row.number, id: row.id.clone(), refiling });
        self.tables.groups.set(row.number, row);
    }

    pub fn delete_group(&mut self, id: &Id, actor: Actor) -> Decision<()> {
        let &GroupRow { number, refiled_to, visibility, .. } = match self.known_group(id, actor) {
            Ok((group, Some(Role::Owner))) => group,
            Ok(_) => return forbidden("group: only an owner may delete it"),
            // As far as the actor can tell, it is gone already.
            Err(Stop::Refused(_)) => return Ok(()),
            Err(missing) => return Err(missing),
        };
        self.tables.group_ids.remove(id);
        self.tables.groups.remove(&number);
        self.tables.purges.push(number.0);
        self.record(Change::GroupChanged { group: number, id: id.clone(), refiling: refiled_to.is_some() });
        self.revise(Subject::visibility(number), Revision::Group(number, visibility));
        if refiled_to.is_some() {
            self.revise(Subject::DELETED_WHILE_REFILING, Revision::Group(number, visibility));
        }
        self.emit(EventType::GroupDeleted, [id.into()]);
        Ok(())
    }

    pub fn put_member(&mut self, id: &Id, name: &Id, edit: MemberEdit, actor: Actor) -> Decision<Admission> {
        self.tables.names.prefetch(name);
        let (&GroupRow { number, joining, .. }, actors_role) = self.known_group(id, actor)?;
        let (is_key, is_self) = (actor.is_none(), actor == Some(name));
        if !is_self && actors_role < Some(Role::Moderator) {
            return forbidden("user: only a moderator may act on another member");
        }
        let member = EdgeKind::Member.between(self.mention("user", name)?, number);
        let request = member.of_kind(EdgeKind::GroupRequest);
        self.prefetch_edge(member);
        let (asked, present) = (self.edge_flags(request)?, self.edge_flags(member)?);
        let before = present.or(asked).unwrap_or_default();
        if edit.role.is_some_and(|role| role != Role::of(before)) && actors_role != Some(Role::Owner) {
            return forbidden("role: only an owner may change it");
        }
        if edit.home.is_some() && !is_self && !is_key {
            return forbidden("home: only that member may set it");
        }
        match joining {
            _ if is_key || present.is_some() || !is_self && asked.is_some() => {}
            _ if !is_self => {
                return forbidden("user: they have not asked to join, and only the key adds members");
            }
            Joining::Open => {}
            Joining::Request => {
                self.set_edge(request, edit.applied_to(before))?;
                if asked.is_none() {
                    self.tell_moderators(request, &About { label: Some(id.clone()), ..About::default() })?;
                }
                return Ok(Admission::Requested);
            }
            Joining::Invite => return forbidden("group: it is joined by invitation"),
        }
        self.remove_edge(request)?;
        self.set_edge(member, edit.applied_to(before)).map(|()| Admission::Granted)
    }

    /// For a batch. Says whether they are new.
    pub(super) fn add_member(
        &mut self,
        id: &Id,
        name: &Id,
        edit: MemberEdit,
        created_at: Option<Time>,
    ) -> Decision<bool> {
        self.tables.names.prefetch(name);
        let group = self.known_group(id, None)?.0.number;
        let member = EdgeKind::Member.between(self.mention("user", name)?, group);
        self.prefetch_edge(member);
        self.remove_edge(member.of_kind(EdgeKind::GroupRequest))?;
        self.add_edge(
            member,
            Details { flags: edit.applied_to(Flags::NONE), created_at, ..Details::default() },
        )
    }

    /// Also ends a request. Leaving always succeeds, so that it says nothing of the group.
    pub fn remove_member(&mut self, id: &Id, name: &Id, actor: Actor) -> Decision<()> {
        self.tables.names.prefetch(name);
        if actor.is_some_and(|actor| actor != name) {
            let (group, actors_role) = self.known_group(id, actor)?;
            let is_plain = self.role(name, group.number)? <= Some(Role::Member);
            if actors_role < Some(if is_plain { Role::Moderator } else { Role::Owner }) {
                return forbidden("user: a moderator removes plain members, and an owner anyone");
            }
        }
        let Some((group, user)) = self.find_group(id)?.zip(self.find_user(name)?) else { return Ok(()) };
        let member = EdgeKind::Member.between(user, group.number);
        self.prefetch_edge(member);
        self.remove_edge(member.of_kind(EdgeKind::GroupRequest))?;
        self.remove_edge(member)
    }

    pub(super) fn check_may_post(&self, id: &Id, author: &Id, actor: Actor) -> Decision<()> {
        let (group, _) = self.known_group(id, actor)?;
        match (self.role(author, group.number)?, group.posting) {
            (None, _) => forbidden("group: the author is not a member"),
            (Some(Role::Member), Posting::Moderators) => forbidden("group: only its moderators may post"),
            _ => Ok(()),
        }
    }

    pub(super) fn moderates(&self, name: &Id, group: Option<GroupId>) -> Decision<bool> {
        Ok(group.map_or(Ok(None), |group| self.role(name, group))? >= Some(Role::Moderator))
    }

    /// Whether this is a private group, and the user is not in it.
    pub(super) fn is_shut_out(&self, name: &Id, group: Option<GroupId>) -> Decision<bool> {
        let Some(group) = group else { return Ok(false) };
        let role = self.role(name, group);
        Ok(!self.is_public_group(group)? && role?.is_none())
    }
}

fn edited(row: GroupRow, edit: &GroupEdit) -> GroupRow {
    GroupRow {
        visibility: edit.visibility.unwrap_or(row.visibility),
        joining: edit.join.unwrap_or(row.joining),
        posting: edit.posting.unwrap_or(row.posting),
        name_json: edit.name.as_ref().map_or(row.name_json, json),
        data_json: edit.data.as_ref().map_or(row.data_json, json),
        server_data_json: edit.server_data.as_ref().map_or(row.server_data_json, json),
        ..row
    }
}
