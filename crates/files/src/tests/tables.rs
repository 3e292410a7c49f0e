//! Exports of whole tables, as databases and spreadsheets write them.

use std::io::Write;

use serde_json::{Value, json};

use super::{arrow, assert_stops, open, options};
use crate::{Kind, Reader};

/// An error means that the file was refused before its first row.
fn follows(text: &str, flags: &str) -> Result<String, String> {
    let rows =
        open(Kind::Follows, text, flags)?.follows().map(|row| row.map_or_else(|bad| bad.to_string(), arrow));
    Ok(Vec::from_iter(rows).join(" "))
}

/// One field of each post. An error means that the file was refused before its first row.
fn posts(field: &str, text: &str, flags: &str) -> Result<Value, String> {
    Ok(open(Kind::Posts, text, flags)?.map(|row| json!(row.unwrap().item)[field].take()).collect())
}

#[test]
fn a_column_that_may_withhold_a_row_stops_the_import_and_the_flag_that_it_names_settles_it() {
    let columns = [
        ("status", "accepted", "pending", "status=accepted"),
        ("status", "published", "draft", "status=published"),
        ("deleted_at", "", "2020-01-01 10:00:00", "deleted_at="),
        ("deletedAt", "NULL", "1577872800", "deletedAt="),
        ("deleted_on", "0000-00-00 00:00:00", "2020-01-01", "deleted_on!=2020-01-01"),
        ("is_private", "f", "t", "is_private=f"),
        ("ISARCHIVED", "0", "1", "ISARCHIVED=0"),
        ("Blocked", "FALSE", "TRUE", "Blocked=FALSE"),
        ("approved", "t", "f", "approved=t"),
        ("accepted_at", "2020-01-01", "\\N", "accepted_at!="),
        ("in_reply_to_id", "", "17", "in_reply_to_id="),
        ("parent_id", "0", "17", "parent_id=0"),
        ("followable_type", "User", "Topic", "followable_type=User"),
        ("estado", "active", "blocked", "estado=active"),
    ];
    for (name, usual, other, filter) in columns {
        let rows = format!("ada,bob,2020-01-01,{usual}\ncyd,dan,2020-01-01,{other}\n");
        let follow_file = format!("follower_id,followee_id,created_at,{name}\n{rows}");
        let post_file = format!("author,text,created_at,{name}\n{rows}");
        assert_stops(follows(&follow_file, ""), &format!("the column \"{name}\" holds"));
        assert_stops(posts("text", &post_file, ""), &format!("--ignore {name}"));
        if !usual.starts_with("0000") {
            assert_stops(follows(&follow_file, ""), filter);
        }
        assert_eq!(follows(&follow_file, &format!("--where {filter}")).unwrap(), "ada>bob");
        assert_eq!(posts("text", &post_file, &format!("--where {filter}")), Ok(json!(["bob"])));
        assert_eq!(follows(&follow_file, &format!("--ignore {name}")).unwrap(), "ada>bob cyd>dan");
        let only_usual = follow_file.split("cyd").next().unwrap();
        assert_eq!(follows(only_usual, "").unwrap(), "ada>bob", "{name}");
    }
}

#[test]
fn harmless_columns_need_no_flag() {
    let file = "id,author,text,created_at,updated_at,reply_count,lang,comment_status,deleted_at\n\
                1,ada,Hi,2020-01-01,2021-01-01,3,en,closed,\n";
    assert_eq!(posts("text", file, ""), Ok(json!(["Hi"])));
}

