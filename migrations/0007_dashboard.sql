-- Browsers that are signed in to the dashboard.
CREATE TABLE sign_ins (
    secret_hash bytea PRIMARY KEY,
    -- Null for the admin token from the environment, which is stored nowhere.
    token_hash bytea REFERENCES tokens (secret_hash) ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sign_ins_by_token ON sign_ins (token_hash, expires_at);

-- Each change in how many members a driver reported ready. Null is "not observed".
-- A row has both counts, so what remains after pruning still says what came before it.
CREATE TABLE ready_changes (
    group_id bigint NOT NULL,
    at timestamptz NOT NULL,
    from_size integer,
    to_size integer
);
CREATE INDEX ready_changes_by_group ON ready_changes (group_id, at);
CREATE INDEX ready_changes_by_age ON ready_changes (at);
