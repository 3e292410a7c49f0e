//! A user's muted words.

use fanline_model::{Id, Result, Time, Topic};
use fanline_store::read::muted_words;
use serde::Serialize;
use utoipa::ToSchema;

use super::Engine;
use crate::feed::lists::{List, Paging};

#[derive(Serialize, ToSchema)]
pub struct MutedWord {
    /// The word, in the one spelling that stands for all of its letter cases.
    id: Id,
    #[schema(required = true)]
    until: Option<Time>,
}

impl Engine {
    pub async fn mute_word(&self, user: Id, word: Topic, until: Option<Time>) -> Result<()> {
        self.store.write(move |transaction| transaction.mute_word(&user, &word, until)).await.map(drop)
    }

    pub async fn unmute_word(&self, user: Id, word: Topic) -> Result<()> {
        self.store.write(move |transaction| transaction.unmute_word(&user, &word)).await
    }

    /// In the order of their bytes.
    pub async fn muted_words(
        &self,
        owner: &Id,
        Paging { limit, cursor, .. }: Paging<'_>,
    ) -> Result<List<MutedWord>> {
        let (signer, binding) = (&self.feeds.signer, ["muted words", owner]);
        let after: Option<Id> = cursor.map(|cursor| signer.open(&binding, "cursor", cursor)).transpose()?;
        let user = self.living_user(owner).await?;
        let rows =
            self.store.read(move |db| muted_words::of(db, user.as_slice(), Time::now())).await?.concat();
        let due = rows.into_iter().filter(|row| row.label > after);
        let mut items =
            Vec::from_iter(due.filter_map(|row| Some(MutedWord { id: row.label?, until: row.expires_at })));
        items.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        let next = (items.len() > limit).then(|| signer.sign(&binding, &items[limit - 1].id));
        items.truncate(limit);
        Ok(List { items, next })
    }
}
