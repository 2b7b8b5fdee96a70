-- Postgres parses a table's checks anew for each statement that writes it, and not those of a
-- domain or the body of a function. So these two spare every decision that work.
CREATE DOMAIN seconds AS integer CHECK (VALUE >= 0);

-- Whether a size lies within the limits in force, or a pause is holding a schedule back.
CREATE FUNCTION fits_overlay(size integer, own_min integer, own_max integer, laid jsonb, paused text[])
RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE
    min_size integer := laid #>> '{min,size}';
    max_size integer := laid #>> '{max,size}';
    is_held boolean := laid ->> 'paused_schedule' IS NOT NULL;
BEGIN
    IF size < coalesce(min_size, least(own_min, max_size)) THEN
        RETURN is_held AND 'scale_out' = ANY (paused);
    ELSIF size > coalesce(max_size, greatest(own_max, min_size)) THEN
        RETURN is_held AND 'scale_in' = ANY (paused);
    END IF;
    RETURN true;
END
$$;

-- A group's row is the lock for everything that belongs to it.
-- Spare room on each page lets a change of size update the row without touching an index.
CREATE TABLE groups (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    revision bigint NOT NULL DEFAULT 1,
    -- Of the manifest that applied it, here as on policies, schedules and alarms.
    owner text COLLATE "C",

    -- What the operator defines.
    min_size integer NOT NULL,
    max_size integer NOT NULL,
    on_limit text NOT NULL,
    cooldown seconds NOT NULL,
    scale_out_cooldown seconds,
    scale_in_cooldown seconds,
    paused text[] NOT NULL,
    labels jsonb NOT NULL,
    driver text,
    launch jsonb NOT NULL,
    load_balancers text[] NOT NULL,
    settle_timeout seconds NOT NULL,
    drain seconds NOT NULL,
    scale_in_order text NOT NULL,

    -- What decisions change. A change is settled once it has been carried out.
    desired_capacity integer NOT NULL,
    changes bigint NOT NULL DEFAULT 0,
    changed_at timestamptz,
    change_direction text,
    change_cause text,
    change_settled_at timestamptz,
    scaled_out_at timestamptz,
    scale_out_settled_at timestamptz,
    -- The run of scale-outs that `escalate` tops up.
    run_policy_id bigint,
    run_from integer,
    -- The oldest scale-out whose members are not all ready.
    growing_since timestamptz,
    growing_to integer,
    -- What its schedules come to until their next edge. Null if it has none.
    overlay jsonb,
    -- When there will next be something to decide without anybody asking.
    due_at timestamptz,

    -- What the reconciler has found. The API's `state` is the phase, with 'attaching' shown as
    -- 'adopting'.
    phase text NOT NULL DEFAULT 'active',
    observed_capacity integer,
    ready_capacity integer,
    driver_error text,

    CONSTRAINT limits_in_order CHECK (0 <= min_size AND min_size <= max_size),
    CONSTRAINT size_within_limits CHECK (CASE
        WHEN overlay IS NULL THEN desired_capacity BETWEEN min_size AND max_size
        ELSE fits_overlay(desired_capacity, min_size, max_size, overlay, paused)
    END),
    CONSTRAINT change_whole CHECK (num_nulls(changed_at, change_direction, change_cause) IN (0, 3))
) WITH (fillfactor = 70);
CREATE INDEX groups_due ON groups (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX groups_by_owner ON groups (owner) WHERE owner IS NOT NULL;

CREATE TABLE policies (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    group_id bigint NOT NULL REFERENCES groups ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    revision bigint NOT NULL DEFAULT 1,
    owner text COLLATE "C",

    -- Simple, step or target. A step's missing bound is null here too.
    rule jsonb NOT NULL,
    cooldown seconds NOT NULL,
    enabled boolean NOT NULL,
    honor_group_cooldown boolean NOT NULL,
    sustain seconds,
    sustain_max_changes integer,
    duplicate_window seconds NOT NULL,

    changed_at timestamptz,
    change_direction text,
    change_cause text,
    change_settled_at timestamptz,
    -- What it remembers of built-in alarms and of its target. It is in this row so that no
    -- decision needs another query for it.
    memory jsonb,
    -- When its target's metric is next to be evaluated.
    due_at timestamptz,

    UNIQUE (group_id, name),
    CONSTRAINT cooldown_paces_sustain CHECK (sustain IS NULL OR cooldown > 0),
    CONSTRAINT change_whole CHECK (num_nulls(changed_at, change_direction, change_cause) IN (0, 3))
) WITH (fillfactor = 70);
CREATE INDEX policies_due ON policies (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX policies_by_owner ON policies (owner) WHERE owner IS NOT NULL;

CREATE TABLE schedules (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    group_id bigint NOT NULL REFERENCES groups ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    revision bigint NOT NULL DEFAULT 1,
    owner text COLLATE "C",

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
    -- It has no duration, and its limits hold until the next such schedule runs.
    standing boolean NOT NULL DEFAULT false,

    UNIQUE (group_id, name),
    CONSTRAINT once_or_repeating CHECK (num_nonnulls(at, cron) = 1),
    CONSTRAINT sets_something CHECK (num_nonnulls(min_size, max_size, desired_capacity) > 0),
    CONSTRAINT sizes_in_order
        CHECK (min_size <= max_size AND desired_capacity BETWEEN min_size AND max_size),
    CONSTRAINT window_or_standing CHECK (open_until IS NULL OR NOT standing)
) WITH (fillfactor = 70);
CREATE INDEX schedules_by_owner ON schedules (owner) WHERE owner IS NOT NULL;
