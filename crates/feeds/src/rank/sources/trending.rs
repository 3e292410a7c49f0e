//! The posts with the most recent engagement, counting only that of users whom the reader heeds.

use fanline_model::{Position, Result};

use super::{Recall, pulse::Pulse, search::is_heeded};

pub async fn find(recall: Recall<'_>, pulse: &Pulse, quota: usize) -> Result<Vec<Position>> {
    let heats = recall.look(|viewer| {
        let posts = pulse.votes.chunk_by(|a, b| a.post == b.post).map(|votes| {
            let heeded = votes.iter().filter(|vote| is_heeded(viewer, vote.user));
            (heeded.map(|vote| vote.weight).sum::<f32>(), votes[0].post)
        });
        Ok(posts.filter(|(heat, _)| *heat > 0.0).collect::<Vec<_>>())
    });
    let mut heats = heats.await?;
    heats.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    recall.first_fit(&heats.iter().map(|(_, post)| *post).collect::<Vec<_>>(), quota).await
}
