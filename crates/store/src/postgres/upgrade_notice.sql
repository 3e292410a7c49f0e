-- Left where format 1 kept its tables, so that a node of that format stops and says why.

CREATE FUNCTION fanline_was_upgraded() RETURNS BIGINT LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'a newer release has migrated the database, and this node knows only format 1: upgrade it';
END $$;

-- Each of its reads begins with the log.
CREATE VIEW log AS
SELECT refusal AS position, refusal AS tag, refusal AS pushes, ''::BYTEA AS changes
FROM fanline_was_upgraded() AS refusal;

-- Each of its writes begins by updating this table.
ALTER TABLE log_lock REPLICA IDENTITY FULL, ADD CHECK (fanline_was_upgraded() = 0) NOT VALID;

-- It reads this as it starts, and would otherwise install an empty database.
CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
INSERT INTO settings VALUES ('format', '2');
