//! What is said to a source of the operator's, and what it must answer.

use anyhow::Context;
use fanline_model::{Id, Position, Result};
use serde::Deserialize;
use serde_json::json;

use super::search::Search;
use crate::{
    feed::viewer::Viewer,
    node::try_all,
    rank::service::{Request, Service},
};

const ENGAGED_SENT: usize = 50;
const MOST_ASKED_FOR: usize = 1_000;

#[derive(Deserialize)]
struct Answer {
    candidates: Vec<Offer>,
}

#[derive(Deserialize)]
pub struct Offer {
    id: String,
    score: Option<f32>,
}

/// The ids of the public posts that the reader engaged with last.
pub async fn engaged(search: Search<'_>) -> Result<Vec<Id>> {
    let posts = search.signals.taste.public_posts.iter().take(ENGAGED_SENT);
    let ids =
        |viewer: &Viewer| try_all(posts.clone().map(|post| Ok(viewer.item(*post)?.map(|item| item.id()))));
    Ok(search.recall.look(ids).await?.into_iter().flatten().collect())
}

/// `None` if the source failed.
pub async fn ask(source: &Service, search: Search<'_>, engaged: &[Id], quota: usize) -> Option<Vec<Offer>> {
    let limit = (2 * quota + search.taken.len()).min(MOST_ASKED_FOR);
    let request = || {
        let body = json!({"reader": search.recall.reader.name, "engaged": engaged, "limit": limit});
        Ok(Request { body: serde_json::to_vec(&body)?, is_oversized: false })
    };
    let read = |answer: &[u8]| {
        let answer: Answer =
            serde_json::from_slice(answer).context(r#"expected {"candidates": [{"id": "..."}]}"#)?;
        Ok(answer.candidates.into_iter().take(MOST_ASKED_FOR).collect())
    };
    source.call(request, read).await
}

/// The first `quota` offers that may be recommended, each with its similarity.
pub async fn judge(search: Search<'_>, offers: Vec<Offer>, quota: usize) -> Result<Vec<(Position, f32)>> {
    let by_place = |place: usize| 5.0 / (10.0 + place as f32);
    let offers = offers.into_iter().enumerate().filter_map(|(place, Offer { id, score })| {
        Some((Id::try_from(id).ok()?, score.map_or(by_place(place), |score| score.clamp(0.0, 1.0))))
    });
    let offers: Vec<_> = offers.collect();
    let find = |viewer: &Viewer| {
        try_all(offers.iter().map(|(id, _)| viewer.view.get::<Option<Position>>(id).copied()))
    };
    let (posts, mut scores) = (search.recall.look(find).await?, foldhash::HashMap::default());
    let mut distinct = Vec::new();
    for (post, (_, score)) in posts.into_iter().zip(&offers) {
        if let Some(post) = post.filter(|post| !scores.contains_key(post)) {
            scores.insert(post, *score);
            distinct.push(post);
        }
    }
    let fitting = search.first_fit(|| distinct.iter().copied(), quota).await?;
    Ok(fitting.into_iter().map(|post| (post, scores[&post])).collect())
}
