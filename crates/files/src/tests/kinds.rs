//! Each kind's columns, and the flags that name them.

use serde_json::{Value, json};

use super::{assert_stops, items, open};
use crate::Kind::{self, Blocks, Comments, Follows, Groups, Members, Mutes, Posts, Reactions, Users};

const TIME: &str = "2026-01-31T09:30:00.000000Z";

#[track_caller]
fn first(kind: Kind, file: &str, flags: &str) -> Value {
    items(kind, file, flags).unwrap_or_else(|error| panic!("{file:?}: {error}")).remove(0)
}

#[test]
fn each_kind_is_read_from_the_columns_that_applications_have() {
    let cases = [
        (
            Users,
            "id,username,display_name,protected,password_hash,created_at\n7,ada,Ada L,t,x,2020-01-01\n",
            json!({"id": "7", "name": "Ada L", "private": true}),
        ),
        (Users, "User ID\n7\n", json!({"id": "7"})),
        (Users, "user,id\nada,7\n", json!({"id": "7"})),
        (
            Users,
            r#"{"id": 7, "data": {"a": 1}, "history_days": 30}"#,
            json!({"id": "7", "data": {"a": 1}, "history_days": 30}),
        ),
        (
            Groups,
            "group_id;title;Privacy;join;group_description\n3;Chess;Public;OPEN;Knights\n",
            json!({"id": "3", "name": "Chess", "visibility": "public", "join": "open"}),
        ),
        (
            Members,
            "id,user_id,group_id,group_name,role,joined_at,status\n1,7,3,Chess,Owner,2026-01-31 09:30,active\n",
            json!({"group": "3", "user": "7", "role": "owner", "created_at": TIME}),
        ),
        (
            Comments,
            "id,post_id,user_id,parent_id,body,inserted_at\n5,9,7,4,\"Hi, you\",1769851800\n",
            json!({"id": "5", "post": "9", "author": "7", "reply_to": "4", "text": "Hi, you", "created_at": TIME}),
        ),
        (
            Reactions,
            "Timestamp;Type;User;Item\n31.01.2026 09:30;love;a;b\n",
            json!({"post": "b", "user": "a", "kind": "love", "created_at": TIME}),
        ),
        (
            Reactions,
            "user_id,post_id,comment_id\n7,9,5\n",
            json!({"comment": "5", "user": "7", "kind": "like"}),
        ),
        (Reactions, "user_id,comment_id\n7,5\n", json!({"comment": "5", "user": "7", "kind": "like"})),
        (
            Blocks,
            "id,blocked_user_id,user_id,blocked_at\n1,8,7,2026-01-31 09:30\n",
            json!({"blocker": "7", "blocked": "8", "created_at": TIME}),
        ),
        (Blocks, "blocked,blocked_by\n8,7\n", json!({"blocker": "7", "blocked": "8"})),
        (Mutes, "target_account_id,account_id\n8,7\n", json!({"muter": "7", "muted": "8"})),
        (Mutes, "[7, 8]", json!({"muter": "7", "muted": "8"})),
    ];
    for (kind, file, item) in cases {
        assert_eq!(first(kind, file, ""), item, "{file:?}");
    }
}

#[test]
fn every_way_to_save_the_same_likes_reads_the_same() {
    let likes =
        [["7", "010"], ["8", "9"]].map(|[user, post]| json!({"user": user, "post": post, "kind": "like"}));
    for file in [
        "user,post\n7,010\n8,9\n",
        "userID\tartistID\tweight\n7\t010\t13883\n8\t9\t5\n",
        "Likes by user and post\n\nPost ID;Like ID;USER ID;\r\n010;1; 7;\r\n;;;\r\n9;2;8;\r\n",
        "Likes by user and post\nuser item\n7 010\n8 9\n",
        "id,like_id,author_id,account_id,video_id\n1,1,3,7,010\n2,2,3,8,9\n",
        "user_id,likeable_type,likeable_id,value\n7,Post,010,1\n8,Post,9,1\n",
        "{\"user\": 7, \"post\": \"010\"}\n{\"post\": 9, \"user\": \"8\"}\n",
    ] {
        assert_eq!(items(Reactions, file, ""), Ok(likes.to_vec()), "{file:?}");
    }
}

