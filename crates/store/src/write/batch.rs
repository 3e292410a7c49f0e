use fanline_model::{Batch, BatchCounts, BatchReport, Code, Relation, Result};

use super::{Created, Transaction};

/// The posts of a larger batch are an import: nobody is waiting for them, and they are not pushed.
const MOST_POSTS_PUSHED: usize = 100;

impl Transaction<'_> {
    pub fn batch(&mut self, batch: &Batch) -> Result<BatchReport> {
        let Batch { follows, posts, reactions, comments, blocks, mutes } = batch;
        let users = (follows.iter().flat_map(|it| [&it.follower, &it.followee]))
            .chain(posts.iter().map(|it| &it.author))
            .chain(reactions.iter().map(|it| &it.user))
            .chain(comments.iter().map(|it| &it.author))
            .chain(blocks.iter().flat_map(|it| [&it.blocker, &it.blocked]))
            .chain(mutes.iter().flat_map(|it| [&it.muter, &it.muted]));
        self.fetch_users(users)?;
        let post_ids = (posts.iter().flat_map(|it| it.id.iter().chain(&it.repost_of)))
            .chain(reactions.iter().map(|it| &it.post))
            .chain(comments.iter().map(|it| &it.post));
        self.fetch_post_ids(post_ids)?;

        let added = self.follow_all(follows)?;
        let imported = posts.len() > MOST_POSTS_PUSHED;
        Ok(BatchReport {
            follows: BatchCounts { added, skipped: follows.len() as u64 - added, deleted: 0 },
            posts: each("posts", posts, |it| Ok(matches!(self.create_post(it, imported)?, Created::New(_))))?,
            reactions: {
                self.fetch_reactions(reactions.iter().map(|it| (&it.post, &it.user)))?;
                each("reactions", reactions, |it| self.react(&it.post, &it.user, &it.kind, it.created_at))?
            },
            comments: each("comments", comments, |it| {
                Ok(self.comment(&it.post, &it.comment(), it.created_at)?.1)
            })?,
            blocks: each("blocks", blocks, |it| {
                self.shun(Relation::Block, &it.blocker, &it.blocked, it.created_at)
            })?,
            mutes: each("mutes", mutes, |it| self.shun(Relation::Mute, &it.muter, &it.muted, it.created_at))?,
        })
    }
}

fn each<T>(list: &str, items: &[T], mut add: impl FnMut(&T) -> Result<bool>) -> Result<BatchCounts> {
    let mut counts = BatchCounts::default();
    for (index, item) in items.iter().enumerate() {
        match add(item) {
            Ok(added) => counts.count(added),
            Err(error) if error.code == Code::IdDeleted => {
                counts.count(false);
                counts.deleted += 1
            }
            Err(error) => return Err(error.within(list, index)),
        }
    }
    Ok(counts)
}
