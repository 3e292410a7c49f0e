//! Reacting and commenting, which a user may do only to what they may see.

use fanline_model::{Code, CommentEdit, Error, Id, NewComment, Result};
use fanline_store::{
    read::{
        comments::{FoundComment, Showing},
        sight::Extent,
    },
    write::{Decision, Stop, Transaction, comment_not_found},
};

use super::{Engine, Target};
use crate::{
    feed::{
        conversation::{Comment, CommentOrder, ListedComment, Reaction, Subject},
        lists::{List, Paging},
    },
    node::CommentFields,
};

impl Engine {
    /// A retry is answered as usual, even if the user no longer sees the post.
    pub async fn react(&self, target: Target, kind: Id, user: Id) -> Result<()> {
        let (needs, name) = (vec![("id", target.clone())], user.clone());
        let react = move |transaction: &mut Transaction, refusal: Option<&Error>| match refusal {
            None => transaction.react(&target, &user, &kind, None).map(drop),
            Some(_) if transaction.has_reaction(&target, &user, &kind)? => Ok(()),
            Some(refusal) => Err(refusal.clone().into()),
        };
        self.write_if_seen(&name, needs, react).await
    }

    /// A user can take a reaction back from what they no longer see.
    pub async fn unreact(&self, target: Target, kind: Id, user: Id) -> Result<()> {
        let (reacted, name) = (target.clone(), user.clone());
        if !self.store.write(move |transaction| transaction.unreact(&reacted, &name, &kind)).await? {
            self.feeds.subject("id", &target, Some(&user), Showing::Whole).await?;
        }
        Ok(())
    }

    /// Gives the comment, and whether it is new. A retry is answered as usual, even if its author no longer sees the post.
    pub async fn create_comment(
        &self,
        post: Id,
        new: NewComment,
        actor: Option<Id>,
    ) -> Result<(ListedComment, bool)> {
        new.check()?;
        let parent = new.reply_to.clone().map(|parent| ("reply_to", Target::Comment(parent)));
        let needs = [("id", Target::Post(post.clone()))].into_iter().chain(parent).collect();
        let (author, reply_to, post_id) = (new.author.clone(), new.reply_to.clone(), post.clone());
        let comment = move |transaction: &mut Transaction, refusal: Option<&Error>| match refusal {
            None => transaction.comment(&post, &new, None, actor.as_ref()),
            Some(refusal) => match transaction.earlier_comment(&post, &new) {
                Ok(Some(earlier)) => Ok((earlier, false)),
                Err(Stop::Missing) => Err(Stop::Missing),
                Ok(None) | Err(Stop::Refused(_)) => Err(refusal.clone().into()),
            },
        };
        let (row, is_new) = self.write_if_seen(&author, needs, comment).await?;
        if !is_new && let Ok(with_counts) = self.comment(&row.id, Some(&author), false).await {
            return Ok((with_counts, false));
        }
        let fields =
            CommentFields::of(FoundComment { row, author: Some(author), reply_to, post: Some(post_id) });
        Ok((
            ListedComment::Whole(Box::new(Comment::new(fields.expect("it has an author and a post")))),
            is_new,
        ))
    }

    /// `actor` is a token's user, or `None` for the key.
    pub async fn edit_comment(
        &self,
        id: &Id,
        edit: CommentEdit,
        actor: Option<&Id>,
    ) -> Result<ListedComment> {
        let (sight, found) = self.feeds.fetch_comment(id, actor).await?;
        check_may_add("id", sight.extent)?;
        if actor.is_some() && found.author.as_ref() != actor {
            return Err(Code::Forbidden.because("id: the comment is another user's"));
        }
        let (comment, by) = (id.clone(), actor.cloned());
        self.store.write(move |transaction| transaction.edit_comment(&comment, &edit, by.as_ref())).await?;
        self.comment(id, actor, false).await
    }

    pub async fn delete_comment(&self, id: &Id, actor: Option<&Id>) -> Result<()> {
        let (comment, by) = (id.clone(), actor.cloned());
        let outcome =
            self.store.write(move |transaction| transaction.delete_comment(&comment, by.as_ref())).await;
        // A 403 would tell a user that a comment which they may not see exists.
        if outcome.as_ref().is_err_and(|error| error.code == Code::Forbidden)
            && refusal(self.feeds.subject("id", &Target::Comment(id.clone()), actor, Showing::Whole).await)?
                .is_some()
        {
            return Err(comment_not_found("id"));
        }
        outcome
    }

    pub async fn comment(&self, id: &Id, viewer: Option<&Id>, with_profiles: bool) -> Result<ListedComment> {
        self.feeds.comment(id, Paging { limit: 1, cursor: None, viewer, with_profiles }).await
    }

    pub async fn reactions(&self, target: &Target, paging: Paging<'_>) -> Result<List<Reaction>> {
        self.feeds.reactions(target, paging).await
    }

    /// A post's comments, or a comment's replies.
    pub async fn comments(
        &self,
        target: &Target,
        top_level: bool,
        order: CommentOrder,
        paging: Paging<'_>,
    ) -> Result<List<ListedComment>> {
        self.feeds.comments(target, top_level, order, paging).await
    }

    /// `write` is given the refusal if the user may not add to one of `needs`, each of which comes with the field that
    /// named it.
    async fn write_if_seen<T: Send + 'static>(
        &self,
        user: &Id,
        needs: Vec<(&'static str, Target)>,
        write: impl Fn(&mut Transaction, Option<&Error>) -> Decision<T> + Clone + Send + 'static,
    ) -> Result<T> {
        let (name, targets, write_now) = (user.clone(), needs.clone(), write.clone());
        let if_plain = move |transaction: &mut Transaction| {
            let answers: Vec<_> =
                targets.iter().map(|(_, target)| transaction.plainly_sees(&name, target)).collect();
            match answers.into_iter().collect::<Decision<Vec<_>>>() {
                Ok(answers) if answers.contains(&false) => Ok(None),
                Ok(_) => write_now(transaction, None).map(Some),
                // Trying the write finds the rest of what the same load should fetch. It is undone.
                Err(stop) => {
                    let _ = write_now(transaction, None);
                    Err(stop)
                }
            }
        };
        if let Some(outcome) = self.store.write(if_plain).await? {
            return Ok(outcome);
        }
        let mut refused = None;
        for (field, target) in &needs {
            if refused.is_none() {
                refused = refusal(self.open_subject(field, target, Some(user)).await)?;
            }
        }
        self.store.write(move |transaction| write(transaction, refused.as_ref())).await
    }

    /// What the user may see and add to.
    async fn open_subject(&self, field: &str, target: &Target, user: Option<&Id>) -> Result<Subject> {
        let subject = self.feeds.subject(field, target, user, Showing::Whole).await?;
        check_may_add(field, subject.sight.extent).map(|()| subject)
    }
}

fn check_may_add(field: &str, extent: Extent) -> Result<()> {
    match extent {
        Extent::Own => {
            Err(Code::Forbidden
                .because(format!("{field}: the user is no longer in the post's private group")))
        }
        Extent::Whole | Extent::Circle => Ok(()),
    }
}

/// Tells a refusal from a failure.
pub(super) fn refusal<T>(outcome: Result<T>) -> Result<Option<Error>> {
    match outcome {
        Err(error) if !error.is_refusal() => Err(error),
        outcome => Ok(outcome.err()),
    }
}