#[test]
fn flags_name_columns_by_name_or_number_and_give_constants() {
    let follow = json!({"follower": "ada", "followee": "bo@one.example"});
    let cases = [
        (Follows, "Account address\nbo@one.example\n", "--set follower=ada", follow.clone()),
        (Follows, "bo@one.example\ncy@one.example\n", "--set follower=ada", follow.clone()),
        (Follows, "who\nbo@one.example\n", "--set follower=ada --header", follow.clone()),
        (Follows, "ada\n", "--set followee=bo@one.example --no-header", follow.clone()),
        (
            Follows,
            "id,star,fan\n1,bo@one.example,ada\n",
            "--map follower=fan --map followee=star",
            follow.clone(),
        ),
        (Follows, "target,fan\nbo@one.example,ada\n", "--map follower=Fan", follow.clone()),
        (Follows, "1,bo@one.example,ada\n", "--map follower=3 --map followee=2 --no-header", follow),
        (
            Follows,
            "Account address,Show boosts\nbo@one.example,false\n",
            "--set follower=ada",
            json!({"follower": "ada", "followee": "bo@one.example", "reposts": false}),
        ),
        (Blocks, "7 8\n", "--no-header --reverse", json!({"blocker": "8", "blocked": "7"})),
        (
            Reactions,
            "song,post,fan\nb,x,a\n",
            "--map user=fan --map post=song --set kind=love",
            json!({"user": "a", "post": "b", "kind": "love"}),
        ),
        (
            Posts,
            "id,author,creator,words\n1,Ada L,ada,Hi\n",
            "--map author=creator --map text=4 --set audience=friends",
            json!({"id": "1", "author": "ada", "text": "Hi", "audience": {"to": "friends"}}),
        ),
        (
            Posts,
            "1,ada,Hello there\n",
            "--no-header --map id=1 --map author=2 --map text=3",
            json!({"id": "1", "author": "ada", "text": "Hello there"}),
        ),
    ];
    for (kind, file, flags, item) in cases {
        assert_eq!(first(kind, file, flags), item, "{file:?}");
    }
}

