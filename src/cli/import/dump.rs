//! `fanline import dump`: streams a dump to the server in one request.

use std::{
    io::{self, Read},
    thread,
};

use anyhow::Result;
use bytes::Bytes;
use fanline_files::Source;
use futures_util::stream;
use http_body_util::StreamBody;
use hyper::body::Frame;
use reqwest::{Body, Method, header};
use tokio::sync::mpsc;

use super::Progress;
use crate::{
    cli::export::summary,
    client::{Client, terminal},
};

const CHUNK_BYTES: usize = 128 << 10;

pub async fn load(client: &Client, mut source: Source) -> Result<()> {
    let mut progress = Progress::new(Some(&source), "lines".into());
    let (sender, mut receiver) = mpsc::channel(4);
    let (failed, failure) = std::sync::mpsc::channel();
    thread::spawn(move || {
        let mut lines = 0;
        loop {
            let mut chunk = vec![0; CHUNK_BYTES];
            match source.text.read(&mut chunk) {
                Ok(0) => return,
                Ok(length) => chunk.truncate(length),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                // The body just ends, and the server says at which line.
                Err(error) => return drop(failed.send(error)),
            }
            lines += chunk.iter().filter(|byte| **byte == b'\n').count() as u64;
            if sender.blocking_send(Ok::<_, io::Error>(Frame::data(Bytes::from(chunk)))).is_err() {
                return;
            }
            progress.show(lines);
        }
    });
    let body = Body::wrap(StreamBody::new(stream::poll_fn(move |context| receiver.poll_recv(context))));
    let request =
        client.request(Method::POST, &["dump"]).header(header::CONTENT_TYPE, "application/x-ndjson");
    let loaded = client.send_once(request.body(body)).await.map_err(|error| match failure.try_recv() {
        Ok(cause) => error.context(format!("the file cannot be read to its end ({cause})")),
        Err(_) => error,
    });
    Ok(terminal::print(&format!("Loaded {}.", summary(&loaded?.json().await?)))?)
}
