use fanline_model::Flags;

use super::*;

const READER: UserId = UserId(1);
const AUTHOR: UserId = UserId(2);

fn name() -> Id {
    Id::trusted("reader")
}

fn joined(index: &mut Index, reader: UserId, follows: &[UserId]) -> Slot {
    let slot = index.add(&name(), false, Arc::default()).unwrap();
    index.begin_join(slot);
    index.name_reader(slot, reader);
    index.finish_join(slot, &follows.iter().copied().map(Channel::author).collect::<Vec<_>>()).unwrap();
    slot
}

fn post(index: &mut Index, at: i64, author: UserId) -> usize {
    let key = Position(at).key();
    index.apply(
        key.position,
        &Change::Posted { key, author, pushed: true, repost_of: None, in_group: false, filings: Vec::new() },
    )
}

fn change_follow(index: &mut Index, at: i64, follows: bool) {
    let edge = EdgeKind::Follow.between(READER, AUTHOR);
    let change =
        if follows { Change::EdgeSet { edge, flags: Flags::NONE } } else { Change::EdgeRemoved { edge } };
    index.apply(Position(at), &change);
}

#[test]
fn a_post_concerns_only_its_authors_connected_followers() {
    let mut index = Index::new(Position(0), 1000);
    for reader in 10..1000 {
        joined(&mut index, UserId(reader), &[if reader < 13 { AUTHOR } else { UserId(3) }]);
    }
    assert_eq!([post(&mut index, 1, AUTHOR), post(&mut index, 2, UserId(4))], [3, 0]);
}

#[test]
fn a_follow_made_while_a_stream_joins_is_not_lost_to_the_older_list() {
    let mut index = Index::new(Position(0), 1);
    let slot = index.add(&name(), false, Arc::default()).unwrap();
    index.name_reader(slot, READER);
    change_follow(&mut index, 1, true);
    assert_eq!(index.finish_join(slot, &[]), Some(Position(1)));
    post(&mut index, 2, AUTHOR);
    assert_eq!(index.take(slot).0.posts, [Position(2)]);
}

#[test]
fn an_unfollow_takes_the_author_off_and_a_new_follow_puts_them_back() {
    let mut index = Index::new(Position(0), 1);
    joined(&mut index, READER, &[AUTHOR]);
    change_follow(&mut index, 1, false);
    assert_eq!(post(&mut index, 2, AUTHOR), 0);
    change_follow(&mut index, 3, true);
    assert_eq!(post(&mut index, 4, AUTHOR), 1);
}

#[test]
fn a_full_mailbox_says_where_it_stopped_and_costs_nothing_more() {
    let mut index = Index::new(Position(0), 1);
    let slot = joined(&mut index, READER, &[AUTHOR]);
    let work: usize = (1..=1000).map(|at| post(&mut index, at, AUTHOR)).sum();
    let (mail, complete_to) = index.take(slot);
    assert_eq!((work, mail.posts.len()), (MAILBOX + 1, MAILBOX));
    assert_eq!([mail.lost_after, mail.posts.last().copied()], [Some(complete_to); 2]);
}

#[test]
fn missed_commits_undo_a_join_that_was_under_way_and_no_later_post_hides_the_gap() {
    let mut index = Index::new(Position(5), 1);
    let slot = index.add(&name(), false, Arc::default()).unwrap();
    index.restart_at(Position(9));
    index.apply(Position(10), &Change::UserAdded { user: READER, name: name() });
    assert_eq!(index.finish_join(slot, &[Channel::author(AUTHOR)]), None);
    assert_eq!(post(&mut index, 11, READER), 0);
    assert_eq!(index.take(slot).1, Position(5));
}

#[test]
fn a_closed_stream_leaves_nothing_behind() {
    let mut index = Index::new(Position(0), 1);
    let slot = joined(&mut index, READER, &[UserId(7)]);
    change_follow(&mut index, 1, true);
    index.remove(&name(), slot);
    let Index { listeners, by_name, by_reader, by_source, .. } = &index;
    assert_eq!([listeners.len(), by_name.len(), by_reader.len(), by_source.len()], [0; 4]);
}
