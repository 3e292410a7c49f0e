//! Turns Stream's records into items. Nothing is shown to more people than Stream showed it to.

use fanline_model::{
    AudienceSpec, BatchBlock, BatchBookmark, BatchComment, BatchCommentReaction, BatchFollow, BatchGroup,
    BatchMember, BatchMute, BatchReaction, BatchTopic, BatchUser, Id, Joining, Json, NewPost, Reach, Role,
    Visibility,
};
use foldhash::HashSet;

use super::{
    feeds::{Feed, FeedGroups},
    fields::{created_at, data, filled, id, ids, is_open, is_set, optional_id},
    record::{Record, Type},
};
use crate::{excerpt, item::Item};

const DELETED: Outcome = Outcome::LeftOut("deleted");
const IN_OTHER_FEEDS: Outcome = Outcome::LeftOut("in feeds that are ignored or deleted");
const OF_LEFT_OUT: Outcome = Outcome::LeftOut("of activities or comments that are left out");

pub enum Outcome {
    Items(Vec<Item>),
    LeftOut(&'static str),
}

pub struct Converter {
    groups: FeedGroups,
    /// Users whose own feed is not open to all, until an item has said so.
    private: HashSet<Id>,
    deleted_feeds: HashSet<String>,
    /// Those that are not imported, so that nothing refers to them.
    gone_activities: HashSet<String>,
    gone_comments: HashSet<String>,
}

impl Converter {
    pub fn new(groups: FeedGroups) -> Converter {
        let (private, deleted_feeds, gone_activities, gone_comments) = Default::default();
        Converter { groups, private, deleted_feeds, gone_activities, gone_comments }
    }

    /// Notes what a record means for others, which may come before it. Gives the unknown feed groups that it uses.
    pub fn survey(&mut self, kind: Type, record: &Record) -> Vec<String> {
        match kind {
            Type::Feed if is_set(&record.deleted_at) => _ = self.deleted_feeds.insert(record.fid.clone()),
            Type::Feed if !is_open(record) => {
                if let Ok(Feed::User(user)) = self.groups.feed(&record.fid) {
                    self.private.insert(user);
                }
            }
            Type::Activity if is_set(&record.deleted_at) || is_set(&record.expires_at) => {
                self.gone_activities.insert(record.id.clone());
            }
            Type::Comment if is_set(&record.deleted_at) || *record.status == "deleted" => {
                self.gone_comments.insert(record.id.clone());
            }
            _ => {}
        }
        let fids = record.fids.iter().chain([&*record.source_fid, &*record.target_fid]);
        fids.filter_map(|fid| self.groups.unknown(fid)).map(str::to_owned).collect()
    }

    pub fn convert(&mut self, kind: Type, record: &Record) -> Result<Outcome, String> {
        match kind {
            Type::User => self.user(record),
            Type::Feed => self.feed(record),
            Type::Follow => self.follow(record),
            Type::Activity => self.activity(record).inspect(|outcome| {
                if let Outcome::LeftOut(_) = outcome {
                    self.gone_activities.insert(record.id.clone());
                }
            }),
            Type::Comment => self.comment(record),
            Type::Reaction => self.reaction(record),
            Type::Bookmark => self.bookmark(record),
        }
    }

    fn living_feed(&self, field: &str, fid: &str) -> Result<Feed, String> {
        let feed = if self.deleted_feeds.contains(fid) { Ok(Feed::Ignored) } else { self.groups.feed(fid) };
        feed.map_err(|cause| format!("{field}: {cause}"))
    }

    fn user(&mut self, record: &Record) -> Result<Outcome, String> {
        let user = id("id", &record.id)?;
        let mut profile = BatchUser::new(user.clone());
        if !is_set(&record.deleted_at) {
            (profile.name, profile.data) = (filled(&record.name), data(record)?);
        }
        // Their activities may still be in the export.
        profile.suspended = (is_set(&record.deleted_at) || is_set(&record.deactivated_at)).then_some(true);
        profile.private = self.private.contains(&user).then_some(true);
        let mut items = vec![Item::User(profile)];
        let block = |blocker, blocked| Item::Block(BatchBlock { blocker, blocked, created_at: None });
        for other in ids("blocked_user_ids", &record.blocked_user_ids)? {
            items.push(block(user.clone(), other));
        }
        for other in ids("blocked_by_user_ids", &record.blocked_by_user_ids)? {
            items.push(block(other, user.clone()));
        }
        for muted in ids("user_mutes", &record.user_mutes)? {
            items.push(Item::Mute(BatchMute { muter: user.clone(), muted, created_at: None }));
        }
        self.private.remove(&user);
        Ok(Outcome::Items(items))
    }

