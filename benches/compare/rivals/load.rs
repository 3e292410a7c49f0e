//! Copies a network into the rivals' tables.

use std::pin::pin;

use anyhow::{Context, Result};
use fanline::generate::Network;
use tokio_postgres::{binary_copy::BinaryCopyInWriter, types::Type};

use crate::stores::Postgres;

pub async fn load(postgres: &Postgres, network: &Network) -> Result<()> {
    let graph = &network.graph;
    let ids = graph.users().map(|user| graph.name(user).parse::<i64>());
    let ids: Vec<i64> =
        ids.collect::<Result<_, _>>().context("the rivals need a graph whose ids are numbers")?;
    let (tables, indexes) =
        include_str!("schema.sql").split_once("-- After the load:").expect("it has two parts");
    let db = postgres.connect().await?;
    db.batch_execute(tables).await?;

    let sink = db.copy_in("COPY follows FROM STDIN BINARY").await?;
    let mut follows = pin!(BinaryCopyInWriter::new(sink, &[Type::INT8, Type::INT8]));
    for user in graph.users() {
        for followee in network.unmuted_follows(user).chain([user]) {
            follows.as_mut().write(&[&ids[user as usize], &ids[followee as usize]]).await?;
        }
    }
    follows.finish().await?;

    let sink = db.copy_in("COPY posts FROM STDIN BINARY").await?;
    let mut posts = pin!(BinaryCopyInWriter::new(sink, &[Type::INT8, Type::TEXT, Type::INT8, Type::TEXT]));
    let mut keys = Vec::new();
    for post in network.history() {
        keys.push(post.created_at.0);
        posts
            .as_mut()
            .write(&[&post.created_at.0, &post.id.as_str(), &ids[post.author as usize], &post.text])
            .await?;
    }
    posts.finish().await?;

    let sink = db.copy_in("COPY likes FROM STDIN BINARY").await?;
    let mut likes = pin!(BinaryCopyInWriter::new(sink, &[Type::INT8, Type::INT8]));
    for (post, likers) in &network.social.likes {
        for &liker in likers {
            likes.as_mut().write(&[&ids[liker as usize], &keys[*post as usize]]).await?;
        }
    }
    likes.finish().await?;
    Ok(db.batch_execute(indexes).await?)
}
