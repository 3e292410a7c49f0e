//! All that is stored of one user, as JSON Lines. Each piece is a short read of its own, so a slow client holds no
//! connection and no snapshot.

use std::sync::Arc;

use fanline_model::{Code, Id, Result, UserId};
use fanline_store::{
    read::export::{self, Place},
    tables::json,
};
use futures_util::{Stream, stream};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Engine;
use crate::feed::{lists::user_not_found, notifications::NotificationsRequest};

const NOTIFICATIONS_AT_ONCE: usize = 50;

/// The next piece.
enum Step {
    Profile,
    Rows(Place),
    /// With the cursor of their list.
    Notifications(Option<String>),
    End,
}

#[derive(Deserialize)]
struct Page {
    items: Vec<Box<RawValue>>,
    next: Option<String>,
}

impl Engine {
    /// A failure can only break the stream off, before its `end` line.
    pub async fn export_user(
        self: Arc<Self>,
        name: Id,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
        let user = self.living_user(&name).await?.ok_or_else(user_not_found)?;
        Ok(stream::try_unfold(Some(Step::Profile), move |step| {
            let (engine, name) = (self.clone(), name.clone());
            async move {
                match step {
                    Some(step) => engine.export_step(&name, user, step).await.map(Some),
                    None => Ok(None),
                }
            }
        }))
    }

    async fn export_step(&self, name: &Id, user: UserId, step: Step) -> Result<(Vec<u8>, Option<Step>)> {
        Ok(match step {
            Step::Profile => {
                let (profile, settings) =
                    (self.user(name, None).await?, self.notification_settings(name).await?);
                let lines = [line("user", &profile), line("notification_settings", &settings)];
                (lines.concat(), Some(Step::Rows(Place::default())))
            }
            Step::Rows(place) => {
                let (lines, next) = self.store.read(move |db| export::next(db, user, place.clone())).await?;
                (lines, Some(next.map_or(Step::Notifications(None), Step::Rows)))
            }
            // As the list shows them, since the stored ones would tell of acts that the user may not see.
            Step::Notifications(cursor) => {
                let request = NotificationsRequest {
                    user: name,
                    limit: NOTIFICATIONS_AT_ONCE,
                    cursor: cursor.as_deref(),
                    since: None,
                    kinds: None,
                    expand: Default::default(),
                };
                let Page { items, next } = serde_json::from_slice(&self.notifications(request).await?)
                    .map_err(|error| Code::Internal.because(format!("a page is malformed: {error}")))?;
                let lines = items.iter().flat_map(|item| line("notification", item)).collect();
                (lines, Some(if next.is_some() { Step::Notifications(next) } else { Step::End }))
            }
            // An erasure that began meanwhile may have taken rows away.
            Step::End => {
                self.living_user(name).await?.ok_or_else(user_not_found)?;
                (b"{\"type\":\"end\"}\n".to_vec(), None)
            }
        })
    }
}

/// `object` must have a field.
fn line(kind: &str, object: &impl Serialize) -> Vec<u8> {
    format!("{{\"type\":\"{kind}\",{}\n", &json(object)[1..]).into_bytes()
}
