//! The few facts in which some earlier time differs from now. A [`View`] with them gives the answers of that time, from
//! the same code that gives today's.

use fanline_model::{
    AuthorRow, Edge, EdgeKind, End, Flags, Position, Post, PostVersion, Revision, Time, UserId,
};
use fanline_store::tables::{json, read_audience};

use super::{Attempt, EdgeExists, Friends, Item, Relations, View, facts::Facts};

pub struct Past {
    pub now: Time,

    pub(super) facts: Facts,
}

impl Past {
    pub fn at(now: Time) -> Past {
        Past { now, facts: Facts::default() }
    }

    /// Goes back to just before a change, as far as this reader can tell.
    pub fn undo(&mut self, view: &View, reader: UserId, revision: &Revision) -> Attempt<()> {
        match *revision {
            Revision::Departure(_) | Revision::Content | Revision::Act { .. } => {}
            Revision::Post(ref version) | Revision::HiddenPost(ref version) => {
                let (post, mut item) =
                    (version.key.position, item(version, matches!(revision, Revision::HiddenPost(_))));
                if version.has_next_audience
                    && let Some(next) = view.as_of(self).item(post)?
                {
                    item.take_audience_of(next);
                }
                self.facts.items.insert(post, Some(item));
            }
            Revision::User { user, history_days, private, erased } => {
                let row = AuthorRow { history_days, private, erased, ..*view.as_of(self).author(user)? };
                self.facts.authors.insert(user, row);
            }
            Revision::Suspension { user, suspended } => {
                let row = AuthorRow { suspended, ..*view.as_of(self).author(user)? };
                self.facts.authors.insert(user, row);
            }
            Revision::Group(group, visibility) => _ = self.facts.groups.insert(group, Some(visibility)),
            Revision::Edge { edge, flags, is_mutual } => {
                self.undo_edge(view, reader, edge, flags, is_mutual)?
            }
        }
        Ok(())
    }

    fn undo_edge(
        &mut self,
        view: &View,
        reader: UserId,
        edge: Edge,
        flags: Option<Flags>,
        is_mutual: bool,
    ) -> Attempt<()> {
        let is_incoming = edge.kind.rule().ends[0] == End::User && edge.owning_user() != reader;
        if !is_incoming {
            self.relations(view, edge.owner)?.set(edge, flags, Position(0));
        } else if edge.kind == EdgeKind::Block {
            self.relations(view, edge.other)?.set_blocker(edge.owning_user(), flags.is_some(), Position(0));
            self.facts.edges.insert(edge, EdgeExists(flags.is_some()));
        }
        if is_mutual {
            let other = if is_incoming { edge.owning_user() } else { edge.other_user() };
            let now = view.get::<Friends>(&reader)?;
            let friends = self.facts.friends.entry(reader).or_insert_with(|| now.clone());
            let rest = friends.users.iter().copied().filter(|friend| *friend != other);
            friends.users = rest.chain(flags.map(|_| other)).collect();
            friends.users.sort_unstable();
        }
        Ok(())
    }

    fn relations(&mut self, view: &View, owner: i64) -> Attempt<&mut Relations> {
        let now = view.relations(owner)?;
        Ok(self.facts.relations.entry(owner).or_insert_with(|| now.clone()))
    }
}

/// It can be judged, but has nothing to show.
fn item(version: &PostVersion, hidden: bool) -> Item {
    let PostVersion { key, id, author, repost_of, has_text, kind, audience_json, group, topics, .. } =
        version.clone();
    Item::new(Post {
        key,
        author_name: id.clone(),
        id,
        author,
        kind,
        text_json: json(if has_text { "…" } else { "" }),
        data_json: "null".into(),
        edited_at: None,
        audience: read_audience(audience_json.as_deref()),
        repost_of,
        group,
        group_id: None,
        topics,
        mentions_json: None,
        server_data_json: None,
        hidden,
    })
}
