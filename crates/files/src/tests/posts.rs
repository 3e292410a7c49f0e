//! Posts, from tables and JSON.

use serde_json::{Value, json};

use super::items;
use crate::Kind;

fn read(text: &str) -> Result<Vec<Value>, String> {
    items(Kind::Posts, text, "")
}

fn ids(text: &str) -> Vec<String> {
    read(text).unwrap().iter().map(|post| post["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_way_to_save_the_same_post_reads_the_same() {
    let files = [
        r##"{"id": 18446744073709551617, "author": 7, "text": "#1, \"yes\"", "created_at": 1769851800}"##,
        r##"{"id": "18446744073709551617", "author": "7", "text": "#1, \"yes\"", "created_at": "2026-01-31 09:30:00+00", "kind": null}"##,
        "id,author,text,created_at\n18446744073709551617,7,\"#1, \"\"yes\"\"\",2026-01-31T09:30:00Z\n",
        "Text;Created At;AUTHOR;Id;Remarks;\r\n#1, \"yes\";1769851800000; 7 ;18446744073709551617;x;\r\n;;;;;\r\n",
        "Posts by author\n\npost_id\tuser_id\tbody\ttimestamp\tdata\n# c\n18446744073709551617\t7\t#1, \"yes\"\t1769851800\t\\N\n",
        " id | author | text | created_at\n----+---+---+---\n 18446744073709551617 | 7 | #1, \"yes\" | 2026-01-31 09:30:00\n(1 row)\n",
        "Exported;May;;\n\nid;author;text;inserted_at;kind;private_notes\n18446744073709551617;7;#1, \"yes\";1769851800;NULL;x\n",
    ];
    let time = "2026-01-31T09:30:00.000000Z";
    let post =
        json!({"id": "18446744073709551617", "author": "7", "text": "#1, \"yes\"", "created_at": time});
    for file in files {
        assert_eq!(read(file), Ok(vec![post.clone()]), "{file:?}");
    }
}

#[test]
fn a_text_keeps_its_spaces_quotes_and_line_breaks() {
    let posts = read("author\ttext\na\t two \na\t\"one\r\n\r\n# two\"\na\t\"Hi\" she said\n").unwrap();
    let texts: Vec<_> = posts.iter().map(|post| post["text"].as_str().unwrap()).collect();
    assert_eq!(texts, [" two ", "one\r\n\r\n# two", "\"Hi\" she said"]);
}

#[test]
fn a_column_that_is_plainly_the_time_is_read_and_other_times_are_not() {
    let time =
        |name: &str| read(&format!("author,text,{name}\na,Hi,1769851800\n")).unwrap()[0]["created_at"].take();
    for name in ["inserted_at", "created_utc", "pub_date", "Date Created", "published", "timestamp_ms"] {
        assert_eq!(time(name), "2026-01-31T09:30:00.000000Z", "{name}");
    }
    for name in ["updated_at", "user_created_at", "created_by"] {
        let outcome = read(&format!("author,text,{name}\na,Hi,1769851800\n"));
        assert!(outcome.is_err_and(|error| error.starts_with("no column is named created_at")), "{name}");
    }
}

#[test]
fn null_in_quotes_is_an_id_and_a_quoted_text_may_hold_tabs() {
    let posts = read("id\tauthor\ttext\n\"NULL\"\t\"NULL\"\tNULL\n1\ta\t\"if x:\n\ty\"\n").unwrap();
    assert_eq!(posts[0], json!({"id": "NULL", "author": "NULL", "text": "NULL"}));
    assert_eq!(posts[1]["text"], "if x:\n\ty");
}

#[test]
fn data_audiences_and_reposts_are_read_from_both_formats() {
    let table = "author|id|data|audience|repost_of\na|1|{\"n\": 1.50}|{\"to\": \"only\", \"only\": [5]}|\nb|2||Friends|1";
    let lines = r#"{"author": "a", "id": 1, "data": {"n": 1.50}, "audience": {"to": "only", "only": [5]}}
                   {"author": "b", "id": 2, "audience": {"to": "friends"}, "repost_of": 1}"#;
    let posts = vec![
        json!({"author": "a", "id": "1", "data": {"n": 1.5}, "audience": {"to": "only", "only": ["5"]}}),
        json!({"author": "b", "id": "2", "audience": {"to": "friends"}, "repost_of": "1"}),
    ];
    assert_eq!((read(table), read(lines)), (Ok(posts.clone()), Ok(posts)));
}

#[test]
fn a_derived_id_depends_on_its_row_alone_and_identical_rows_stay_apart() {
    let first = ids("author,text\nada,gm\nbob,gm\nada,gm\n");
    assert_eq!(first[2], format!("{}-2", first[0]));
    assert_ne!(first[0], first[1]);
    assert_eq!(ids("text;author\nnew;cyd\ngm;ada\ngm;bob\ngm;ada\n")[1..], first);
    // Were this to change, a file imported by an earlier version would be added twice.
    assert_eq!(
        ids(r#"{"author": "ada", "text": "gm", "created_at": 1769851800}"#),
        ["0649abbbd816007bb358c529b87eba"]
    );
}

#[test]
fn a_bad_row_or_header_is_refused_with_the_line_and_the_cause() {
    let large = format!("author,text\nada,{}", "x".repeat(70_000));
    let refused = [
        ("author\ttext\na\t\"open\na\tmid\na\t5 foot 3\"\n", "line 2: the quotes in"),
        ("text|author\n\"open|a\n5 foot 3\"|a\n", "line 2: the quotes in"),
        ("author,text,pub_date,inserted_at\n", "both \"pub_date\" and \"inserted_at\" could be"),
        ("ada,Hi\nauthor,text\nbob,Yo\n", "line 1: this looks like a row"),
        ("1,ada,\"a\nb\",\n\nid,author,text,kind\n", "line 1: this looks like a row"),
        ("author,text\nNULL,Hi\n", "line 2: author: NULL is a database's empty cell"),
        ("ada,Hello\n", "line 1: expected a header that names author"),
        ("id,author,words\n1,ada,Hello\n", "the column \"words\" is unknown and there is no text"),
        (
            "author,text,audiance\nada,Hi,friends\n",
            "the column \"audiance\" is unknown and there is no audience",
        ),
        ("author,text,date,time\n", "both \"date\" and \"time\" could be created_at"),
        ("author,text\nada,\"a\nb\"\nada,Hello, world\n", "line 4: the header has 2 columns and this row 3"),
        ("author,text\nada,\"Hello\nbob,\"Hi\"\n", "line 2: column 2 has a stray or unclosed quote"),
        ("author,text\n,Hello\n", "line 2: author: the cell is empty"),
        ("author,text,visibility\nada,Hi,private\n", "the column \"visibility\" holds \"private\""),
        (
            "author,created_at\nada,01/02/2026\n",
            "the date \"01/02/2026\" in the column created_at is ambiguous",
        ),
        (
            "author,created_at\nada,2999-01-01\n",
            "line 2: created_at: 2999-01-01T00:00:00.000000Z is more than",
        ),
        ("author,text\n7.0,a\n8.0,b\n", "line 2: ids such as \"7.0\" were saved as decimals"),
        ("author,data\nada,{oops}\n", "line 2: data: expected JSON"),
        (&large, "line 2: text: text and data together are 70000 bytes"),
        ("{\"author\": \"a\"}\n\n{\"author\": \"a\", \"txt\": \"\"}", "the column \"txt\" is unknown"),
        ("{\"author\": \"a\", \"text\": 5}", "line 1: text: expected a string"),
        (
            "{\"author\": 1, \"text\": \"\"}\n{\"author\": 1, \"txt\": \"\"}",
            "only some rows have the unknown key",
        ),
        ("{\"text\": \"Hi\"}", "no column of \"text\" names the author"),
        ("{\"author\": \"a\", \"id\": 1e3}", "line 1: id: an id is a string or an integer"),
    ];
    for (file, message) in refused {
        let outcome = read(file);
        assert!(outcome.as_ref().is_err_and(|error| error.starts_with(message)), "{message}: {outcome:?}");
    }
}

#[test]
fn topics_are_read_however_they_are_listed() {
    let read_tags = |cell: &str| {
        let text = format!("author,text,tags\na,Hi,\"{}\"\n", cell.replace('"', "\"\""));
        items(Kind::Posts, text, "--map topics=tags").unwrap()[0]["topics"].take()
    };
    let lists = [
        r#"["C#", "new york"]"#,
        "c#; New York",
        "#c# #new york",
        r#"{c#,"new york"}"#,
        "['c#', 'new york']",
    ];
    for cell in lists {
        assert_eq!(read_tags(cell), json!(["c#", "new york"]), "{cell}");
    }
    assert_eq!([read_tags(""), read_tags("[]")], [Value::Null, Value::Null]);
    let post = &read("author,text,topics,mentions\na,Hi,rust,3\n").unwrap()[0];
    assert_eq!((&post["topics"], post.get("mentions")), (&json!(["rust"]), None), "3 is a count");
    assert_eq!(read(r#"{"author": 1, "text": "", "mentions": [3]}"#).unwrap()[0]["mentions"], json!(["3"]));
}
