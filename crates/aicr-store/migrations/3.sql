-- The service brings the data along, in the same transaction: see `aicr-service/src/upgrade`.

-- Whether an administrator stated `forge_login`.
ALTER TABLE principals ADD COLUMN is_forge_login_confirmed BIGINT NOT NULL DEFAULT 0;
