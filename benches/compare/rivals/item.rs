//! Fanline's items and pages, as the rivals write them.

use std::io::Write;

use fanline_model::Time;

pub const PAGE_ITEMS: usize = 20;

pub struct Post {
    pub key: i64,
    pub id: String,
    pub author: i64,
    pub text: String,
}

impl Post {
    /// Takes the columns `key, id, author, text`.
    pub fn from_row(row: &tokio_postgres::Row) -> Post {
        Post { key: row.get(0), id: row.get(1), author: row.get(2), text: row.get(3) }
    }

    /// The part of the item that is the same for every reader and never changes.
    pub fn body(&self) -> Vec<u8> {
        let mut json = Vec::with_capacity(400);
        json.extend(br#"{"id":"#);
        let _ = serde_json::to_writer(&mut json, &self.id);
        let _ = write!(json, r#","author":"{}","kind":"post","text":"#, self.author);
        let _ = serde_json::to_writer(&mut json, &self.text);
        let _ = write!(json, r#","data":null,"created_at":"{}","edited_at":null,"#, Time(self.key));
        json.extend(br#""group":null,"topics":[],"mentions":[],"server_data":null,"#);
        json.extend(br#""audience":{"to":"public"},"repost_of":null"#);
        json
    }

    pub fn item(&self) -> Vec<u8> {
        let mut json = self.body();
        close_item(&mut json, 0, false);
        json
    }
}

fn close_item(json: &mut Vec<u8>, likes: i64, liked: bool) {
    json.extend(br#","reactions":{"#);
    if likes > 0 {
        let _ = write!(json, r#""like":{likes}"#);
    }
    json.extend(br#"},"comments":0,"reposts":0,"own_repost":null,"own_reactions":["#);
    json.extend_from_slice(if liked { br#""like"]}"# } else { b"]}" });
}

pub struct Page {
    json: Vec<u8>,
    last_key: Option<i64>,
    has_more: bool,
}

impl Page {
    pub fn new(has_more: bool) -> Page {
        let mut json = Vec::with_capacity(8 << 10);
        json.extend(br#"{"items":["#);
        Page { json, last_key: None, has_more }
    }

    pub fn add(&mut self, key: i64, body: &[u8], likes: i64, liked: bool) {
        if self.last_key.replace(key).is_some() {
            self.json.push(b',');
        }
        self.json.extend_from_slice(body);
        close_item(&mut self.json, likes, liked);
    }

    pub fn finish(mut self) -> Vec<u8> {
        let _ = match self.last_key.filter(|_| self.has_more) {
            Some(key) => write!(self.json, r#"],"next":"{key}","head":"{}"}}"#, Time::now().0),
            None => write!(self.json, r#"],"next":null,"head":"{}"}}"#, Time::now().0),
        };
        self.json
    }
}
