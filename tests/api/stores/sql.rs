use fanline_model::{Code, Time};
use fanline_store::{
    postgres::Postgres,
    sql::{Backend, Connection, Dialect, Table, Value},
    sqlite::Sqlite,
};

use crate::support::{SECOND, Storage};

const THINGS: Table = Table { name: "things", columns: &["a", "b", "label"] };

struct Database {
    backend: Box<dyn Backend>,
    _storage: Storage,
}

impl Database {
    fn empty() -> Database {
        let storage = tokio::runtime::Runtime::new().unwrap().block_on(Storage::fresh());
        std::fs::create_dir_all(storage.data()).unwrap();
        let backend: Box<dyn Backend> = match storage.database_url() {
            Some(url) => Box::new(Postgres::new(&url).unwrap()),
            None => Box::new(Sqlite::open(&storage.data()).unwrap()),
        };
        Database { backend, _storage: storage }
    }

    fn with(things: &[(i64, i64, Option<&str>)]) -> Database {
        let database = Database::empty();
        let mut db = database.connect();
        db.begin_migration().unwrap();
        db.script("CREATE TABLE things (a BIGINT, b BIGINT, label TEXT, PRIMARY KEY (a, b))").unwrap();
        db.commit().unwrap();
        db.insert(&THINGS, &values(things)).unwrap();
        database
    }

    fn connect(&self) -> Box<dyn Connection> {
        self.backend.connect().unwrap()
    }
}

fn values<'a>(things: &[(i64, i64, Option<&'a str>)]) -> Vec<Value<'a>> {
    things
        .iter()
        .flat_map(|&(a, b, label)| [a.into(), b.into(), Value::Text(label.map(Into::into))])
        .collect()
}

fn labels(db: &mut dyn Connection) -> Vec<String> {
    let sql = "SELECT label FROM things ORDER BY a, b";
    db.all(sql, &[], |row| row.optional_text(0).unwrap_or("null").to_owned()).unwrap()
}

#[test]
fn extreme_numbers_nulls_awkward_text_and_bytes_come_back_unchanged() {
    let texts = ["", "NULL", "{a,\"b\"}", "'); --", "$1 \\ ?", "zoë 🦀"];
    let database = Database::with(&[(i64::MIN, i64::MAX, None)]);
    let mut db = database.connect();
    db.insert(&THINGS, &values(&(0..).zip(texts).map(|(b, text)| (0, b, Some(text))).collect::<Vec<_>>()))
        .unwrap();
    assert_eq!(labels(&mut *db), [&["null"][..], &texts].concat());

    let sql = "SELECT a, b FROM things WHERE a = ANY($1) OR label = ANY($2) ORDER BY a, b";
    let mut find = |numbers, texts| {
        db.all(sql, &[Value::Ints(numbers), Value::Texts(texts)], |row| (row.int(0), row.int(1))).unwrap()
    };
    assert_eq!(find(vec![i64::MIN], vec![texts[1], texts[2]]), [(i64::MIN, i64::MAX), (0, 1), (0, 2)]);
    assert_eq!(find(vec![], vec![]), []);

    let bytes: Vec<u8> = (0..=255).collect();
    let params = [Value::Bytes(bytes.clone().into()), Value::Int(None)];
    let row = db.one("SELECT $1, $2, 7, 1 < 2", &params, |row| {
        (row.bytes(0).to_vec(), row.optional_int(1), row.int(2), row.flag(3))
    });
    assert_eq!(row.unwrap(), Some((bytes, None, 7, true)));
}

#[test]
fn each_run_of_a_query_has_its_own_parameters_and_limit() {
    let things: Vec<_> = (1..=3).flat_map(|a| (1..=5).map(move |b| (a, b, None))).collect();
    let database = Database::with(&things);
    let sql = "SELECT a * 10 + b FROM things WHERE a = $1 AND b < $2 ORDER BY b DESC LIMIT $3";
    let params = [[3, 9, 2], [7, 9, 2], [1, 4, 9], [3, 9, 1]].concat();
    let mut runs = database.connect().all_each(sql, 3, &params, |row| row.int(0)).unwrap();
    runs.iter_mut().for_each(|run| run.sort());
    assert_eq!(runs, [vec![34, 35], vec![], vec![11, 12, 13], vec![35]]);
}

#[test]
fn an_insert_can_leave_the_rows_that_are_there() {
    let database = Database::with(&[(1, 2, Some("old"))]);
    let mut db = database.connect();
    let rows = values(&[(2, 1, Some("swapped")), (1, 2, Some("again")), (1, 3, None)]);
    db.insert_or(&THINGS, &rows, "ON CONFLICT DO NOTHING").unwrap();
    db.insert(&THINGS, &[]).unwrap();
    assert_eq!(labels(&mut *db), ["old", "null", "swapped"]);
}

