use serde_json::json;

use super::{follow_all, suggested};
use crate::support::{Setup, TestServer};

/// `x` and `y` each have as many followers either way, which anyone may know.
async fn when_v_follows(
    setup: &Setup,
    followee: &str,
    others: &str,
    profile: serde_json::Value,
) -> TestServer {
    let server = setup.clone().start().await;
    let other = if followee == "x" { "y" } else { "x" };
    follow_all(&server, &format!("x>y y>x r>v v>{followee} far>{other} {others}")).await;
    server.put_json("/v1/users/v", profile).await.is(200);
    server
}

/// Whether what `r` is told depends on whom `v` follows: with a token, with `viewer`, and with the key alone.
async fn reveals(setup: Setup, others: &str, profile: serde_json::Value) -> [bool; 3] {
    let mut told = vec![];
    for followee in ["x", "y"] {
        let server = when_v_follows(&setup, followee, others, profile.clone()).await;
        told.push([
            suggested(&server.as_reader("r"), "r", "").await,
            suggested(&server, "r", "viewer=r").await,
            suggested(&server, "r", "").await,
        ]);
    }
    std::array::from_fn(|way| told[0][way] != told[1][way])
}

/// `r` has made accounts that bring `x` and `y` to within one vote of counting.
const PUPPETS: &str = "r>a,b,c,d a>x,y b>x,y c>r d>r";

#[tokio::test]
async fn following_one_user_reveals_their_follows_only_if_those_are_public() {
    assert_eq!(reveals(Setup::new(), "", json!({})).await, [false; 3]);
    assert_eq!(reveals(Setup::new(), "", json!({"public_follows": true})).await, [true; 3]);
}

#[tokio::test]
async fn hidden_follows_count_in_a_crowd_for_the_key_and_never_for_a_token() {
    assert_eq!(reveals(Setup::new(), PUPPETS, json!({})).await, [false, false, true]);
    let too_small_a_crowd = "r>a,b,c a>x,y b>x,y c>r";
    assert_eq!(reveals(Setup::new(), too_small_a_crowd, json!({})).await, [false; 3]);
}

#[tokio::test]
async fn the_follows_of_a_private_account_or_of_one_who_hides_them_never_count() {
    for profile in [json!({"private": true, "public_follows": true}), json!({"public_follows": false})] {
        assert_eq!(reveals(Setup::new(), PUPPETS, profile).await, [false; 3]);
    }
}

#[tokio::test]
async fn the_flag_for_public_follows_lets_a_token_use_every_list_but_those_that_opted_out() {
    let (mut command, storage) = Setup::new().command().await;
    let server = crate::support::Process::launch(command.arg("--public-follows"), &storage).await.unwrap();
    follow_all(&server, "r>open,shut open>x shut>y").await;
    server.put_json("/v1/users/shut", json!({"public_follows": false})).await.is(200);
    assert_eq!(suggested(&server.as_reader("r"), "r", "").await, ["x friends_of_friends", "y popular"]);
}

#[tokio::test]
async fn a_private_account_is_suggested_only_to_those_whom_it_follows_until_they_ask() {
    let server = TestServer::start().await;
    follow_all(&server, "fan>shy shy>r").await;
    server.put_json("/v1/users/shy", json!({"private": true})).await.is(200);
    assert_eq!(suggested(&server, "new", "").await, ["r popular"]);
    assert_eq!(suggested(&server, "r", "").await, ["shy follows_you"]);
    server.put("/v1/users/r/following/shy").await.is(202);
    assert_eq!(suggested(&server, "r", "").await, [""; 0]);
}

#[tokio::test]
async fn a_cursor_serves_only_the_reader_and_the_kind_of_caller_that_it_was_made_for() {
    let server = TestServer::start().await;
    follow_all(&server, "fan>a,b").await;
    let first = server.get("/v1/users/r/suggestions?limit=1").await.is(200);
    let path =
        |reader: &str| format!("/v1/users/{reader}/suggestions?cursor={}", first["next"].as_str().unwrap());
    server.get(&path("r")).await.is(200);
    server.get(&path("other")).await.bad_input("cursor");
    server.as_reader("r").get(&path("r")).await.bad_input("cursor");
    server.get("/v1/users/r/suggestions?viewer=other").await.problem(403);
    server.get("/v1/users/r/suggestions?expand=comments").await.bad_input("expand");
}
