//! The `[webhooks.NAME]` tables.

use crate::support::{Process, Setup, Storage, receiver::SECRET};

#[tokio::test]
async fn a_wrong_webhook_stops_the_start_with_its_name_and_cause_and_without_its_secrets() {
    const URL: &str = "http://ada:hunter2@127.0.0.1:1/hunter2";
    let table = |lines: &str| format!("[webhooks.push]\n{lines}");
    let with = |line: &str| table(&format!("url = '{URL}'\nsecret = '{SECRET}'\n{line}"));
    let with_secret = |secret: &str| table(&format!("url = '{URL}'\nsecret = {secret}"));
    let many =
        String::from_iter((0..33).map(|number| with("").replace("push", &format!("hook{number}")) + "\n"));
    for (toml, cause) in [
        (format!("webhooks = '{URL}'"), "webhooks: expected a table for each"),
        (format!("[webhooks]\npush = '{URL}'"), "webhooks: expected a table for each"),
        (format!("[[webhooks]]\nurl = '{URL}'"), "webhooks: expected a table for each"),
        (format!("[webhooks.'{URL}']"), "webhooks: a name is"),
        (many, "at most 32"),
        (table(&format!("secret = '{SECRET}'")), "webhooks.push.url: a webhook needs one"),
        (table(&format!("url = '{URL}'")), "webhooks.push.secret: a webhook needs one"),
        (with("").replace("http:", "ftp:"), "webhooks.push.url: expected a URL"),
        (with("").replace("http://", ""), "webhooks.push.url: expected a URL"),
        (with_secret("'hunter2'"), "webhooks.push.secret: expected whsec_"),
        (with_secret("'whsec_hunter2A'"), "24 to 64"),
        (with_secret("['hunter2']"), "webhooks.push.secret: expected whsec_"),
        (with_secret("whsec_hunter2"), "line 3"),
        (with("old_secret = 'hunter2'"), "webhooks.push.old_secret: expected whsec_"),
        (with("types = ['post.made']"), r#"webhooks.push.types: "post.made" is not a type"#),
        (with("types = []"), "webhooks.push.types: name at least one"),
        (with("batch = 0"), "webhooks.push.batch: expected a number from 1 to 1000"),
        (with("timeout = 15"), "webhooks.push.timeout: expected a duration"),
        (with("timeout = '2m'"), "webhooks.push.timeout: expected a duration"),
        (with("start = 'yesterday'"), "webhooks.push.start: expected"),
        (with("password = 'hunter2'"), "webhooks.push.password: there is no such setting"),
    ] {
        let (mut command, storage) =
            Setup::new().on(&Storage::embedded()).config(&toml).await.command().await;
        let Err(said) = Process::launch(&mut command, &storage).await else {
            panic!("it started with {toml}")
        };
        assert!(
            said.contains(cause) && !said.contains("hunter2") && !said.contains(SECRET),
            "{toml} gave {said}"
        );
    }
}
