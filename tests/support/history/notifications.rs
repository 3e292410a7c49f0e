//! Lists of notifications and their badges, compared with the model.

use rand::{RngExt, seq::IndexedRandom};
use serde_json::{Value, json};

use super::{History, assert_matches, notifying::NOTIFICATION_KINDS};
use crate::support::{
    PATIENCE, SECOND, encode, micros,
    model::{Gathering, Head, Model},
};

/// What a user may go on to mark.
#[derive(Clone, Debug)]
pub struct PageShown {
    pub user: String,
    pub head: Head,
    pub ids: Vec<(String, Gathering)>,
}

#[derive(Clone, Debug)]
pub struct NotificationWalk {
    pub user: String,
    kinds: Vec<&'static str>,
    expand: Vec<&'static str>,
    since: Option<Head>,
    head: Option<Head>,
    next: Option<String>,
    /// The list as it was when the walk began, less what the walk has passed.
    ahead: Vec<Gathering>,
    /// All of that list, and all that the walk has given.
    known: Vec<Gathering>,
}

impl NotificationWalk {
    fn new(user: &str, kinds: Vec<&'static str>, expand: Vec<&'static str>) -> NotificationWalk {
        let (user, ahead, known) = (user.to_owned(), vec![], vec![]);
        NotificationWalk { user, kinds, expand, since: None, head: None, next: None, ahead, known }
    }

    fn has_ended(&self) -> bool {
        self.head.is_some() && self.next.is_none()
    }

    fn path(&self, limit: usize) -> String {
        let place = match (&self.next, &self.since) {
            (Some(next), _) => format!("&cursor={}", encode(next)),
            (None, Some((since, _))) => format!("&since={}", encode(since)),
            (None, None) => String::new(),
        };
        let filters = parameter("kinds", &self.kinds) + &parameter("expand", &self.expand);
        format!("{}?limit={limit}{filters}{place}", path_of(&self.user))
    }
}

fn path_of(user: &str) -> String {
    format!("/v1/users/{}/notifications", encode(user))
}

fn parameter(name: &str, values: &[&str]) -> String {
    if values.is_empty() { String::new() } else { format!("&{name}={}", values.join(",")) }
}

/// The acts of each notification, and whether it is seen and read.
pub type Summary = Vec<(Vec<usize>, bool, bool)>;

fn summary(model: &Model, user: &str) -> Summary {
    let list = model.notifications(user, &[]).into_iter();
    list.map(|shown| (shown.acts.iter().map(|act| act.number).collect(), shown.seen, shown.read)).collect()
}

impl History {
    /// After a write: checks everyone whose list it should have changed, and one user more.
    pub(super) async fn check_changed_notifications(&mut self) {
        let bystander = self.user();
        for user in self.users.clone() {
            let now = summary(&self.model, &user);
            if self.lists_checked.insert(user.clone(), now.clone()) != Some(now) || user == bystander {
                let limit = self.one_of(&[7, 200, 200]);
                self.check_notifications(&user, vec![], limit).await;
            }
        }
    }

    /// The whole list and the badge.
    pub(super) async fn check_notifications(&mut self, user: &str, kinds: Vec<&'static str>, limit: usize) {
        if self.model.is_erased(user) {
            let reply = self.get(&path_of(user)).await;
            return assert!(reply.status == 404 || reply.body["items"] == json!([]), "{reply}");
        }
        let filter = parameter("kinds", &kinds).replace('&', "?");
        let badge = self.get(&format!("{}/count{filter}", path_of(user))).await.is(200);
        let mut walk = NotificationWalk::new(user, kinds, vec![]);
        while !walk.has_ended() {
            self.turn_notifications_page(&mut walk, limit).await;
        }
        assert_eq!(badge, self.model.badge(user, &walk.kinds), "the badge of {user}");
    }

    pub(super) async fn check_notification_settings(&mut self, user: &str) {
        let settings = self.get(&format!("{}/settings", path_of(user))).await.is(200);
        assert_matches(&settings, &self.model.notification_settings(user));
    }

