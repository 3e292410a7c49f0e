//! Redis as people run it: with TLS, and with an ACL.

use std::{collections::BTreeSet, process::Command, time::Duration};

use fanline_store::inbox::{InboxLimits, PARTITIONS, redis::RedisInboxes};

use crate::{
    servers::{
        Certificates, Postgres, Redis, Sentinel,
        process::{free_port, output_of, program},
        redis::PASSWORD,
    },
    service::{assert_no_password, assert_refused, node, servers, until_inbox_serves, until_said},
    support::{Process, eventually},
};

/// Adds `NAME.crt` and `NAME.key`, which are valid for that host name and no IP address.
fn certify(certificates: &Certificates, name: &str) {
    let arguments = format!(
        "req -x509 -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout {name}.key \
         -out {name}.crt -subj /CN={name} -CA authority.crt -CAkey authority.key \
         -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:{name}"
    );
    let mut openssl = Command::new(program("openssl"));
    output_of(openssl.current_dir(certificates.path("")).args(arguments.split(' '))).unwrap();
}

/// The settings of a server that also listens for TLS and shows this certificate, and that port.
fn tls_settings(certificates: &Certificates, name: &str) -> (String, u16) {
    let (port, files, authority) = (free_port(), certificates.path(name), certificates.path("authority.crt"));
    let settings = format!(
        "tls-port {port}\ntls-cert-file {files}.crt\ntls-key-file {files}.key\ntls-ca-cert-file {authority}\n\
         tls-auth-clients no\ntls-replication yes"
    );
    (settings, port)
}

