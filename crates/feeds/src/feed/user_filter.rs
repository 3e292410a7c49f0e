use fanline_model::UserId;

/// Says of most users that they are not in a set, in much less time than a search takes.
pub struct UserFilter(Box<[u64; 128]>);

impl UserFilter {
    pub fn of(users: impl Iterator<Item = UserId>) -> UserFilter {
        let mut words = Box::new([0; _]);
        users.map(UserFilter::place).for_each(|(word, bit)| words[word] |= bit);
        UserFilter(words)
    }

    pub fn may_have(&self, user: UserId) -> bool {
        let (word, bit) = UserFilter::place(user);
        self.0[word] & bit != 0
    }

    fn place(user: UserId) -> (usize, u64) {
        (user.0 as usize / 64 % 128, 1 << (user.0 % 64))
    }
}
