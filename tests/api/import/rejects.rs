//! `--rejects`.

use crate::{
    cli::{pipe, run},
    support::{Setup, TestServer, field},
};

#[tokio::test]
async fn rows_that_the_file_or_the_server_finds_bad_are_set_aside_and_can_be_mended() {
    let server = TestServer::start().await;
    server.publish("ada", "p").await;
    let [rejects, again] = ["rejects.csv", "again.csv"].map(|name| server.storage.scratch(name));
    let [rejects, again] = [&rejects, &again].map(|path| path.to_str().unwrap());
    let import = |file, rejects| ["import", "comments", file, "--map=author=who", "--rejects", rejects];
    let file = "id;post;who;text;parent\nr;p;bo;A reply;c\nc;typo;bo;=1+1;\nd;p;;@bo, hi;\ne;p;cy;Fine;\n";
    let said = pipe(&server, &import("-", rejects), file).await.ok();
    assert!(said.contains("Comments: 1 added") && said.contains("rejects.csv: 3. Mend"), "{said}");
    let written = std::fs::read_to_string(rejects).unwrap();
    let lines = [
        "\u{feff}fanline_error,id,post,who,text,parent",
        "\"line 3: post: no such post\",c,typo,bo,'=1+1,",
        "\"line 4: author: the cell is empty\",d,p,,\"'@bo, hi\",",
        "\"line 2: reply_to: no such comment\",r,p,bo,A reply,c",
    ];
    assert_eq!(Vec::from_iter(written.lines()), lines);

    let mended = written.replace("typo", "p").replace(",p,,", ",p,di,");
    std::fs::write(rejects, &mended).unwrap();
    run(&server, &import(rejects, rejects)).await.fails_with("choose another name");
    assert_eq!(std::fs::read_to_string(rejects).unwrap(), mended);
    run(&server, &import(rejects, again)).await.says("Comments: 3 added, 0 already there.\n");
    let texts = field(&server.walk("/v1/posts/p/comments").await, "text");
    assert_eq!(texts, ["Fine", "=1+1", "@bo, hi", "A reply"]);
}

#[tokio::test]
async fn thousands_of_refusals_cost_no_more_requests_and_a_mutual_row_is_set_aside_once() {
    let server = Setup::new().flag("max-follows", 1).start().await;
    let path = server.storage.scratch("rejects.csv");
    let rejects = path.to_str().unwrap();
    // Were each refusal a request of its own, this would send 12 million likes.
    server.publish("ada", "p").await;
    let likes: String =
        (0..5_000).map(|n| format!("u{n},{}\n", if n % 100 == 0 { "p" } else { "gone" })).collect();
    let said =
        pipe(&server, &["import", "reactions", "-", "--rejects", rejects], format!("user,post\n{likes}"))
            .await
            .ok();
    assert!(said.contains("50 added") && said.contains(": 4,950. Mend"), "{said}");
    assert_eq!(std::fs::read_to_string(rejects).unwrap().lines().count(), 1 + 4_950);

    pipe(&server, &["import", "follows", "-", "--mutual", "--rejects", rejects], "1 2\n3 4\n1 3\n")
        .await
        .says(": 1. Mend");
    assert!(std::fs::read_to_string(rejects).unwrap().ends_with("--max-follows\",1,3\n"));
}

#[tokio::test]
async fn a_quote_that_is_never_closed_stops_the_import_even_so() {
    let server = TestServer::start().await;
    let rejects = server.storage.scratch("rejects.csv");
    let file = "author,text,id\n,Hi,1\nada,Hi,2\nada,\"Hi,3\nada,Hi,4\n";
    pipe(&server, &["import", "posts", "-", "--rejects", rejects.to_str().unwrap()], file)
        .await
        .fails_with("Stopped at line 4, with 1 added, 0 already there, and 1 set aside");
}
