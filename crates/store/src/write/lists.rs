//! What a user collects for themself: lists, followed topics and bookmarks.

use fanline_model::{
    Code, Edge, EdgeKind, Error, EventType, Flags, Id, ListEdit, ListId, Topic, UserId,
    limits::EXCLUSIVE_LISTS,
};

use super::{Actor, Decision, Transaction, edges::Details};
use crate::tables::{ListRow, json};

#[derive(Clone)]
pub enum ListMember {
    User(Id),
    Topic(Topic),
    Group(Id),
}

pub fn list_not_found() -> Error {
    Code::NotFound.because("list: no such list")
}

impl Transaction<'_> {
    fn lists(&self, owner: UserId) -> Decision<&[ListRow]> {
        let lists = &self.tables.lists;
        Ok(if self.is_new_user(owner) { lists.peek(&owner) } else { lists.get(&owner)? }
            .map_or(&[], Vec::as_slice))
    }

    pub(super) fn find_list(&self, owner: &Id, id: &Id) -> Decision<Option<&ListRow>> {
        let Some(owner) = self.find_living_user("owner", owner)? else { return Ok(None) };
        Ok(self.lists(owner)?.iter().find(|list| list.id == *id))
    }

    /// Gives the list, and the flags of its owner's edge to it.
    pub fn put_list(&mut self, name: &Id, id: &Id, edit: &ListEdit) -> Decision<(ListRow, Flags)> {
        let owner = self.mention("owner", name)?;
        let (existing, mut others): (Vec<_>, _) =
            self.lists(owner)?.iter().cloned().partition(|list| list.id == *id);
        let new =
            || ListRow { owner, id: id.clone(), number: ListId(self.tick().0.0), name_json: "null".into() };
        let mut list = existing.into_iter().next().unwrap_or_else(new);
        list.name_json = edit.name.as_ref().map_or(list.name_json, json);

        let edge = |list: &ListRow| EdgeKind::List.between(owner, list.number);
        self.prefetch_edge(edge(&list));
        if edit.exclusive == Some(true) {
            let all: Vec<_> = others.iter().map(|other| self.edge_flags(edge(other))).collect();
            let all = all.into_iter().collect::<Decision<Vec<_>>>()?;
            if all.into_iter().flatten().filter(|flags| flags.has(Flags::EXCLUSIVE)).count()
                >= EXCLUSIVE_LISTS
            {
                let detail = format!("exclusive: a user can have at most {EXCLUSIVE_LISTS} exclusive lists");
                return Err(Code::LimitReached.because(detail).into());
            }
        }
        let flags = self.edge_flags(edge(&list))?.unwrap_or_default();
        let flags = edit.exclusive.map_or(flags, |exclusive| flags.with(Flags::EXCLUSIVE, exclusive));
        self.set_edge(edge(&list), flags)?;
        others.push(list.clone());
        self.tables.lists.set(owner, others);
        self.emit(EventType::ListUpdated, [owner.into(), id.into()]);
        Ok((list, flags))
    }

    pub fn delete_list(&mut self, owner: &Id, id: &Id) -> Decision<()> {
        let Some(&ListRow { owner, number, .. }) = self.find_list(owner, id)? else { return Ok(()) };
        self.remove_lists(owner, |list| list.number == number)
    }

    pub(super) fn remove_lists(&mut self, owner: UserId, goes: impl Fn(&ListRow) -> bool) -> Decision<()> {
        let (gone, kept): (Vec<_>, _) = self.lists(owner)?.iter().cloned().partition(goes);
        self.tables.lists.set(owner, kept);
        gone.iter().for_each(|list| self.prefetch_edge(EdgeKind::List.between(owner, list.number)));
        for list in gone {
            self.remove_edge(EdgeKind::List.between(owner, list.number))?;
            self.tables.purges.push(list.number.0);
            self.emit(EventType::ListDeleted, [owner.into(), (&list.id).into()]);
        }
        Ok(())
    }

    /// Says whether the member is new.
    pub fn add_to_list(
        &mut self,
        [owner, id]: [&Id; 2],
        member: &ListMember,
        actor: Actor,
    ) -> Decision<bool> {
        // Asked for now, so that it comes in the same load as the owner.
        let _ = self.find_list_edge(ListId(0), member);
        let &ListRow { owner, number: list, .. } = self.find_list(owner, id)?.ok_or_else(list_not_found)?;
        let (edge, label) = match member {
            ListMember::User(name) => {
                (EdgeKind::ListUser.between(list, self.introduce("user", name, actor.map(|_| owner))?), None)
            }
            ListMember::Topic(topic) => {
                (EdgeKind::ListTopic.between(list, topic.number()), Some(topic.name()))
            }
            ListMember::Group(id) => {
                (EdgeKind::ListGroup.between(list, self.known_group(id, actor)?.0.number), None)
            }
        };
        let is_new = self.add_edge(edge, Details { label, ..Details::default() })?;
        if is_new {
            self.emit(EventType::ListUpdated, [owner.into(), id.into()]);
        }
        Ok(is_new)
    }

    pub fn remove_from_list(&mut self, [owner, id]: [&Id; 2], member: &ListMember) -> Decision<()> {
        let &ListRow { owner, number: list, .. } = self.find_list(owner, id)?.ok_or_else(list_not_found)?;
        let Some(edge) = self.find_list_edge(list, member)? else { return Ok(()) };
        if self.edge_flags(edge)?.is_some() {
            self.emit(EventType::ListUpdated, [owner.into(), id.into()]);
        }
        self.remove_edge(edge)
    }

    /// `None` if there is no such user or group.
    fn find_list_edge(&self, list: ListId, member: &ListMember) -> Decision<Option<Edge>> {
        Ok(match member {
            ListMember::User(name) => {
                self.find_user(name)?.map(|user| EdgeKind::ListUser.between(list, user))
            }
            ListMember::Topic(topic) => Some(EdgeKind::ListTopic.between(list, topic.number())),
            ListMember::Group(id) => {
                self.find_group(id)?.map(|group| EdgeKind::ListGroup.between(list, group.number))
            }
        })
    }

    /// Says whether that is new.
    pub fn follow_topic(&mut self, name: &Id, topic: &Topic) -> Decision<bool> {
        let edge = EdgeKind::Topic.between(self.mention("user", name)?, topic.number());
        self.add_edge(edge, Details { label: Some(topic.name()), ..Details::default() })
    }

    pub fn unfollow_topic(&mut self, name: &Id, topic: &Topic) -> Decision<()> {
        let user = self.find_living_user("user", name)?;
        user.map_or(Ok(()), |user| self.remove_edge(EdgeKind::Topic.between(user, topic.number())))
    }

    /// Makes an edge of a kind that ends at a post, and says whether it is new.
    pub fn mark_post(&mut self, kind: EdgeKind, name: &Id, post: &Id) -> Decision<bool> {
        self.tables.names.prefetch(name);
        let post = self.named_post("post", post)?;
        let edge = kind.between(self.mention("user", name)?, post);
        self.add_edge(edge, Details::default())
    }

    pub fn has_marked_post(&self, kind: EdgeKind, name: &Id, post: &Id) -> Decision<bool> {
        Ok(self.edge_to_post(kind, name, post)?.map_or(Ok(None), |edge| self.edge_flags(edge))?.is_some())
    }

    pub fn unmark_post(&mut self, kind: EdgeKind, name: &Id, post: &Id) -> Decision<()> {
        self.edge_to_post(kind, name, post)?.map_or(Ok(()), |edge| self.remove_edge(edge))
    }

    fn edge_to_post(&self, kind: EdgeKind, name: &Id, post: &Id) -> Decision<Option<Edge>> {
        self.tables.names.prefetch(name);
        let ends = self.find_post(post)?.zip(self.find_living_user("user", name)?);
        Ok(ends.map(|(post, user)| kind.between(user, post)))
    }
}
