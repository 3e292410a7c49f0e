//! An external scorer for Fanline.
//!
//! ```sh
//! cargo run --example scorer
//! fanline serve --config examples/scorer/fanline.toml
//! ```

mod scoring;

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let address = std::env::args().nth(1).unwrap_or("127.0.0.1:7421".into());
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!("Scoring at http://{}/score", listener.local_addr()?);
    axum::serve(listener, scoring::router()).await
}
