//! Bad input to a sync and to its stream.

use super::*;

#[tokio::test]
async fn a_wrong_parameter_is_named() {
    let server = start(Setup::new()).await;
    let since = since(&server).await;
    for query in ["", "since=x", "since="] {
        server.get(&path(query)).await.bad_input("since");
    }
    for query in ["limit=0", "limit=100000", "cursor=x", "oldest=", "expand=all", "unseen=true", "rank=top"] {
        server.get(&path(&format!("{since}&{query}"))).await.bad_input(query.split('=').next().unwrap());
    }
    for (query, field) in
        [("changes=true&unseen=true", "unseen"), ("changes=maybe", "changes"), ("oldest=a", "oldest")]
    {
        server.get(&format!("/v1/users/ada/feed/live?{query}")).await.bad_input(field);
    }
}

#[tokio::test]
async fn the_cursors_of_syncs_and_of_pages_do_not_stand_for_each_other() {
    let server = start(Setup::new()).await;
    let page = server.page("ada", "limit=1").await;
    publish_many(&server, "bo", 2).await;
    let since = since_page(&page);
    let changes = server.get(&path(&format!("{since}&limit=1"))).await.is(200);
    let cursor = |page: &Value| format!("cursor={}", encode(page["next"].as_str().unwrap()));
    let bos = since_page(&server.page("bo", "").await);
    let foreign = [
        path(&format!("{since}&{}", cursor(&page))),
        format!("/v1/users/ada/feed?{}", cursor(&changes)),
        format!("/v1/users/bo/feed/changes?{bos}&{}", cursor(&changes)),
    ];
    for path in foreign {
        assert_eq!(server.get(&path).await.problem(400), "invalid_cursor");
    }
}