async fn until_unreachable(node: &Process, partitions: usize) {
    let gauge = async || node.metric("fanline_inbox_partitions_unreachable").await;
    eventually(&format!("{partitions} partitions are unreachable"), async || {
        gauge().await == partitions as f64
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_is_announced_by_its_address_is_checked_against_the_urls_name() {
    let (postgres, certificates) = (Postgres::start(), Certificates::make());
    certify(&certificates, "localhost");
    certify(&certificates, "elsewhere");
    let with = |scheme: &str, place: String| {
        let trusting = certificates.path("authority.crt");
        node(&postgres.url(), &format!("{scheme}://:{PASSWORD}@localhost:{place}?cacert={trusting}"))
    };
    let watched = |name| {
        let (settings, port) = tls_settings(&certificates, name);
        let primary = Redis::start_with("redis-server", &settings, &[]);
        let (settings, sentinel_port) = tls_settings(&certificates, "localhost");
        (
            with("rediss+sentinel", format!("{sentinel_port}/feeds")),
            (primary, Sentinel::watching(port, &settings)),
        )
    };
    let (settings, port) = tls_settings(&certificates, "localhost");
    let clustered = format!(
        "{settings}\ncluster-enabled yes\ntls-cluster yes\ncluster-port {}\ncluster-announce-ip 127.0.0.1",
        free_port()
    );
    let shard = Redis::start_with("redis-server", &clustered, &[]);
    shard.run::<()>("CLUSTER ADDSLOTSRANGE 0 16383");
    eventually("the Cluster is up", async || shard.run::<String>("CLUSTER INFO").contains("state:ok")).await;

    // `server` is for the announced address itself.
    let ((by_name, _named), (by_address, _addressed)) = (watched("localhost"), watched("server"));
    let cluster = with("rediss+cluster", port.to_string());
    for (user, setup) in [("ada", by_name), ("bo", by_address), ("cy", cluster)] {
        let node = setup.spawn().await;
        node.publish(user, user).await;
        until_inbox_serves(&node, user).await;
    }
    let (impostor, _servers) = watched("elsewhere");
    assert_refused(impostor, "not valid for name \"localhost\"").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_url_that_disagrees_with_the_port_about_tls_is_refused() {
    let (postgres, certificates) = (Postgres::start(), Certificates::make());
    let (settings, tls_port) = tls_settings(&certificates, "server");
    let redis = Redis::start_with("redis-server", &settings, &[]);
    let announcing_tls = Sentinel::watching(tls_port, "");
    let (plain_port, sentinel_port) = (redis.port, announcing_tls.0.port);
    let trusting = format!("cacert={}", certificates.path("authority.crt"));
    for (url, words) in [
        (format!("redis://:{PASSWORD}@127.0.0.1:{tls_port}"), "it expects TLS"),
        (format!("redis://127.0.0.1:{tls_port}"), "it expects TLS"),
        (format!("redis+cluster://:{PASSWORD}@127.0.0.1:{tls_port}"), "it expects TLS"),
        (format!("redis+sentinel://:{PASSWORD}@127.0.0.1:{sentinel_port}/feeds"), "it expects TLS"),
        (format!("rediss://:{PASSWORD}@127.0.0.1:{plain_port}?{trusting}"), "does not use TLS"),
        (format!("rediss+sentinel://127.0.0.1:{sentinel_port}/feeds?{trusting}"), "does not use TLS"),
    ] {
        assert_refused(node(&postgres.url(), &url), words).await;
    }

    redis.run::<()>("CONFIG SET tls-auth-clients yes");
    let url = format!("rediss://:{PASSWORD}@127.0.0.1:{tls_port}?{trusting}");
    assert_refused(node(&postgres.url(), &url), "client certificate").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redis_that_was_down_and_comes_up_with_tls_gets_a_warning_of_its_own() {
    let (postgres, certificates) = (Postgres::start(), Certificates::make());
    let (settings, tls_port) = tls_settings(&certificates, "server");
    let node = node(&postgres.url(), &format!("redis://:{PASSWORD}@127.0.0.1:{tls_port}")).spawn().await;
    until_said(&node, "is unavailable").await;
    let _redis = Redis::start_with("redis-server", &settings, &[]);
    until_said(&node, "it expects TLS").await;
    until_unreachable(&node, PARTITIONS).await;
    assert_eq!(node.output().matches("WARN").count(), 2, "{}", node.output());
    assert_no_password(&node.output());
}

/// The commands that the scripts run, as their source has them.
fn scripted_commands() -> BTreeSet<String> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/store/src/inbox/redis");
    let mut commands = BTreeSet::new();
    for file in std::fs::read_dir(folder).unwrap() {
        let source = std::fs::read_to_string(file.unwrap().path()).unwrap();
        commands
            .extend(source.split("call('").skip(1).map(|rest| rest.split('\'').next().unwrap().to_owned()));
    }
    commands
}

#[tokio::test(flavor = "multi_thread")]
async fn a_user_who_lacks_any_one_right_is_told_which_at_start() {
    let (postgres, redis) = servers();
    let url = format!("redis://limited:open@127.0.0.1:{}", redis.port);
    let allow = |rules: &str| redis.run::<()>(&format!("ACL SETUSER limited reset on >open {rules}"));
    allow("~fanline:* +@all -@list");
    assert_refused(node(&postgres.url(), &url), "no permission for LINDEX, LLEN, LRANGE").await;
    allow("%R~fanline:* +@all");
    assert_refused(node(&postgres.url(), &url), "no permission for EVALSHA, DEL").await;

    let commands = scripted_commands();
    assert!(commands.contains("RPUSHX"));
    for command in commands.iter().map(String::as_str).chain(["EVAL", "EVALSHA", "PING", "PSETEX"]) {
        allow(&format!("~fanline:* +@all -{command}"));
        let limits = InboxLimits { entries: 8, active_for: Duration::from_secs(60) };
        let error = RedisInboxes::connect(&url, "test", limits).await.err();
        let said = error.unwrap_or_else(|| panic!("it started without {command}")).to_string().to_uppercase();
        assert!(said.contains("PERMISSION") && said.contains(command), "{said}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn rights_that_are_taken_away_later_give_a_warning_and_show_in_the_gauge() {
    let (postgres, redis) = servers();
    let node = node(&postgres.url(), &redis.url()).spawn().await;
    node.publish("ada", "p").await;
    until_inbox_serves(&node, "ada").await;

    redis.run::<()>("ACL SETUSER default -@list");
    until_said(&node, "no permission for LINDEX").await;
    until_unreachable(&node, PARTITIONS).await;
    assert_eq!(node.feed("ada").await, ["p"]);

    redis.run::<()>("ACL SETUSER default +@list");
    until_unreachable(&node, 0).await;
    until_inbox_serves(&node, "ada").await;
}
