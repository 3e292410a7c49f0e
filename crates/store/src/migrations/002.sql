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
