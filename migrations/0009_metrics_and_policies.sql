-- Datapoints expire in blocks of ten minutes, and are indexed by block first. All series then write
-- to the same few pages, where each had pages of its own, logged whole after every checkpoint.
DROP INDEX datapoints_by_expiry;
ALTER TABLE datapoints
    -- One of the bucket's values came from a source that could read only some of its data.
    ADD partial boolean NOT NULL DEFAULT false,
    DROP CONSTRAINT datapoints_pkey,
    ALTER expires_at TYPE timestamptz USING date_bin('10 minutes', expires_at, 'epoch') + '10 minutes',
    ADD PRIMARY KEY (expires_at, series, width, at);

ALTER TABLE sampled_queries
    -- Why the last answer was partial, if it was.
    ADD partial text,
    -- The period of the query's alarm or policy. Samples are kept no finer than that needs.
    ADD period integer;
UPDATE sampled_queries SET period = coalesce(
    (SELECT spec ->> 'period' FROM alarms WHERE id = alarm_id),
    (SELECT rule #>> '{target,period}' FROM policies WHERE id = policy_id)
)::integer;
ALTER TABLE sampled_queries ALTER period SET NOT NULL;

-- The actor whose share of the room a row takes. Null for rows from release 0.1.
ALTER TABLE series ADD sender text COLLATE "C";
ALTER TABLE known_alarms ADD sender text COLLATE "C";

-- The name and labels of each pushed series that an alarm or a policy reads.
CREATE VIEW watched_series (metric) AS
    SELECT metric FROM (
        SELECT spec #> '{metric,pushed}' FROM alarms
        UNION ALL
        SELECT jsonb_path_query_first(rule, '$.*.metric.pushed') FROM policies
    ) AS watchers (metric)
    WHERE metric IS NOT NULL;

ALTER TABLE policies ADD share_cooldown boolean NOT NULL DEFAULT false;

ALTER TABLE schedules
    ADD keep_other_limit boolean NOT NULL DEFAULT false,
    ADD run_at_start boolean NOT NULL DEFAULT false,
    -- Null also if release 0.1 made that run.
    ADD first_run_at timestamptz,
    -- The latest run that was made before the clock was put back.
    ADD ran_through timestamptz;

-- A launch template of the AWS API, by its id.
ALTER TABLE annexes
    ADD template text COLLATE "C" UNIQUE,
    DROP CONSTRAINT one_anchor,
    ADD CONSTRAINT one_anchor
        CHECK (num_nonnulls(group_id, policy_id, schedule_id, alarm_id, name, template) = 1);

-- One row for each target policy that has a forecast. An edit that gives the policy another load
-- replaces the row, and so its history. No decision on an alarm reads these tables.
CREATE TABLE forecasts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    policy_id bigint NOT NULL UNIQUE REFERENCES policies ON DELETE CASCADE,
    model jsonb,
    -- The model that an evaluation has asked for, until it is fitted.
    wanted jsonb,
    fit_claimed_at timestamptz,
    -- The source to read the past from, until that is done.
    past_source text COLLATE "C",
    past_claimed_at timestamptz,
    past_error text
);
CREATE INDEX forecasts_to_fit ON forecasts (id) WHERE wanted IS NOT NULL;
CREATE INDEX forecasts_to_read ON forecasts (past_source) WHERE past_source IS NOT NULL;

-- Two bytes for each minute of an hour. Only the present hour's row is updated, once a minute, and
-- its length stays the same, so that the update stays in its page.
CREATE TABLE forecast_hours (
    forecast_id bigint NOT NULL REFERENCES forecasts ON DELETE CASCADE,
    hour timestamptz NOT NULL,
    loads bytea NOT NULL,
    -- What was forecast at the end of each minute.
    forecasts bytea NOT NULL,
    PRIMARY KEY (forecast_id, hour)
) WITH (fillfactor = 85);
CREATE INDEX forecast_hours_by_age ON forecast_hours (hour);
