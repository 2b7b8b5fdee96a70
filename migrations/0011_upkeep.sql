-- What the replicas have seen of this server's clock, so that they notice when it is set.
CREATE TABLE clock (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Counts writes. One that brings an older number is refused.
    revision bigint NOT NULL DEFAULT 1,
    -- The latest time seen. It moves on about once a second.
    seen_at timestamptz NOT NULL DEFAULT now(),
    -- The last step of a minute or more, unless a later one has undone it.
    step_from timestamptz,
    step_to timestamptz,
    -- Nothing is pruned before this time, which follows a step forward.
    prune_after timestamptz,
    -- A step back that stored times have yet to follow.
    rewind_from timestamptz,
    rewind_to timestamptz,
    -- Where the step forward that it undoes had led, if it undoes one.
    rewind_undoes timestamptz,

    CONSTRAINT step_whole CHECK (num_nulls(step_from, step_to) IN (0, 2)),
    CONSTRAINT rewind_whole CHECK (num_nulls(rewind_from, rewind_to) IN (0, 2))
);
INSERT INTO clock DEFAULT VALUES;

-- The row that a readiness check commits.
CREATE TABLE readiness (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    checks bigint NOT NULL DEFAULT 0
);
INSERT INTO readiness DEFAULT VALUES;

-- What is written again and again while nothing happens goes in unlogged tables, which cost no WAL.
-- A crash or a failover empties them, and the replicas then fill them from the logged ones.

-- Since when the unlogged tables have been filled. No row means that they have been emptied.
CREATE UNLOGGED TABLE unlogged (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    filled_at timestamptz NOT NULL DEFAULT now()
);

-- Which groups the reconciler is working on, and when the others are due.
CREATE UNLOGGED TABLE leases (
    group_id bigint PRIMARY KEY REFERENCES fleets ON DELETE CASCADE,
    driver text NOT NULL,
    -- While it is leased this is when the lease ends, so a crash leaves nothing to clean up.
    due_at timestamptz NOT NULL DEFAULT now(),
    leased boolean NOT NULL DEFAULT false,
    -- Higher with each lease. A write that brings an older one is refused.
    generation bigint NOT NULL DEFAULT 0,
    -- The group has changed since it was last planned.
    nudged boolean NOT NULL DEFAULT true,
    -- A digest of a listing for which there was nothing to do.
    settled_on bytea
) WITH (fillfactor = 70);
INSERT INTO leases SELECT group_id, driver, due_at, leased, generation, nudged, settled_on FROM fleets;
CREATE INDEX leases_due ON leases (driver, due_at);
UPDATE fleets SET call_generation = greatest(call_generation, generation);
ALTER TABLE fleets DROP due_at, DROP leased, DROP generation, DROP nudged, DROP settled_on;

-- When each query is next sampled.
CREATE UNLOGGED TABLE sampling (
    series bytea PRIMARY KEY REFERENCES sampled_queries ON DELETE CASCADE,
    source text COLLATE "C" NOT NULL,
    due_at timestamptz NOT NULL DEFAULT now(),
    -- Since when no sample has been skipped or lost, and the query's `error` has not changed.
    steady_since timestamptz NOT NULL DEFAULT now()
);
INSERT INTO sampling SELECT series, source, due_at FROM sampled_queries;
CREATE INDEX sampling_due ON sampling (source, due_at);
ALTER TABLE sampled_queries DROP due_at;

-- Sampled buckets. A minute moves to `datapoints` once it is over, and a second stays until it expires.
CREATE UNLOGGED TABLE unlogged_datapoints (LIKE datapoints INCLUDING ALL) WITH (fillfactor = 70);
CREATE INDEX unlogged_minutes ON unlogged_datapoints (at) WHERE width = 60;

-- The present `memory` and `due_at` of each policy that reads a metric. `policies` has an older copy.
CREATE UNLOGGED TABLE policy_states (
    policy_id bigint REFERENCES policies ON DELETE CASCADE,
    group_id bigint,
    -- Null once the policy no longer reads a metric.
    due_at timestamptz,
    -- Null if it has been lost.
    state jsonb,
    PRIMARY KEY (policy_id, group_id)
);
INSERT INTO policy_states
    SELECT id, group_id, due_at, coalesce(memory, '{}') FROM policies WHERE due_at IS NOT NULL;
CREATE INDEX policy_states_due ON policy_states (due_at) WHERE due_at IS NOT NULL;
DROP INDEX policies_due;
