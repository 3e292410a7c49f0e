//! Creating, editing and deleting posts.

use fanline_model::{
    Audience, AudienceSpec, Change, Code, Error, Id, Key, NewPost, Position, Post, PostEdit, Ref, Result,
    UserId,
};

use super::{Transaction, json};
use crate::{
    read,
    sql::{Table, Value, params},
};

const POSTS: Table = Table {
    name: "posts",
    columns: &[
        "position",
        "id",
        "author",
        "created_at",
        "repost_of",
        "fingerprint",
        "kind",
        "audience_json",
        "text_json",
        "data_json",
    ],
};

pub(super) type NewRow = [Value<'static>; 10];

#[derive(Clone, Copy)]
pub(super) enum PostId {
    Free,
    Taken { position: Position, fingerprint: i64 },
    Deleted { author: Option<UserId> },
}

pub enum Created {
    New(Box<Post>),
    /// The same request made this post before.
    Earlier(Position),
}

/// The same for a post that is hidden and for one that never was.
pub fn post_not_found(field: &str) -> Error {
    Code::NotFound.because(format!("{field}: no such post"))
}

impl Transaction<'_> {
    pub(super) fn fetch_post_ids<'n>(&mut self, ids: impl IntoIterator<Item = &'n Id>) -> Result<()> {
        let known = &mut self.post_ids;
        let is_new =
            |id: &&Id| !known.contains_key(*id) && known.insert((*id).clone(), PostId::Free).is_none();
        let unknown: Vec<&Id> = ids.into_iter().filter(is_new).collect();
        if unknown.is_empty() {
            return Ok(());
        }
        let sql = "SELECT id, position, fingerprint FROM posts WHERE id = ANY($1)
                   UNION ALL SELECT id, NULL, author FROM deleted_posts WHERE id = ANY($1)";
        self.db.query(sql, &[Value::ids(unknown)], &mut |row| {
            let state = match row.optional_int(1) {
                Some(position) => PostId::Taken { position: Position(position), fingerprint: row.int(2) },
                None => PostId::Deleted { author: row.optional_int(2).map(|_| row.user(2)) },
            };
            known.insert(row.id(0), state);
        })
    }

    pub(super) fn post_id(&mut self, id: &Id) -> Result<PostId> {
        self.fetch_post_ids([id])?;
        Ok(self.post_ids[id])
    }

    pub(super) fn insert_new_posts(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.unwritten_posts);
        self.db.insert(&POSTS, rows.as_flattened())
    }

    fn post_at(&mut self, position: Position) -> Result<Option<Post>> {
        Ok(read::posts::at(self.sql()?, &[position])?.pop().flatten())
    }

    /// A post whose author has been erased is already gone, as far as anyone can tell.
    pub(super) fn living_post(&mut self, id: &Id) -> Result<Option<Post>> {
        let PostId::Taken { position, .. } = self.post_id(id)? else { return Ok(None) };
        let Some(post) = self.post_at(position)? else { return Ok(None) };
        self.fetch_numbered_users([post.author])?;
        Ok((!self.user(post.author).author.erased).then_some(post))
    }

    pub(super) fn post_to_engage(&mut self, id: &Id) -> Result<Position> {
        match self.post_id(id)? {
            PostId::Taken { position, .. } => Ok(position),
            PostId::Deleted { .. } => Err(Code::IdDeleted.because("post: it was deleted")),
            PostId::Free => Err(post_not_found("post")),
        }
    }

    /// Answers a request whose id has been used before.
    pub fn earlier_post(&mut self, new: &NewPost) -> Result<Option<Position>> {
        let Some(id) = &new.id else { return Ok(None) };
        let name = id.as_str();
        match self.post_id(id)? {
            PostId::Free => Ok(None),
            PostId::Taken { position, fingerprint } if fingerprint == new.fingerprint() => Ok(Some(position)),
            PostId::Taken { .. } => {
                Err(Code::IdConflict.because(format!("id: {name:?} is a post with other content")))
            }
            PostId::Deleted { .. } => {
                Err(Code::IdDeleted.because(format!("id: the post {name:?} was deleted")))
            }
        }
    }

    pub fn create_post(&mut self, new: &NewPost, imported: bool) -> Result<Created> {
        self.find_living_user("author", &new.author)?;
        if let Some(position) = self.earlier_post(new)? {
            return Ok(Created::Earlier(position));
        }
        let repost_of = new.repost_of.as_ref().map(|id| self.original(id)).transpose()?;
        let default = AudienceSpec { to: self.rules.default_audience, ..AudienceSpec::default() };
        let audience = self.audience(new.audience.clone().unwrap_or(default))?;
        let author = self.mention("author", &new.author)?;

        let position = self.next_position();
        let key =
            Key { created_at: new.created_at.unwrap_or(position.time()).min(position.time()), position };
        let rules = self.rules;
        let row = self.user_mut(author);
        let pushed = !imported && rules.pushes(&mut row.standing, key);
        row.author.record_post(key, pushed);
        row.posts += 1;
        self.record(Change::Posted { key, author, pushed, repost_of });

        let post = Post {
            key,
            id: new.id.clone().unwrap_or_else(|| Id::generate(position.0)),
            author,
            author_name: new.author.clone(),
            kind: new.kind().to_owned(),
            text_json: json(new.text()),
            data_json: new.data.as_str().to_owned(),
            edited_at: None,
            audience,
            repost_of,
        };
        let fingerprint = new.fingerprint();
        self.post_ids.insert(post.id.clone(), PostId::Taken { position, fingerprint });
        self.unwritten_posts.push(params![
            position,
            post.id.to_string(),
            author,
            key.created_at,
            repost_of,
            fingerprint,
            post.kind.clone(),
            audience_json(&post.audience),
            post.text_json.clone(),
            post.data_json.clone(),
        ]);
        if !imported {
            self.fresh_posts.push(post.clone());
        }
        Ok(Created::New(Box::new(post)))
    }

    /// What a repost or quote of `id` points at. `IdDeleted` if that is gone.
    fn original(&mut self, id: &Id) -> Result<Position> {
        if matches!(self.post_id(id)?, PostId::Free) {
            return Err(post_not_found("repost_of"));
        }
        let gone = || Code::IdDeleted.because("repost_of: the post was deleted");
        let named = self.living_post(id)?.ok_or_else(gone)?;
        let original = match named.repost_of.filter(|_| named.is_repost()) {
            Some(original) => self.post_at(original)?.ok_or_else(gone)?,
            None => named,
        };
        match original.audience.is_open() {
            true => Ok(original.key.position),
            false => {
                Err(Code::InvalidField.because("repost_of: only a post that is open to all can be reposted"))
            }
        }
    }

    fn audience(&mut self, spec: AudienceSpec) -> Result<Audience> {
        self.fetch_users(spec.only().iter().chain(spec.except()))?;
        let mut numbers = |field, names: &[Id]| {
            let mut users = names.iter().map(|name| self.mention(field, name)).collect::<Result<Vec<_>>>()?;
            users.sort_unstable();
            Ok::<_, Error>(users)
        };
        let (only, except) =
            (numbers("audience.only", spec.only())?, numbers("audience.except", spec.except())?);
        Ok(Audience { spec, only, except })
    }

    /// `actor` is a token's user, or `None` for the key.
    pub fn edit_post(&mut self, id: &Id, edit: &PostEdit, actor: Option<&Id>) -> Result<Position> {
        let mut post = self.living_post(id)?.ok_or_else(|| post_not_found("id"))?;
        check_owner(&post, actor)?;
        let text: String = serde_json::from_str(&post.text_json).expect("stored text is JSON");
        edit.check(&text, &post.data_json)?;
        if let Some(text) = &edit.text {
            if post.repost_of.is_some() && post.is_repost() != text.is_empty() {
                let detail = "text: an edit cannot turn a repost into a quote, or a quote into a repost";
                return Err(Code::InvalidField.because(detail));
            }
            post.text_json = json(text);
        }
        if let Some(spec) = &edit.audience {
            post.audience = self.audience(spec.clone())?;
        }
        let data = edit.data.as_ref().map_or(post.data_json.as_str(), |data| data.as_str());
        let position = post.key.position;
        let edited_at = self.record(Change::Edited { post: position });
        let sql = "UPDATE posts SET text_json = $2, data_json = $3, audience_json = $4, edited_at = $5
                   WHERE position = $1";
        let row = params![position, post.text_json.as_str(), data, audience_json(&post.audience), edited_at];
        self.sql_mut()?.execute(sql, &row)?;
        Ok(position)
    }

    pub fn delete_post(&mut self, id: &Id, actor: Option<&Id>) -> Result<()> {
        if let Some(post) = self.living_post(id)? {
            check_owner(&post, actor)?;
            return self.remove_post(id, Ref { key: post.key, author: post.author }, post.repost_of);
        }
        match (self.post_id(id)?, actor) {
            (PostId::Free, None) => self.bury(id, None),
            (_, None) => Ok(()),
            (PostId::Deleted { author: Some(author) }, Some(actor))
                if self.find_user(actor)? == Some(author) =>
            {
                Ok(())
            }
            _ => Err(post_not_found("id")),
        }
    }

    /// Its reactions and comments, of which there may be millions, are left for later steps.
    pub(super) fn remove_post(&mut self, id: &Id, post: Ref, repost_of: Option<Position>) -> Result<()> {
        let position = params![post.key.position];
        let db = self.sql_mut()?;
        db.execute("DELETE FROM posts WHERE position = $1", &position)?;
        if db.execute("DELETE FROM tallies WHERE post = $1", &position)? > 0 {
            db.execute("INSERT INTO purges VALUES ($1)", &position)?;
        }
        self.user_mut(post.author).posts -= 1;
        self.record(Change::Deleted { key: post.key, author: post.author, repost_of });
        self.bury(id, Some(post.author))
    }

    fn bury(&mut self, id: &Id, author: Option<UserId>) -> Result<()> {
        self.post_ids.insert(id.clone(), PostId::Deleted { author });
        self.sql_mut()?.execute("INSERT INTO deleted_posts VALUES ($1, $2)", &params![id, author]).map(drop)
    }
}

fn check_owner(post: &Post, actor: Option<&Id>) -> Result<()> {
    match actor {
        Some(actor) if *actor != post.author_name => {
            Err(Code::Forbidden.because("id: the post is another user's"))
        }
        _ => Ok(()),
    }
}

fn audience_json(audience: &Audience) -> Option<String> {
    (*audience != Audience::default()).then(|| json(audience))
}
