CREATE TABLE schedules (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    group_id bigint NOT NULL REFERENCES groups ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    revision bigint NOT NULL DEFAULT 1,

    at timestamptz,
    cron text,
    starts_at timestamptz,
    ends_at timestamptz,
    time_zone text NOT NULL,
    duration integer CHECK (duration > 0),
    min_size integer,
    max_size integer,
    desired_capacity integer,

    last_run_at timestamptz,
    next_run_at timestamptz,
    open_until timestamptz,
    standing boolean NOT NULL DEFAULT false,

    UNIQUE (group_id, name),
    CONSTRAINT once_or_repeating CHECK (num_nonnulls(at, cron) = 1),
    CONSTRAINT sets_something CHECK (num_nonnulls(min_size, max_size, desired_capacity) > 0),
    CONSTRAINT sizes_in_order
        CHECK (min_size <= max_size AND desired_capacity BETWEEN min_size AND max_size),
    CONSTRAINT window_or_standing CHECK (open_until IS NULL OR NOT standing)
) WITH (fillfactor = 70);

-- What a group's schedules come to until their next edge. Null for a group that has none.
ALTER TABLE groups ADD overlay jsonb;

-- The size lies within the limits in force, unless a pause is holding a schedule back.
ALTER TABLE groups
    DROP CONSTRAINT size_within_limits,
    ADD CONSTRAINT limits_in_order CHECK (0 <= min_size AND min_size <= max_size),
    ADD CONSTRAINT size_within_limits CHECK (CASE
        WHEN overlay IS NULL THEN desired_capacity BETWEEN min_size AND max_size
        WHEN desired_capacity < coalesce(
            (overlay #>> '{min,size}')::integer,
            least(min_size, (overlay #>> '{max,size}')::integer)
        ) THEN overlay ->> 'held' IS NOT NULL AND 'scale_out' = ANY (paused)
        WHEN desired_capacity > coalesce(
            (overlay #>> '{max,size}')::integer,
            greatest(max_size, (overlay #>> '{min,size}')::integer)
        ) THEN overlay ->> 'held' IS NOT NULL AND 'scale_in' = ANY (paused)
        ELSE true
    END);
