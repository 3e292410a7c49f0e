-- Words in braces are spelt by each dialect: see migrations.rs.

-- Each entry says which format wrote it, and when by the clock.
ALTER TABLE log ADD COLUMN format BIGINT NOT NULL DEFAULT 1;
ALTER TABLE log ADD COLUMN committed_at BIGINT NOT NULL DEFAULT 0;

-- Follows, blocks and mutes become kinds of edge. The numbers are those of `EdgeKind`.
CREATE TABLE edges (
    kind BIGINT NOT NULL,
    owner BIGINT NOT NULL,
    other BIGINT NOT NULL,
    created_at BIGINT, -- null for a follow from format 1, which did not record it
    flags BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, owner, other)
) {clustered};
INSERT INTO edges SELECT 0, follower, followee, NULL, 1 - reposts FROM follows;
INSERT INTO edges SELECT 1, owner, other, created_at, 0 FROM blocks;
INSERT INTO edges SELECT 2, owner, other, created_at, 0 FROM mutes;
DROP TABLE follows;
DROP TABLE blocks;
DROP TABLE mutes;
CREATE INDEX edges_by_other ON edges (other, kind, owner);

-- How many edges of a kind have this number as their owner, and as their other end. Follows are counted in `users`.
CREATE TABLE edge_totals (
    kind BIGINT NOT NULL,
    number BIGINT NOT NULL,
    outgoing BIGINT NOT NULL,
    incoming BIGINT NOT NULL,
    PRIMARY KEY (kind, number)
) {clustered};
INSERT INTO edge_totals SELECT kind, number, sum(outgoing), sum(1 - outgoing) FROM (
    SELECT kind, owner AS number, 1 AS outgoing FROM edges WHERE kind > 0
    UNION ALL SELECT kind, other, 0 FROM edges WHERE kind > 0
) AS ends GROUP BY kind, number;
ALTER TABLE users DROP COLUMN blocks;
ALTER TABLE users DROP COLUMN mutes;

-- The users whom this user's tokens were the first to mention.
ALTER TABLE users ADD COLUMN introduced BIGINT NOT NULL DEFAULT 0;

-- A user's tokens count only if they were issued after this time.
CREATE TABLE ended_tokens (
    name {exact_text} PRIMARY KEY,
    ended_at BIGINT NOT NULL
) {clustered};

-- A topic's name, on an edge that ends at one. A bookmark's time is the position of its saving.
ALTER TABLE edges ADD COLUMN label TEXT;
CREATE INDEX bookmarks_by_age ON edges (owner, created_at) WHERE kind = 11;

ALTER TABLE users ADD COLUMN private BIGINT NOT NULL DEFAULT 0;
ALTER TABLE profiles ADD COLUMN server_data_json TEXT;
ALTER TABLE profiles ADD COLUMN public_follows BIGINT; -- null leaves it to the flag

-- A deleted group or list loses its row at once. Its number goes into `purges`, as does a deleted comment's.
CREATE TABLE groups (
    number {row_key},
    id {exact_text} NOT NULL UNIQUE,
    visibility BIGINT NOT NULL,
    joining BIGINT NOT NULL,
    posting BIGINT NOT NULL,
    refiled_to BIGINT, -- after a change of visibility: its later posts are still filed as they were
    name_json TEXT NOT NULL,
    data_json TEXT NOT NULL,
    server_data_json TEXT NOT NULL
);
CREATE INDEX groups_being_refiled ON groups (refiled_to) WHERE refiled_to IS NOT NULL;

CREATE TABLE lists (
    owner BIGINT NOT NULL,
    id {exact_text} NOT NULL,
    number BIGINT NOT NULL,
    name_json TEXT NOT NULL,
    PRIMARY KEY (owner, id)
) {clustered};

ALTER TABLE posts ADD COLUMN group_number BIGINT;
ALTER TABLE posts ADD COLUMN counting BIGINT NOT NULL DEFAULT 0; -- among its original's reposts: see `Counting`
ALTER TABLE posts ADD COLUMN topics_json TEXT;
ALTER TABLE posts ADD COLUMN mentions_json TEXT;
ALTER TABLE posts ADD COLUMN server_data_json TEXT;
UPDATE posts SET counting = 1 WHERE repost_of IS NOT NULL AND text_json = '""' AND audience_json IS NULL;
INSERT INTO tallies SELECT repost_of, ',repost', count(*) FROM posts AS repost
WHERE repost_of IS NOT NULL AND counting = 1 AND EXISTS (SELECT 1 FROM posts WHERE position = repost.repost_of)
GROUP BY repost_of;

-- Users who have become private or public, and whose reposts are not all recounted yet.
CREATE TABLE recounts (
    owner {row_key}
);

-- An author's own source has no posts of groups.
DROP INDEX posts_by_key;
DROP INDEX posts_by_commit;
CREATE INDEX posts_by_key ON posts (author, created_at{then_position}) WHERE group_number IS NULL;
CREATE INDEX posts_by_commit ON posts (author{then_position}) WHERE group_number IS NULL;
CREATE INDEX reposts_by_author ON posts (author, repost_of) WHERE repost_of IS NOT NULL AND text_json = '""';

-- Every other source of a post. The numbers are those of `Filing`.
CREATE TABLE filings (
    source BIGINT NOT NULL,
    position BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    open_topic {exact_text}, -- its name, where the source is an open topic and the audience is public
    PRIMARY KEY (source, position)
) {clustered};
CREATE INDEX filings_by_key ON filings (source, created_at, position);
CREATE INDEX uses_of_topics ON filings (created_at) WHERE open_topic IS NOT NULL;

-- A deleted comment that has had replies keeps its place, with no content and with 0 as its author.
ALTER TABLE comments ADD COLUMN reply_to BIGINT;
ALTER TABLE comments ADD COLUMN depth BIGINT NOT NULL DEFAULT 0;
ALTER TABLE comments ADD COLUMN had_replies BIGINT NOT NULL DEFAULT 0;
ALTER TABLE comments ADD COLUMN edited_at BIGINT;
ALTER TABLE comments ADD COLUMN fingerprint BIGINT; -- of its first content, once it has been edited
ALTER TABLE comments ADD COLUMN data_json TEXT;
ALTER TABLE comments ADD COLUMN mentions_json TEXT;
CREATE INDEX top_level_comments ON comments (post, created_at, position) WHERE reply_to IS NULL;
CREATE INDEX replies ON comments (reply_to, created_at, position) WHERE reply_to IS NOT NULL;

-- From here on, `post` in `reactions` and `tallies` may also be a comment's position.
CREATE INDEX reactions_by_age ON reactions (post, created_at, reactor);
