-- Words in braces are spelt by each dialect: see migrations.rs.

ALTER TABLE users ADD COLUMN suspended BIGINT NOT NULL DEFAULT 0;
ALTER TABLE posts ADD COLUMN hidden BIGINT NOT NULL DEFAULT 0;
ALTER TABLE comments ADD COLUMN hidden BIGINT NOT NULL DEFAULT 0;
ALTER TABLE notifications ADD COLUMN hidden BIGINT NOT NULL DEFAULT 0; -- its comment is

-- A suspended user's rows are withheld: they stay, and no count has them. See write/suspension.rs.
ALTER TABLE reactions ADD COLUMN withheld BIGINT NOT NULL DEFAULT 0;
ALTER TABLE comments ADD COLUMN withheld BIGINT NOT NULL DEFAULT 0;
ALTER TABLE acts ADD COLUMN withheld BIGINT NOT NULL DEFAULT 0;
ALTER TABLE edges ADD COLUMN withheld BIGINT NOT NULL DEFAULT 0; -- 1 for its owner's sake, 2 for the other end's

-- Limits and tiers need every edge counted, so those that are withheld are counted again here.
ALTER TABLE users ADD COLUMN withheld_followers BIGINT NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN withheld_following BIGINT NOT NULL DEFAULT 0;
ALTER TABLE edge_totals ADD COLUMN withheld_incoming BIGINT NOT NULL DEFAULT 0;

-- Users whose suspension has begun or ended, and whose rows do not all say so yet.
CREATE TABLE suspension_jobs (
    owner {row_key},
    suspended BIGINT NOT NULL,
    stage BIGINT NOT NULL,
    after_json TEXT NOT NULL -- the key of the last row that the stage has passed
);

-- A job must be able to stop among one user's comments on one post.
DROP INDEX comments_by_author;
CREATE INDEX comments_by_author ON comments (author, post{then_position});

-- A muted word is an edge, and the only kind that can end by itself.
ALTER TABLE edges ADD COLUMN expires_at BIGINT;
CREATE INDEX edges_by_expiry ON edges (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE reports (
    number {row_key},
    id {exact_text} NOT NULL UNIQUE,
    fingerprint BIGINT NOT NULL, -- of the request that made it
    reporter BIGINT NOT NULL,
    accused BIGINT NOT NULL, -- the user, or the author of the post or comment
    post_id {exact_text},
    comment_id {exact_text},
    state BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    closed_at BIGINT,
    reason_json TEXT NOT NULL,
    note_json TEXT NOT NULL
);
CREATE INDEX reports_by_state ON reports (state, number);
CREATE INDEX reports_by_reporter ON reports (reporter, state, number);
CREATE INDEX reports_by_accused ON reports (accused);

-- Each node delivers to a run of partitions. The last condition always holds, and keeps other queries off this index.
{postgres_only}CREATE INDEX followers_by_partition ON edges (other, (owner % 32), owner) WHERE kind = 0 AND owner % 32 >= 0;
