//! Tells a server what a trial lets it know, as if that history had just ended.

use anyhow::{Context, Result};
use fanline_model::{BatchComment, BatchReaction, NewPost, Time, limits};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{Engagement, Trial};
use crate::bench::Api;

const COMMENT: &str = "comment";
const ITEMS_AT_ONCE: usize = 20_000;

/// `reactions` are the kinds that the server takes. An engagement with no kind gets the first.
pub async fn load(api: &Api, trial: &Trial, reactions: &[String]) -> Result<()> {
    let known = &trial.known;
    let gap = trial.end.map_or(0, |end| Time::now().0 - end.0);
    let moved = |time: Option<Time>| time.map(|time| Time(time.0 + gap));
    let (mut likes, mut comments) = (Vec::new(), Vec::new());
    for engagement in &known.engagements {
        let (post, user, created_at) =
            (engagement.post.clone(), engagement.user.clone(), moved(engagement.time));
        match reaction_kind(engagement, reactions)? {
            Some(kind) => likes.push(BatchReaction { post, user, kind: kind.into(), created_at }),
            None => comments
                .push(BatchComment { created_at, ..BatchComment::new(post, user, "A comment".into()) }),
        }
    }
    // A node learns from engagements in the order in which they come.
    likes.sort_by_key(|like| like.created_at);
    comments.sort_by_key(|comment| comment.created_at);
    send(api, "follows", &known.follows).await?;
    let posts = known.posts.iter().map(|post| NewPost { created_at: moved(post.created_at), ..post.clone() });
    send(api, "posts", posts).await?;
    send(api, "reactions", likes).await?;
    send(api, "comments", comments).await
}

/// `None` for a comment.
fn reaction_kind<'a>(engagement: &Engagement, reactions: &'a [String]) -> Result<Option<&'a str>> {
    let Some(kind) = &engagement.kind else {
        return Ok(Some(reactions.first().context("the server takes no reactions")?));
    };
    match reactions.iter().find(|known| known.eq_ignore_ascii_case(kind)) {
        Some(known) => Ok(Some(known)),
        None if kind.eq_ignore_ascii_case(COMMENT) => Ok(None),
        None => anyhow::bail!(
            "line {}: the kind {kind:.64?} is not {COMMENT} or one of {}; choose rows with --where, \
             count every row as a like with --ignore, or list the kind in the config file's reactions",
            engagement.line,
            reactions.join(", ")
        ),
    }
}

async fn send(api: &Api, list: &str, items: impl IntoIterator<Item = impl Serialize>) -> Result<()> {
    let mut items = items.into_iter().peekable();
    while items.peek().is_some() {
        let (mut batch, mut bytes) = (Vec::<Box<RawValue>>::new(), 0);
        while batch.len() < ITEMS_AT_ONCE
            && bytes < limits::BATCH_BYTES / 2
            && let Some(item) = items.next()
        {
            let item = to_raw_value(&item)?;
            bytes += item.get().len();
            batch.push(item);
        }
        let body = std::collections::BTreeMap::from([(list, batch)]);
        api.post("/v1/batch?import=true", &body)
            .await
            .with_context(|| format!("the server refused the {list}"))?;
    }
    Ok(())
}
