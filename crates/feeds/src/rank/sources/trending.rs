//! The posts with the most recent engagement, counting only that of users whom the reader heeds.

use fanline_model::{Position, Result};

use super::{Recall, pulse::Pulse, search::is_heeded};
use crate::node::try_all;

pub async fn find(recall: Recall<'_>, pulse: &Pulse, quota: usize) -> Result<Vec<Position>> {
    let heats = recall.look(|viewer| {
        let posts = pulse.votes.chunk_by(|a, b| a.post == b.post).map(|votes| {
            let weights = try_all(
                votes.iter().map(|vote| Ok(if is_heeded(viewer, vote.user)? { vote.weight } else { 0.0 })),
            )?;
            Ok((weights.into_iter().sum::<f32>(), votes[0].post))
        });
        try_all(posts)
    });
    let mut heats = heats.await?;
    heats.retain(|(heat, _)| *heat > 0.0);
    heats.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    recall.first_fit(&heats.iter().map(|(_, post)| *post).collect::<Vec<_>>(), quota).await
}
