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

ALTER TABLE schedules
    -- Null also if that run was before this migration.
    ADD first_run_at timestamptz,
    -- The latest run that was made before the clock was put back.
    ADD ran_through timestamptz;
