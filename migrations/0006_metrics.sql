-- The pushed series, so that they can be counted, and searched for labels that nearly match.
-- A key is a digest of the name and labels.
CREATE TABLE series (
    key bytea PRIMARY KEY,
    name text NOT NULL,
    labels jsonb NOT NULL,
    -- Moved on only now and then, so that most pushes write nothing here.
    seen_at timestamptz NOT NULL
);
CREATE INDEX series_by_age ON series (seen_at);
CREATE INDEX series_by_name ON series (name);

-- Values, pushed or sampled, added up over `width` seconds from `at`.
CREATE TABLE datapoints (
    at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    count double precision NOT NULL CHECK (count > 0),
    sum double precision NOT NULL,
    min double precision NOT NULL,
    max double precision NOT NULL,
    width integer NOT NULL,
    series bytea NOT NULL,
    PRIMARY KEY (series, width, at)
);
-- Not on `at`: a plan made while the table was empty could then read every series to find one.
CREATE INDEX datapoints_by_expiry ON datapoints (expires_at);

-- An alarm's row is its lock, which is taken before that of any group.
CREATE TABLE alarms (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    revision bigint NOT NULL DEFAULT 1,
    owner text COLLATE "C",
    spec jsonb NOT NULL,

    state text NOT NULL CHECK (state IN ('ok', 'alarm', 'insufficient_data')),
    state_reason text NOT NULL,
    state_since timestamptz NOT NULL,
    value double precision,
    evaluated_at timestamptz,
    fired_through timestamptz,
    due_at timestamptz NOT NULL,
    -- Later than `due_at` after an attempt that had to be put off.
    attempt_at timestamptz NOT NULL
);
CREATE INDEX alarms_to_attempt ON alarms (attempt_at);
CREATE INDEX alarms_by_owner ON alarms (owner) WHERE owner IS NOT NULL;

-- The groups that each alarm's actions name, whether or not they exist.
CREATE TABLE alarm_groups (
    alarm_id bigint NOT NULL REFERENCES alarms ON DELETE CASCADE,
    group_name text COLLATE "C" NOT NULL,
    PRIMARY KEY (group_name, alarm_id)
);
CREATE INDEX alarm_groups_by_alarm ON alarm_groups (alarm_id);

CREATE TABLE alarm_transitions (
    alarm_id bigint NOT NULL REFERENCES alarms ON DELETE CASCADE,
    id bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL,
    value double precision,
    from_state text NOT NULL,
    to_state text NOT NULL CHECK (to_state <> from_state),
    reason text NOT NULL,
    PRIMARY KEY (alarm_id, id)
);
CREATE INDEX alarm_transitions_by_age ON alarm_transitions (at);

-- The queries to sample, one for each alarm or policy that has one.
CREATE TABLE sampled_queries (
    series bytea PRIMARY KEY,
    alarm_id bigint UNIQUE REFERENCES alarms ON DELETE CASCADE,
    policy_id bigint UNIQUE REFERENCES policies ON DELETE CASCADE,
    source text COLLATE "C" NOT NULL,
    query text NOT NULL,
    every integer NOT NULL CHECK (every > 0),
    due_at timestamptz NOT NULL DEFAULT now(),
    error text,
    CONSTRAINT one_watcher CHECK (num_nulls(alarm_id, policy_id) = 1)
);
CREATE INDEX sampled_queries_due ON sampled_queries (source, due_at);