#[test]
fn the_last_row_of_a_long_file_or_pipe_can_stop_it_before_the_first() {
    let table = format!("follower,followee,status\n{}c,d,pending\n", "a,b,accepted\n".repeat(20_000));
    assert_stops(follows(&table, ""), r#""accepted", "pending""#);
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(table.as_bytes()).unwrap();
    let open = |flags| Reader::open(file.path(), Kind::Follows, &options(flags));
    assert!(open("").is_err());
    assert_eq!(open("--where status=accepted").unwrap().map(Result::unwrap).count(), 20_000);

    let lines = "{\"from\": 1, \"to\": 2}\n".repeat(500) + "{\"from\": 1, \"to\": 3, \"blocked\": true}";
    assert_stops(follows(&lines, ""), "--where blocked=");
}

#[test]
fn filters_of_one_column_are_alternatives_and_a_mistyped_one_is_refused() {
    let file = "follower,followee,status,app\na,b,new,x\nc,d,old,x\ne,f,old,y\ng,h,gone,x\n";
    assert_eq!(follows(file, "--where status=new --where status=old --where app=x").unwrap(), "a>b c>d");
    let short = follows("follower,followee,status\na,b,new\nc,d\n", "--where status=new").unwrap();
    assert!(short.starts_with("a>b line 3: the header has 3 columns"), "{short}");
    assert_stops(follows(file, "--where statsu=new"), "there is no column \"statsu\"");
    assert_stops(follows(file, "--where status=New"), "keeps none of the 4 rows");
    assert_stops(follows("a,b,accepted\nc,d,pending\n", ""), "--where 3=accepted");
    assert_eq!(follows("1 2 1\n3 4 -1\n", "--where 3=1").unwrap(), "1>2");
}

#[test]
fn an_audience_that_is_not_understood_stops_the_import_before_its_first_row() {
    let file = "author,text,visibility\nada,one,public\nada,two,direct\n";
    assert_stops(posts("text", file, ""), "--where visibility=");
    assert_eq!(posts("text", file, "--where visibility=public"), Ok(json!(["one"])));
    assert_stops(posts("text", "author,text,audience,is_private\nada,Hi,public,t\n", ""), "is_private");
    assert_stops(
        posts("text", "author,text,published_at\nada,Hi,2020-01-01\nada,Draft,\n", ""),
        "published_at!=",
    );
}

#[test]
fn the_only_column_of_times_dates_the_posts() {
    let file = "id,creator,text,published\n1,ada,Hi,2014-05-28T12:00:12Z\n";
    assert_eq!(posts("created_at", file, ""), Ok(json!(["2014-05-28T12:00:12.000000Z"])));
    let with_deleted = "author,text,published,deleted_at\nada,Hi,2014-05-28,2015-01-01\n";
    assert_stops(posts("created_at", with_deleted, ""), "--where deleted_at=");
    let several = "author,text,wann,stand\nada,Hi,2014-05-28,2020-01-01\n";
    assert_stops(posts("created_at", several, ""), r#""wann" or "stand""#);
    assert_eq!(posts("created_at", several, "--ignore stand"), Ok(json!(["2014-05-28T00:00:00.000000Z"])));
}

#[test]
fn days_above_twelve_or_a_flag_settle_the_order_of_a_date() {
    let read = |dates: &str, flags| posts("created_at", &format!("author;created_at\na;{dates}\n"), flags);
    let right = Ok(json!(["2026-02-01T09:00:00.000000Z", "2026-02-13T22:00:00.000000Z"]));
    assert_eq!(read("01.02.2026 09:00\na;13.02.2026 22:00", ""), right);
    assert_eq!(read("2/1/2026 9:00\na;2/13/2026 10:00:00 PM", ""), right);
    assert_stops(read("01/02/2026", ""), "--dates day-first");
    assert_eq!(read("01/02/2026", "--dates month-first"), Ok(json!(["2026-01-02T00:00:00.000000Z"])));
    assert_stops(read("13/02/2026\na;02/13/2026", ""), "others the month");
}

#[test]
fn texts_come_back_as_they_were_in_the_table_whichever_tool_wrote_them() {
    let texts = Ok(json!(["a\nb\tc", "CORP\\bob", "\"Quoted\"", null]));
    let exports = [
        "author\ttext\na\ta\\nb\\tc\na\tCORP\\\\bob\na\t\"Quoted\"\na\t\\N\n\\.\n",
        "author\ttext\na\ta\\\nb\\\tc\na\tCORP\\\\bob\na\t\"Quoted\"\na\t\\N\n",
        "author\ttext\tkind\na\ta\\nb\\tc\tNULL\na\tCORP\\\\bob\tx\na\t\"Quoted\"\tx\na\tNULL\tx\n",
        "author\ttext\na\t\"a\nb\tc\"\na\tCORP\\bob\na\t\"\"\"Quoted\"\"\"\na\t\n",
        "author,text\na,\"a\nb\tc\"\na,CORP\\bob\na,\"\"\"Quoted\"\"\"\na,\n",
    ];
    for export in exports {
        assert_eq!(posts("text", export, ""), texts, "{export:?}");
    }
    assert_eq!(
        posts("text", "author\ttext\na\t\\N\na\t\"open\na\tx\\ny\n", ""),
        Ok(json!([null, "\"open", "x\ny"]))
    );
    let unquoted = "author|text\na|\"Quoted\"\na|C:\\Users\\new 5\" disk\n";
    assert_eq!(posts("text", unquoted, ""), Ok(json!(["\"Quoted\"", "C:\\Users\\new 5\" disk"])));
    assert_eq!(follows("CORP\\\\bob\tada\n", "").unwrap(), "CORP\\bob>ada");
}

#[test]
fn quotes_backslashes_and_line_breaks_with_two_readings_stop_the_import() {
    let (quoted, escaped) = ("author\ttext\na\t\"Quoted\"\n", "author\ttext\na\tC:\\new\n");
    assert_stops(posts("text", quoted, ""), "--quoting none");
    assert_stops(posts("text", escaped, ""), "--quoting backslash");
    assert_eq!(posts("text", quoted, "--quoting none"), Ok(json!(["\"Quoted\""])));
    assert_eq!(posts("text", escaped, "--quoting backslash"), Ok(json!(["C:\new"])));
    for file in
        ["author|text\na|one\ntwo\n", "author|text\na|one\n#two\n", " author | text\n a | one+\n   | two\n"]
    {
        assert_stops(posts("text", file, ""), "line 3: this may be the rest of the text");
    }
}

#[test]
fn a_list_with_one_column_of_users_is_not_read_as_follows() {
    assert_stops(
        follows("Account address,Show boosts\nana@one.example,true\n", ""),
        "no column names the follower",
    );
    assert_stops(follows("who,since\nana,2020-01-01\n", ""), "no column names the follower");
}

#[test]
fn a_row_is_never_silently_a_comment_or_cut_short() {
    assert!(
        follows("follower,followee\n#1fan,ada\nbob,ada\n", "")
            .unwrap()
            .starts_with("line 2: \"#1fan,ada\" could be")
    );
    assert_stops(follows("#1fan,ada\nbob,ada\n", ""), "could be a comment or a row");
    assert_eq!(follows("#my graph\n1 2\n", "").unwrap(), "1>2");
    assert!(follows("follower,followee\nDoe, Jo,ada\n", "").unwrap().starts_with("line 2: the header has 2"));
}

#[test]
fn one_json_array_is_read_however_it_is_laid_out() {
    let rows = json!([{"user_id": 1, "body": "a\n]"}, {"user_id": 2, "body": ""}]);
    for file in [rows.to_string(), format!("\n{rows:#}\n")] {
        assert_eq!(posts("text", &file, ""), Ok(json!(["a\n]", ""])));
    }
    let long =
        json!(vec![json!({"bio": "x".repeat(1_000), "follower": "a", "followee": "b"}); 5_000]).to_string();
    assert_eq!(follows(&long, "").unwrap().split(' ').count(), 5_000);
    assert_eq!(follows("[[1, 2],\n[3, 4]]", "").unwrap(), "1>2 3>4");
    assert_stops(follows("[[1, 2]]\n[[3, 4]]", ""), "line 2: there is more after the JSON array");
}
