//! The newest posts on the topics that the reader engages with most.

use fanline_model::{Filing, Position, Result, Source};

use super::search::{Search, heaviest_first};
use crate::{feed::sources::Sources, node::Link};

const TOPICS_ASKED: usize = 8;
const POSTS_LOOKED_AT: usize = 256;

pub async fn find(search: Search<'_>, quota: usize) -> Result<Vec<Position>> {
    search
        .gather(|basket| {
            // A followed topic's posts are in the home feed.
            let followed = Sources::home(basket.viewer).topics;
            let interests = search.signals.taste.interests();
            let interests = interests.filter(|(topic, _)| Link::find(followed, *topic).is_none());
            let topics: Vec<_> = heaviest_first(interests).take(TOPICS_ASKED).collect();
            // The strongest interest goes last, and takes what the others leave.
            for (stronger, topic) in topics.into_iter().enumerate().rev() {
                let wanted = (quota - basket.found) / (stronger + 1);
                basket.take_newest(Source::Filed(Filing::open_topic(topic)), wanted, POSTS_LOOKED_AT);
            }
            Ok(())
        })
        .await
}