    fn feed(&mut self, record: &Record) -> Result<Outcome, String> {
        Ok(Outcome::Items(match self.living_feed("fid", &record.fid)? {
            Feed::User(user) if self.private.remove(&user) => {
                vec![Item::User(BatchUser { private: Some(true), ..BatchUser::new(user) })]
            }
            Feed::Group(group) => {
                let (visibility, join) = match record.visibility.as_str() {
                    _ if is_open(record) => (Visibility::Public, Joining::Open),
                    "followers" => (Visibility::Private, Joining::Request),
                    _ => (Visibility::Private, Joining::Invite),
                };
                let owner =
                    member(group.clone(), id("created_by_id", &record.created_by_id)?, Role::Owner, record)?;
                let group = BatchGroup {
                    id: group,
                    name: filled(&record.name),
                    data: data(record)?,
                    server_data: Json::default(),
                    visibility: Some(visibility),
                    join: Some(join),
                    posting: None,
                };
                vec![Item::Group(group), owner]
            }
            _ => Vec::new(),
        }))
    }

    fn follow(&self, record: &Record) -> Result<Outcome, String> {
        if !matches!(record.status.as_str(), "" | "accepted") {
            return Ok(Outcome::LeftOut("follows that are not accepted"));
        }
        let source = self.living_feed("source_fid", &record.source_fid)?;
        one(match (source, self.living_feed("target_fid", &record.target_fid)?) {
            (Feed::Ignored, _) | (_, Feed::Ignored) => return Ok(IN_OTHER_FEEDS),
            (Feed::User(follower) | Feed::Timeline(follower), Feed::User(followee))
                if follower == followee =>
            {
                return Ok(Outcome::LeftOut("self-follows"));
            }
            (Feed::User(follower) | Feed::Timeline(follower), Feed::User(followee)) => {
                Item::Follow(BatchFollow { follower, followee, reposts: None })
            }
            (Feed::User(user) | Feed::Timeline(user), Feed::Topic(topic)) => {
                Item::Topic(BatchTopic { user, topic })
            }
            (Feed::User(user) | Feed::Timeline(user), Feed::Group(group)) => {
                member(group, user, Role::Member, record)?
            }
            _ => {
                return Err(
                    "only a user can follow, and only a user, a group or a topic can be followed".into()
                );
            }
        })
    }

