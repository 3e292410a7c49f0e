//! Groups and their members. `actor` and `viewer` are a user, or `None` for the key.

use fanline_model::{
    Code, EdgeKind, GroupEdit, GroupId, Id, Joining, Json, MemberEdit, Posting, Result, Role, UserId,
    Visibility,
};
use fanline_store::{
    read::groups,
    sql::Connection,
    tables::{GroupRow, read_json, read_text},
    write::group_not_found,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Admission, EdgeList, Engine};
use crate::{
    feed::{
        lists::{Edges, List, Listed, Paging},
        viewer::Viewer,
    },
    node::View,
};

#[derive(Serialize, ToSchema)]
pub struct Group {
    id: Id,
    #[schema(required = true)]
    name: Option<String>,
    data: Json,
    server_data: Json,
    visibility: Visibility,
    join: Joining,
    posting: Posting,
    /// Left out for one who is not a member of a private group.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    members: Option<u64>,
    /// The viewer's; null for one who is not a member.
    #[schema(required = true)]
    role: Option<Role>,
}

impl Engine {
    /// `may_create` is the refusal for a token that may not take this id.
    pub async fn put_group(
        &self,
        id: &Id,
        edit: GroupEdit,
        actor: Option<&Id>,
        may_create: Result<()>,
    ) -> Result<Group> {
        edit.check()?;
        let (group, by) = (id.clone(), actor.cloned());
        self.store
            .write(move |transaction| transaction.put_group(&group, &edit, by.as_ref(), &may_create))
            .await?;
        self.group(id, actor).await
    }

    pub async fn group(&self, id: &Id, viewer: Option<&Id>) -> Result<Group> {
        let group = id.clone();
        let read = move |db: &mut dyn Connection| {
            groups::named(db, &group)?
                .map(|row| Ok((groups::count_members(db, row.number)?, row)))
                .transpose()
        };
        let (members, row): (u64, GroupRow) = self.store.read(read).await?.ok_or_else(group_not_found)?;
        let role = |view: &View| Ok(Viewer::named(view, viewer)?.role(row.number));
        let role = self.node.reading().await?.resolve(role).await?;
        let is_inside = viewer.is_none() || role.is_some();
        if row.is_secret() && !is_inside {
            return Err(group_not_found());
        }
        Ok(Group {
            id: row.id,
            name: read_text(&row.name_json),
            data: read_json(Some(&row.data_json)),
            server_data: read_json(Some(&row.server_data_json)),
            visibility: row.visibility,
            join: row.joining,
            posting: row.posting,
            members: (is_inside || row.visibility == Visibility::Public).then_some(members),
            role,
        })
    }

    pub async fn delete_group(&self, id: Id, actor: Option<&Id>) -> Result<()> {
        let actor = actor.cloned();
        self.store.write(move |transaction| transaction.delete_group(&id, actor.as_ref())).await
    }

    pub async fn put_member(
        &self,
        [group, user]: [Id; 2],
        edit: MemberEdit,
        actor: Option<&Id>,
    ) -> Result<Admission> {
        let actor = actor.cloned();
        self.store.write(move |transaction| transaction.put_member(&group, &user, edit, actor.as_ref())).await
    }

    pub async fn remove_member(&self, [group, user]: [Id; 2], actor: Option<&Id>) -> Result<()> {
        let actor = actor.cloned();
        self.store.write(move |transaction| transaction.remove_member(&group, &user, actor.as_ref())).await
    }

    /// `kind` says whether to list the members, or those who have asked to join.
    pub async fn members(&self, id: &Id, kind: EdgeKind, paging: Paging<'_>) -> Result<List<Listed>> {
        let find = |view: &View| {
            let (group, viewer) = (view.get::<Option<GroupId>>(id), Viewer::named(view, paging.viewer)?);
            let Some(group) = *group? else { return Ok(None) };
            Ok(viewer.reads_group(group)?.then(|| (group, viewer.user(), viewer.role(group))))
        };
        let (group, viewer, role) =
            self.node.reading().await?.resolve(find).await?.ok_or_else(group_not_found)?;
        if kind == EdgeKind::GroupRequest && viewer.is_some() && role < Some(Role::Moderator) {
            return Err(Code::Forbidden.because("group: only its moderators may see who has asked to join"));
        }
        let binding = [kind.rule().plural, "of group", id, paging.viewer.map_or("", Id::as_str)];
        let seen_by = viewer.unwrap_or(UserId::STRANGER);
        self.feeds
            .edges(Edges { list: EdgeList::Received(kind), of: group.0, binding: &binding, seen_by }, paging)
            .await
    }
}