    pub(super) async fn read_notifications(&mut self, limit: usize) {
        let user = self.living_user();
        let count = self.one_of(&[0, 0, 1, 5]);
        let kinds = NOTIFICATION_KINDS.sample(&mut self.rng, count).copied().collect();
        let expand = ["author", "post", "comment"].into_iter().filter(|_| self.chance(40)).collect();
        let mut walk = match self.rng.random_range(0..20) {
            0..10 if !self.notification_walks.is_empty() => {
                self.notification_walks.swap_remove(self.rng.random_range(0..self.notification_walks.len()))
            }
            10..12 => return self.check_notifications(&user, kinds, limit).await,
            12..15 => return self.check_one_notification(&user, expand).await,
            15 => return self.check_notification_settings(&user).await,
            _ => NotificationWalk::new(&user, kinds, expand),
        };
        if walk.has_ended() {
            walk = NotificationWalk { since: walk.head, head: None, ..walk };
        }
        self.turn_notifications_page(&mut walk, limit).await;
        self.notification_walks.insert(0, walk);
        self.notification_walks.truncate(4);
    }

    /// Fetches one that the user was once shown.
    async fn check_one_notification(&mut self, user: &str, expand: Vec<&'static str>) {
        let own: Vec<_> = self.model.acts.iter().filter(|act| act.recipient == user).collect();
        let Some(gathering) = own.choose(&mut self.rng).map(|act| act.gathering()) else { return };
        let Some(id) = self.model.notification_ids.get(&gathering).cloned() else { return };
        let query = parameter("expand", &expand).replace('&', "?");
        let reply = self.get(&format!("{}/{}{query}", path_of(user), encode(&id))).await;
        match self.model.notifications(user, &[]).iter().find(|shown| shown.gathering == gathering) {
            Some(shown) => assert_matches(&reply.is(200), &self.model.notification_item(shown, &expand)),
            None => drop(reply.problem(404)),
        }
    }

    async fn turn_notifications_page(&mut self, walk: &mut NotificationWalk, limit: usize) {
        let page = self.get(&walk.path(limit)).await.is(200);
        let head = page["head"].as_str().expect("a page has a head");
        let list = self.model.notifications(&walk.user, &walk.kinds);
        let since = walk.since.as_ref().map_or(0, |since| since.1);
        if walk.head.is_none() {
            let newer = list.iter().filter(|shown| shown.acts[0].number >= since);
            walk.ahead = newer.map(|shown| shown.gathering.clone()).collect();
            walk.known = walk.ahead.clone();
        }
        let began = walk.head.get_or_insert_with(|| (head.to_owned(), self.model.acts.len())).clone();
        assert_eq!(head, began.0, "the head changed within a walk");

        let current = |gathering: &Gathering| list.iter().find(|shown| shown.gathering == *gathering);
        let (items, mut given) = (page["items"].as_array().unwrap(), vec![]);
        for item in items {
            // One that was hidden when the walk began may come, once.
            let unhidden = list.iter().find(|shown| {
                !walk.known.contains(&shown.gathering)
                    && shown.acts.iter().any(|act| (since..began.1).contains(&act.number))
                    && self.model.notification_ids.get(&shown.gathering).is_some_and(|id| item["id"] == *id)
            });
            let shown = unhidden.inspect(|shown| walk.known.push(shown.gathering.clone())).or_else(|| {
                let at = walk.ahead.iter().position(|gathering| current(gathering).is_some())?;
                current(&walk.ahead.drain(..=at).next_back()?)
            });
            let shown = shown.unwrap_or_else(|| panic!("the model's walk has ended before {item}"));
            assert_matches(item, &self.model.notification_item(shown, &walk.expand));
            given.push((shown.gathering.clone(), shown.acts[0].number, item));
        }
        walk.next = page["next"].as_str().map(String::from);
        match walk.ahead.iter().find_map(current) {
            _ if walk.next.is_some() => assert_eq!(items.len(), limit, "a short page: {page}"),
            Some(left) => panic!("the walk ends before {}", self.model.notification_item(left, &[])),
            None => assert!(items.len() <= limit),
        }

        let ids = given.into_iter().map(|(gathering, act, item)| self.learn(gathering, act, item)).collect();
        self.pages_shown.insert(0, PageShown { user: walk.user.clone(), head: began, ids });
        self.pages_shown.truncate(12);
    }

    /// The server chooses a notification's id and an act's time, and must keep to them.
    fn learn(&mut self, gathering: Gathering, act: usize, item: &Value) -> (String, Gathering) {
        let (id, at) = (item["id"].as_str().unwrap().to_owned(), micros(&item["at"]));
        assert_eq!(*self.model.notification_ids.entry(gathering.clone()).or_insert(id.clone()), id, "{item}");
        assert_eq!(*self.model.act_times.entry(act).or_insert(at), at, "{item}");
        let late = self.model.acts[act].answered_at - at;
        assert!((-SECOND..PATIENCE.as_micros() as i64).contains(&late), "{item} is {late} µs early");
        (id, gathering)
    }
}
