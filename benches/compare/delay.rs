//! A proxy on loopback that makes each round trip to PostgreSQL about a millisecond longer.
//!
//! It uses threads, because the runtime's timers are up to a millisecond late.

use std::{
    io::{self, Read, Write},
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;

use crate::{
    probe::in_turns,
    stores::{Postgres, connect},
};

/// How long answers are held. Waking the proxy's threads takes the rest of the millisecond.
const HOLD: Duration = Duration::from_micros(900);

pub struct DelayProxy {
    /// The database's URL, by way of the proxy.
    pub url: String,
    /// What the proxy adds to a round trip, as measured when it started.
    pub added_ms: f64,
    port: u16,
    switches: Arc<Switches>,
}

#[derive(Default)]
struct Switches {
    undelayed: AtomicBool,
    closed: AtomicBool,
}

impl DelayProxy {
    pub async fn before(postgres: &Postgres) -> Result<DelayProxy> {
        let (listener, target) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, postgres.port());
        let (port, switches) = (listener.local_addr()?.port(), Arc::<Switches>::default());
        let shared = switches.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !shared.closed.load(Relaxed)) {
                // A failure closes the client's connection, and the server under test reports that.
                let _ = relay(client, target, shared.clone());
            }
        });
        let url = postgres.url().replace(&format!(":{target}/"), &format!(":{port}/"));
        let mut proxy = DelayProxy { url, added_ms: 0.0, port, switches };

        let clients = [connect(&proxy.url).await?, postgres.connect().await?];
        let round_trips = in_turns(201, async |which| {
            let start = Instant::now();
            clients[which].batch_execute("SELECT 1").await?;
            Ok(start.elapsed().as_secs_f64() * 1e3)
        });
        let [proxied, direct] = round_trips.await?;
        proxy.added_ms = proxied - direct;
        Ok(proxy)
    }

    /// Lifts the delay while `work` runs, for preparations that are not measured.
    pub async fn undelayed<T>(&self, work: impl Future<Output = T>) -> T {
        self.switches.undelayed.store(true, Relaxed);
        let outcome = work.await;
        self.switches.undelayed.store(false, Relaxed);
        outcome
    }
}

impl Drop for DelayProxy {
    fn drop(&mut self) {
        self.switches.closed.store(true, Relaxed);
        // Wakes the thread that is waiting for a connection.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

/// Answers are read as they come and held in a queue, so that pipelined ones wait together, as on a real wire.
fn relay(mut client: TcpStream, target: u16, switches: Arc<Switches>) -> io::Result<()> {
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, target))?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut from_client, mut to_server) = (client.try_clone()?, server.try_clone()?);
    thread::spawn(move || {
        read_each(&mut from_client, |request| to_server.write_all(request).is_ok());
        to_server.shutdown(Shutdown::Both)
    });
    let (hold, held) = mpsc::sync_channel(256);
    thread::spawn(move || {
        read_each(&mut server, |answer| {
            let delay = if switches.undelayed.load(Relaxed) { Duration::ZERO } else { HOLD };
            hold.send((Instant::now() + delay, answer.to_vec())).is_ok()
        });
    });
    thread::spawn(move || {
        let _ = held.iter().try_for_each(|(due, answer): (Instant, Vec<u8>)| {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            client.write_all(&answer)
        });
        client.shutdown(Shutdown::Both)
    });
    Ok(())
}

/// Until the stream ends, or `pass_on` gives false.
fn read_each(stream: &mut TcpStream, mut pass_on: impl FnMut(&[u8]) -> bool) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = stream.read(&mut buffer)
        && pass_on(&buffer[..length])
    {}
}
