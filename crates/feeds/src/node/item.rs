//! A post as a node keeps it: serialised once, so that a page is made by copying.

use std::{io::Write, sync::Arc};

use fanline_model::{Audience, Id, Key, Position, Post, Tallies, UserId};

use super::shelf::HeapBytes;

#[derive(Clone, Debug)]
pub struct Item {
    pub key: Key,
    pub author: UserId,
    /// An object without its closing brace: the post's own fields, then everyone's counts.
    json: Arc<[u8]>,
    counts_at: u32,
    tallies: Option<Arc<Tallies>>,
    /// `None` for a plain public post, which most are.
    unusual: Option<Arc<Unusual>>,
}

#[derive(Debug)]
struct Unusual {
    kind: Box<str>,
    audience: Audience,
    repost_of: Option<Position>,
    is_repost: bool,
}

/// An item's own fields, for the few callers that need more than its bytes.
#[derive(serde::Deserialize)]
pub struct Fields {
    pub id: Id,
    pub author: Id,
    pub data: serde_json::Value,
}

impl Item {
    pub fn new(post: &Post, tallies: Tallies) -> Item {
        let quoted = |text: &str| serde_json::to_string(text).expect("text is JSON");
        let edited_at = post.edited_at.map_or("null".into(), |time| format!("\"{time}\""));
        let fields = format!(
            r#"{{"id":{},"author":{},"kind":{},"text":{},"data":{},"created_at":"{}","edited_at":{edited_at}"#,
            quoted(&post.id),
            quoted(&post.author_name),
            quoted(&post.kind),
            post.text_json,
            post.data_json,
            post.key.created_at,
        );
        let is_plain =
            post.kind == "post" && post.repost_of.is_none() && post.audience == Audience::default();
        let unusual = (!is_plain).then(|| Unusual {
            kind: post.kind.as_str().into(),
            audience: post.audience.clone(),
            repost_of: post.repost_of,
            is_repost: post.is_repost(),
        });
        Item {
            key: post.key,
            author: post.author,
            counts_at: fields.len() as u32,
            json: with_counts(fields.into_bytes(), &tallies),
            tallies: (tallies != Tallies::default()).then(|| Arc::new(tallies)),
            unusual: unusual.map(Arc::new),
        }
    }

    pub(super) fn tally(&mut self, kind: &str, by: i64) {
        let tallies = Arc::make_mut(self.tallies.get_or_insert_default());
        tallies.add(kind, by);
        self.json = with_counts(self.json[..self.counts_at as usize].to_vec(), tallies);
    }

    /// Writes the start of the item's object, with these counts in place of everyone's if they are given.
    pub fn write_start(&self, out: &mut Vec<u8>, counts: Option<&Tallies>) {
        match counts {
            None => out.extend_from_slice(&self.json),
            Some(counts) => {
                out.extend_from_slice(&self.json[..self.counts_at as usize]);
                write_counts(out, counts);
            }
        }
    }

    /// Reads a byte of each cache line that a page would copy.
    pub fn touch_json(&self) -> u8 {
        self.json.iter().step_by(64).take(16).fold(0, |sum, byte| sum ^ byte)
    }

    /// Reads what a formula would.
    pub fn touch_tallies(&self) -> u8 {
        self.tallies().map_or(0, |tallies| tallies.reaction_total() as u8)
    }

    pub fn fields(&self) -> Fields {
        serde_json::from_slice(&[&self.json[..self.counts_at as usize], b"}"].concat())
            .expect("an item is JSON")
    }

    /// Counted over everyone. What a viewer may be shown is `Viewer::counts`.
    pub fn tallies(&self) -> Option<&Tallies> {
        self.tallies.as_deref()
    }

    pub fn kind(&self) -> &str {
        self.unusual.as_ref().map_or("post", |it| &it.kind)
    }

    /// `None` is public.
    pub fn audience(&self) -> Option<&Audience> {
        self.unusual.as_ref().map(|it| &it.audience)
    }

    /// The post that this one reposts or quotes.
    pub fn original(&self) -> Option<Position> {
        self.unusual.as_ref()?.repost_of
    }

    /// The post that this one reposts, if it is a repost and not a quote.
    pub fn reposted(&self) -> Option<Position> {
        self.unusual.as_ref().filter(|it| it.is_repost)?.repost_of
    }
}

fn with_counts(mut fields: Vec<u8>, tallies: &Tallies) -> Arc<[u8]> {
    write_counts(&mut fields, tallies);
    fields.into()
}

fn write_counts(out: &mut Vec<u8>, tallies: &Tallies) {
    out.extend_from_slice(br#","reactions":"#);
    serde_json::to_writer(&mut *out, &tallies.reactions).expect("counts are JSON");
    write!(out, r#","comments":{}"#, tallies.comments).expect("a Vec takes any write");
}

impl HeapBytes for Option<Item> {
    fn heap_bytes(&self) -> usize {
        const TALLIES: usize = 512;
        let lists = |audience: &Audience| {
            let names = audience.spec.only().iter().chain(audience.spec.except());
            names.map(|name| size_of::<Id>() + size_of::<UserId>() + name.heap_bytes()).sum::<usize>()
        };
        self.as_ref().map_or(0, |item| {
            let unusual =
                item.unusual.as_ref().map_or(0, |it| size_of::<Unusual>() + 96 + lists(&it.audience));
            16 + item.json.len() + item.tallies.as_ref().map_or(0, |_| TALLIES) + unusual
        })
    }
}
