-- No foreign keys: the history outlives what it tells of, and nothing decides by it.
CREATE TABLE activities (
    id bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL,
    -- In the same clock hour as `at`, so indexes on `at` serve it, and folding touches no index.
    last_at timestamptz NOT NULL,
    retry_at timestamptz,
    count bigint NOT NULL,
    -- 0 for an alert that named no known group.
    group_id bigint NOT NULL,
    -- How many changes the group had been through, this one included.
    changes bigint NOT NULL,
    value double precision,
    min_value double precision,
    max_value double precision,
    threshold double precision,
    from_size integer,
    to_size integer,
    group_name text COLLATE "C",
    policy_name text COLLATE "C",
    outcome text COLLATE "C" NOT NULL,
    reason text COLLATE "C" NOT NULL,
    cause text,
    message text NOT NULL,
    actor text NOT NULL,
    -- The policy, schedule or alarm that it tells of, or ''. Only rows of one story fold together.
    story text COLLATE "C" NOT NULL DEFAULT '',

    PRIMARY KEY (at, id),
    CONSTRAINT only_applied_changes_size CHECK ((outcome = 'applied') = (from_size <> to_size))
);
CREATE INDEX activities_by_group ON activities (group_id, at, id);
CREATE INDEX activities_by_policy ON activities (policy_name, at, id) WHERE policy_name IS NOT NULL;

-- These leave out changes, which therefore do not pay for them.
CREATE INDEX activities_by_outcome ON activities (outcome, at, id) WHERE outcome <> 'applied';
CREATE INDEX activities_by_group_and_outcome ON activities (group_id, outcome, at, id)
    WHERE outcome <> 'applied';
CREATE UNIQUE INDEX activities_fold ON activities (
    group_id, changes, story, reason, date_trunc('hour', at AT TIME ZONE 'UTC')
) WHERE outcome <> 'applied';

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
