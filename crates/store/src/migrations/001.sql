-- Words in braces are spelt by each dialect: see migrations.rs. Times and positions are microseconds.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- One row for each commit, at the commit's last position.
CREATE TABLE log (
    position {row_key},
    tag BIGINT NOT NULL,
    pushes BIGINT NOT NULL,
    changes {bytes} NOT NULL
);

-- Narrow, since every post and follow rewrites a row.
CREATE TABLE users (
    id {row_key},
    name {exact_text} NOT NULL UNIQUE,
    newest_at BIGINT NOT NULL,
    newest_position BIGINT NOT NULL,
    last_post BIGINT NOT NULL,
    last_unpushed BIGINT NOT NULL,
    history_days BIGINT NOT NULL,
    erased BIGINT NOT NULL, -- 1 while their rows are being removed, 2 afterwards
    delivery BIGINT NOT NULL,
    followers BIGINT NOT NULL,
    pulled_since BIGINT,
    paced_until BIGINT NOT NULL,
    follows_changed BIGINT NOT NULL,
    following BIGINT NOT NULL,
    posts BIGINT NOT NULL,
    blocks BIGINT NOT NULL,
    mutes BIGINT NOT NULL
) {often_updated};

CREATE TABLE erasures (
    owner {row_key}
);

CREATE TABLE profiles (
    owner {row_key},
    name_json TEXT NOT NULL,
    data_json TEXT NOT NULL
);

CREATE TABLE follows (
    follower BIGINT NOT NULL,
    followee BIGINT NOT NULL,
    reposts BIGINT NOT NULL,
    PRIMARY KEY (follower, followee)
) {clustered};
CREATE INDEX follows_by_followee ON follows (followee, follower);

CREATE TABLE blocks (
    owner BIGINT NOT NULL,
    other BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (owner, other)
) {clustered};
CREATE INDEX blocks_by_other ON blocks (other, owner);

CREATE TABLE mutes (
    owner BIGINT NOT NULL,
    other BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (owner, other)
) {clustered};

CREATE TABLE posts (
    position {row_key},
    id {exact_text} NOT NULL UNIQUE,
    author BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    edited_at BIGINT,
    repost_of BIGINT,
    fingerprint BIGINT NOT NULL, -- of the request that made it
    kind TEXT NOT NULL,
    audience_json TEXT, -- null for plain public
    text_json TEXT NOT NULL,
    data_json TEXT NOT NULL
);
CREATE INDEX posts_by_key ON posts (author, created_at{then_position});
CREATE INDEX posts_by_commit ON posts (author{then_position});
CREATE INDEX posts_by_original ON posts (repost_of, author, created_at) WHERE repost_of IS NOT NULL;

CREATE TABLE deleted_posts (
    id {exact_text} PRIMARY KEY,
    author BIGINT
) {clustered};

-- Deleted posts whose reactions and comments are still being removed.
CREATE TABLE purges (
    post {row_key}
);

CREATE TABLE reactions (
    post BIGINT NOT NULL,
    reactor BIGINT NOT NULL,
    kind {exact_text} NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (post, reactor, kind)
) {clustered};
CREATE INDEX reactions_by_reactor ON reactions (reactor, post);
CREATE INDEX reactions_by_time ON reactions (created_at);

CREATE TABLE comments (
    position {row_key},
    id {exact_text} NOT NULL UNIQUE,
    post BIGINT NOT NULL,
    author BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    text_json TEXT NOT NULL
);
CREATE INDEX comments_by_post ON comments (post, created_at, position);
CREATE INDEX comments_by_author ON comments (author, post);

CREATE TABLE deleted_comments (
    id {exact_text} PRIMARY KEY,
    author BIGINT
) {clustered};

-- The number of each kind of reaction to a post. The empty kind counts its comments.
CREATE TABLE tallies (
    post BIGINT NOT NULL,
    kind {exact_text} NOT NULL,
    total BIGINT NOT NULL,
    PRIMARY KEY (post, kind)
) {clustered};

CREATE TABLE seen (
    reader BIGINT NOT NULL,
    post BIGINT NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (reader, post)
) {clustered};
CREATE INDEX seen_by_age ON seen (reader, position);

CREATE TABLE markers (
    reader {row_key},
    post BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
