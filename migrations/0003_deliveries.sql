CREATE TABLE webhooks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    secret_hash bytea NOT NULL UNIQUE,
    group_id bigint NOT NULL,
    policy_id bigint NOT NULL REFERENCES policies ON DELETE CASCADE,
    format text NOT NULL,
    value_from text,
    created_at timestamptz NOT NULL DEFAULT now(),
    last_received_at timestamptz,
    last_error text
) WITH (fillfactor = 80);
CREATE INDEX webhooks_by_policy ON webhooks (policy_id, id);

-- What the first delivery with each key did.
CREATE TABLE receipts (
    group_id bigint NOT NULL REFERENCES groups ON DELETE CASCADE,
    key bytea NOT NULL,
    -- 0 for a manual adjustment.
    policy_id bigint NOT NULL,
    at timestamptz NOT NULL,
    summary text NOT NULL,
    PRIMARY KEY (group_id, key, policy_id)
);
CREATE INDEX receipts_by_age ON receipts (at);

-- What a policy remembers of each alarm that fires it.
CREATE TABLE known_alarms (
    policy_id bigint NOT NULL REFERENCES policies ON DELETE CASCADE,
    fingerprint text COLLATE "C" NOT NULL,
    event_at timestamptz,
    changed_at timestamptz,
    resolve_heard_at timestamptz,
    resolve_ends_at timestamptz,
    held_since timestamptz,
    heard_at timestamptz,
    changes integer,
    value double precision,
    threshold double precision,
    expires_at timestamptz NOT NULL,

    PRIMARY KEY (policy_id, fingerprint),
    CONSTRAINT resolve_whole CHECK (num_nulls(resolve_heard_at, resolve_ends_at) IN (0, 2)),
    CONSTRAINT hold_whole CHECK (num_nulls(held_since, heard_at, changes) IN (0, 3))
);
CREATE INDEX known_alarms_held ON known_alarms (policy_id) WHERE held_since IS NOT NULL;
CREATE INDEX known_alarms_by_expiry ON known_alarms (expires_at);
