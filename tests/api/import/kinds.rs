//! Every kind of file, and the flags that all of them take.

use serde_json::json;

use crate::{
    cli::{finish, pipe},
    support::{KEY, TestServer, fanline, field, ids},
};

#[tokio::test]
async fn every_kind_of_file_is_stored_and_a_second_import_adds_nothing() {
    let server = TestServer::start().await;
    let files = [
        ("follows", "follower,followee\nbo,ada\nbo,cy\n"),
        ("users", "id,name,private\nada,Ada,no\ncy,Cy,yes\n"),
        ("groups", "id,name,visibility\nchess,Chess,private\ngo,Go,public\n"),
        ("members", "group,user,role\nchess,ada,owner\nchess,bo,\n"),
        ("blocks", "blocker,blocked\nada,troll\nbo,troll\n"),
        ("mutes", "muter,muted\nbo,cy\nada,bore\n"),
        ("posts", "id,author,text,group\np,ada,Hi,\nq,ada,Check,chess\n"),
        ("comments", "post,author,text,id\np,bo,Hello,c\np,bo,With no id,\n"),
        ("reactions", "user,post,comment,kind\nbo,p,,\nada,p,c,love\n"),
    ];
    for said in ["2 added, 0 already there", "0 added, 2 already there"] {
        for (kind, file) in files {
            pipe(&server, &["import", kind, "-"], file).await.says(said);
        }
    }
    let (ada, cy) = (server.user("ada").await, server.user("cy").await);
    assert_eq!(json!([ada["name"], ada["private"], cy["private"]]), json!(["Ada", false, true]));
    let page = server.page("bo", "").await;
    assert_eq!(ids(&page), ["q", "p"]);
    assert_eq!(json!([page["items"][1]["reactions"], page["items"][1]["comments"]]), json!([{"like": 1}, 2]));
    assert_eq!(server.walk("/v1/posts/p/comments").await[0]["reactions"], json!({"love": 1}));
    assert_eq!(field(&server.walk("/v1/users/ada/groups").await, "role"), ["owner"]);
    assert_eq!(ids(&server.walk("/v1/users/bo/mutes").await), ["cy"]);
    server.get("/v1/posts/q?viewer=cy").await.problem(404);
    server.get("/v1/posts/p?viewer=troll").await.problem(404);
}

#[tokio::test]
async fn data_alone_keeps_other_columns_and_with_a_folder_still_finds_the_key() {
    let server = TestServer::start().await;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("api-key"), KEY).unwrap();
    for (user, flags, data) in [("ada", &["--data"][..], json!({"bio": "Hi"})), ("bo", &[], json!(null))] {
        let mut command = fanline();
        command
            .env_remove("FANLINE_API_KEY")
            .args(["import", "--url", &server.url, "--data"])
            .arg(folder.path());
        let file = format!("id,bio\n{user},Hi\n");
        finish(command.args(["users", "-"]).args(flags), file.as_bytes()).await.says("1 added");
        assert_eq!(server.user(user).await["data"], data);
    }
}

#[tokio::test]
async fn a_dry_run_shows_the_first_rows_finds_the_bad_ones_and_stores_nothing() {
    let server = TestServer::start().await;
    let rejects = server.storage.scratch("rejects.csv");
    let rows: String = (0..8).map(|n| format!("{n},ada,\u{202e}Hi\n")).collect();
    let (file, dry) =
        (format!("id,writer,text\n{rows}"), ["import", "posts", "-", "--map=author=writer", "--dry-run"]);
    let said = pipe(&server, &dry, &file).await.ok();
    assert!(said.contains(r#"line 6: {"author":"ada","id":"4","text":"\u202eHi"}"#), "{said}");
    assert!(!said.contains("line 7") && said.contains("Posts: 8 would be sent"), "{said}");

    let file = file + "8,,Hi\n";
    pipe(&server, &dry, &file).await.fails_with("line 10: author: the cell is empty");
    pipe(&server, &[&dry[..], &["--rejects", rejects.to_str().unwrap()]].concat(), &file)
        .await
        .says("would be set aside: 1");
    assert!(!rejects.exists());
    server.get("/v1/users/ada").await.problem(404);
}

#[tokio::test]
async fn what_was_taken_down_is_imported_as_such_and_can_be_brought_back() {
    let server = TestServer::start().await;
    for (kind, file) in [
        ("follows", "follower,followee\nr,ada\nr,troll\n"),
        ("users", "id,suspended_at\nada,\ntroll,2024-05-01 12:00:00\n"),
        ("posts", "id,author,text,is_hidden\np,ada,Hi,f\nbad,ada,Oops,t\nspam,troll,Buy,f\n"),
        (
            "comments",
            "id,post,author,text,parent,hidden\nc,p,bo,Rude,,1\nd,p,ada,No,c,0\ne,p,troll,Buy,,0\nf,bad,bo,Hi,,0\n",
        ),
        ("reactions", "user,post\ntroll,p\nbo,bad\n"),
    ] {
        pipe(&server, &["import", kind, "-"], file).await.ok();
    }
    let shown = async || {
        let page = server.page("r", "").await;
        let post = page["items"].as_array().unwrap().last().unwrap();
        json!([ids(&page), post["comments"], post["reactions"]])
    };
    assert_eq!(shown().await, json!([["p"], 1, {}]));
    server.put_json("/v1/users/troll", json!({"suspended": false})).await.is(200);
    for path in ["/v1/posts/bad", "/v1/comments/c"] {
        assert_eq!(server.patch(path, json!({"hidden": false})).await.is(200)["edited_at"], json!(null));
    }
    assert_eq!(shown().await, json!([["spam", "bad", "p"], 3, {"like": 1}]));
}
