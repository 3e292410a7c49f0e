//! Favours questions, friends and conversations, and drops what the application has flagged as spam.

use axum::{Json, Router, extract::DefaultBodyLimit, routing::post};
use serde::Deserialize;
use serde_json::{Value, json};

/// It also names the `reader`, for a model that knows something of them.
#[derive(Deserialize)]
struct Batch {
    candidates: Vec<Candidate>,
}

#[derive(Deserialize)]
struct Candidate {
    text: String,
    data: Value,
    features: Features,
}

#[derive(Deserialize)]
struct Features {
    age_hours: f64,
    comments: f64,
    is_friend: f64,
}

pub fn router() -> Router {
    let answer = async |Json(batch): Json<Batch>| {
        Json(json!({"scores": batch.candidates.iter().map(score).collect::<Vec<_>>()}))
    };
    // A batch holds some hundreds of whole posts.
    Router::new().route("/score", post(answer)).layer(DefaultBodyLimit::max(64 << 20))
}

/// Higher comes first, and `None` drops the post.
fn score(post: &Candidate) -> Option<f64> {
    let Features { age_hours, comments, is_friend } = post.features;
    let question = if post.text.trim_end().ends_with('?') { 3.0 } else { 0.0 };
    (post.data["spam"] != true).then(|| question + is_friend + comments.ln_1p() - age_hours / 6.0)
}
