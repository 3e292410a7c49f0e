//! Rows that are set aside read again as they did at first.

use super::{items, open};
use crate::{
    Kind::{self, Blocks, Follows, Posts, Users},
    Rejects,
};

/// Sets every row aside.
fn rejects_of(kind: Kind, file: &str, flags: &str) -> String {
    let (reader, mut bytes) = (open(kind, file, flags).unwrap(), Vec::new());
    let mut rejects = Rejects::new(&mut bytes, reader.header_for_rejects()).unwrap();
    for row in reader {
        let place = row.map_or_else(|bad| bad.place, |entry| entry.place);
        rejects.add("=a \"cause\", =1", &place.row.unwrap()).unwrap();
    }
    String::from_utf8(bytes).unwrap()
}

const FORMULAS: [&str; 2] = [
    "id\tauthor\ttext\t=x\n-1\t@ada\t=1+1\t\n2\tbo\t'=kept\t\n3\tbo\t +SUM(A1), \"so\"\\nthere\t\\N\n4\tbo\t\\t=2\t\n",
    r#"[{"id": -1, "author": "@ada", "text": "a, =1;-2+3,\"+4",
        "data": {"n": [1,-2.5], "=": "-"}}]"#,
];

#[test]
fn rows_that_were_set_aside_give_the_same_items_with_the_same_flags() {
    let cases = [
        (Posts, FORMULAS[0], "--data --quoting backslash --separator tab"),
        (Posts, FORMULAS[1], ""),
        (Posts, "author,text,kind\n\"NULL\",NULL,x\nbo,Hi,NULL\n", ""),
        (Posts, " author | text\n--------+-----\n ada    | Hi  \n", ""),
        (Posts, "1,ada,Hi,draft\n2,ada,Yo,ok\n", "--no-header --map author=2 --map text=3 --where 4=ok"),
        (Users, "{\"id\": 1, \"age\": 30}\n{\"id\": 2}\n", "--data"),
        (Follows, "1 2 0.5\n3 4 1.5\n", "--reverse"),
        (Follows, "celebrity,follower\n1,2\n", ""),
        (Follows, "\"#1fan\",ada\n", "--no-header"),
        (Follows, "[1, \"a,b\"]\n", ""),
        (Follows, "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 2\n", ""),
        (Blocks, "bo@one.example\n", "--set blocker=ada"),
    ];
    for (kind, file, flags) in cases {
        let once = rejects_of(kind, file, flags);
        assert_eq!(items(kind, once.as_str(), flags), Ok(items(kind, file, flags).unwrap()), "{once}");
        assert_eq!(
            rejects_of(kind, &once, flags).matches("fanline_error").count(),
            once.matches("fanline_error").count()
        );
    }
}

#[test]
fn no_cell_of_the_rejects_begins_like_a_formula() {
    let table = rejects_of(Posts, FORMULAS[0], "--quoting backslash");
    let rows = [
        "\u{feff}fanline_error,id,author,text,'=x\n",
        "\"'=a \"\"cause\"\", =1\",'-1,'@ada,'=1+1,\n",
        ",2,bo,''=kept,\n",
        ",3,bo,\"' +SUM(A1), \"\"so\"\"\nthere\",\n",
        ",4,bo,\"'\t=2\",\n",
    ];
    assert!(rows.iter().all(|row| table.contains(row)), "{table}");

    let json = rejects_of(Posts, FORMULAS[1], "");
    assert_eq!(json.lines().count(), 1);
    let cells = json.split([',', ';', '"']).map(|cell| cell.trim().trim_end_matches([']', '}']));
    let formulas = Vec::from_iter(cells.filter(|cell| cell.starts_with(['=', '+', '-', '@'])));
    assert_eq!(formulas, ["-2.5"], "{json}");
}

#[test]
fn rejects_that_a_spreadsheet_has_saved_again_are_still_read() {
    let saved =
        "\"fanline_error\";\"author\";\"id\";\"text\"\r\n\"line 2: …\";\"'@ada\";1;\"'=1\"\r\n;bo;2;New\r\n";
    let posts = items(Posts, saved, "--separator comma").unwrap();
    assert_eq!([&posts[0]["author"], &posts[0]["text"], &posts[1]["text"]], ["@ada", "=1", "New"]);
}

#[test]
fn a_bad_row_that_is_not_mended_is_still_bad() {
    for (kind, file) in [
        (Follows, "follower,followee\nDoe, Jo,ada\n"),
        (Posts, "author,text\nNULL,Hi\n"),
        (Posts, "{\"author\": \"a\", \"text\": \"\"}\n{\"author\": \"a\", \"te\n"),
    ] {
        assert!(items(kind, rejects_of(kind, file, ""), "").is_err(), "{file:?}");
    }
}
