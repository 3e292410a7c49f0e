//! The calls that most tests make. Each panics unless it succeeds.

use serde_json::{Value, json};

use super::{Client, encode};

/// One string field of each item of a page, or of a list of items.
#[track_caller]
pub fn field(items: &Value, name: &str) -> Vec<String> {
    let list = items.get("items").unwrap_or(items).as_array();
    let list = list.unwrap_or_else(|| panic!("no items in {items}"));
    list.iter().map(|item| item[name].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
pub fn ids(items: &Value) -> Vec<String> {
    field(items, "id")
}

impl Client {
    /// `relation` is `following`, `blocks` or `mutes`.
    pub async fn relate(&self, user: &str, relation: &str, other: &str) {
        self.put(&format!("/v1/users/{}/{relation}/{}", encode(user), encode(other))).await.is(204);
    }

    pub async fn unrelate(&self, user: &str, relation: &str, other: &str) {
        self.delete(&format!("/v1/users/{}/{relation}/{}", encode(user), encode(other))).await.is(204);
    }

    pub async fn follow(&self, user: &str, other: &str) {
        self.relate(user, "following", other).await;
    }

    pub async fn unfollow(&self, user: &str, other: &str) {
        self.unrelate(user, "following", other).await;
    }

    pub async fn befriend(&self, user: &str, other: &str) {
        self.follow(user, other).await;
        self.follow(other, user).await;
    }

    pub async fn publish(&self, author: &str, id: &str) -> Value {
        self.publish_with(author, id, json!({"text": format!("text of {id}")})).await
    }

    pub async fn publish_with(&self, author: &str, id: &str, mut fields: Value) -> Value {
        fields["author"] = author.into();
        fields["id"] = id.into();
        self.post("/v1/posts", fields).await.is(201)
    }

    pub async fn repost(&self, author: &str, id: &str, original: &str) -> Value {
        self.publish_with(author, id, json!({"repost_of": original})).await
    }

    pub async fn delete_post(&self, id: &str) {
        self.delete(&format!("/v1/posts/{}", encode(id))).await.is(204);
    }

    pub async fn react(&self, post: &str, kind: &str, user: &str) {
        self.put(&format!("/v1/posts/{}/reactions/{kind}/{}", encode(post), encode(user))).await.is(204);
    }

    pub async fn comment(&self, post: &str, author: &str, id: &str) -> Value {
        let comment = json!({"id": id, "author": author, "text": format!("text of {id}")});
        self.post(&format!("/v1/posts/{}/comments", encode(post)), comment).await.is(201)
    }

    /// Sends one list of a batch, such as `posts`, in as many requests as it needs.
    pub async fn batch(&self, list: &str, items: impl IntoIterator<Item = Value>) {
        for part in items.into_iter().collect::<Vec<_>>().chunks(10_000) {
            self.post("/v1/batch", json!({list: part})).await.is(200);
        }
    }

    pub async fn user(&self, user: &str) -> Value {
        self.get(&format!("/v1/users/{}", encode(user))).await.is(200)
    }

    /// One page of a home feed. `query` is like `limit=2&kinds=photo`.
    pub async fn page(&self, reader: &str, query: &str) -> Value {
        self.get(&format!("/v1/users/{}/feed?{query}", encode(reader))).await.is(200)
    }

    /// The ids in a whole home feed.
    pub async fn feed(&self, reader: &str) -> Vec<String> {
        self.feed_with(reader, "limit=20").await
    }

    pub async fn feed_with(&self, reader: &str, query: &str) -> Vec<String> {
        ids(&self.walk(&format!("/v1/users/{}/feed?{query}", encode(reader))).await)
    }

    /// The items of every page of any list, as one array.
    pub async fn walk(&self, path: &str) -> Value {
        let pages = self.pages(path).await;
        pages.iter().flat_map(|page| page["items"].as_array().unwrap().clone()).collect()
    }

    pub async fn pages(&self, path: &str) -> Vec<Value> {
        let mut pages = vec![self.get(path).await.is(200)];
        let joint = if path.contains('?') { '&' } else { '?' };
        while let Some(next) = pages.last().unwrap()["next"].as_str() {
            assert!(pages.len() < 10_000, "{path} never ends");
            pages.push(self.get(&format!("{path}{joint}cursor={}", encode(next))).await.is(200));
        }
        pages
    }
}
