//! Pages of users, groups and topics. They are read straight from SQL.

use fanline_model::{Code, EdgeKind, End, Error, Id, Json, Result, Role, UserId};
use fanline_store::read::edges::{self, EdgeList};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Feeds, viewer::Viewer};
use crate::node::{View, try_all};

#[derive(Serialize, ToSchema)]
pub struct List<T> {
    pub items: Vec<T>,
    /// The `cursor` of the next page; null only at the end.
    #[schema(required = true)]
    pub next: Option<String>,
}

/// A user, a group or a topic.
#[derive(Serialize, ToSchema)]
pub struct Listed {
    pub id: Id,
    /// Only for a membership, or null for a request for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Option<Role>>,
    /// Only with `expand=author`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author_profile: Option<Json>,
}

#[derive(Clone, Copy)]
pub struct Paging<'a> {
    pub limit: usize,
    pub cursor: Option<&'a str>,
    /// `None` for the key.
    pub viewer: Option<&'a Id>,
    pub with_profiles: bool,
}

/// One list of edges, which its viewer has been found to be allowed.
pub struct Edges<'a> {
    pub list: EdgeList,
    /// The number of the user, group or list whose they are.
    pub of: i64,
    /// What cursors are bound to.
    pub binding: &'a [&'a str],
    /// Users across a block from this one are left out.
    pub seen_by: UserId,
}

/// The same across a block, for an erased user and for one who never was.
pub fn user_not_found() -> Error {
    Code::NotFound.because("user: no such user")
}

impl Feeds {
    pub async fn edges(
        &self,
        Edges { list, of, binding, seen_by }: Edges<'_>,
        paging: Paging<'_>,
    ) -> Result<List<Listed>> {
        let (kind, far_end) = list.kind_and_far_end();
        if paging.with_profiles && far_end != End::User {
            return Err(Code::InvalidParameter.because("expand: this is not a list of users"));
        }
        let after: u64 = paging.cursor.map_or(Ok(0), |cursor| self.signer.open(binding, "cursor", cursor))?;
        let limit = paging.limit;
        let mut found = self
            .node
            .store
            .read(move |db| edges::list(db, list, of, seen_by, after as i64, limit + 1))
            .await?;
        let next =
            (found.len() > limit).then(|| self.signer.sign(binding, &(found[limit - 1].number as u64)));
        found.truncate(limit);
        let mut profiles = self.profiles(paging, found.iter().map(|end| UserId(end.number as u32))).await?;
        let listed = |end: edges::FarEnd| Listed {
            id: end.id,
            role: match kind {
                EdgeKind::Member => Some(Some(Role::of(end.flags))),
                EdgeKind::GroupRequest => Some(None),
                _ => None,
            },
            author_profile: profiles.next(),
        };
        Ok(List { items: found.into_iter().map(listed).collect(), next })
    }

    /// One for each user, or none at all if they were not asked for.
    pub(crate) async fn profiles(
        &self,
        paging: Paging<'_>,
        users: impl Iterator<Item = UserId>,
    ) -> Result<std::vec::IntoIter<Json>> {
        let users: Vec<_> = users.filter(|_| paging.with_profiles).collect();
        let write = |view: &View| {
            let viewer = Viewer::named(view, paging.viewer)?;
            let profile = |user: &UserId| {
                let mut json = Vec::new();
                viewer.write_profile(&mut json, *user).map(|()| json)
            };
            try_all(users.iter().map(profile))
        };
        let written =
            if users.is_empty() { Vec::new() } else { self.node.reading().await?.resolve(write).await? };
        let parse = |json: &Vec<u8>| Json::trusted(serde_json::from_slice(json).expect("a profile is JSON"));
        Ok(written.iter().map(parse).collect::<Vec<_>>().into_iter())
    }
}
