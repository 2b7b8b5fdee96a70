-- Names sort by byte, so that page cursors mean the same under every locale.
-- Durations are whole seconds.

CREATE TABLE installation (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    admin_token_issued boolean NOT NULL DEFAULT false
);
INSERT INTO installation DEFAULT VALUES;

CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    secret_hash bytea NOT NULL UNIQUE,
    name text NOT NULL,
    role text NOT NULL CHECK (role IN ('viewer', 'operator', 'admin', 'sender')),
    groups text[],
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    last_used_at timestamptz
);

-- A group's row is the lock for everything that belongs to it.
-- Spare room on each page lets a change of size update the row without touching an index.
CREATE TABLE groups (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    revision bigint NOT NULL DEFAULT 1,

    min_size integer NOT NULL,
    max_size integer NOT NULL,
    on_limit text NOT NULL,
    cooldown integer NOT NULL,
    scale_out_cooldown integer,
    scale_in_cooldown integer,
    paused text[] NOT NULL,
    labels jsonb NOT NULL,

    desired_capacity integer NOT NULL,
    changes bigint NOT NULL DEFAULT 0,
    changed_at timestamptz,
    change_direction text,
    change_cause text,
    scaled_out_at timestamptz,
    run_policy_id bigint,
    run_from integer,
    due_at timestamptz,

    CONSTRAINT size_within_limits
        CHECK (0 <= min_size AND min_size <= desired_capacity AND desired_capacity <= max_size),
    CONSTRAINT cooldowns_not_negative
        CHECK (least(cooldown, scale_out_cooldown, scale_in_cooldown) >= 0),
    CONSTRAINT change_whole CHECK (num_nulls(changed_at, change_direction, change_cause) IN (0, 3))
) WITH (fillfactor = 70);
CREATE INDEX groups_due ON groups (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE policies (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    group_id bigint NOT NULL REFERENCES groups ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    revision bigint NOT NULL DEFAULT 1,

    -- One of several shapes. A step's missing bound is null here too.
    rule jsonb NOT NULL,
    cooldown integer NOT NULL,
    enabled boolean NOT NULL,
    honor_group_cooldown boolean NOT NULL,
    sustain integer,
    sustain_max_changes integer,
    duplicate_window integer NOT NULL,

    changed_at timestamptz,
    change_direction text,
    change_cause text,

    UNIQUE (group_id, name),
    CONSTRAINT cooldown_paces_sustain CHECK (cooldown > 0 OR cooldown = 0 AND sustain IS NULL),
    CONSTRAINT change_whole CHECK (num_nulls(changed_at, change_direction, change_cause) IN (0, 3))
) WITH (fillfactor = 70);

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
