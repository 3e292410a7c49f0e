-- Every user follows themself, which spares each query a UNION.
CREATE TABLE follows (follower BIGINT NOT NULL, followee BIGINT NOT NULL);
-- The key is the time in microseconds, made unique, so one integer orders a feed.
CREATE TABLE posts (key BIGINT NOT NULL, id TEXT COLLATE "C" NOT NULL, author BIGINT NOT NULL, text TEXT NOT NULL);
CREATE TABLE likes (reader BIGINT, post BIGINT, PRIMARY KEY (reader, post));
-- Apart from the posts, whose index-only scans an update would spoil.
CREATE TABLE tallies (post BIGINT PRIMARY KEY, likes BIGINT NOT NULL);
CREATE TABLE celebrities (id BIGINT PRIMARY KEY);

-- After the load:
ALTER TABLE follows ADD PRIMARY KEY (follower, followee);
ALTER TABLE posts ADD PRIMARY KEY (key);
CREATE UNIQUE INDEX ON posts (id);
CREATE INDEX ON posts (author, key);
INSERT INTO tallies SELECT post, count(*) FROM likes GROUP BY post;
-- The recipe's usual threshold.
INSERT INTO celebrities SELECT followee FROM follows GROUP BY followee HAVING count(*) > 10000;
