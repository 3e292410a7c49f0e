//! A Redis Cluster whose shards go on serving while another is down.

use super::{
    Redis,
    process::{free_port, wait_until},
    redis::PASSWORD,
};

const SLOTS: usize = 16_384;

pub struct Cluster {
    /// Three primaries with equal ranges of slots, then a replica of the first.
    pub nodes: Vec<Redis>,
}

impl Cluster {
    pub fn start() -> Cluster {
        let buses = [(); 4].map(|()| free_port());
        let node = |bus: &u16| {
            let settings = format!(
                "cluster-enabled yes\ncluster-port {bus}\ncluster-node-timeout 2000\nmasterauth {PASSWORD}\n\
                 cluster-require-full-coverage no\nrepl-diskless-sync-delay 0"
            );
            Redis::start_with("redis-server", &settings, &[])
        };
        let nodes: Vec<_> = buses.iter().map(node).collect();
        for (shard, node) in nodes[..3].iter().enumerate() {
            let (first, last) = (shard * SLOTS / 3, (shard + 1) * SLOTS / 3 - 1);
            node.run::<()>(&format!("CLUSTER ADDSLOTSRANGE {first} {last}"));
            node.run::<()>(&format!("CLUSTER SET-CONFIG-EPOCH {}", shard + 1));
        }
        for (at, node) in nodes.iter().enumerate() {
            for (other, bus) in nodes.iter().zip(buses).take(at) {
                node.run::<()>(&format!("CLUSTER MEET 127.0.0.1 {} {bus}", other.port));
            }
        }
        let replicate = format!("CLUSTER REPLICATE {}", id(&nodes[0]));
        wait_until("the replica knows its primary", || nodes[3].try_run::<()>(&replicate).is_ok());
        let is_ready = |node: &Redis| {
            let info: String = node.run("CLUSTER INFO");
            let whole = info.contains("cluster_state:ok") && info.contains("cluster_slots_ok:16384");
            whole && node.run::<String>("CLUSTER NODES").contains("slave")
        };
        wait_until("the Cluster has formed", || {
            nodes.iter().all(is_ready) && nodes[3].info("master_link_status") == "up"
        });
        Cluster { nodes }
    }

    /// Names only the first node.
    pub fn url(&self) -> String {
        self.nodes[0].url().replace("redis://", "redis+cluster://")
    }

    pub fn begin_migration(&self, slot: u16, from: usize, to: usize) {
        let (source, target) = (&self.nodes[from], &self.nodes[to]);
        target.run::<()>(&format!("CLUSTER SETSLOT {slot} IMPORTING {}", id(source)));
        source.run::<()>(&format!("CLUSTER SETSLOT {slot} MIGRATING {}", id(target)));
    }

    pub fn move_key(&self, key: &str, from: usize, to: usize) {
        let port = self.nodes[to].port;
        self.nodes[from].run::<()>(&format!("MIGRATE 127.0.0.1 {port} {key} 0 20000 AUTH {PASSWORD}"));
    }

    pub fn finish_migration(&self, slot: u16, from: usize, to: usize) {
        for key in self.nodes[from].run::<Vec<String>>(&format!("CLUSTER GETKEYSINSLOT {slot} 100000")) {
            self.move_key(&key, from, to);
        }
        for node in [to, from] {
            self.nodes[node].run::<()>(&format!("CLUSTER SETSLOT {slot} NODE {}", id(&self.nodes[to])));
        }
    }
}

fn id(node: &Redis) -> String {
    node.run("CLUSTER MYID")
}
