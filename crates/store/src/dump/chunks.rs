//! Joins the chunks of an HTTP body into the bytes that a [`Reader`](super::Reader) takes.

use std::io::{self, BufRead, Read};

use bytes::{Buf, Bytes};

/// Ends where the chunks end, for whatever reason: only a dump's end record says that it is whole.
pub struct Chunks<I> {
    chunks: std::iter::Fuse<I>,
    current: Bytes,
}

impl<I: Iterator<Item = Bytes>> Chunks<I> {
    pub fn new(chunks: I) -> Chunks<I> {
        Chunks { chunks: chunks.fuse(), current: Bytes::new() }
    }
}

impl<I: Iterator<Item = Bytes>> BufRead for Chunks<I> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.current.is_empty() {
            self.current = self.chunks.find(|chunk| !chunk.is_empty()).unwrap_or_default();
        }
        Ok(&self.current)
    }

    fn consume(&mut self, count: usize) {
        self.current.advance(count);
    }
}

impl<I: Iterator<Item = Bytes>> Read for Chunks<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
