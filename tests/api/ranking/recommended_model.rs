//! Walks of `discover` and `for-you` over random histories, compared with the naive model as sets.

use std::collections::BTreeSet;

use super::{
    after,
    model::{get, start},
};
use crate::support::{
    History, Mix, Setup, encode, field,
    history::assert_matches,
    ids,
    model::{Model, Post, Query, holds},
    seeds,
};

/// Quotas so small that a walk has many windows.
const SMALL_WINDOWS: &str = "
    reposted_by_following = 1
    liked_by_following = 1
    liked_by_similar = 2
    interest = 1
    trending = 1
    friends_of_friends = 1
    recent = 1
    [rankings.personal]
    candidates = 8
";

/// One reader's walk.
struct Walk<'a> {
    reader: &'a str,
    is_blended: bool,
    /// The number of posts when it began.
    head: usize,
}

impl Walk<'_> {
    fn followed(&self, model: &Model) -> BTreeSet<String> {
        let home = model.walk(&Query::home(self.reader), None, self.head, None);
        let home = home.iter().map(|entry| entry.post).filter(|_| self.is_blended);
        home.filter(|post| !holds(&model.less, self.reader, &model.original(post).id))
            .map(|post| post.id.clone())
            .collect()
    }

    fn recommended(&self, model: &Model) -> BTreeSet<String> {
        let reader = self.reader;
        let fits = |post: &&Post| {
            model.may_see(reader, post)
                && is_open(model, post)
                && !post.is_repost()
                && post.author != reader
                && !model.follows(reader, &post.author)
                && post.group.as_ref().is_none_or(|group| model.member(reader, group).is_none())
                && !post.topics.iter().any(|topic| holds(&model.followed_topics, reader, topic))
                && !model.shows_muted(reader, post)
                && !holds(&model.seen, reader, &post.id)
                && !holds(&model.less, reader, &post.id)
                && !has_reacted(model, reader, &post.id)
        };
        model.posts[..self.head].iter().filter(fits).map(|post| post.id.clone()).collect()
    }

    /// Whether something that the reader may know of supports the reason.
    fn is_justified(&self, model: &Model, post: &Post, reason: &str) -> bool {
        let reader = self.reader;
        let heeded = |user: &str| {
            !model.is_private(user)
                && !model.is_erased(user)
                && !model.blocked(reader, user)
                && !holds(&model.mutes, reader, user)
        };
        let engagers = |post: &Post| -> BTreeSet<&String> {
            let reactors = model.reactions.iter().filter(|it| it.target == post.id).map(|it| &it.user);
            let commenters =
                model.comments.iter().filter(|it| it.post == post.id && !it.deleted).map(|it| &it.author);
            reactors.chain(commenters).chain(reposters(model, post)).collect()
        };
        let own = || {
            model
                .posts
                .iter()
                .filter(|own| engagers(own).iter().any(|user| *user == reader))
                .map(|own| model.original(own))
        };
        let mut others = engagers(post).into_iter().filter(|user| heeded(user));
        match reason {
            "liked_by_following" => {
                others.any(|user| model.follows(reader, user) && has_reacted(model, user, &post.id))
            }
            "reposted_by_following" => {
                reposters(model, post).any(|user| heeded(user) && model.follows(reader, user))
            }
            "liked_by_similar" => {
                others.any(|user| own().any(|own| is_open(model, own) && engagers(own).contains(user)))
            }
            "interest" => own().any(|own| own.topics.iter().any(|topic| post.topics.contains(topic))),
            "trending" => others.next().is_some(),
            "friends_of_friends" => model
                .follows
                .iter()
                .any(|(user, other)| *other == post.author && heeded(user) && model.follows(reader, user)),
            _ => reason == "recent" || reason == "following",
        }
    }
}

fn is_open(model: &Model, post: &Post) -> bool {
    post.audience["to"] == "public" && !model.is_in_private(post)
}

fn has_reacted(model: &Model, user: &str, post: &str) -> bool {
    model.reactions.iter().any(|reaction| reaction.user == user && reaction.target == post)
}

fn reposters<'m>(model: &'m Model, post: &Post) -> impl Iterator<Item = &'m String> + use<'m> {
    let original = Some(post.commit);
    model
        .posts
        .iter()
        .filter(move |it| it.repost_of == original && it.is_repost() && !it.deleted)
        .map(|it| &it.author)
}