#[test]
fn an_update_changes_only_the_rows_that_it_names() {
    let database = Database::with(&[(1, 0, Some("one")), (2, 0, Some("two")), (3, 0, Some("three"))]);
    let mut db = database.connect();
    db.update(&THINGS, 1, &values(&[(3, 9, None), (1, 9, Some("uno")), (4, 9, Some("absent"))])).unwrap();
    assert_eq!(labels(&mut *db), ["uno", "two", "null"]);
    assert_eq!(db.execute("DELETE FROM things WHERE b = $1", &[9i64.into()]).unwrap(), 2);
}

#[test]
fn a_read_sees_one_snapshot_and_the_next_read_a_new_one() {
    let database = Database::with(&[(1, 0, Some("first"))]);
    let (mut reader, mut writer) = (database.connect(), database.connect());
    reader.begin_read().unwrap();
    reader.rollback().unwrap();
    for count in 1..4 {
        reader.begin_read().unwrap();
        assert_eq!(labels(&mut *reader).len(), count);
        writer.insert(&THINGS, &values(&[(2, count as i64, None)])).unwrap();
        assert_eq!(labels(&mut *reader).len(), count);
        reader.rollback().unwrap();
    }
    assert_eq!(labels(&mut *reader).len(), 4);
}

#[test]
fn only_a_commit_keeps_a_write() {
    let database = Database::with(&[]);
    for (a, ending) in (0..).zip(["dropped", "rolled back", "committed"]) {
        let mut db = database.connect();
        db.begin_write(fanline_store::sql::Lock::Log).unwrap();
        db.insert(&THINGS, &values(&[(a, 0, Some(ending))])).unwrap();
        match ending {
            "rolled back" => db.rollback().unwrap(),
            "committed" => db.commit().unwrap(),
            _ => drop(db),
        }
    }
    assert_eq!(labels(&mut *database.connect()), ["committed"]);
}

#[test]
fn writers_take_turns_and_each_is_told_the_time_of_its_turn() {
    let database = Database::with(&[]);
    let start = Time::now();
    let write = || {
        let mut db = database.connect();
        for _ in 0..10 {
            let now = db.begin_write(fanline_store::sql::Lock::Log).unwrap();
            let next = db.one("SELECT count(*) FROM things", &[], |row| row.int(0)).unwrap().unwrap();
            db.insert(&THINGS, &values(&[(next, now.0, None)])).unwrap();
            db.commit().unwrap();
        }
    };
    std::thread::scope(|threads| (0..3).for_each(|_| drop(threads.spawn(write))));
    let rows =
        database.connect().all("SELECT a, b FROM things ORDER BY a", &[], |row| (row.int(0), row.int(1)));
    let (turns, times): (Vec<_>, Vec<_>) = rows.unwrap().into_iter().unzip();
    assert_eq!(turns, (0..30).collect::<Vec<_>>());
    assert!(times.is_sorted() && times[0] > start.0 - SECOND && times[29] < Time::now().0 + SECOND);
}

#[test]
fn of_several_migrations_at_once_one_finds_the_database_empty() {
    let database = Database::empty();
    let migrate = || {
        let mut db = database.connect();
        db.begin_migration().unwrap();
        let first = !db.has_table("made").unwrap();
        if first {
            db.script("CREATE TABLE made (a BIGINT)").unwrap();
        }
        db.commit().unwrap();
        usize::from(first)
    };
    let firsts =
        std::thread::scope(|threads| [(); 4].map(|()| threads.spawn(migrate)).map(|it| it.join().unwrap()));
    assert_eq!(firsts.iter().sum::<usize>(), 1);
}

#[test]
fn a_failed_statement_is_unavailable_and_its_transaction_is_not_reported_as_kept() {
    let database = Database::with(&[(1, 1, Some("taken"))]);
    let mut db = database.connect();
    db.begin_write(fanline_store::sql::Lock::Log).unwrap();
    let error = db.insert(&THINGS, &values(&[(1, 1, Some("private words"))])).unwrap_err();
    assert_eq!(error.code, Code::Unavailable);
    assert!(!error.detail.contains("private"), "{error}");
    // PostgreSQL has abandoned the transaction; SQLite only the statement.
    assert_eq!(db.commit().is_err(), database.backend.dialect() == Dialect::Postgres);
}
