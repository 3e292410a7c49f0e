//! TLS checks who the server is, for both stores.

use crate::{
    servers::{Certificates, Postgres, Redis, Sentinel, process::free_port, redis::PASSWORD},
    service::{assert_refused, node, servers, until_inbox_serves},
    support::{Setup, eventually},
};

async fn assert_works(setup: Setup) {
    let node = setup.spawn().await;
    let id = format!("{:x}", rand::random::<u64>());
    node.publish(&id, &id).await;
    until_inbox_serves(&node, &id).await;
    assert_eq!(node.feed(&id).await, [id]);
}

/// From now on, it takes connections over TLS only, and checks them by `method`.
fn present(postgres: &mut Postgres, certificates: &Certificates, name: &str, method: &str) {
    postgres.home.write("data/server.crt", certificates.read(&format!("{name}.crt")));
    postgres.home.write("data/server.key", certificates.read(&format!("{name}.key")));
    postgres.home.write("data/authority.crt", certificates.read("authority.crt"));
    postgres.home.write("data/pg_hba.conf", format!("hostssl all all 127.0.0.1/32 {method}\n"));
    postgres.restart_with(&["ssl=on", "ssl_ca_file=authority.crt"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn postgres_is_used_over_tls_only_if_its_certificate_checks_out() {
    let ((mut postgres, redis), certificates) = (servers(), Certificates::make());
    let url = postgres.url();
    let with = |host: &str, options: &str| {
        node(&format!("{}?{options}", url.replace("127.0.0.1", host)), &redis.url())
    };
    let trusting = |name| format!("sslrootcert={}", certificates.path(&format!("{name}.crt")));
    assert_refused(with("127.0.0.1", "sslmode=require"), "does not support TLS").await;

    present(&mut postgres, &certificates, "server", "scram-sha-256");
    assert_works(with(
        "127.0.0.1",
        &format!("sslmode=verify-full&channel_binding=require&{}", trusting("authority")),
    ))
    .await;
    assert_works(with("localhost", &format!("sslmode=verify-ca&{}", trusting("authority")))).await;
    assert_refused(with("localhost", &trusting("authority")), "not valid for name").await;
    assert_refused(with("127.0.0.1", "sslmode=require"), "sslrootcert").await;
    assert_refused(with("127.0.0.1", &format!("sslmode=verify-ca&{}", trusting("stranger"))), "certificate")
        .await;
    assert_refused(with("127.0.0.1", &trusting("absent")), "cannot read").await;

    present(&mut postgres, &certificates, "stranger", "cert");
    let identity =
        format!("sslcert={}&sslkey={}", certificates.path("client.crt"), certificates.path("client.key"));
    assert_works(with("127.0.0.1", &format!("{}&{identity}", trusting("stranger")))).await;
    assert_refused(with("127.0.0.1", &format!("{}&{identity}", trusting("authority"))), "certificate").await;
    assert_refused(with("127.0.0.1", &trusting("stranger")), "client certificate").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_version_1_certificate_is_refused_with_advice_that_mends_it() {
    let ((mut postgres, redis), certificates) = (servers(), Certificates::make());
    let url = format!("{}?sslrootcert={}", postgres.url(), certificates.path("authority.crt"));
    certificates.sign_again("server", None);
    present(&mut postgres, &certificates, "server", "password");
    assert_refused(node(&url, &redis.url()), "-extfile FILE").await;

    certificates.sign_again("server", Some("subjectAltName=IP:127.0.0.1"));
    present(&mut postgres, &certificates, "server", "password");
    assert_works(node(&url, &redis.url())).await;

    certificates.sign_again("client", None);
    let identity =
        format!("sslcert={}&sslkey={}", certificates.path("client.crt"), certificates.path("client.key"));
    assert_refused(node(&format!("{url}&{identity}"), &redis.url()), "-extfile FILE").await;
}

/// The settings of a server that also listens for TLS, and that port.
fn tls_settings(certificates: &Certificates) -> (String, u16) {
    let [certificate, key, authority] =
        ["server.crt", "server.key", "authority.crt"].map(|file| certificates.path(file));
    let port = free_port();
    let files = format!("tls-cert-file {certificate}\ntls-key-file {key}\ntls-ca-cert-file {authority}");
    (format!("tls-port {port}\ntls-replication yes\n{files}"), port)
}

#[tokio::test(flavor = "multi_thread")]
async fn redis_is_used_over_tls_only_if_its_certificate_checks_out() {
    let (postgres, certificates) = (Postgres::start(), Certificates::make());
    let identity =
        format!("cert={}&key={}", certificates.path("client.crt"), certificates.path("client.key"));
    let trusting = |name| format!("cacert={}&{identity}", certificates.path(&format!("{name}.crt")));
    let with = |scheme: &str, place: String, options: &str| {
        node(&postgres.url(), &format!("{scheme}://:{PASSWORD}@{place}?{options}"))
    };

    let (settings, port) = tls_settings(&certificates);
    let _single = Redis::start_with("redis-server", &settings, &[]);
    assert_refused(with("rediss", format!("localhost:{port}"), &trusting("authority")), "not valid for name")
        .await;
    let (settings, sentinel_port) = tls_settings(&certificates);
    let _sentinel = Sentinel::watching(port, &settings);
    let (settings, shard_port) = tls_settings(&certificates);
    let clustered = format!("{settings}\ncluster-enabled yes\ntls-cluster yes\ncluster-port {}", free_port());
    let shard = Redis::start_with("redis-server", &clustered, &[]);
    shard.run::<()>("CLUSTER ADDSLOTSRANGE 0 16383");
    eventually("the Cluster is up", async || shard.run::<String>("CLUSTER INFO").contains("state:ok")).await;

    for (scheme, place) in [
        ("rediss", format!("127.0.0.1:{port}")),
        ("rediss+sentinel", format!("127.0.0.1:{sentinel_port}/feeds")),
        ("rediss+cluster", format!("127.0.0.1:{shard_port}")),
    ] {
        assert_works(with(scheme, place.clone(), &trusting("authority"))).await;
        assert_refused(with(scheme, place.clone(), &trusting("stranger")), "certificate").await;
        assert_refused(with(scheme, place, &identity), "cacert").await;
    }
}