#[test]
fn other_columns_go_into_data_on_request_and_secrets_never_do_unasked() {
    let table = "id,name,bio,zip,data,email,verified\n7,Ada,Hi,01234,\"{\"\"a\"\": 1}\",a@x.example,yes\n8,Bo,,NULL,,,\n";
    assert_stops(items(Users, table, "--data"), "--data would show email to every reader");
    let users = items(Users, table, "--data --ignore email --map server_data.verified=verified").unwrap();
    assert_eq!(users[0]["data"], json!({"a": 1, "bio": "Hi", "zip": "01234"}));
    assert_eq!(users[0]["server_data"], json!({"verified": "yes"}));
    assert_eq!(users[1], json!({"id": "8", "name": "Bo"}));

    let lines =
        "{\"author\": 7, \"score\": 1.5, \"at\": 1769851800}\n{\"author\": 7, \"place\": {\"x\": [1]}}";
    let posts = items(Posts, lines, "--data --set data.from=old").unwrap();
    assert_eq!(posts[0]["data"], json!({"score": 1.5, "from": "old"}));
    assert_eq!(posts[1]["data"], json!({"place": {"x": [1]}, "from": "old"}));
    let said = open(Posts, lines, "--data").unwrap().describe();
    assert!(said.contains(r#""at" as created_at, "score" as data.score"#), "{said}");
}

#[test]
fn a_comment_with_no_id_gets_one_from_its_content_and_a_parent_of_zero_is_none() {
    let ids = |rows: &str| {
        let comments = items(Comments, format!("post,author,text,date\n{rows}"), "").unwrap();
        Vec::from_iter(comments.iter().map(|comment| comment["id"].as_str().unwrap().to_owned()))
    };
    let all = ids(
        "p,a,gm,2020-01-01\nq,a,gm,2020-01-01\np,b,gm,2020-01-01\np,a,gm,2020-01-02\np,a,gm,2020-01-01\n",
    );
    assert_eq!(std::collections::BTreeSet::from_iter(&all).len(), 5);
    assert_eq!(all[4], format!("{}-2", all[0]));
    assert_eq!(ids("p,a,gm,2020-01-02\nq,a,gm,2020-01-01\n"), [all[3].as_str(), &all[1]]);

    let header = "id,post,author,text,parent\n1,p,a,Hi,0\n";
    assert_eq!(first(Comments, header, "").get("reply_to"), None);
    assert_eq!(first(Comments, &format!("{header}0,p,a,Hi,\n"), "")["reply_to"], "0");
}

#[test]
fn what_is_unclear_is_refused_with_its_cause() {
    for (kind, file, flags, cause) in [
        (Reactions, "", "", "no rows"),
        (Reactions, "7,10\n8,9\n", "", "line 1: expected a header that names user and post"),
        (Reactions, "{\"fan\": 1, \"post\": 2}\n", "", "--map user=COLUMN"),
        (Reactions, "7,10\nuser,post\n8,9\n", "", "line 1: this looks like a row"),
        (Reactions, "user_id,album_id,track_id\n1,2,3\n", "", "could be post"),
        (Reactions, "user,post,date\na,b,01/02/2026\n", "", "--dates"),
        (Reactions, "user,post,deleted\na,b,false\na,c,true\n", "", "--where deleted=false"),
        (Reactions, "user,post,vote\na,b,1\na,c,-1\n", "", "--where vote=1"),
        (Reactions, "user,target_id,target_type\na,1,Post\na,1,Comment\n", "", "--where target_type=Post"),
        (Reactions, "user,post\na,1.0\nb,2.0\n", "", "saved as decimals"),
        (Reactions, "user,post\na,b\nc\n", "", "line 3: the header has 2 columns"),
        (Reactions, "user,post\na,b\n", "--data", "reactions have no data"),
        (
            Comments,
            "post,author,text,comment_approved\np,a,Hi,1\np,a,Buy,spam\n",
            "",
            "--where comment_approved=1",
        ),
        (Comments, "post,author,text\np,a,\n", "", "line 2: text: a comment cannot be empty"),
        (Blocks, "follower,followee\nada,bob\n", "", "expected a header that names blocker and blocked"),
        (Blocks, "user_id,target_id,blocked\n1,2,1\n1,3,0\n", "", "--where blocked=1"),
        (Mutes, "muter,muted\na,a\n", "", "line 2: \"a\" is both of the users"),
        (Mutes, "muter,muted,expires_at\na,b,2020-01-01\n", "", "--where expires_at="),
        (Members, "group,user,status\ng,a,active\ng,b,invited\n", "", "--where status=active"),
        (
            Members,
            "group,user,role\ng,a,admin\n",
            "",
            "line 2: role: unknown word `admin`, expected one of `member`",
        ),
        (Groups, "id,visibility\ng,secret\n", "", "line 2: visibility: unknown word `secret`"),
        (Users, "id,user_id,name\n1,7,Ada\n", "", "both \"id\" and \"user_id\" could be id"),
        (Comments, "id,comment_id,post,author,text\n2,1,p,a,Hi\n", "", "could be id"),
        (
            Follows,
            "follower,followable_id,followable_type\n1,2,User\n1,3,Post\n",
            "",
            "--where followable_type=User",
        ),
        (Users, "id,private\n1,no\n2,friends\n", "", "the column \"private\" holds"),
        (Users, "id,name,deleted_at\n1,Ada,2020-01-01\n", "", "--where deleted_at="),
        (Users, "id,data,bio\n1,[],Hi\n", "--data", "line 2: data: it is not a JSON object"),
        (Users, "id,name\n1,Ada\n", "--map nmae=name", "users have no field \"nmae\", only id, name"),
        (Users, "id,name\n1,Ada\n", "--map name=title", "--map: there is no column \"title\""),
        (Users, "id,name\n1,Ada\n", "--map name=2 --set name=x", "name \"name\" twice"),
        (Follows, "follower,followee\na,b\n", "--set follower=ada", "the column follower is follower too"),
        (Follows, "email\nbo@one.example\n", "--set follower=ada", "pass --no-header if this is a row"),
        (Posts, "author,text,visibility\na,Hi,friends\n", "--set audience=public", "--ignore visibility"),
    ] {
        assert_stops(items(kind, file, flags), cause);
    }
}
