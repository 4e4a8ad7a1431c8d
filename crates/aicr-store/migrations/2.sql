-- Revoking a key revokes those that were made with it.
CREATE INDEX keys_by_parent ON keys (parent_id);
