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
    group_id, changes,
    coalesce(policy_name, CASE WHEN actor ^@ 'schedule:' OR actor ^@ 'alarm:' THEN actor END, ''),
    reason, date_trunc('hour', at AT TIME ZONE 'UTC')
) WHERE outcome <> 'applied';
