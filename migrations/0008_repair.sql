-- An older release would ignore `hands_off`, and delete members that this one is keeping.
UPDATE installation SET required_migration = 8;

ALTER TABLE groups
    -- Null for the defaults.
    ADD repair jsonb,
    ADD hands_off boolean NOT NULL DEFAULT false,
    -- The size that the scale-out in `growing_since` began from, and how many of those members
    -- were not ready.
    ADD growing_from integer,
    ADD growing_unready integer,
    -- What keeps the reconciler from making the members match the size.
    ADD trouble jsonb;

-- The member that a row tells of, if it tells of one.
ALTER TABLE activities ADD member_name text COLLATE "C";

ALTER TABLE fleets
    -- The generation of the latest calls. One lease can make calls of several.
    ADD call_generation bigint NOT NULL DEFAULT 0,
    ADD observed_at timestamptz,
    -- The count that a service was last seen to have, unless another has been asked for since.
    ADD known_count integer,
    -- A load balancer may hold a list that is not empty.
    ADD has_traffic boolean NOT NULL DEFAULT false,
    ADD replacing integer NOT NULL DEFAULT 0,
    ADD mass_failure jsonb,
    -- What is kept of members that have lately vanished, by their numbers.
    ADD vanished jsonb,
    -- The driver told a call of this group to wait, which holds for all of its groups.
    ADD throttled_at timestamptz,
    ADD throttled_until timestamptz;
UPDATE fleets SET
    known_count = (SELECT observed_capacity FROM groups
                   WHERE id = group_id AND observed_capacity = desired_capacity),
    has_traffic = EXISTS (SELECT FROM members WHERE group_id = fleets.group_id AND published);
DROP INDEX fleets_due;
CREATE INDEX fleets_due ON fleets (driver, due_at);
CREATE INDEX fleets_throttled ON fleets (driver, throttled_until) WHERE throttled_until IS NOT NULL;

ALTER TABLE members
    -- When it last became ready. Null if it never has been.
    ADD ready_since timestamptz,
    -- What every listing since `suspected_since` has said is wrong with it.
    ADD suspicion text,
    ADD suspected_since timestamptz,
    ADD failure_recorded boolean NOT NULL DEFAULT false,
    ADD is_trial boolean NOT NULL DEFAULT false,
    -- A delete may have reached the driver.
    ADD stopping boolean NOT NULL DEFAULT false,
    ADD CONSTRAINT suspicion_whole CHECK (num_nulls(suspicion, suspected_since) IN (0, 2));
UPDATE members SET
    ready_since = CASE WHEN published OR unpublished_at IS NOT NULL THEN created_at END,
    stopping = leaving IS NOT NULL AND NOT published;