#[tokio::test]
async fn a_walk_gives_each_post_that_the_model_follows_or_may_recommend_once_and_for_a_true_reason() {
    let mut reasons = BTreeSet::new();
    for seed in seeds(3) {
        let nodes = start(&Setup::new(), if seed % 3 == 2 { "" } else { SMALL_WINDOWS }).await;
        let mix = if seed % 3 == 1 { Mix::Erasure } else { Mix::Communities };
        let mut history = History::new(seed, mix, nodes.iter().map(|node| node.client.clone()));
        for _ in 0..4 {
            for _ in 0..60 {
                history.write().await;
            }
            for reader in history.users.clone() {
                for is_blended in [false, true] {
                    let walk = Walk { reader: &reader, is_blended, head: history.model.posts.len() };
                    let shown = check(&mut history, &walk, &mut reasons).await;
                    let model = &history.model;
                    let is_plain = |post: &Post| model.may_see(&reader, post) && !post.is_repost();
                    if let Some(post) =
                        shown.iter().find(|id| is_plain(model.post(id)) && !model.is_erased(&reader))
                    {
                        nodes[0].relate(&reader, "less", post).await;
                        history.model.less.push((reader.clone(), post.clone()));
                    }
                }
            }
        }
    }
    assert!(reasons.len() >= 6, "the histories had only {reasons:?}");
}

/// Half of the walks have writes between their pages. Gives the posts shown.
async fn check(history: &mut History, walk: &Walk<'_>, reasons: &mut BTreeSet<String>) -> Vec<String> {
    let (limit, is_busy) = (history.one_of(&[1, 3, 8]), history.chance(50));
    let feed = match walk.is_blended {
        true => format!("for-you?recommended={}&", history.one_of(&[0.1, 0.3, 0.8])),
        false => "discover?".into(),
    };
    let path = format!("/v1/users/{}/{feed}limit={limit}", encode(walk.reader));
    // The posts that have been in one part all along.
    let mut owed = [walk.followed(&history.model), walk.recommended(&history.model)];
    // A post that is given another time or other topics meanwhile has a new place, which the walk may have passed or not.
    let (mut shown, mut moved, mut next) = (Vec::<String>::new(), BTreeSet::new(), path.clone());
    while !history.model.is_erased(walk.reader) {
        if history.chance(15) {
            get(history, &next).await;
        }
        let (page, model) = (get(history, &next).await.is(200), &history.model);
        let allowed = [walk.followed(model), walk.recommended(model)];
        for (owed, allowed) in owed.iter_mut().zip(&allowed) {
            owed.retain(|id| allowed.contains(id) && !moved.contains(id));
        }
        // `for-you` does not recommend what a followed repost may show.
        let in_home = |id: &String| {
            model.posts.iter().any(|post| {
                post.is_repost() && model.original(post).id == *id && allowed[0].contains(&post.id)
            })
        };
        owed[1].retain(|id| !in_home(id));
        for ((id, reason), item) in
            ids(&page).into_iter().zip(field(&page, "reason")).zip(page["items"].as_array().unwrap())
        {
            let post = model.post(&id);
            assert!(
                allowed[usize::from(reason != "following")].contains(&id),
                "{item} came as {reason}: {post:?}"
            );
            assert!(!shown.contains(&id) || moved.contains(&id), "{id} again after {shown:?}");
            assert!(is_busy || walk.is_justified(model, post, &reason), "nothing makes {id} {reason}");
            let mut item = item.clone();
            item.as_object_mut().unwrap().remove("reason");
            assert_matches(&item, &model.item(walk.reader, post, &[]));
            shown.push(id);
            reasons.insert(reason);
        }
        if page["next"].is_null() {
            let skipped: Vec<_> = owed.iter().flatten().filter(|id| !shown.contains(id)).collect();
            assert!(skipped.is_empty(), "{path} skipped {skipped:?}");
            break;
        }
        assert_eq!(ids(&page).len(), limit, "a short page");
        next = after(&path, &page);
        if is_busy {
            let op = history.random_op();
            let topics: Vec<_> =
                history.model.posts.iter().map(|post| (post.topics.clone(), post.key())).collect();
            history.perform(vec![op]).await;
            let posts = history.model.posts.iter().zip(topics);
            moved.extend(
                posts
                    .filter(|(post, was)| (post.topics.clone(), post.key()) != *was)
                    .map(|(post, _)| post.id.clone()),
            );
        }
    }
    shown
}
