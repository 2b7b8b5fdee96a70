SELECT pg_catalog.set_config('search_path', '', false);
CREATE DOMAIN public.seconds AS integer
	CONSTRAINT seconds_check CHECK ((VALUE >= 0));
CREATE FUNCTION public.fits_overlay(size integer, own_min integer, own_max integer, laid jsonb, paused text[]) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $$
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
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.activities (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    last_at timestamp with time zone NOT NULL,
    retry_at timestamp with time zone,
    count bigint NOT NULL,
    group_id bigint NOT NULL,
    changes bigint NOT NULL,
    value double precision,
    min_value double precision,
    max_value double precision,
    threshold double precision,
    from_size integer,
    to_size integer,
    group_name text COLLATE pg_catalog."C",
    policy_name text COLLATE pg_catalog."C",
    outcome text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    cause text,
    message text NOT NULL,
    actor text NOT NULL,
    story text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT only_applied_changes_size CHECK (((outcome = 'applied'::text) = (from_size <> to_size)))
);
ALTER TABLE public.activities ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.activities_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.alarm_groups (
    alarm_id bigint NOT NULL,
    group_name text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.alarm_transitions (
    alarm_id bigint NOT NULL,
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    value double precision,
    from_state text NOT NULL,
    to_state text NOT NULL,
    reason text NOT NULL,
    CONSTRAINT alarm_transitions_check CHECK ((to_state <> from_state))
);
ALTER TABLE public.alarm_transitions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.alarm_transitions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.alarms (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    revision bigint DEFAULT 1 NOT NULL,
    owner text COLLATE pg_catalog."C",
    spec jsonb NOT NULL,
    state text NOT NULL,
    state_reason text NOT NULL,
    state_since timestamp with time zone NOT NULL,
    value double precision,
    evaluated_at timestamp with time zone,
    fired_through timestamp with time zone,
    due_at timestamp with time zone NOT NULL,
    attempt_at timestamp with time zone NOT NULL,
    CONSTRAINT alarms_state_check CHECK ((state = ANY (ARRAY['ok'::text, 'alarm'::text, 'insufficient_data'::text])))
);
ALTER TABLE public.alarms ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.alarms_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.annexes (
    id bigint NOT NULL,
    group_id bigint,
    policy_id bigint,
    schedule_id bigint,
    alarm_id bigint,
    name text COLLATE pg_catalog."C",
    document jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT one_anchor CHECK ((num_nonnulls(group_id, policy_id, schedule_id, alarm_id, name) = 1))
);
ALTER TABLE public.annexes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.annexes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.datapoints (
    at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    count double precision NOT NULL,
    sum double precision NOT NULL,
    min double precision NOT NULL,
    max double precision NOT NULL,
    width integer NOT NULL,
    series bytea NOT NULL,
    CONSTRAINT datapoints_count_check CHECK ((count > (0)::double precision))
);
CREATE TABLE public.fleets (
    group_id bigint NOT NULL,
    driver text NOT NULL,
    service text,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    leased boolean DEFAULT false NOT NULL,
    generation bigint DEFAULT 0 NOT NULL,
    nudged boolean DEFAULT true NOT NULL,
    settled_on bytea,
    failures integer DEFAULT 0 NOT NULL,
    retry_at timestamp with time zone,
    idle_rounds integer DEFAULT 0 NOT NULL,
    strikes integer DEFAULT 0 NOT NULL,
    struck_at timestamp with time zone,
    published bytea,
    failed_reload bytea,
    attached text[] DEFAULT '{}'::text[] NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.groups (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    revision bigint DEFAULT 1 NOT NULL,
    owner text COLLATE pg_catalog."C",
    min_size integer NOT NULL,
    max_size integer NOT NULL,
    on_limit text NOT NULL,
    cooldown public.seconds NOT NULL,
    scale_out_cooldown public.seconds,
    scale_in_cooldown public.seconds,
    paused text[] NOT NULL,
    labels jsonb NOT NULL,
    driver text,
    launch jsonb NOT NULL,
    load_balancers text[] NOT NULL,
    settle_timeout public.seconds NOT NULL,
    drain public.seconds NOT NULL,
    scale_in_order text NOT NULL,
    desired_capacity integer NOT NULL,
    changes bigint DEFAULT 0 NOT NULL,
    changed_at timestamp with time zone,
    change_direction text,
    change_cause text,
    change_settled_at timestamp with time zone,
    scaled_out_at timestamp with time zone,
    scale_out_settled_at timestamp with time zone,
    run_policy_id bigint,
    run_from integer,
    growing_since timestamp with time zone,
    growing_to integer,
    "overlay" jsonb,
    due_at timestamp with time zone,
    phase text DEFAULT 'active'::text NOT NULL,
    observed_capacity integer,
    ready_capacity integer,
    driver_error text,
    CONSTRAINT change_whole CHECK ((num_nulls(changed_at, change_direction, change_cause) = ANY (ARRAY[0, 3]))),
    CONSTRAINT limits_in_order CHECK (((0 <= min_size) AND (min_size <= max_size))),
    CONSTRAINT size_within_limits CHECK (
CASE
    WHEN ("overlay" IS NULL) THEN ((desired_capacity >= min_size) AND (desired_capacity <= max_size))
    ELSE public.fits_overlay(desired_capacity, min_size, max_size, "overlay", paused)
END)
)
WITH (fillfactor='70');
ALTER TABLE public.groups ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.groups_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.installation (
    only_row boolean DEFAULT true NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    admin_token_issued boolean DEFAULT false NOT NULL,
    required_migration bigint DEFAULT 1 NOT NULL,
    CONSTRAINT installation_only_row_check CHECK (only_row)
);
CREATE TABLE public.known_alarms (
    policy_id bigint NOT NULL,
    fingerprint text NOT NULL COLLATE pg_catalog."C",
    event_at timestamp with time zone,
    changed_at timestamp with time zone,
    resolve_heard_at timestamp with time zone,
    resolve_ends_at timestamp with time zone,
    held_since timestamp with time zone,
    heard_at timestamp with time zone,
    changes integer,
    value double precision,
    threshold double precision,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT hold_whole CHECK ((num_nulls(held_since, heard_at, changes) = ANY (ARRAY[0, 3]))),
    CONSTRAINT resolve_whole CHECK ((num_nulls(resolve_heard_at, resolve_ends_at) = ANY (ARRAY[0, 2])))
);
CREATE TABLE public.members (
    group_id bigint NOT NULL,
    number integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    state text,
    address text,
    protected boolean NOT NULL,
    unready_since timestamp with time zone,
    acknowledged_at timestamp with time zone,
    failures integer NOT NULL,
    published boolean NOT NULL,
    unpublished_at timestamp with time zone,
    leaving text,
    CONSTRAINT members_number_check CHECK ((number >= 0))
);
CREATE TABLE public.policies (
    id bigint NOT NULL,
    group_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    revision bigint DEFAULT 1 NOT NULL,
    owner text COLLATE pg_catalog."C",
    rule jsonb NOT NULL,
    cooldown public.seconds NOT NULL,
    enabled boolean NOT NULL,
    honor_group_cooldown boolean NOT NULL,
    sustain public.seconds,
    sustain_max_changes integer,
    duplicate_window public.seconds NOT NULL,
    changed_at timestamp with time zone,
    change_direction text,
    change_cause text,
    change_settled_at timestamp with time zone,
    memory jsonb,
    due_at timestamp with time zone,
    CONSTRAINT change_whole CHECK ((num_nulls(changed_at, change_direction, change_cause) = ANY (ARRAY[0, 3]))),
    CONSTRAINT cooldown_paces_sustain CHECK (((sustain IS NULL) OR ((cooldown)::integer > 0)))
)
WITH (fillfactor='70');
CREATE TABLE public.schedules (
    id bigint NOT NULL,
    group_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    revision bigint DEFAULT 1 NOT NULL,
    owner text COLLATE pg_catalog."C",
    at timestamp with time zone,
    cron text,
    starts_at timestamp with time zone,
    ends_at timestamp with time zone,
    time_zone text NOT NULL,
    duration integer,
    min_size integer,
    max_size integer,
    desired_capacity integer,
    last_run_at timestamp with time zone,
    next_run_at timestamp with time zone,
    open_until timestamp with time zone,
    standing boolean DEFAULT false NOT NULL,
    CONSTRAINT once_or_repeating CHECK ((num_nonnulls(at, cron) = 1)),
    CONSTRAINT schedules_duration_check CHECK ((duration > 0)),
    CONSTRAINT sets_something CHECK ((num_nonnulls(min_size, max_size, desired_capacity) > 0)),
    CONSTRAINT sizes_in_order CHECK (((min_size <= max_size) AND ((desired_capacity >= min_size) AND (desired_capacity <= max_size)))),
    CONSTRAINT window_or_standing CHECK (((open_until IS NULL) OR (NOT standing)))
)
WITH (fillfactor='70');
CREATE VIEW public.owned AS
 SELECT 'group'::text AS kind,
    groups.name AS root,
    groups.name,
    groups.owner
   FROM public.groups
  WHERE (groups.owner IS NOT NULL)
UNION ALL
 SELECT 'policy'::text AS kind,
    g.name AS root,
    p.name,
    p.owner
   FROM (public.policies p
     JOIN public.groups g ON ((g.id = p.group_id)))
  WHERE (p.owner IS NOT NULL)
UNION ALL
 SELECT 'schedule'::text AS kind,
    g.name AS root,
    s.name,
    s.owner
   FROM (public.schedules s
     JOIN public.groups g ON ((g.id = s.group_id)))
  WHERE (s.owner IS NOT NULL)
UNION ALL
 SELECT 'alarm'::text AS kind,
    alarms.name AS root,
    alarms.name,
    alarms.owner
   FROM public.alarms
  WHERE (alarms.owner IS NOT NULL);
ALTER TABLE public.policies ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.policies_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.ready_changes (
    group_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    from_size integer,
    to_size integer
);
CREATE TABLE public.receipts (
    group_id bigint NOT NULL,
    key bytea NOT NULL,
    policy_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    summary text NOT NULL
);
CREATE TABLE public.sampled_queries (
    series bytea NOT NULL,
    alarm_id bigint,
    policy_id bigint,
    source text NOT NULL COLLATE pg_catalog."C",
    query text NOT NULL,
    every integer NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    error text,
    CONSTRAINT one_watcher CHECK ((num_nulls(alarm_id, policy_id) = 1)),
    CONSTRAINT sampled_queries_every_check CHECK ((every > 0))
);
ALTER TABLE public.schedules ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.series (
    key bytea NOT NULL,
    name text NOT NULL,
    labels jsonb NOT NULL,
    seen_at timestamp with time zone NOT NULL
);
CREATE TABLE public.sign_ins (
    secret_hash bytea NOT NULL,
    token_hash bytea,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.tokens (
    id bigint NOT NULL,
    secret_hash bytea NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    groups text[],
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    last_used_at timestamp with time zone,
    CONSTRAINT tokens_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'operator'::text, 'admin'::text, 'sender'::text])))
);
ALTER TABLE public.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.webhooks (
    id bigint NOT NULL,
    secret_hash bytea NOT NULL,
    group_id bigint NOT NULL,
    policy_id bigint NOT NULL,
    format text NOT NULL,
    value_from text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    last_received_at timestamp with time zone,
    last_error text
)
WITH (fillfactor='80');
ALTER TABLE public.webhooks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.webhooks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (1, 'access', '2426-12-25 19:46:52.29459+00', true, '\xdd1d6b2e8ce4c74dad5133d9208a9e702cf6769327b0ff5200fd50e5d47faac4249f4b89790767b00d41df1aef17e9d3', 13550278);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (2, 'groups', '2426-12-25 19:46:52.29459+00', true, '\x9366ac9436382613ab9060cbef136c116bc695a6561cd3f29904cd864a3f0436856623123fe8d692c52d3ff32f1390ab', 27926336);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (3, 'deliveries', '2426-12-25 19:46:52.29459+00', true, '\xefc10cb0159a783ab7bb2af8c67018e547ef48cde3e6c6778ebbb2b465ae346e823d783bde81c463c673199b9ed03611', 15661838);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (4, 'history', '2426-12-25 19:46:52.29459+00', true, '\x53b68d355aec5ce8f2979a89bce57da70cf4baa58a55f79e55642c2d5997c8fbd454bf86a435e2df7e98a6288e04884e', 12738426);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (5, 'fleets', '2426-12-25 19:46:52.29459+00', true, '\x190cd81ab01f06f2fe001ce48c49316bbe3798e29f9e71cb2966fb7d0cc9f78138770cb9c2e9bd72c0958c9c481b7ffd', 10730651);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (6, 'metrics', '2426-12-25 19:46:52.29459+00', true, '\x481d35e0ec85a0da7780d1d7a2945809275f2e5ce5aaf14ae5beb1fd1bfc55de0ee81711ff3dc45712523812419010a7', 31822111);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (7, 'manifests and annexes', '2426-12-25 19:46:52.29459+00', true, '\x099d4282a4b1e020391c0c8ea1ad769e30fe652a41633ab77bd27761c5a6f81f90acc949be0e4b4d147d9244ae361010', 13588941);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (1, '2426-12-25 19:46:52.559397+00', '2426-12-25 19:46:52.559397+00', NULL, 1, 4, 0, NULL, NULL, NULL, NULL, 0, 0, 'frozen', NULL, 'refused', 'paused', 'ExactCapacity : 3', 'schedule held-back joined its window from 2026-12-25T19:00:00Z to 2026-12-25T21:00:00Z; the limits are 3..9, but frozen is paused, and stays at 0; remove "scale_out" from its paused list to follow them', 'schedule:held-back', 'schedule:held-back');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (2, '2426-12-25 19:46:52.549219+00', '2426-12-25 19:46:52.549219+00', NULL, 1, 2, 1, NULL, NULL, NULL, NULL, 0, 2, 'service', NULL, 'applied', 'adjusted', 'ExactCapacity : 2', 'service scaled out from 0 to 2: it was created', 'token:admin', '');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (3, '2426-12-25 19:46:52.538127+00', '2426-12-25 19:46:52.538127+00', NULL, 1, 1, 1, NULL, NULL, NULL, NULL, 0, 2, 'web', NULL, 'applied', 'adjusted', 'ExactCapacity : 2', 'web scaled out from 0 to 2: it was created', 'token:admin', '');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (4, '2426-12-25 19:46:52.538127+00', '2426-12-25 19:46:52.538127+00', NULL, 1, 1, 1, NULL, NULL, NULL, NULL, 2, 2, 'web', NULL, 'refused', 'no_change', NULL, 'web stays at 2: schedule always joined its window from 2026-12-25T19:00:00Z to 2026-12-25T21:00:00Z; the limits are 2..8', 'schedule:always', 'schedule:always');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (5, '2426-12-25 19:46:52.95108+00', '2426-12-25 19:46:52.95108+00', NULL, 1, 1, 1, 60, 60, 60, NULL, 2, 2, 'web', 'track', 'refused', 'no_change', 'ExactCapacity : 2', 'web stays at 2: policy track asked to set the size to 2 at a value of 60', 'token:admin', 'track');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (6, '2426-12-25 19:46:52.965611+00', '2426-12-25 19:46:52.965611+00', NULL, 1, 1, 2, 91.5, 91.5, 91.5, 70.5, 2, 4, 'web', 'cpu', 'applied', 'adjusted', 'PercentChangeInCapacity : 30', 'web scaled out from 2 to 4: policy cpu asked to add 30% (at least 2) at a value of 91.5', 'webhook:1', 'cpu');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (7, '2426-12-25 19:46:52.982885+00', '2426-12-25 19:46:52.994592+00', '2426-12-25 20:46:52.994592+00', 2, 1, 2, 91.5, 91.5, 91.5, 70.5, 4, 4, 'web', 'cpu', 'refused', 'policy_cooldown', 'PercentChangeInCapacity : 30', 'policy cpu scaled web out 0s ago; its 1h cooldown starts once that has been carried out; the alarm is held, and is decided again then', 'webhook:1', 'cpu');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (9, '2426-12-25 19:46:53.06359+00', '2426-12-25 19:46:53.06359+00', NULL, 1, 3, 1, NULL, NULL, NULL, NULL, 0, 3, 'plain', 'up', 'applied', 'adjusted', 'ChangeInCapacity : 3', 'plain scaled out from 0 to 3: policy up asked to add 3', 'token:admin', 'up');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (10, '2426-12-25 19:46:53.073839+00', '2426-12-25 19:46:53.073839+00', '2426-12-25 19:56:53.06359+00', 1, 3, 1, 80, 80, 80, 70, 3, 3, 'plain', 'up', 'refused', 'policy_cooldown', 'ChangeInCapacity : 3', 'policy up scaled plain out 0s ago; 10m of its 10m cooldown are left', 'alarm:hot', 'up');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (11, '2426-12-25 19:46:53.086706+00', '2426-12-25 19:46:53.086706+00', NULL, 1, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ignored', 'unrouted', NULL, 'an alert named the group "gone", which tidegate does not know; create it, or correct the label scaling_group', 'token:admin', '');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (12, '2426-12-25 19:46:53.109887+00', '2426-12-25 19:46:53.109887+00', NULL, 1, 5, 1, NULL, NULL, NULL, NULL, 0, 1, 'shop-api--159df7853dc6c9e8', NULL, 'applied', 'adjusted', 'ExactCapacity : 1', 'shop-api--159df7853dc6c9e8 scaled out from 0 to 1: it was created', 'token:aws-tests', '');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story) OVERRIDING SYSTEM VALUE VALUES (13, '2426-12-25 19:46:53.150628+00', '2426-12-25 19:46:53.150628+00', NULL, 1, 6, 1, NULL, NULL, NULL, NULL, 0, 2, 'service-prod-api--659b492260efb489', NULL, 'applied', 'adjusted', 'ExactCapacity : 2', 'service-prod-api--659b492260efb489 scaled out from 0 to 2: it was created', 'token:aws-tests', '');
INSERT INTO public.alarm_groups (alarm_id, group_name) VALUES (1, 'plain');
INSERT INTO public.alarm_groups (alarm_id, group_name) VALUES (2, 'plain');
INSERT INTO public.alarm_transitions (alarm_id, id, at, value, from_state, to_state, reason) OVERRIDING SYSTEM VALUE VALUES (1, 1, '2426-12-25 19:46:53.070816+00', 80, 'insufficient_data', 'alarm', 'set by token:admin');
INSERT INTO public.alarms (id, name, revision, owner, spec, state, state_reason, state_since, value, evaluated_at, fired_through, due_at, attempt_at) OVERRIDING SYSTEM VALUE VALUES (2, 'backlog', 1, 'shop', '{"labels": {}, "metric": {"query": {"query": "backlog", "source": "prom"}}, "period": 60, "actions": [{"group": "plain", "policy": "down"}], "statistic": "Average", "threshold": -0.5, "comparison": "<=", "action_value": "latest", "actions_enabled": false, "evaluation_periods": 1, "treat_missing_data": "missing", "datapoints_to_alarm": 1}', 'insufficient_data', 'it has not been evaluated yet', '2426-12-25 19:46:52.591386+00', NULL, NULL, NULL, '2426-12-25 19:47:00+00', '2426-12-25 19:47:00+00');
INSERT INTO public.alarms (id, name, revision, owner, spec, state, state_reason, state_since, value, evaluated_at, fired_through, due_at, attempt_at) OVERRIDING SYSTEM VALUE VALUES (1, 'hot', 1, 'shop', '{"labels": {"runbook": "hot"}, "metric": {"pushed": {"name": "cpu", "labels": {"group": "plain"}}}, "period": 3600, "actions": [{"group": "plain", "policy": "up"}], "statistic": "Sum", "threshold": 70, "comparison": ">", "action_value": "maximum", "actions_enabled": true, "evaluation_periods": 3, "treat_missing_data": "breaching", "datapoints_to_alarm": 2}', 'alarm', 'set by token:admin', '2426-12-25 19:46:53.070816+00', 80, NULL, '2426-12-25 19:46:53.070816+00', '2426-12-25 19:47:00+00', '2426-12-25 19:47:00+00');
INSERT INTO public.alarms (id, name, revision, owner, spec, state, state_reason, state_since, value, evaluated_at, fired_through, due_at, attempt_at) OVERRIDING SYSTEM VALUE VALUES (3, 'shop-busy--62f92f7ebb6ec138', 1, NULL, '{"labels": {}, "metric": {"pushed": {"name": "Shop/Web/Load%2Fs", "labels": {"zone": "a"}}}, "period": 60, "actions": [], "statistic": "Average", "threshold": 70.5, "comparison": ">", "action_value": "latest", "actions_enabled": true, "evaluation_periods": 3, "treat_missing_data": "missing", "datapoints_to_alarm": 3}', 'insufficient_data', 'it has not been evaluated yet', '2426-12-25 19:46:53.172477+00', NULL, NULL, NULL, '2426-12-25 19:47:00+00', '2426-12-25 19:47:00+00');
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at) OVERRIDING SYSTEM VALUE VALUES (1, NULL, NULL, NULL, NULL, 'api-v1--d598574767adb916', '{"name": "api v1", "settings": {"ImageId": "ami-1"}}', '2426-12-25 19:46:53.098253+00');
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at) OVERRIDING SYSTEM VALUE VALUES (2, 5, NULL, NULL, NULL, NULL, '{"name": "shop api", "target": null, "warmup": 90, "settings": {"AvailabilityZones": ["eu-1a"], "LaunchConfigurationName": "api v1"}, "suspended": ["AZRebalance"], "propagated": ["team"], "termination_policies": ["OldestInstance", "Default"]}', '2426-12-25 19:46:53.106387+00');
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at) OVERRIDING SYSTEM VALUE VALUES (4, NULL, 7, NULL, NULL, NULL, '{"name": "by load", "metric": null, "aggregation": "maximum", "default_cooldown": 90, "default_scale_in": null}', '2426-12-25 19:46:53.127133+00');
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at) OVERRIDING SYSTEM VALUE VALUES (5, NULL, NULL, 5, NULL, NULL, '{"name": "new year", "end_time": "2499-02-01T00:00:00Z", "names_zone": true}', '2426-12-25 19:46:53.138268+00');
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at) OVERRIDING SYSTEM VALUE VALUES (6, 6, NULL, NULL, NULL, NULL, '{"name": null, "target": {"resource": "service/prod/api", "dimension": "ecs:service:DesiredCount", "namespace": "ecs"}, "warmup": null, "settings": {}, "suspended": [], "propagated": [], "termination_policies": []}', '2426-12-25 19:46:53.148217+00');
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at) OVERRIDING SYSTEM VALUE VALUES (7, NULL, 8, NULL, NULL, NULL, '{"name": "track", "metric": {"means": {"metric": {"pushed": {"name": "AWS/ECS/CPUUtilization", "labels": {"ClusterName": "prod", "ServiceName": "api"}}}, "period": 60, "statistic": "Average"}, "written": {"PredefinedMetricSpecification": {"PredefinedMetricType": "ECSServiceAverageCPUUtilization"}}}, "aggregation": null, "default_cooldown": 300, "default_scale_in": 300}', '2426-12-25 19:46:53.159461+00');
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at) OVERRIDING SYSTEM VALUE VALUES (8, NULL, NULL, NULL, 3, NULL, '{"name": "shop/busy", "unit": "Percent", "description": "The shop is busy", "low_sample_count": null, "names_datapoints": true}', '2426-12-25 19:46:53.170796+00');
INSERT INTO public.datapoints (at, expires_at, count, sum, min, max, width, series) VALUES ('2426-12-25 19:46:52+00', '2426-12-25 20:46:52+00', 1, 61.5, 61.5, 61.5, 1, '\x32a377d2a75199238e8cf106d341d49c');
INSERT INTO public.datapoints (at, expires_at, count, sum, min, max, width, series) VALUES ('2426-12-25 19:46:00+00', '2426-12-27 19:46:00+00', 1, 61.5, 61.5, 61.5, 60, '\x32a377d2a75199238e8cf106d341d49c');
INSERT INTO public.fleets (group_id, driver, service, due_at, leased, generation, nudged, settled_on, failures, retry_at, idle_rounds, strikes, struck_at, published, failed_reload, attached) VALUES (2, 'service', NULL, '2426-12-25 19:46:53.956531+00', false, 1798228012905950, false, '\xbc3b98040159fd6e9badbc22b3de412062334e2a8f40c6de7f85075b5cb288f7', 0, NULL, 0, 0, NULL, NULL, NULL, '{}');
INSERT INTO public.fleets (group_id, driver, service, due_at, leased, generation, nudged, settled_on, failures, retry_at, idle_rounds, strikes, struck_at, published, failed_reload, attached) VALUES (1, 'fleet', NULL, '2426-12-25 19:46:53.67934+00', false, 1798228013058096, false, '\x3f6c34d7adb59aa5d98c4d13c07c4923f8fb845b9443105ea8f922a545e9cb6f', 0, NULL, 0, 0, NULL, '\x72a392178e5912fd8b1469ef0b7ab558fe092c85568cd36b18d54bfdbc306696', NULL, '{edge}');
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error) OVERRIDING SYSTEM VALUE VALUES (2, 'service', 1, 'shop', 0, 5, 'clamp', 0, NULL, NULL, '{}', '{}', 'service', '{}', '{}', 600, 0, 'newest', 2, 1, '2426-12-25 19:46:52.549219+00', 'scale_out', 'ExactCapacity : 2', '2426-12-25 19:46:52.910397+00', '2426-12-25 19:46:52.549219+00', '2426-12-25 19:46:52.910397+00', NULL, NULL, NULL, NULL, NULL, NULL, 'active', 2, 2, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error) OVERRIDING SYSTEM VALUE VALUES (4, 'frozen', 1, 'shop', 0, 9, 'clamp', 0, NULL, NULL, '{scale_out}', '{}', NULL, '{}', '{}', 600, 0, 'newest', 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"max": null, "min": {"by": "held-back", "size": 3}, "next_edge": "2426-12-25T20:00:00Z", "has_schedules": true, "paused_schedule": "held-back"}', '2426-12-25 20:00:00+00', 'active', NULL, NULL, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error) OVERRIDING SYSTEM VALUE VALUES (1, 'web', 1, 'shop', 1, 10, 'clamp', 0, 0, 7200, '{}', '{"team": "Zoë''s <shop>"}', 'fleet', '{"env": {"MODE": "fast"}, "image": "web:3"}', '{edge}', 900, 30, 'oldest', 4, 2, '2426-12-25 19:46:52.965611+00', 'scale_out', 'PercentChangeInCapacity : 30', '2426-12-25 19:46:53.010176+00', '2426-12-25 19:46:52.965611+00', '2426-12-25 19:46:53.010176+00', 1, 2, NULL, NULL, '{"max": {"by": "always", "size": 8}, "min": {"by": "always", "size": 2}, "next_edge": "2426-12-25T20:00:00Z", "has_schedules": true, "paused_schedule": null}', '2426-12-25 20:00:00+00', 'active', 4, 4, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error) OVERRIDING SYSTEM VALUE VALUES (3, 'plain', 1, 'shop', 0, 9, 'refuse', 1, NULL, NULL, '{scale_in}', '{}', NULL, '{}', '{}', 600, 0, 'newest', 3, 1, '2426-12-25 19:46:53.06359+00', 'scale_out', 'ChangeInCapacity : 3', '2426-12-25 19:46:53.06359+00', '2426-12-25 19:46:53.06359+00', '2426-12-25 19:46:53.06359+00', 4, 0, NULL, NULL, '{"max": null, "min": null, "next_edge": "2498-01-01T08:00:00Z", "has_schedules": true, "paused_schedule": null}', '2426-12-25 19:56:53.06359+00', 'active', NULL, NULL, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error) OVERRIDING SYSTEM VALUE VALUES (5, 'shop-api--159df7853dc6c9e8', 1, NULL, 1, 4, 'clamp', 300, NULL, NULL, '{}', '{"team": "shop"}', NULL, '{}', '{}', 600, 0, 'oldest', 1, 1, '2426-12-25 19:46:53.109887+00', 'scale_out', 'ExactCapacity : 1', '2426-12-25 19:46:53.109887+00', '2426-12-25 19:46:53.109887+00', '2426-12-25 19:46:53.109887+00', NULL, NULL, NULL, NULL, '{"max": null, "min": null, "next_edge": "2499-01-01T00:00:00Z", "has_schedules": true, "paused_schedule": null}', '2499-01-01 00:00:00+00', 'active', NULL, NULL, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error) OVERRIDING SYSTEM VALUE VALUES (6, 'service-prod-api--659b492260efb489', 1, NULL, 2, 9, 'clamp', 0, NULL, NULL, '{}', '{}', NULL, '{}', '{}', 600, 0, 'newest', 2, 1, '2426-12-25 19:46:53.150628+00', 'scale_out', 'ExactCapacity : 2', '2426-12-25 19:46:53.150628+00', '2426-12-25 19:46:53.150628+00', '2426-12-25 19:46:53.150628+00', NULL, NULL, NULL, NULL, NULL, NULL, 'active', NULL, NULL, NULL);
INSERT INTO public.installation (only_row, id, admin_token_issued, required_migration) VALUES (true, '3642ec86-a3f3-4a40-aa12-665bb363698f', false, 1);
INSERT INTO public.known_alarms (policy_id, fingerprint, event_at, changed_at, resolve_heard_at, resolve_ends_at, held_since, heard_at, changes, value, threshold, expires_at) VALUES (1, 'native', NULL, NULL, NULL, NULL, '2426-12-25 19:46:52.965611+00', '2426-12-25 19:46:52.994592+00', 0, 91.5, NULL, '2426-12-26 01:46:52.994592+00');
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving) VALUES (1, 0, '2426-12-25 19:46:52.632931+00', 'ready', 'web-0', false, NULL, '2426-12-25 19:46:52.659825+00', 0, true, NULL, NULL);
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving) VALUES (1, 2, '2426-12-25 19:46:52.988401+00', 'ready', 'web-2', false, NULL, '2426-12-25 19:46:53.000629+00', 0, true, NULL, NULL);
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving) VALUES (1, 3, '2426-12-25 19:46:52.988401+00', 'ready', 'web-3', false, NULL, '2426-12-25 19:46:53.000629+00', 0, true, NULL, NULL);
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving) VALUES (1, 1, '2426-12-25 19:46:52.632931+00', 'ready', 'web-1', true, NULL, '2426-12-25 19:46:52.659825+00', 0, true, NULL, NULL);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at) OVERRIDING SYSTEM VALUE VALUES (3, 2, 'queue', 1, 'shop', '{"target": {"metric": {"query": {"query": "sum(queue_length{name=\"jobs\"})", "source": "prom"}}, "period": 3600, "statistic": "Average", "tolerance": 0.1, "per_member": false, "target_value": 100, "scale_in_after": 300, "disable_scale_in": true}}', 0, true, true, NULL, NULL, 30, NULL, NULL, NULL, NULL, '{"firing": {}, "pending": null, "tracking": {"aim": null, "alarms": {}, "latest": null, "metric": {"ready": null, "used_through": null}, "wishes": [], "skipped_to": null, "evaluated_through": "2426-12-25T19:46:52.549219Z"}}', '2426-12-25 20:00:00+00');
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at) OVERRIDING SYSTEM VALUE VALUES (5, 3, 'reset', 1, 'shop', '{"simple": {"adjustment_type": "ExactCapacity", "scaling_adjustment": 0}}', 0, false, true, NULL, NULL, 30, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at) OVERRIDING SYSTEM VALUE VALUES (6, 3, 'down', 1, 'shop', '{"step": {"steps": [{"adjustment": {"adjustment_type": "ChangeInCapacity", "scaling_adjustment": -1}, "lower_bound": null, "upper_bound": 0}], "bounds": "absolute", "escalate": false, "threshold": null, "comparison": null}}', 0, true, true, NULL, NULL, 30, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at) OVERRIDING SYSTEM VALUE VALUES (4, 3, 'up', 1, 'shop', '{"simple": {"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 3}}', 600, true, false, NULL, NULL, 30, '2426-12-25 19:46:53.06359+00', 'scale_out', 'ChangeInCapacity : 3', '2426-12-25 19:46:53.06359+00', '{"firing": {"1": {"until": "2426-12-25T21:47:53.070816Z", "value": 80, "threshold": 70, "repeats_at": "2426-12-25T20:46:53.070816Z", "data_through": "2426-12-25T19:46:53.070816Z"}}, "pending": {"alarm": {"id": 1, "name": "hot"}, "until": "2426-12-25T20:46:53.070816Z", "value": 80, "threshold": 70}, "tracking": {"aim": null, "alarms": {}, "latest": null, "metric": {"ready": null, "used_through": null}, "wishes": [], "skipped_to": null, "evaluated_through": null}}', NULL);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at) OVERRIDING SYSTEM VALUE VALUES (2, 1, 'track', 1, 'shop', '{"target": {"metric": {"pushed": {"name": "cpu", "labels": {"group": "web"}}}, "period": 3600, "statistic": "Maximum", "tolerance": 0.05, "per_member": true, "target_value": 60, "scale_in_after": 10800, "disable_scale_in": false}}', 0, true, true, NULL, NULL, 30, NULL, NULL, NULL, NULL, '{"firing": {}, "pending": null, "tracking": {"aim": 2, "alarms": {}, "latest": {"at": "2426-12-25T19:46:52.951080Z", "size": 2, "value": 60, "unsettled": false}, "metric": {"ready": null, "used_through": null}, "wishes": [{"at": "2426-12-25T19:46:52.965611Z", "size": 4}], "skipped_to": null, "evaluated_through": "2426-12-25T19:46:52.538127Z"}}', '2426-12-25 20:00:00+00');
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at) OVERRIDING SYSTEM VALUE VALUES (7, 5, 'by-load--93f806192c00de10', 1, NULL, '{"step": {"steps": [{"adjustment": {"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 1}, "lower_bound": 0, "upper_bound": null}], "bounds": "relative", "escalate": true, "threshold": null, "comparison": null}}', 90, true, false, NULL, NULL, 30, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at) OVERRIDING SYSTEM VALUE VALUES (1, 1, 'cpu', 1, 'shop', '{"step": {"steps": [{"adjustment": {"adjustment_type": "PercentChangeInCapacity", "scaling_adjustment": 15, "min_adjustment_magnitude": 2}, "lower_bound": -1, "upper_bound": 15}, {"adjustment": {"adjustment_type": "PercentChangeInCapacity", "scaling_adjustment": 30, "min_adjustment_magnitude": 2}, "lower_bound": 15, "upper_bound": null}], "bounds": "relative", "escalate": true, "threshold": 70.5, "comparison": ">="}}', 3600, true, true, 21600, 2, 0, '2426-12-25 19:46:52.965611+00', 'scale_out', 'PercentChangeInCapacity : 30', '2426-12-25 19:46:53.010176+00', NULL, NULL);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at) OVERRIDING SYSTEM VALUE VALUES (8, 6, 'track', 1, NULL, '{"target": {"metric": {"pushed": {"name": "AWS/ECS/CPUUtilization", "labels": {"ClusterName": "prod", "ServiceName": "api"}}}, "period": 60, "statistic": "Average", "tolerance": 0.1, "per_member": true, "target_value": 60.5, "scale_in_after": 300, "disable_scale_in": false}}', 300, true, false, NULL, NULL, 30, NULL, NULL, NULL, NULL, '{"firing": {}, "pending": null, "tracking": {"aim": null, "alarms": {}, "latest": null, "metric": {"ready": null, "used_through": null}, "wishes": [], "skipped_to": null, "evaluated_through": "2426-12-25T19:46:53.162610Z"}}', '2426-12-25 19:47:00+00');
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (2, '2426-12-25 19:46:52.638631+00', NULL, 0);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (1, '2426-12-25 19:46:52.65457+00', NULL, 0);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (1, '2426-12-25 19:46:52.676249+00', 0, 2);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (2, '2426-12-25 19:46:52.912366+00', 0, 2);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (1, '2426-12-25 19:46:53.014111+00', 2, 4);
INSERT INTO public.receipts (group_id, key, policy_id, at, summary) VALUES (1, '\x811b05950d5c00ee9d330847478145f54bb6a37aa16b8438e7d2ad58288ae17a', 1, '2426-12-25 19:46:52.965611+00', 'applied: web scaled out from 2 to 4: policy cpu asked to add 30% (at least 2) at a value of 91.5');
INSERT INTO public.receipts (group_id, key, policy_id, at, summary) VALUES (1, '\x2f1da45de30051df62000861edeb1c318a02854f478f146f2aaffb8c5cd8e94c', 1, '2426-12-25 19:46:52.982885+00', 'refused: policy cpu scaled web out 0s ago; its 1h cooldown starts once that has been carried out; the alarm is held, and is decided again then');
INSERT INTO public.receipts (group_id, key, policy_id, at, summary) VALUES (1, '\xd235e7249ecf4787c5ea35a098a94f066d0c3196c44ceaab885c62a19ac61874', 1, '2426-12-25 19:46:52.994592+00', 'refused: policy cpu scaled web out 0s ago; its 1h cooldown starts once that has been carried out; the alarm is held, and is decided again then');
INSERT INTO public.sampled_queries (series, alarm_id, policy_id, source, query, every, due_at, error) VALUES ('\x9783f831e0a8ff9842e6bef17b3f2846', NULL, 3, 'prom', 'sum(queue_length{name="jobs"})', 10, '2426-12-25 19:46:59+00', 'HTTP 404 Not Found');
INSERT INTO public.sampled_queries (series, alarm_id, policy_id, source, query, every, due_at, error) VALUES ('\x22234c1c12a07d74f2aac2d1804ecd04', 2, NULL, 'prom', 'backlog', 10, '2426-12-25 19:46:59+00', 'HTTP 404 Not Found');
INSERT INTO public.schedules (id, group_id, name, revision, owner, at, cron, starts_at, ends_at, time_zone, duration, min_size, max_size, desired_capacity, last_run_at, next_run_at, open_until, standing) OVERRIDING SYSTEM VALUE VALUES (1, 1, 'always', 1, 'shop', NULL, '0 * * * *', NULL, NULL, 'Asia/Tokyo', 7200, 2, 8, NULL, '2426-12-25 19:00:00+00', '2426-12-25 20:00:00+00', '2426-12-25 21:00:00+00', false);
INSERT INTO public.schedules (id, group_id, name, revision, owner, at, cron, starts_at, ends_at, time_zone, duration, min_size, max_size, desired_capacity, last_run_at, next_run_at, open_until, standing) OVERRIDING SYSTEM VALUE VALUES (2, 3, 'launch', 1, 'shop', '2499-01-04 09:00:00+00', NULL, NULL, NULL, 'UTC', NULL, NULL, NULL, 5, NULL, '2499-01-04 09:00:00+00', NULL, false);
INSERT INTO public.schedules (id, group_id, name, revision, owner, at, cron, starts_at, ends_at, time_zone, duration, min_size, max_size, desired_capacity, last_run_at, next_run_at, open_until, standing) OVERRIDING SYSTEM VALUE VALUES (3, 3, 'season', 1, 'shop', NULL, '0 8 * * MON-FRI', '2498-01-01 00:00:00+00', '2499-01-01 00:00:00+00', 'UTC', NULL, 1, NULL, NULL, NULL, '2498-01-01 08:00:00+00', NULL, false);
INSERT INTO public.schedules (id, group_id, name, revision, owner, at, cron, starts_at, ends_at, time_zone, duration, min_size, max_size, desired_capacity, last_run_at, next_run_at, open_until, standing) OVERRIDING SYSTEM VALUE VALUES (4, 4, 'held-back', 1, 'shop', NULL, '0 * * * *', NULL, NULL, 'UTC', 7200, 3, NULL, NULL, '2426-12-25 19:00:00+00', '2426-12-25 20:00:00+00', '2426-12-25 21:00:00+00', false);
INSERT INTO public.schedules (id, group_id, name, revision, owner, at, cron, starts_at, ends_at, time_zone, duration, min_size, max_size, desired_capacity, last_run_at, next_run_at, open_until, standing) OVERRIDING SYSTEM VALUE VALUES (5, 5, 'new-year--e01984261b9d027c', 1, NULL, '2499-01-01 00:00:00+00', NULL, NULL, NULL, 'Etc/UTC', NULL, 2, NULL, NULL, NULL, '2499-01-01 00:00:00+00', NULL, false);
INSERT INTO public.series (key, name, labels, seen_at) VALUES ('\x32a377d2a75199238e8cf106d341d49c', 'cpu', '{"group": "web"}', '2426-12-25 19:46:52.624637+00');
INSERT INTO public.sign_ins (secret_hash, token_hash, expires_at) VALUES ('\xd818ccaa370804a704c432a18b4ebb67497862a642766303d3bce0bc87d5711d', '\x3a7d3103dda3f06fef5954170b9db5176cc666647077f0dce6a118c82d4f8cbd', '2426-12-26 07:46:53.18878+00');
INSERT INTO public.tokens (id, secret_hash, name, role, groups, created_at, expires_at, last_used_at) OVERRIDING SYSTEM VALUE VALUES (1, '\x3a7d3103dda3f06fef5954170b9db5176cc666647077f0dce6a118c82d4f8cbd', 'on-call', 'viewer', '{web}', '2426-12-25 19:46:53.178907+00', NULL, '2426-12-25 19:46:53.185938+00');
INSERT INTO public.webhooks (id, secret_hash, group_id, policy_id, format, value_from, created_at, last_received_at, last_error) OVERRIDING SYSTEM VALUE VALUES (1, '\xe805dba36c87152617b977f4f72a0814d835d92027e210252fb25514b43866f6', 1, 1, 'native', NULL, '2426-12-25 19:46:52.929365+00', '2426-12-25 19:46:52.975637+00', NULL);
SELECT pg_catalog.setval('public.activities_id_seq', 13, true);
SELECT pg_catalog.setval('public.alarm_transitions_id_seq', 1, true);
SELECT pg_catalog.setval('public.alarms_id_seq', 3, true);
SELECT pg_catalog.setval('public.annexes_id_seq', 8, true);
SELECT pg_catalog.setval('public.groups_id_seq', 6, true);
SELECT pg_catalog.setval('public.policies_id_seq', 8, true);
SELECT pg_catalog.setval('public.schedules_id_seq', 5, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 1, true);
SELECT pg_catalog.setval('public.webhooks_id_seq', 1, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.activities
    ADD CONSTRAINT activities_pkey PRIMARY KEY (at, id);
ALTER TABLE ONLY public.alarm_groups
    ADD CONSTRAINT alarm_groups_pkey PRIMARY KEY (group_name, alarm_id);
ALTER TABLE ONLY public.alarm_transitions
    ADD CONSTRAINT alarm_transitions_pkey PRIMARY KEY (alarm_id, id);
ALTER TABLE ONLY public.alarms
    ADD CONSTRAINT alarms_name_key UNIQUE (name);
ALTER TABLE ONLY public.alarms
    ADD CONSTRAINT alarms_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.annexes
    ADD CONSTRAINT annexes_alarm_id_key UNIQUE (alarm_id);
ALTER TABLE ONLY public.annexes
    ADD CONSTRAINT annexes_group_id_key UNIQUE (group_id);
ALTER TABLE ONLY public.annexes
    ADD CONSTRAINT annexes_name_key UNIQUE (name);
ALTER TABLE ONLY public.annexes
    ADD CONSTRAINT annexes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.annexes
    ADD CONSTRAINT annexes_policy_id_key UNIQUE (policy_id);
ALTER TABLE ONLY public.annexes
    ADD CONSTRAINT annexes_schedule_id_key UNIQUE (schedule_id);
ALTER TABLE ONLY public.datapoints
    ADD CONSTRAINT datapoints_pkey PRIMARY KEY (series, width, at);
ALTER TABLE ONLY public.fleets
    ADD CONSTRAINT fleets_pkey PRIMARY KEY (group_id);
ALTER TABLE ONLY public.groups
    ADD CONSTRAINT groups_name_key UNIQUE (name);
ALTER TABLE ONLY public.groups
    ADD CONSTRAINT groups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.known_alarms
    ADD CONSTRAINT known_alarms_pkey PRIMARY KEY (policy_id, fingerprint);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (group_id, number);
ALTER TABLE ONLY public.fleets
    ADD CONSTRAINT one_group_for_a_service UNIQUE (service);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_group_id_name_key UNIQUE (group_id, name);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (group_id, key, policy_id);
ALTER TABLE ONLY public.sampled_queries
    ADD CONSTRAINT sampled_queries_alarm_id_key UNIQUE (alarm_id);
ALTER TABLE ONLY public.sampled_queries
    ADD CONSTRAINT sampled_queries_pkey PRIMARY KEY (series);
ALTER TABLE ONLY public.sampled_queries
    ADD CONSTRAINT sampled_queries_policy_id_key UNIQUE (policy_id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_group_id_name_key UNIQUE (group_id, name);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.series
    ADD CONSTRAINT series_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (secret_hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_secret_hash_key UNIQUE (secret_hash);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_secret_hash_key UNIQUE (secret_hash);
CREATE INDEX activities_by_group ON public.activities USING btree (group_id, at, id);
CREATE INDEX activities_by_group_and_outcome ON public.activities USING btree (group_id, outcome, at, id) WHERE (outcome <> 'applied'::text);
CREATE INDEX activities_by_outcome ON public.activities USING btree (outcome, at, id) WHERE (outcome <> 'applied'::text);
CREATE INDEX activities_by_policy ON public.activities USING btree (policy_name, at, id) WHERE (policy_name IS NOT NULL);
CREATE UNIQUE INDEX activities_fold ON public.activities USING btree (group_id, changes, story, reason, date_trunc('hour'::text, (at AT TIME ZONE 'UTC'::text))) WHERE (outcome <> 'applied'::text);
CREATE INDEX alarm_groups_by_alarm ON public.alarm_groups USING btree (alarm_id);
CREATE INDEX alarm_transitions_by_age ON public.alarm_transitions USING btree (at);
CREATE INDEX alarms_by_owner ON public.alarms USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX alarms_to_attempt ON public.alarms USING btree (attempt_at);
CREATE INDEX datapoints_by_expiry ON public.datapoints USING btree (expires_at);
CREATE INDEX fleets_due ON public.fleets USING btree (due_at);
CREATE INDEX groups_by_owner ON public.groups USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX groups_due ON public.groups USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX known_alarms_by_expiry ON public.known_alarms USING btree (expires_at);
CREATE INDEX known_alarms_held ON public.known_alarms USING btree (policy_id) WHERE (held_since IS NOT NULL);
CREATE INDEX policies_by_owner ON public.policies USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX policies_due ON public.policies USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX ready_changes_by_age ON public.ready_changes USING btree (at);
CREATE INDEX ready_changes_by_group ON public.ready_changes USING btree (group_id, at);
CREATE INDEX receipts_by_age ON public.receipts USING btree (at);
CREATE INDEX sampled_queries_due ON public.sampled_queries USING btree (source, due_at);
CREATE INDEX schedules_by_owner ON public.schedules USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX series_by_age ON public.series USING btree (seen_at);
CREATE INDEX series_by_name ON public.series USING btree (name);
CREATE INDEX sign_ins_by_token ON public.sign_ins USING btree (token_hash, expires_at);
CREATE INDEX webhooks_by_policy ON public.webhooks USING btree (policy_id, id);
ALTER TABLE ONLY public.alarm_groups
    ADD CONSTRAINT alarm_groups_alarm_id_fkey FOREIGN KEY (alarm_id) REFERENCES public.alarms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.alarm_transitions
    ADD CONSTRAINT alarm_transitions_alarm_id_fkey FOREIGN KEY (alarm_id) REFERENCES public.alarms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.annexes
    ADD CONSTRAINT annexes_alarm_id_fkey FOREIGN KEY (alarm_id) REFERENCES public.alarms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.annexes
    ADD CONSTRAINT annexes_group_id_fkey FOREIGN KEY (group_id) REFERENCES public.groups(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.annexes
    ADD CONSTRAINT annexes_policy_id_fkey FOREIGN KEY (policy_id) REFERENCES public.policies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.annexes
    ADD CONSTRAINT annexes_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES public.schedules(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.fleets
    ADD CONSTRAINT fleets_group_id_fkey FOREIGN KEY (group_id) REFERENCES public.groups(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.known_alarms
    ADD CONSTRAINT known_alarms_policy_id_fkey FOREIGN KEY (policy_id) REFERENCES public.policies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_group_id_fkey FOREIGN KEY (group_id) REFERENCES public.fleets(group_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_group_id_fkey FOREIGN KEY (group_id) REFERENCES public.groups(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_group_id_fkey FOREIGN KEY (group_id) REFERENCES public.groups(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sampled_queries
    ADD CONSTRAINT sampled_queries_alarm_id_fkey FOREIGN KEY (alarm_id) REFERENCES public.alarms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sampled_queries
    ADD CONSTRAINT sampled_queries_policy_id_fkey FOREIGN KEY (policy_id) REFERENCES public.policies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_group_id_fkey FOREIGN KEY (group_id) REFERENCES public.groups(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_token_hash_fkey FOREIGN KEY (token_hash) REFERENCES public.tokens(secret_hash) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_policy_id_fkey FOREIGN KEY (policy_id) REFERENCES public.policies(id) ON DELETE CASCADE;
