-- Words in braces are spelt by each dialect: see migrations.rs.

-- What back ends are told. Each commit has one row or more, at its last positions.
CREATE TABLE events (
    position {row_key},
    first_position BIGINT NOT NULL, -- of the commit
    tag BIGINT NOT NULL,
    committed_at BIGINT NOT NULL,
    entries {bytes} NOT NULL
);

-- How far each endpoint has come, and which node is delivering to it.
CREATE TABLE webhooks (
    name {exact_text} PRIMARY KEY,
    place TEXT NOT NULL,
    holder BIGINT NOT NULL,
    held_until BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    retry_at BIGINT NOT NULL
);

-- See `Subject` and `Revision`.
CREATE TABLE revisions (
    subject BIGINT NOT NULL,
    position BIGINT NOT NULL,
    was {bytes} NOT NULL,
    PRIMARY KEY (subject, position)
) {clustered};
CREATE INDEX revisions_by_age ON revisions (position);

ALTER TABLE tallies ADD COLUMN changed BIGINT NOT NULL DEFAULT 0;

-- An import leaves no revisions of its follows, but only this position on the users at both ends.
ALTER TABLE users ADD COLUMN follows_imported BIGINT NOT NULL DEFAULT 0;

-- The columns of the next four tables are described in tables/notifications.rs.
CREATE TABLE notifications (
    number BIGINT NOT NULL,
    recipient BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    target BIGINT NOT NULL,
    part BIGINT NOT NULL,
    post BIGINT,
    post_id {exact_text},
    comment_id {exact_text},
    label {exact_text},
    own_kind TEXT,
    latest BIGINT NOT NULL,
    place BIGINT NOT NULL,
    changed BIGINT NOT NULL,
    read_to BIGINT NOT NULL,
    acts BIGINT NOT NULL,
    standing BIGINT NOT NULL,
    actors BIGINT NOT NULL,
    PRIMARY KEY (number, recipient)
) {clustered};
CREATE INDEX notifications_by_target ON notifications (target, kind, recipient, part);
-- The condition always holds. It keeps PostgreSQL from choosing this index to find one notification of a user's many.
CREATE INDEX notifications_by_place ON notifications (recipient, place) WHERE place >= 0;

CREATE TABLE acts (
    actor BIGINT NOT NULL,
    target BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    recipient BIGINT NOT NULL,
    notice BIGINT NOT NULL,
    number BIGINT NOT NULL,
    part BIGINT NOT NULL,
    position BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    undone BIGINT,
    repost BIGINT,
    PRIMARY KEY (actor, target, kind, recipient, notice)
) {clustered};
CREATE INDEX acts_by_notification ON acts (number, recipient, position);

CREATE TABLE notices (
    number {row_key},
    id {exact_text} NOT NULL UNIQUE,
    fingerprint BIGINT,
    actor BIGINT NOT NULL,
    target BIGINT NOT NULL,
    recipients_json TEXT NOT NULL,
    data_json TEXT
);

CREATE TABLE recipients (
    owner {row_key},
    seen_to BIGINT NOT NULL,
    read_to BIGINT NOT NULL,
    senders BIGINT NOT NULL,
    off_json TEXT NOT NULL,
    muted_posts_json TEXT
);

CREATE INDEX moderators ON edges (other, owner) WHERE kind = 4 AND flags & 3 > 0;
CREATE INDEX uncounted_reposts ON posts (repost_of, author) WHERE repost_of IS NOT NULL AND counting <> 1 AND text_json = '""';
