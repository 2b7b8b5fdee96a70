-- An older release would ignore `hands_off`, and delete members that this one is keeping.
UPDATE installation SET required_migration = 8;

ALTER TABLE groups
    -- Null for the defaults.
    ADD repair jsonb,
    ADD hands_off boolean NOT NULL DEFAULT false,
    ADD busy_timeout integer NOT NULL DEFAULT 3600,
    ADD protect_new_members boolean NOT NULL DEFAULT false,
    -- Each of these three is null for none.
    ADD hooks jsonb,
    ADD rollout jsonb,
    ADD max_member_age integer,

    -- The size that the scale-out in `growing_since` began from, and how many of those members
    -- were not ready.
    ADD growing_from integer,
    ADD growing_unready integer,
    -- What keeps the reconciler from making the members match the size.
    ADD trouble jsonb,
    -- The launches that members run, and the latest rollout. Null while there has been one launch.
    ADD versions jsonb,
    -- Repeats a part of `versions`, for queries.
    ADD rollout_state text;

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
CREATE INDEX fleets_throttled ON fleets (driver, throttled_until) WHERE throttled_until IS NOT NULL;

ALTER TABLE members
    -- Null if it is not known. Members from before this column run the group's first version.
    ADD launch_version integer DEFAULT 1,
    -- True while no create of it can have reached its driver. A driver whose listings lag can then
    -- make it at once, without waiting for an earlier one to show.
    ADD is_untried boolean NOT NULL DEFAULT false,
    -- When it last became ready. Null if it never has been.
    ADD ready_since timestamptz,
    -- What its driver, a probe or a hook says of why it is not ready.
    ADD detail text,
    -- The probes in a row that speak against its present state.
    ADD streak jsonb,
    -- What every listing since `suspected_since` has said is wrong with it.
    ADD suspicion text,
    ADD suspected_since timestamptz,
    ADD failure_recorded boolean NOT NULL DEFAULT false,
    ADD is_trial boolean NOT NULL DEFAULT false,
    ADD quarantined boolean NOT NULL DEFAULT false,
    -- Null for a member that is idle.
    ADD busy jsonb,
    -- How far it has got with each hook. Null until that has begun.
    ADD before_ready jsonb,
    ADD before_delete jsonb,
    -- When a round first found it leaving. `busy_timeout` counts from then.
    ADD leaving_since timestamptz,
    -- A delete may have reached the driver.
    ADD stopping boolean NOT NULL DEFAULT false,
    ADD CONSTRAINT suspicion_whole CHECK (num_nulls(suspicion, suspected_since) IN (0, 2)),
    ADD CONSTRAINT quarantined_members_stay CHECK (NOT quarantined OR leaving IS NULL);
ALTER TABLE members ALTER launch_version DROP DEFAULT;
UPDATE members SET
    ready_since = CASE WHEN published OR unpublished_at IS NOT NULL THEN created_at END,
    stopping = leaving IS NOT NULL AND NOT published;
CREATE INDEX members_quarantined ON members (group_id) WHERE quarantined;

ALTER TABLE tokens
    DROP CONSTRAINT tokens_role_check,
    ADD CONSTRAINT tokens_role_check
        CHECK (role IN ('viewer', 'operator', 'admin', 'sender', 'member'));
