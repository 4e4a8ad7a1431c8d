-- The service brings the data along, in the same transaction: see `aicr-service/src/upgrade`.

-- Whether an administrator stated `forge_login`.
ALTER TABLE principals ADD COLUMN is_forge_login_confirmed BIGINT NOT NULL DEFAULT 0;

-- What reviews may still spend, beside what `spending` has. The ids are the order of arrival.
CREATE TABLE reservations (
    id {id},
    account TEXT NOT NULL,
    spender TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    -- Otherwise its review waits for its turn.
    is_granted BIGINT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE INDEX reservations_by_account ON reservations (account, expires);
