use std::io::Cursor;

use super::*;

fn read_with(text: &str, options: &EngagementOptions) -> Result<Vec<String>, String> {
    let source = Source::new(Cursor::new(text.to_owned())).unwrap();
    let file = EngagementFile::new(source, options).map_err(|error| error.to_string())?;
    let spell = |Engagement { user, post, kind, time, .. }| {
        let parts = [Some(user.to_string()), Some(post.to_string()), kind, time.map(|time| time.to_string())];
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    };
    file.map(|row| row.map(spell).map_err(|error| error.to_string())).collect()
}

fn read(text: &str) -> Result<Vec<String>, String> {
    read_with(text, &EngagementOptions::default())
}

#[test]
fn every_way_to_save_the_same_likes_reads_the_same() {
    for file in [
        "user,post\n7,010\n8,9\n",
        "userID\tartistID\tweight\n7\t010\t13883\n8\t9\t5\n",
        "Likes by user and post\n\nPost ID;Like ID;USER ID;\r\n010;1; 7;\r\n;;;\r\n9;2;8;\r\n",
        "Likes by user and post\nuser item\n7 010\n8 9\n",
        "id,like_id,author_id,account_id,video_id\n1,1,3,7,010\n2,2,3,8,9\n",
        "{\"user\": 7, \"post\": \"010\"}\n{\"post\": 9, \"user\": \"8\"}\n",
    ] {
        assert_eq!(read(file), Ok(vec!["7 010".into(), "8 9".into()]), "{file:?}");
    }
}

#[test]
fn kinds_and_times_are_read_as_people_spell_them() {
    for file in [
        "user,post,kind,created_at\na,b,love,2026-01-31T09:30:00Z\n",
        "Timestamp,Type,User,Item\n1769851800,love,a,b\n",
        "user;post;reaction;Date\na;b;love;31.01.2026 09:30\n",
    ] {
        assert_eq!(read(file), Ok(vec!["a b love 2026-01-31T09:30:00.000000Z".into()]), "{file:?}");
    }
}

#[test]
fn flags_name_columns_that_have_other_names() {
    let (user_column, post_column) = (Some("Fan".into()), Some("song".into()));
    let options = EngagementOptions { user_column, post_column, ..Default::default() };
    assert_eq!(read_with("song,post,fan\nb,x,a\n", &options), Ok(vec!["a b".into()]));
}

#[test]
fn what_is_unclear_is_refused_with_its_cause() {
    for (file, cause) in [
        ("", "no rows"),
        ("7,10\n8,9\n", "line 1: expected a header"),
        ("{\"fan\": 1, \"song\": 2}\n", "--user-column"),
        ("7,10\nuser,post\n8,9\n", "line 1: this looks like a row"),
        ("user_id,album_id,track_id\n1,2,3\n", "could be the post"),
        ("user,post,date\na,b,01/02/2026\n", "--dates"),
        ("user,post,date\na,b,2026-01-31\na,c,\n", "line 3: time: the cell is empty"),
        ("user,post,deleted\na,b,false\na,c,true\n", "--where deleted=false"),
        ("user,post\na,1.0\nb,2.0\n", "saved as decimals"),
        ("user,post\na,b\nc\n", "line 3: the header has 2 columns"),
    ] {
        let error = read(file).unwrap_err();
        assert!(error.contains(cause), "{file:?}: {error}");
    }
}
