//! Raw connections to a test's own server, for requests that no HTTP client would send.

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use crate::support::{Client, KEY, PATIENCE};

/// A request line and headers with the key, through the blank line.
pub fn head(request_line: &str, framing: &str) -> String {
    head_with(KEY, request_line, framing)
}

pub fn head_with(bearer: &str, request_line: &str, framing: &str) -> String {
    let headers =
        format!("host: localhost\r\nauthorization: Bearer {bearer}\r\ncontent-type: application/json");
    format!("{request_line} HTTP/1.1\r\n{headers}\r\nconnection: close\r\n{framing}\r\n\r\n")
}

pub async fn open(server: &Client, bytes: impl AsRef<[u8]>) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
    // The server may answer and hang up before it has read everything.
    let _ = stream.write_all(bytes.as_ref()).await;
    stream
}

/// Waits until the server hangs up. Gives the status that it sent, if any.
pub async fn last_words(mut stream: impl AsyncRead + Unpin) -> Option<u16> {
    let mut bytes = vec![];
    let _reset = timeout(PATIENCE, stream.read_to_end(&mut bytes)).await.expect("the server hangs up");
    String::from_utf8_lossy(&bytes).split(' ').nth(1).map(|status| status.parse().unwrap())
}