    fn activity(&self, record: &Record) -> Result<Outcome, String> {
        if self.gone_activities.contains(&*record.id) {
            return Ok(if is_set(&record.deleted_at) {
                DELETED
            } else {
                Outcome::LeftOut("activities that expire")
            });
        }
        let has_lost_parent = self.gone_activities.contains(&*record.parent_id);
        if has_lost_parent && record.text.is_empty() {
            return Ok(OF_LEFT_OUT);
        }
        let mut post = NewPost {
            id: Some(id("id", &record.id)?),
            text: filled(&record.text),
            kind: filled(&record.r#type),
            data: data(record)?,
            created_at: created_at(record)?,
            repost_of: optional_id("parent_id", &record.parent_id)?.filter(|_| !has_lost_parent),
            mentions: ids("mentioned_user_ids", &record.mentioned_user_ids)?,
            ..NewPost::by(id("user_id", &record.user_id)?)
        };
        let (mut is_own, mut groups, mut strays) = (false, Vec::new(), Vec::new());
        for fid in record.fids.iter() {
            match self.living_feed("fids", fid)? {
                Feed::User(user) if user == post.author => is_own = true,
                Feed::User(_) | Feed::Timeline(_) => strays.push(fid),
                Feed::Group(group) => groups.push(group),
                Feed::Topic(topic) => post.topics.push(topic),
                Feed::Ignored => {}
            }
        }
        match (&groups[..], strays.first()) {
            _ if is_own => {}
            ([group], _) => post.group = Some(group.clone()),
            ([_, _, ..], _) => return Err("fids: a post can be in only one group".into()),
            (_, Some(fid)) => {
                return Err(format!(
                    "fids: {} is not its author's feed or a group; add the one that it belongs in",
                    excerpt(fid)
                ));
            }
            _ if record.fids.is_empty() => return Err("fids: missing".into()),
            _ if post.topics.is_empty() => return Ok(IN_OTHER_FEEDS),
            _ => {}
        }
        for tag in record.interest_tags.iter() {
            post.topics.push(tag.clone().try_into().map_err(|cause| format!("interest_tags: {cause}"))?);
        }
        if post.is_repost() {
            (post.topics, post.mentions) = Default::default();
        }
        post.audience = Some(match record.visibility.as_str() {
            "" | "public" => AudienceSpec::default(),
            "private" => AudienceSpec { to: Reach::Only, only: Some(Vec::new()), except: None },
            other => {
                return Err(format!(
                    "visibility: no audience is like {}; make it public or private",
                    excerpt(other)
                ));
            }
        });
        one(Item::Post(Box::new(post)))
    }

    fn comment(&self, record: &Record) -> Result<Outcome, String> {
        if self.gone_comments.contains(&*record.id) {
            return Ok(DELETED);
        }
        if self.gone_activities.contains(&*record.object_id) {
            return Ok(OF_LEFT_OUT);
        }
        if !matches!(record.object_type.as_str(), "" | "activity") {
            return Ok(Outcome::LeftOut("of things that are not activities"));
        }
        let has_lost_parent = self.gone_comments.contains(&*record.parent_id);
        one(Item::Comment(BatchComment {
            id: Some(id("id", &record.id)?),
            created_at: created_at(record)?,
            reply_to: optional_id("parent_id", &record.parent_id)?.filter(|_| !has_lost_parent),
            data: data(record)?,
            mentions: ids("mentioned_user_ids", &record.mentioned_user_ids)?,
            hidden: !matches!(record.status.as_str(), "" | "active"),
            ..BatchComment::new(
                id("object_id", &record.object_id)?,
                id("user_id", &record.user_id)?,
                record.text.clone(),
            )
        }))
    }

    fn reaction(&self, record: &Record) -> Result<Outcome, String> {
        if self.gone_activities.contains(&*record.activity_id)
            || self.gone_comments.contains(&*record.comment_id)
        {
            return Ok(OF_LEFT_OUT);
        }
        let (user, kind, created_at) =
            (id("user_id", &record.user_id)?, record.r#type.clone(), created_at(record)?);
        one(match optional_id("comment_id", &record.comment_id)? {
            Some(comment) => Item::CommentReaction(BatchCommentReaction { comment, user, kind, created_at }),
            None => Item::Reaction(BatchReaction {
                post: id("activity_id", &record.activity_id)?,
                user,
                kind,
                created_at,
            }),
        })
    }

    fn bookmark(&self, record: &Record) -> Result<Outcome, String> {
        let post: &String = if record.object_id.is_empty() { &record.activity_id } else { &record.object_id };
        match record.object_type.as_str() {
            "" | "activity" if self.gone_activities.contains(post) => Ok(OF_LEFT_OUT),
            "" | "activity" => one(Item::Bookmark(BatchBookmark {
                user: id("user_id", &record.user_id)?,
                post: id("object_id", post)?,
            })),
            _ => Ok(Outcome::LeftOut("of things that are not activities")),
        }
    }
}

fn one(item: Item) -> Result<Outcome, String> {
    Ok(Outcome::Items(vec![item]))
}

fn member(group: Id, user: Id, role: Role, record: &Record) -> Result<Item, String> {
    Ok(Item::Member(BatchMember {
        group,
        user,
        role: Some(role),
        home: None,
        created_at: created_at(record)?,
    }))
}
