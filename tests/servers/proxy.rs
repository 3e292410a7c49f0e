//! A TCP proxy to a loopback port, which misbehaves on request.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::watch,
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;

#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Open,
    /// Each way.
    Delayed(Duration),
    /// Connections stay open, and nothing passes until the flow changes.
    Hung,
    /// Connections are closed, new ones too.
    Cut,
}

/// What happens to one connection when its client sends certain bytes.
#[derive(Clone, Copy, Debug)]
pub enum Trap {
    LoseRequest,
    /// The server answers, and the connection is closed instead.
    LoseReply,
    /// The server gets the message only up to those bytes, and then silence.
    StallMidMessage,
}

#[derive(Default)]
struct Shared {
    trap: Option<(&'static [u8], Trap)>,
    requests: Option<Vec<Vec<u8>>>,
    connections: usize,
}

pub struct Proxy {
    pub port: u16,
    target: u16,
    flow: watch::Sender<Flow>,
    shared: Arc<Mutex<Shared>>,
    _task: AbortOnDropHandle<()>,
}

impl Proxy {
    pub async fn to(target: u16) -> Proxy {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let ((flow, flows), shared) = (watch::channel(Flow::Open), Arc::<Mutex<Shared>>::default());
        let state = shared.clone();
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                state.lock().connections += 1;
                connections.spawn(carry(client, target, flows.clone(), state.clone()));
            }
        });
        Proxy { port, target, flow, shared, _task: AbortOnDropHandle::new(task) }
    }

    /// The target's URL, by way of this proxy.
    pub fn in_url(&self, url: &str) -> String {
        url.replace(&format!(":{}", self.target), &format!(":{}", self.port))
    }

    pub fn set(&self, flow: Flow) {
        self.flow.send_replace(flow);
    }

    /// How many it has accepted.
    pub fn connections(&self) -> usize {
        self.shared.lock().connections
    }

    /// Springs once.
    pub fn lay(&self, bait: &'static [u8], trap: Trap) {
        self.shared.lock().trap = Some((bait, trap));
    }

    pub fn has_sprung(&self) -> bool {
        self.shared.lock().trap.is_none()
    }

    /// What clients sent since the last call, as it arrived. The first call starts the record.
    pub fn take_requests(&self) -> Vec<String> {
        let requests = self.shared.lock().requests.replace(Vec::new()).unwrap_or_default();
        requests.iter().map(|bytes| String::from_utf8_lossy(bytes).into_owned()).collect()
    }
}

async fn carry(
    mut client: TcpStream,
    target: u16,
    flow: watch::Receiver<Flow>,
    shared: Arc<Mutex<Shared>>,
) -> io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", target)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let lose_reply = Mutex::new(false);
    let requests = async {
        loop {
            let bytes = receive(&mut from_client, &flow).await?;
            let sprung = shared.lock().inspect(&bytes);
            match sprung {
                None => {}
                Some((_, Trap::LoseRequest)) => return Ok(()),
                Some((_, Trap::LoseReply)) => *lose_reply.lock() = true,
                Some((at, Trap::StallMidMessage)) => return stall(&mut to_server, &bytes[..=at]).await,
            }
            to_server.write_all(&bytes).await?;
        }
    };
    let replies = async {
        loop {
            let bytes = receive(&mut from_server, &flow).await?;
            if *lose_reply.lock() {
                return Ok(());
            }
            to_client.write_all(&bytes).await?;
        }
    };
    let mut changes = flow.clone();
    tokio::select! {
        biased;
        _ = changes.wait_for(|flow| *flow == Flow::Cut) => Ok(()),
        end = requests => end,
        end = replies => end,
    }
}

async fn stall(server: &mut WriteHalf<'_>, part: &[u8]) -> io::Result<()> {
    server.write_all(part).await?;
    std::future::pending().await
}

async fn receive(from: &mut ReadHalf<'_>, flow: &watch::Receiver<Flow>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1 << 16);
    from.read_buf(&mut bytes).await?;
    let flow = *flow.clone().wait_for(|flow| *flow != Flow::Hung).await.map_err(io::Error::other)?;
    if let Flow::Delayed(delay) = flow {
        tokio::time::sleep(delay).await;
    }
    if bytes.is_empty() { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(bytes) }
}

impl Shared {
    /// Gives the trap that these bytes spring, and where its bait begins.
    fn inspect(&mut self, bytes: &[u8]) -> Option<(usize, Trap)> {
        if let Some(requests) = &mut self.requests {
            requests.push(bytes.to_vec());
        }
        let (bait, trap) = self.trap?;
        let at = bytes.windows(bait.len()).position(|window| window == bait)?;
        self.trap = None;
        Some((at, trap))
    }
}
