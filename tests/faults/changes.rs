//! Notifications and clients that keep in step, on two nodes that are killed in turn.

#[path = "../api/changes/subscriber.rs"]
mod subscriber;

use subscriber::Subscriber;

use crate::{
    service::{clients, node, servers},
    support::{History, Mix, seeds},
};

#[tokio::test(flavor = "multi_thread")]
async fn lists_badges_syncs_and_streams_match_the_model_through_kills_and_switches_of_node() {
    for seed in seeds(1) {
        let (postgres, redis) = servers();
        let setups = [0, 1].map(|_| node(&postgres.url(), &redis.url()));
        let mut nodes = [setups[0].spawn().await, setups[1].spawn().await];
        let mut history = History::new(seed, Mix::Notifications, clients(&nodes));
        history.retries = true;
        history.run(80).await;
        let mut subscribers = vec![];
        for _ in 0..3 {
            subscribers.push(Subscriber::new(&mut history, &nodes[0]).await);
        }
        for (victim, other) in [(0, 1), (1, 0), (0, 1), (1, 0)] {
            for _ in 0..3 {
                history.run(10).await;
                for subscriber in &mut subscribers {
                    subscriber.read_some(&mut history, &nodes[victim], 4).await;
                }
            }
            // The kill falls among requests.
            let kill = async {
                tokio::time::sleep(std::time::Duration::from_millis(40)).await;
                nodes[victim].kill().await;
            };
            tokio::join!(history.run(20), kill);
            for subscriber in &mut subscribers {
                subscriber.hang_up();
                subscriber.catch_up(&mut history, &nodes[other]).await;
            }
            nodes[victim] = setups[victim].spawn().await;

            // The streams now hear only of what another node writes.
            history.nodes = clients(&nodes[victim..=victim]);
            history.run(20).await;
            for subscriber in &mut subscribers {
                subscriber.catch_up(&mut history, &nodes[other]).await;
            }
            history.nodes = clients(&nodes);
        }
        history.check_all().await;
        assert!(subscribers.iter().map(|subscriber| subscriber.changes).sum::<usize>() > 10);
    }
}
