//! A keep-alive HTTP/1.1 client that does as little as it can, since it shares its cores with the server.

use std::{fmt::Arguments, io::Write, net::SocketAddr};

use anyhow::{Context, Result, ensure};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

/// The bytes of one request. Each call replaces the last.
pub struct Request {
    bytes: Vec<u8>,
    headers: String,
}

impl Request {
    pub fn new(key: &str) -> Request {
        Request { bytes: Vec::new(), headers: format!("host: localhost\r\nauthorization: Bearer {key}\r\n") }
    }

    pub fn get(&mut self, path: Arguments) {
        self.send("GET", path, "");
    }

    pub fn send(&mut self, method: &str, path: Arguments, json: &str) {
        self.bytes.clear();
        let _ = write!(self.bytes, "{method} {path} HTTP/1.1\r\n{}", self.headers);
        if !json.is_empty() {
            let _ =
                write!(self.bytes, "content-type: application/json\r\ncontent-length: {}\r\n", json.len());
        }
        let _ = write!(self.bytes, "\r\n{json}");
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The method and path, for messages.
    pub fn line(&self) -> String {
        String::from_utf8_lossy(&self.bytes).split(" HTTP/1.1").next().unwrap_or_default().to_owned()
    }
}

pub struct Connection {
    stream: TcpStream,
    received: Vec<u8>,
}

impl Connection {
    pub async fn open(address: SocketAddr) -> Result<Connection> {
        let stream =
            TcpStream::connect(address).await.with_context(|| format!("cannot connect to {address}"))?;
        stream.set_nodelay(true)?;
        Ok(Connection { stream, received: Vec::with_capacity(32 << 10) })
    }

    /// Gives the answer's status and body.
    pub async fn call(&mut self, request: &Request) -> Result<(u16, &[u8])> {
        self.stream.write_all(&request.bytes).await?;
        self.received.clear();
        let head = loop {
            self.receive().await?;
            if let Some(head) = Head::parse(&self.received)? {
                break head;
            }
        };
        while self.received.len() < head.bytes + head.body_bytes {
            self.receive().await?;
        }
        Ok((head.status, &self.received[head.bytes..]))
    }

    async fn receive(&mut self) -> Result<()> {
        ensure!(self.stream.read_buf(&mut self.received).await? > 0, "the server closed the connection");
        Ok(())
    }
}

struct Head {
    status: u16,
    bytes: usize,
    body_bytes: usize,
}

impl Head {
    /// `None` until all of the head has arrived.
    fn parse(received: &[u8]) -> Result<Option<Head>> {
        let mut headers = [httparse::EMPTY_HEADER; 24];
        let mut response = httparse::Response::new(&mut headers);
        let httparse::Status::Complete(bytes) = response.parse(received)? else { return Ok(None) };
        let status = response.code.unwrap_or_default();
        let length =
            response.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
        let body_bytes = match length {
            None if status == 204 => 0,
            _ => str::from_utf8(length.context("an answer has no content-length")?.value)?.parse()?,
        };
        Ok(Some(Head { status, bytes, body_bytes }))
    }
}
