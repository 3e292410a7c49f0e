//! Follows, with a header or as an edge list.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use super::{arrow, open};
use crate::Kind;

fn read_with(bytes: impl Into<Vec<u8>>, flags: &str) -> Result<String, String> {
    let follows = open(Kind::Follows, bytes, flags)?.follows().map(|follow| follow.map(arrow));
    Ok(follows.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?.join(" "))
}

fn read(bytes: impl Into<Vec<u8>>) -> Result<String, String> {
    read_with(bytes, "")
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_way_to_save_the_same_follows_reads_the_same() {
    let files = [
        "A B\nB C\n",
        "  A   B \r\nB\tC",
        "A\tB\rB\tC\r",
        "A,B\n\n  \n,\nB,C\n,,\n",
        "A; B;0,5\nB; C;1,5\n",
        "A|B|well, then\nB|C|so, so\n",
        "\"A\", \"B\",\"two\nlines\"\n\"B\" ,C\n",
        "# a comment, with a comma\n% another\nA B\n# more\nB C\n",
        "A B {'weight': 0.5, 'name': \"x y\"}\nB C {'weight': 1, 'name': 'z'}\n",
        "\u{feff}Follower,FOLLOWEE\nA,B\n\u{feff}Follower,FOLLOWEE\nB,C\n",
        "id;Followed ID;Follower ID;source\n7;B;A;web\n8;C;B;app\n",
        ",target,source\n0,B,A\n1,C,B\n",
        "user_id,follower_id\nB,A\nC,B\n",
        "follows,user_id\nB,A\nC,B\n",
        "following_id,follower_id\nB,A\nC,B\n",
        "followed_user_id,following_user_id\nB,A\nC,B\n",
        "follower_name,follower_id,followee_name,followee_id\nx,A,y,B\ny,B,z,C\n",
        "target_account_id\taccount_id\nB\tA\nC\tB\n",
        "id,follower_id,author_id\n7,A,B\n8,B,C\n",
        "id,user_id,author_id\n7,A,B\n8,B,C\n",
        "user_id,author_id\nA,B\nB,C\n",
        "publisher,subscriber\nB,A\nC,B\n",
        "id,creator_id,user_id\n7,B,A\n8,C,B\n",
        "id,followable_type,followable_id,follower_id\n7,User,B,A\n8,User,C,B\n",
        "creator_id,follower,followee\n7,A,B\n8,B,C\n",
        "source,target,followers,following\nA,B,7,8\nB,C,9,7\n",
        "following,user_id,friend_id\n7,A,B\n8,B,C\n",
        "followers,follower,following\n7,A,B\n8,B,C\n",
        "following,followers\nB,A\nC,B\n",
        "source -> target\nA -> B\nB -> C\n",
        " follower | followee\n---+---\n A | B\n B | C\n(2 rows)\n\n",
        "A B\n(1 row)\nB C\n(1 rows affected)\n2 rows in set (0.00 sec)\n",
        "id_1,id_2\nA,B\nB,C\n",
        "# ToNodeId\tFromNodeId\nB\tA\nC\tB\n",
        "sep=;\nA;B\nB;C\n",
        "Our follows,\n,\nA,B\nB,C\n",
        "Follows from May to June\n\nA B\nB C\n",
        "Report\nExported,2026-01-31\n\nto,from\nB,A\nC,B\n",
        "```\n| follower | followee |\n|---|---|\n| A | B |\n| B | C |\n```\n",
        "// note\n{\"followee\": \"B\", \"follower\": \"A\", \"since\": 1}\n\n{\"follower\":\"B\",\"followee\":\"C\"}",
        "{\"source\": \"A\", \"target\": \"B\"}\n{\"source\": \"B\", \"target\": \"C\"}\n",
        "[\"A\", \"B\"]\n[\"B\", \"C\", 0.5]\n",
    ];
    for file in files {
        for [a, b, c] in [["ada", "bob", "zoë"], ["1", "20", "300"]] {
            let word = |it: &str| [("A", a), ("B", b), ("C", c)].iter().find(|id| id.0 == it).map(|id| id.1);
            let pieces = file.split_inclusive(|it: char| !it.is_alphabetic());
            let text: String = pieces
                .map(|it| {
                    word(it.trim_end_matches(|it: char| !it.is_alphabetic()))
                        .map_or(it.to_owned(), |id| format!("{id}{}", &it[1..]))
                })
                .collect();
            assert_eq!(read(text.as_str()), Ok(format!("{a}>{b} {b}>{c}")), "{text:?}");
        }
    }
}

#[test]
fn gzip_and_utf_16_are_read_and_a_cut_gzip_file_is_reported() {
    assert_eq!(read([gzip("1 2\n"), gzip("2 3\n")].concat()).unwrap(), "1>2 2>3");
    let utf_16: Vec<u8> = "\u{feff}zoë\tada\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf_16).unwrap(), "zoë>ada");
    let whole = gzip(&(1..2000).map(|n| format!("{n} {}\n", n * 7919)).collect::<String>());
    for cut in [5, whole.len() / 2, whole.len() - 1] {
        assert!(read(&whole[..cut]).unwrap_err().contains("truncated"), "{cut}");
    }
}

#[test]
fn ids_are_kept_exactly() {
    let exact = Ok("9>10 010>1e3 18446744073709551617>-0".to_owned());
    assert_eq!(read("9,10\n010,1e3\n18446744073709551617,-0\n"), exact);
    assert_eq!(read("[9,10]\n[\"010\",\"1e3\"]\n[18446744073709551617,-0]\n"), exact);
    assert_eq!(read("1.0,\"2.0\"\n1,\"3.0\"\n").unwrap(), "1.0>2.0 1>3.0");
    assert_eq!(read("\"NULL\",null\n1,\"->\",2\n3,-\n").unwrap(), "NULL>null 1>-> 3>-");
    assert_eq!(read("[\"NULL\", 1]").unwrap(), "NULL>1");
    assert_eq!(read("auth0|1,auth0|2\n").unwrap(), "auth0|1>auth0|2");
    assert_eq!(read("auth0|1 auth0|2\n").unwrap(), "auth0|1>auth0|2");
    assert_eq!(read("Ada K Lovelace,Bob C Ray\n").unwrap(), "Ada K Lovelace>Bob C Ray");
    assert_eq!(read("\"#rust\",\" a, \"\"b\"\"\"\n").unwrap(), "#rust> a, \"b\"");
}

#[test]
fn unknown_words_are_a_header_only_above_numbers_or_by_the_flag() {
    assert_eq!(read("My graph\nu,v\n1,2\n").unwrap(), "1>2");
    assert_eq!(read("celebrity,follower\n1,2\n").unwrap(), "2>1");
    assert_eq!(read("user1,user2\nuser2,user3\n").unwrap(), "user1>user2 user2>user3");
    assert_eq!(read("ada,1\n1,2\n").unwrap(), "ada>1 1>2");
    assert_eq!(read_with("u,v\nada,bob\n", "--header").unwrap(), "ada>bob");
    assert_eq!(read_with("from,to\n1,2\n", "--no-header").unwrap(), "from>to 1>2");
}

#[test]
fn mutual_rows_go_both_ways_and_self_follows_are_counted() {
    let matrix = |kind| format!("%%MatrixMarket matrix coordinate real {kind}\n% c\n3 4 2\n2 1 .5\n3 3 1\n");
    assert_eq!(read(matrix("general")).unwrap(), "2>1");
    assert_eq!(read(matrix("symmetric")).unwrap(), "2>1 1>2");
    assert_eq!(read_with("1 2", "--reverse").unwrap(), "2>1");
    let mut file = open(Kind::Follows, "1 1\n# c\n1 2\n", "--mutual").unwrap();
    assert_eq!(file.by_ref().map(|follow| follow.unwrap().place.line).collect::<Vec<_>>(), [3, 3]);
    assert_eq!((file.self_follows(), file.counts().comments), (1, 1));
}

#[test]
fn a_long_opening_comment_hides_nothing() {
    assert_eq!(read("# note\n".repeat(1000) + "to,from\n1,2\n").unwrap(), "2>1");
}

#[test]
fn a_bad_or_ambiguous_file_is_refused_with_the_line_and_the_cause() {
    let long_line = format!("1,2\n3,{}", "4".repeat(5 << 20));
    let refused: [(&[u8], &str); 34] = [
        (b"id,fan,star\n1,2,3\n", "line 1: the column \"id\" numbers the rows"),
        (b"id,fan,star\n1,ada,bob\n", "line 1: the column \"id\" numbers the rows"),
        (b"id,follower_id,star_id\n1,2,3\n", "line 1: the column \"id\" numbers the rows"),
        (b"Unnamed: 0,u,v\n0,2,3\n", "line 1: the column \"Unnamed: 0\" numbers the rows"),
        (b"user,followers,following\nada,2,3\n", "line 1: \"followers\" and \"following\" look like"),
        (b"1 -> 2\n2 -> 3\n", "line 1: \"->\" joins two ids"),
        (b"ada\t<-\tbob\n", "line 1: \"<-\" joins two ids"),
        (b"1 2\n2 -- 3\n", "line 2: \"--\" joins two ids"),
        (b"1 -> 2,5\n", "line 1: \"->\" joins two ids"),
        (b"1,2\n3,NULL\n", "line 2: followee: NULL is a database's empty cell"),
        (b"1\t2\t\"a\n3\t4\tb\"\n", "line 1: the quotes in"),
        (b"", "the file has no rows"),
        (b"ada\nbob\n", "line 1: expected two ids"),
        (b"ada\nbob,cyd\ncyd,ada\n", "line 1: expected 2 columns"),
        (b",2\n3,4\n5,6\n", "line 1: follower: the cell is empty"),
        (b"1,2\r\n\r\n# c\r\n3\r\n", "line 4: expected 2 columns separated by commas, and found 1"),
        (b"1\t2\t9\n3\t\t9\n5\t6\t9\n", "line 2: followee: the cell is empty"),
        (b"1,2\n3,..\n", "line 2: followee: an id cannot be"),
        (b"1,2\n3,1.23457E+17\n", "line 2: followee: a spreadsheet has rounded"),
        (b"1,2\n3,4,\"oops\n5,6\n", "line 2: the quote in column 3 is never closed"),
        (b"1,2\nzo\xeb,4\n", "line 2: this is not UTF-8"),
        (long_line.as_bytes(), "line 2: the line is longer than 4 MiB"),
        (b"ada,bob\nfrom,to\n", "line 1: this looks like a row"),
        (b"follower,star\nada,bob\n", "line 1: \"follower,star\" could be a heading"),
        (b"Twitter followers\n1 2\n", "line 1: if this is a title"),
        (b"#N/A,2\n3,4\n", "line 1: follower: #N/A is a spreadsheet's error"),
        (b"to,from\n1,2.0\n3,4.0\n", "line 2: ids such as \"2.0\" were saved as decimals"),
        (b"1.000e+00 2.000e+00\n1.200e+01 4.000e+00\n", "line 1: ids such as"),
        (b"A B;C D;0,5\n", "line 1: the columns could be separated by semicolons or by commas"),
        (b"[{\"follower\": 1, \"followee\": 2},\n", "line 2: the file is truncated"),
        (b"{\"a\": 1, \"b\": 2}", "no column of \"a, b\" names the follower"),
        (b"[1, 2]\n[1.5, 2]\n", "line 2: follower: an id is a string or an integer"),
        (b"{\"from\": 1, \"to\": 2}\n{\"from\": 1", "line 2: not JSON"),
        (b"%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n", "line 4: the file is truncated"),
    ];
    for (file, message) in refused {
        let outcome = read(file);
        assert!(outcome.as_ref().is_err_and(|error| error.starts_with(message)), "{message}: {outcome:?}");
    }
}
