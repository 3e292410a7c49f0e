-- Words in braces are spelt by each dialect: see migrations.rs.

-- Each entry says which format wrote it, and when by the clock.
ALTER TABLE log ADD COLUMN format BIGINT NOT NULL DEFAULT 1;
ALTER TABLE log ADD COLUMN committed_at BIGINT NOT NULL DEFAULT 0;
