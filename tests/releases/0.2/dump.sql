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
    member_name text COLLATE pg_catalog."C",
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
    template text COLLATE pg_catalog."C",
    CONSTRAINT one_anchor CHECK ((num_nonnulls(group_id, policy_id, schedule_id, alarm_id, name, template) = 1))
);
ALTER TABLE public.annexes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.annexes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL COLLATE pg_catalog."C",
    token_id bigint,
    via text NOT NULL,
    action text NOT NULL,
    kind text NOT NULL,
    groups text[] NOT NULL,
    beyond_groups boolean DEFAULT false NOT NULL,
    name text NOT NULL,
    changes jsonb NOT NULL
);
ALTER TABLE public.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.clock (
    only_row boolean DEFAULT true NOT NULL,
    revision bigint DEFAULT 1 NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL,
    step_from timestamp with time zone,
    step_to timestamp with time zone,
    prune_after timestamp with time zone,
    rewind_from timestamp with time zone,
    rewind_to timestamp with time zone,
    rewind_undoes timestamp with time zone,
    CONSTRAINT clock_only_row_check CHECK (only_row),
    CONSTRAINT rewind_whole CHECK ((num_nulls(rewind_from, rewind_to) = ANY (ARRAY[0, 2]))),
    CONSTRAINT step_whole CHECK ((num_nulls(step_from, step_to) = ANY (ARRAY[0, 2])))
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
    partial boolean DEFAULT false NOT NULL,
    CONSTRAINT datapoints_count_check CHECK ((count > (0)::double precision))
);
CREATE TABLE public.fleets (
    group_id bigint NOT NULL,
    driver text NOT NULL,
    service text,
    failures integer DEFAULT 0 NOT NULL,
    retry_at timestamp with time zone,
    idle_rounds integer DEFAULT 0 NOT NULL,
    strikes integer DEFAULT 0 NOT NULL,
    struck_at timestamp with time zone,
    published bytea,
    failed_reload bytea,
    attached text[] DEFAULT '{}'::text[] NOT NULL,
    call_generation bigint DEFAULT 0 NOT NULL,
    observed_at timestamp with time zone,
    known_count integer,
    has_traffic boolean DEFAULT false NOT NULL,
    replacing integer DEFAULT 0 NOT NULL,
    mass_failure jsonb,
    vanished jsonb,
    throttled_at timestamp with time zone,
    throttled_until timestamp with time zone
)
WITH (fillfactor='70');
CREATE TABLE public.forecast_hours (
    forecast_id bigint NOT NULL,
    hour timestamp with time zone NOT NULL,
    loads bytea NOT NULL,
    forecasts bytea NOT NULL
)
WITH (fillfactor='85');
CREATE TABLE public.forecasts (
    id bigint NOT NULL,
    policy_id bigint NOT NULL,
    model jsonb,
    wanted jsonb,
    fit_claimed_at timestamp with time zone,
    past_source text COLLATE pg_catalog."C",
    past_claimed_at timestamp with time zone,
    past_error text
);
ALTER TABLE public.forecasts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.forecasts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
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
    repair jsonb,
    hands_off boolean DEFAULT false NOT NULL,
    busy_timeout integer DEFAULT 3600 NOT NULL,
    protect_new_members boolean DEFAULT false NOT NULL,
    hooks jsonb,
    rollout jsonb,
    max_member_age integer,
    growing_from integer,
    growing_unready integer,
    trouble jsonb,
    versions jsonb,
    rollout_state text,
    room_at_max integer,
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
    sender text COLLATE pg_catalog."C",
    CONSTRAINT hold_whole CHECK ((num_nulls(held_since, heard_at, changes) = ANY (ARRAY[0, 3]))),
    CONSTRAINT resolve_whole CHECK ((num_nulls(resolve_heard_at, resolve_ends_at) = ANY (ARRAY[0, 2])))
);
CREATE UNLOGGED TABLE public.leases (
    group_id bigint NOT NULL,
    driver text NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    leased boolean DEFAULT false NOT NULL,
    generation bigint DEFAULT 0 NOT NULL,
    nudged boolean DEFAULT true NOT NULL,
    settled_on bytea
)
WITH (fillfactor='70');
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
    launch_version integer,
    is_untried boolean DEFAULT false NOT NULL,
    ready_since timestamp with time zone,
    detail text,
    streak jsonb,
    suspicion text,
    suspected_since timestamp with time zone,
    failure_recorded boolean DEFAULT false NOT NULL,
    is_trial boolean DEFAULT false NOT NULL,
    quarantined boolean DEFAULT false NOT NULL,
    busy jsonb,
    before_ready jsonb,
    before_delete jsonb,
    leaving_since timestamp with time zone,
    stopping boolean DEFAULT false NOT NULL,
    CONSTRAINT members_number_check CHECK ((number >= 0)),
    CONSTRAINT quarantined_members_stay CHECK (((NOT quarantined) OR (leaving IS NULL))),
    CONSTRAINT suspicion_whole CHECK ((num_nulls(suspicion, suspected_since) = ANY (ARRAY[0, 2])))
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    receiver text NOT NULL COLLATE pg_catalog."C",
    event text NOT NULL
);
ALTER TABLE public.outbox ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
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
    share_cooldown boolean DEFAULT false NOT NULL,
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
    keep_other_limit boolean DEFAULT false NOT NULL,
    run_at_start boolean DEFAULT false NOT NULL,
    first_run_at timestamp with time zone,
    ran_through timestamp with time zone,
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
CREATE UNLOGGED TABLE public.policy_states (
    policy_id bigint NOT NULL,
    group_id bigint NOT NULL,
    due_at timestamp with time zone,
    state jsonb
);
CREATE TABLE public.readiness (
    only_row boolean DEFAULT true NOT NULL,
    checks bigint DEFAULT 0 NOT NULL,
    CONSTRAINT readiness_only_row_check CHECK (only_row)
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
CREATE TABLE public.receivers (
    name text NOT NULL COLLATE pg_catalog."C",
    seen_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    due_set_at timestamp with time zone DEFAULT now() NOT NULL,
    leased boolean DEFAULT false NOT NULL,
    generation bigint DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    last_error text,
    last_error_at timestamp with time zone,
    last_delivered_at timestamp with time zone,
    dropped bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.sampled_queries (
    series bytea NOT NULL,
    alarm_id bigint,
    policy_id bigint,
    source text NOT NULL COLLATE pg_catalog."C",
    query text NOT NULL,
    every integer NOT NULL,
    error text,
    partial text,
    period integer NOT NULL,
    CONSTRAINT one_watcher CHECK ((num_nulls(alarm_id, policy_id) = 1)),
    CONSTRAINT sampled_queries_every_check CHECK ((every > 0))
);
CREATE UNLOGGED TABLE public.sampling (
    series bytea NOT NULL,
    source text NOT NULL COLLATE pg_catalog."C",
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    steady_since timestamp with time zone DEFAULT now() NOT NULL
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
    seen_at timestamp with time zone NOT NULL,
    sender text COLLATE pg_catalog."C"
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
    CONSTRAINT tokens_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'operator'::text, 'admin'::text, 'sender'::text, 'member'::text])))
);
ALTER TABLE public.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE UNLOGGED TABLE public.unlogged (
    only_row boolean DEFAULT true NOT NULL,
    filled_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT unlogged_only_row_check CHECK (only_row)
);
CREATE UNLOGGED TABLE public.unlogged_datapoints (
    at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    count double precision NOT NULL,
    sum double precision NOT NULL,
    min double precision NOT NULL,
    max double precision NOT NULL,
    width integer NOT NULL,
    series bytea NOT NULL,
    partial boolean DEFAULT false NOT NULL,
    CONSTRAINT datapoints_count_check CHECK ((count > (0)::double precision))
)
WITH (fillfactor='70');
CREATE VIEW public.watched_series AS
 SELECT watchers.metric
   FROM ( SELECT (alarms.spec #> '{metric,pushed}'::text[]) AS "?column?"
           FROM public.alarms
        UNION ALL
         SELECT jsonb_path_query_first(policies.rule, '$.*."metric"."pushed"'::jsonpath) AS jsonb_path_query_first
           FROM public.policies) watchers(metric)
  WHERE (watchers.metric IS NOT NULL);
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
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (1, '0001_access', '2426-12-31 05:13:46.426052+00', true, '\xdd1d6b2e8ce4c74dad5133d9208a9e702cf6769327b0ff5200fd50e5d47faac4249f4b89790767b00d41df1aef17e9d3', 14252648);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (2, '0002_groups', '2426-12-31 05:13:46.426052+00', true, '\x9366ac9436382613ab9060cbef136c116bc695a6561cd3f29904cd864a3f0436856623123fe8d692c52d3ff32f1390ab', 22449103);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (3, '0003_deliveries', '2426-12-31 05:13:46.426052+00', true, '\xefc10cb0159a783ab7bb2af8c67018e547ef48cde3e6c6778ebbb2b465ae346e823d783bde81c463c673199b9ed03611', 18424053);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (4, '0004_history', '2426-12-31 05:13:46.426052+00', true, '\x53b68d355aec5ce8f2979a89bce57da70cf4baa58a55f79e55642c2d5997c8fbd454bf86a435e2df7e98a6288e04884e', 14274130);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (5, '0005_fleets', '2426-12-31 05:13:46.426052+00', true, '\x190cd81ab01f06f2fe001ce48c49316bbe3798e29f9e71cb2966fb7d0cc9f78138770cb9c2e9bd72c0958c9c481b7ffd', 12037524);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (6, '0006_metrics', '2426-12-31 05:13:46.426052+00', true, '\x481d35e0ec85a0da7780d1d7a2945809275f2e5ce5aaf14ae5beb1fd1bfc55de0ee81711ff3dc45712523812419010a7', 32737198);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (7, '0007_manifests_and_annexes', '2426-12-31 05:13:46.426052+00', true, '\x099d4282a4b1e020391c0c8ea1ad769e30fe652a41633ab77bd27761c5a6f81f90acc949be0e4b4d147d9244ae361010', 15905846);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (8, '0008_members', '2426-12-31 05:13:46.426052+00', true, '\xef197cd98b90f9d4e79d83aa4d1b5e3188a52443a756e5564088300013766cd7dc27d19b6634c3be40333cf360e8dfe7', 10512431);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (9, '0009_metrics_and_policies', '2426-12-31 05:13:46.426052+00', true, '\xe413524c3775c29bc114d31089e36413a3c57694f0160b84a294951923be8f7e691af391ad9e88ce41cfaa551f5cecb7', 23975605);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (10, '0010_audit_and_events', '2426-12-31 05:13:46.426052+00', true, '\x5877aecccaa8cfff2a7ab6b1e16179eac99a23afd22e9e6ef86b6047d50d587ddd802bb1642730186192fc82d940fd35', 13970528);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (11, '0011_upkeep', '2426-12-31 05:13:46.426052+00', true, '\x08bed017052603f09b6c8dce5c1d45f09fc9d5bc13d0a02ac53e5bff3773a0fda5d3ed817f8fdaba8671b97f5b57b77c', 34789866);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (1, '2426-12-31 05:13:46.78738+00', '2426-12-31 05:13:46.78738+00', NULL, 1, 2, 1, NULL, NULL, NULL, NULL, 0, 1, 'api', NULL, 'applied', 'adjusted', 'ExactCapacity : 1', 'api scaled out from 0 to 1: it was created', 'token:admin', '', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (2, '2426-12-31 05:13:46.78738+00', '2426-12-31 05:13:46.78738+00', NULL, 1, 7, 0, NULL, NULL, NULL, NULL, 0, 0, 'frozen', NULL, 'refused', 'paused', 'ExactCapacity : 3', 'schedule held-back joined its window from 2026-12-31T05:00:00Z to 2026-12-31T07:00:00Z; the limits are 3..9, but frozen is paused, and stays at 0; remove "scale_out" from its paused list to follow them', 'schedule:held-back', 'schedule:held-back', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (3, '2426-12-31 05:13:46.78738+00', '2426-12-31 05:13:46.78738+00', NULL, 1, 5, 1, NULL, NULL, NULL, NULL, 0, 2, 'service', NULL, 'applied', 'adjusted', 'ExactCapacity : 2', 'service scaled out from 0 to 2: it was created', 'token:admin', '', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (4, '2426-12-31 05:13:46.78738+00', '2426-12-31 05:13:46.78738+00', NULL, 1, 1, 1, NULL, NULL, NULL, NULL, 0, 2, 'web', NULL, 'applied', 'adjusted', 'ExactCapacity : 2', 'web scaled out from 0 to 2: it was created', 'token:admin', '', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (5, '2426-12-31 05:13:46.78738+00', '2426-12-31 05:13:46.78738+00', NULL, 1, 1, 1, NULL, NULL, NULL, NULL, 2, 2, 'web', NULL, 'refused', 'no_change', NULL, 'web stays at 2: schedule always joined its window from 2026-12-31T05:00:00Z to 2026-12-31T07:00:00Z; the limits are 2..8', 'schedule:always', 'schedule:always', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (6, '2426-12-31 05:13:46.78738+00', '2426-12-31 05:13:46.78738+00', NULL, 1, 3, 1, NULL, NULL, NULL, NULL, 0, 2, 'workers', NULL, 'applied', 'adjusted', 'ExactCapacity : 2', 'workers scaled out from 0 to 2: it was created', 'token:admin', '', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (7, '2426-12-31 05:13:46.934908+00', '2426-12-31 05:13:46.934908+00', NULL, 1, 2, 1, NULL, NULL, NULL, NULL, 1, 1, 'api', NULL, 'ignored', 'member_waiting', NULL, 'api-0 waits for its before_ready hook, with a timeout of 2h', 'reconciler', 'api-0@1798694026934908', 'api-0');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (8, '2426-12-31 05:13:47.20378+00', '2426-12-31 05:13:47.20378+00', NULL, 1, 1, 1, 60, 60, 60, NULL, 2, 2, 'web', 'track', 'refused', 'no_change', 'ExactCapacity : 2', 'web stays at 2: policy track asked to set the size to 2 at a value of 60', 'token:admin', 'track', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (9, '2426-12-31 05:13:47.221348+00', '2426-12-31 05:13:47.221348+00', NULL, 1, 1, 2, 91.5, 91.5, 91.5, 70.5, 2, 4, 'web', 'cpu', 'applied', 'adjusted', 'PercentChangeInCapacity : 30', 'web scaled out from 2 to 4: policy cpu asked to add 30% (at least 2) at a value of 91.5', 'webhook:1', 'cpu', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (10, '2426-12-31 05:13:47.266961+00', '2426-12-31 05:13:47.294459+00', '2426-12-31 06:13:47.294459+00', 2, 1, 2, 91.5, 91.5, 91.5, 70.5, 4, 4, 'web', 'cpu', 'refused', 'policy_cooldown', 'PercentChangeInCapacity : 30', 'policy cpu scaled web out 0s ago; its 1h cooldown starts once that has been carried out; the alarm is held, and is decided again then', 'webhook:1', 'cpu', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (12, '2426-12-31 05:13:47.407458+00', '2426-12-31 05:13:47.407458+00', NULL, 1, 3, 1, NULL, NULL, NULL, NULL, 2, 2, 'workers', NULL, 'ignored', 'member_quarantined', NULL, 'workers-1 is quarantined, and no longer counts toward the size', 'token:admin', 'workers-1@1798694027407458', 'workers-1');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (13, '2426-12-31 05:13:47.484424+00', '2426-12-31 05:13:47.484424+00', NULL, 1, 2, 1, NULL, NULL, NULL, NULL, 1, 1, 'api', NULL, 'ignored', 'hook_completed', NULL, 'api-0 had its before_ready hook completed', 'token:admin', 'api-0@1798694027484424', 'api-0');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (14, '2426-12-31 05:13:47.555083+00', '2426-12-31 05:13:47.555083+00', NULL, 1, 2, 1, NULL, NULL, NULL, NULL, 1, 1, 'api', NULL, 'ignored', 'rollout_started', NULL, 'api: version 2 is being rolled out, after version 1', 'token:admin', '@1798694027555083', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (15, '2426-12-31 05:13:47.576699+00', '2426-12-31 05:13:47.576699+00', NULL, 1, 2, 1, NULL, NULL, NULL, NULL, 1, 1, 'api', NULL, 'ignored', 'rollout_resumed', NULL, 'api: version 2 is resumed', 'token:admin', '@1798694027576699', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (16, '2426-12-31 05:13:47.622726+00', '2426-12-31 05:13:47.622726+00', NULL, 1, 2, 1, NULL, NULL, NULL, NULL, 1, 1, 'api', NULL, 'ignored', 'member_waiting', NULL, 'api-1 waits for its before_ready hook, with a timeout of 2h', 'reconciler', 'api-1@1798694027622726', 'api-1');
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (17, '2426-12-31 05:13:47.653869+00', '2426-12-31 05:13:47.653869+00', NULL, 1, 2, 1, NULL, NULL, NULL, NULL, 1, 1, 'api', NULL, 'ignored', 'rollout_paused', NULL, 'api: version 2 is paused', 'token:admin', '@1798694027653869', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (18, '2426-12-31 05:13:47.673382+00', '2426-12-31 05:13:47.673382+00', NULL, 1, 6, 1, NULL, NULL, NULL, NULL, 0, 3, 'plain', 'up', 'applied', 'adjusted', 'ChangeInCapacity : 3', 'plain scaled out from 0 to 3: policy up asked to add 3', 'token:admin', 'up', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (19, '2426-12-31 05:13:47.69229+00', '2426-12-31 05:13:47.69229+00', '2426-12-31 05:23:47.673382+00', 1, 6, 1, 80, 80, 80, 70, 3, 3, 'plain', 'up', 'refused', 'policy_cooldown', 'ChangeInCapacity : 3', 'policy up scaled plain out 0s ago; 10m of its 10m cooldown are left', 'alarm:hot', 'up', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (20, '2426-12-31 05:13:47.722984+00', '2426-12-31 05:13:47.722984+00', NULL, 1, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ignored', 'unrouted', NULL, 'the alert "dfca16fddf633673" named the group "gone", which tidegate does not know; create it, or correct the label scaling_group', 'token:admin', '', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (21, '2426-12-31 05:13:47.762893+00', '2426-12-31 05:13:47.762893+00', NULL, 1, 8, 1, NULL, NULL, NULL, NULL, 0, 1, 'shop-api--159df7853dc6c9e8', NULL, 'applied', 'adjusted', 'ExactCapacity : 1', 'shop-api--159df7853dc6c9e8 scaled out from 0 to 1: it was created', 'token:aws-tests', '', NULL);
INSERT INTO public.activities (id, at, last_at, retry_at, count, group_id, changes, value, min_value, max_value, threshold, from_size, to_size, group_name, policy_name, outcome, reason, cause, message, actor, story, member_name) OVERRIDING SYSTEM VALUE VALUES (22, '2426-12-31 05:13:47.842619+00', '2426-12-31 05:13:47.842619+00', NULL, 1, 9, 1, NULL, NULL, NULL, NULL, 0, 2, 'service-prod-api--659b492260efb489', NULL, 'applied', 'adjusted', 'ExactCapacity : 2', 'service-prod-api--659b492260efb489 scaled out from 0 to 2: it was created', 'token:aws-tests', '', NULL);
INSERT INTO public.alarm_groups (alarm_id, group_name) VALUES (2, 'plain');
INSERT INTO public.alarm_groups (alarm_id, group_name) VALUES (1, 'plain');
INSERT INTO public.alarm_transitions (alarm_id, id, at, value, from_state, to_state, reason) OVERRIDING SYSTEM VALUE VALUES (1, 1, '2426-12-31 05:13:47.69229+00', 80, 'insufficient_data', 'alarm', 'set by token:admin');
INSERT INTO public.alarms (id, name, revision, owner, spec, state, state_reason, state_since, value, evaluated_at, fired_through, due_at, attempt_at) OVERRIDING SYSTEM VALUE VALUES (2, 'backlog', 1, 'shop', '{"labels": {}, "metric": {"query": {"query": "backlog", "source": "prom"}}, "period": 60, "actions": [{"group": "plain", "policy": "down"}], "statistic": "Average", "threshold": -0.5, "comparison": "<=", "action_value": "latest", "actions_enabled": false, "evaluation_periods": 1, "treat_missing_data": "missing", "datapoints_to_alarm": 1}', 'insufficient_data', 'it has not been evaluated yet', '2426-12-31 05:13:46.78738+00', NULL, NULL, NULL, '2426-12-31 05:14:00+00', '2426-12-31 05:14:00+00');
INSERT INTO public.alarms (id, name, revision, owner, spec, state, state_reason, state_since, value, evaluated_at, fired_through, due_at, attempt_at) OVERRIDING SYSTEM VALUE VALUES (1, 'hot', 1, 'shop', '{"labels": {"runbook": "hot"}, "metric": {"pushed": {"name": "cpu", "labels": {"group": "plain"}}}, "period": 3600, "actions": [{"group": "plain", "policy": "up"}], "statistic": "Sum", "threshold": 70, "comparison": ">", "action_value": "maximum", "actions_enabled": true, "evaluation_periods": 3, "treat_missing_data": "breaching", "datapoints_to_alarm": 2}', 'alarm', 'set by token:admin', '2426-12-31 05:13:47.69229+00', 80, NULL, '2426-12-31 05:13:47.69229+00', '2426-12-31 05:14:00+00', '2426-12-31 05:14:00+00');
INSERT INTO public.alarms (id, name, revision, owner, spec, state, state_reason, state_since, value, evaluated_at, fired_through, due_at, attempt_at) OVERRIDING SYSTEM VALUE VALUES (3, 'shop-busy--62f92f7ebb6ec138', 1, NULL, '{"labels": {}, "metric": {"pushed": {"name": "Shop/Web/Load%2Fs", "labels": {"zone": "a"}}}, "period": 60, "actions": [], "statistic": "Average", "threshold": 70.5, "comparison": ">", "action_value": "latest", "actions_enabled": true, "evaluation_periods": 3, "treat_missing_data": "missing", "datapoints_to_alarm": 3}', 'insufficient_data', 'it has not been evaluated yet', '2426-12-31 05:13:47.882373+00', NULL, NULL, NULL, '2426-12-31 05:14:00+00', '2426-12-31 05:14:00+00');
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at, template) OVERRIDING SYSTEM VALUE VALUES (1, NULL, NULL, NULL, NULL, 'api-v1--d598574767adb916', '{"name": "api v1", "settings": {"ImageId": "ami-1"}}', '2426-12-31 05:13:47.747287+00', NULL);
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at, template) OVERRIDING SYSTEM VALUE VALUES (2, 8, NULL, NULL, NULL, NULL, '{"name": "shop api", "hooks": [], "handed": {}, "target": null, "warmup": 90, "metrics": [], "traffic": [], "attached": [], "lifetime": null, "settings": {"AvailabilityZones": ["eu-1a"], "LaunchConfigurationName": "api v1"}, "template": null, "refreshes": [], "suspended": ["AZRebalance"], "propagated": ["team"], "maintenance": null, "protects_new": false, "termination_policies": ["OldestInstance", "Default"]}', '2426-12-31 05:13:47.761385+00', NULL);
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at, template) OVERRIDING SYSTEM VALUE VALUES (4, NULL, 7, NULL, NULL, NULL, '{"name": "by load", "metric": null, "predictive": null, "aggregation": "maximum", "default_cooldown": 90, "default_scale_in": null}', '2426-12-31 05:13:47.798428+00', NULL);
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at, template) OVERRIDING SYSTEM VALUE VALUES (5, NULL, NULL, 6, NULL, NULL, '{"name": "new year", "times": null, "end_time": "2499-02-01T00:00:00Z", "revision": 1, "names_zone": true}', '2426-12-31 05:13:47.820694+00', NULL);
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at, template) OVERRIDING SYSTEM VALUE VALUES (6, 9, NULL, NULL, NULL, NULL, '{"name": null, "hooks": [], "handed": {}, "target": {"resource": "service/prod/api", "dimension": "ecs:service:DesiredCount", "namespace": "ecs"}, "warmup": null, "metrics": [], "traffic": [], "attached": [], "lifetime": null, "settings": {}, "template": null, "refreshes": [], "suspended": [], "propagated": [], "maintenance": null, "protects_new": false, "termination_policies": []}', '2426-12-31 05:13:47.841172+00', NULL);
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at, template) OVERRIDING SYSTEM VALUE VALUES (7, NULL, 8, NULL, NULL, NULL, '{"name": "track", "metric": {"means": {"metric": {"pushed": {"name": "AWS/ECS/CPUUtilization", "labels": {"ClusterName": "prod", "ServiceName": "api"}}}, "period": 60, "statistic": "Average"}, "written": {"PredefinedMetricSpecification": {"PredefinedMetricType": "ECSServiceAverageCPUUtilization"}}, "target_value": null}, "predictive": null, "aggregation": null, "default_cooldown": 300, "default_scale_in": 300}', '2426-12-31 05:13:47.859011+00', NULL);
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at, template) OVERRIDING SYSTEM VALUE VALUES (8, NULL, NULL, NULL, 3, NULL, '{"name": "shop/busy", "unit": "Percent", "query": null, "unsent": {}, "description": "The shop is busy", "low_sample_count": null, "names_datapoints": true}', '2426-12-31 05:13:47.880474+00', NULL);
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at, template) OVERRIDING SYSTEM VALUE VALUES (9, NULL, NULL, NULL, NULL, NULL, '{"name": "batch", "tags": {}, "default": 1, "highest": 1, "versions": {"1": {"data": {"ImageId": "ami-2"}, "token": null, "created_at": "2426-12-31T05:13:47.909827Z", "description": null}}, "created_at": "2426-12-31T05:13:47.909827Z"}', '2426-12-31 05:13:47.907078+00', 'lt-f3bd073f5793c4cd4');
INSERT INTO public.annexes (id, group_id, policy_id, schedule_id, alarm_id, name, document, created_at, template) OVERRIDING SYSTEM VALUE VALUES (10, 10, NULL, NULL, NULL, NULL, '{"name": "batch", "hooks": [], "handed": {}, "target": null, "warmup": null, "metrics": [], "traffic": [], "attached": [], "lifetime": null, "settings": {"LaunchTemplate": {"Version": "$Latest", "LaunchTemplateId": "lt-f3bd073f5793c4cd4", "LaunchTemplateName": "batch"}}, "template": "lt-f3bd073f5793c4cd4", "refreshes": [], "suspended": ["Terminate"], "propagated": [], "maintenance": null, "protects_new": false, "termination_policies": []}', '2426-12-31 05:13:47.92062+00', NULL);
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (1, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'alarm', '{plain}', false, 'backlog', '[{"to": {"query": "backlog", "source": "prom"}, "from": null, "field": "metric"}, {"to": "Average", "from": null, "field": "statistic"}, {"to": 60, "from": null, "field": "period"}, {"to": 1, "from": null, "field": "evaluation_periods"}, {"to": 1, "from": null, "field": "datapoints_to_alarm"}, {"to": "<=", "from": null, "field": "comparison"}, {"to": -0.5, "from": null, "field": "threshold"}, {"to": "missing", "from": null, "field": "treat_missing_data"}, {"to": "latest", "from": null, "field": "action_value"}, {"to": false, "from": null, "field": "actions_enabled"}, {"to": [{"group": "plain", "policy": "down"}], "from": null, "field": "actions"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (2, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'alarm', '{plain}', false, 'hot', '[{"to": {"name": "cpu", "labels": {"group": "plain"}}, "from": null, "field": "metric"}, {"to": "Sum", "from": null, "field": "statistic"}, {"to": 3600, "from": null, "field": "period"}, {"to": 3, "from": null, "field": "evaluation_periods"}, {"to": 2, "from": null, "field": "datapoints_to_alarm"}, {"to": ">", "from": null, "field": "comparison"}, {"to": 70, "from": null, "field": "threshold"}, {"to": "breaching", "from": null, "field": "treat_missing_data"}, {"to": "maximum", "from": null, "field": "action_value"}, {"to": true, "from": null, "field": "actions_enabled"}, {"to": [{"group": "plain", "policy": "up"}], "from": null, "field": "actions"}, {"to": {"runbook": "hot"}, "from": null, "field": "labels"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (3, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'group', '{api}', false, 'api', '[{"to": 1, "from": null, "field": "min_size"}, {"to": 3, "from": null, "field": "max_size"}, {"to": 0, "from": null, "field": "cooldown"}, {"to": "clamp", "from": null, "field": "on_limit"}, {"to": "fleet", "from": null, "field": "driver"}, {"to": {"image": "api:7"}, "from": null, "field": "launch"}, {"to": 600, "from": null, "field": "settle_timeout"}, {"to": 0, "from": null, "field": "drain"}, {"to": "newest", "from": null, "field": "scale_in_order"}, {"to": false, "from": null, "field": "protect_new_members"}, {"to": 7200, "from": null, "field": "busy_timeout"}, {"to": {"before_ready": {"timeout": 7200, "on_timeout": "continue"}, "before_delete": {"timeout": 300, "on_timeout": "continue"}}, "from": null, "field": "hooks"}, {"to": {"after": 600, "enabled": false, "max_at_once": 2}, "from": null, "field": "repair"}, {"to": false, "from": null, "field": "hands_off"}, {"to": {"bake": 3600, "alarms": ["backlog"], "canary": "50%", "max_surge": 1, "on_failure": "pause", "max_unavailable": "10%"}, "from": null, "field": "rollout"}, {"to": 1728000, "from": null, "field": "max_member_age"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (4, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'group', '{by-hand}', false, 'by-hand', '[{"to": 0, "from": null, "field": "min_size"}, {"to": 2, "from": null, "field": "max_size"}, {"to": 0, "from": null, "field": "cooldown"}, {"to": "clamp", "from": null, "field": "on_limit"}, {"to": "fleet", "from": null, "field": "driver"}, {"to": 600, "from": null, "field": "settle_timeout"}, {"to": 0, "from": null, "field": "drain"}, {"to": "newest", "from": null, "field": "scale_in_order"}, {"to": false, "from": null, "field": "protect_new_members"}, {"to": 3600, "from": null, "field": "busy_timeout"}, {"to": {"after": 3, "enabled": true, "max_at_once": "25%"}, "from": null, "field": "repair"}, {"to": true, "from": null, "field": "hands_off"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (5, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'group', '{frozen}', false, 'frozen', '[{"to": 0, "from": null, "field": "min_size"}, {"to": 9, "from": null, "field": "max_size"}, {"to": 0, "from": null, "field": "cooldown"}, {"to": "clamp", "from": null, "field": "on_limit"}, {"to": ["scale_out"], "from": null, "field": "paused"}, {"to": 600, "from": null, "field": "settle_timeout"}, {"to": 0, "from": null, "field": "drain"}, {"to": "newest", "from": null, "field": "scale_in_order"}, {"to": false, "from": null, "field": "protect_new_members"}, {"to": 3600, "from": null, "field": "busy_timeout"}, {"to": {"after": 3, "enabled": true, "max_at_once": "25%"}, "from": null, "field": "repair"}, {"to": false, "from": null, "field": "hands_off"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (6, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'schedule', '{frozen}', false, 'held-back', '[{"to": "0 * * * *", "from": null, "field": "cron"}, {"to": "UTC", "from": null, "field": "time_zone"}, {"to": false, "from": null, "field": "run_at_start"}, {"to": 7200, "from": null, "field": "duration"}, {"to": 3, "from": null, "field": "min_size"}, {"to": false, "from": null, "field": "keep_other_limit"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (7, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'group', '{plain}', false, 'plain', '[{"to": 0, "from": null, "field": "min_size"}, {"to": 9, "from": null, "field": "max_size"}, {"to": 1, "from": null, "field": "cooldown"}, {"to": "refuse", "from": null, "field": "on_limit"}, {"to": ["scale_in"], "from": null, "field": "paused"}, {"to": 600, "from": null, "field": "settle_timeout"}, {"to": 0, "from": null, "field": "drain"}, {"to": "newest", "from": null, "field": "scale_in_order"}, {"to": false, "from": null, "field": "protect_new_members"}, {"to": 3600, "from": null, "field": "busy_timeout"}, {"to": {"after": 3, "enabled": true, "max_at_once": "25%"}, "from": null, "field": "repair"}, {"to": false, "from": null, "field": "hands_off"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (8, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'policy', '{plain}', false, 'down', '[{"to": "step", "from": null, "field": "type"}, {"to": "ChangeInCapacity", "from": null, "field": "adjustment_type"}, {"to": [{"lower_bound": null, "upper_bound": 0, "scaling_adjustment": -1}], "from": null, "field": "steps"}, {"to": "absolute", "from": null, "field": "bounds"}, {"to": false, "from": null, "field": "escalate"}, {"to": 0, "from": null, "field": "cooldown"}, {"to": true, "from": null, "field": "enabled"}, {"to": true, "from": null, "field": "honor_group_cooldown"}, {"to": true, "from": null, "field": "share_cooldown"}, {"to": 30, "from": null, "field": "duplicate_window"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (9, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'policy', '{plain}', false, 'reset', '[{"to": "simple", "from": null, "field": "type"}, {"to": "ExactCapacity", "from": null, "field": "adjustment_type"}, {"to": 0, "from": null, "field": "scaling_adjustment"}, {"to": 0, "from": null, "field": "cooldown"}, {"to": false, "from": null, "field": "enabled"}, {"to": true, "from": null, "field": "honor_group_cooldown"}, {"to": false, "from": null, "field": "share_cooldown"}, {"to": 30, "from": null, "field": "duplicate_window"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (10, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'policy', '{plain}', false, 'up', '[{"to": "simple", "from": null, "field": "type"}, {"to": "ChangeInCapacity", "from": null, "field": "adjustment_type"}, {"to": 3, "from": null, "field": "scaling_adjustment"}, {"to": 600, "from": null, "field": "cooldown"}, {"to": true, "from": null, "field": "enabled"}, {"to": false, "from": null, "field": "honor_group_cooldown"}, {"to": false, "from": null, "field": "share_cooldown"}, {"to": 30, "from": null, "field": "duplicate_window"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (11, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'schedule', '{plain}', false, 'launch', '[{"to": "2499-01-04T09:00:00Z", "from": null, "field": "at"}, {"to": "UTC", "from": null, "field": "time_zone"}, {"to": false, "from": null, "field": "run_at_start"}, {"to": false, "from": null, "field": "keep_other_limit"}, {"to": 5, "from": null, "field": "desired_capacity"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (12, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'schedule', '{plain}', false, 'season', '[{"to": "0 8 * * MON-FRI", "from": null, "field": "cron"}, {"to": "UTC", "from": null, "field": "time_zone"}, {"to": "2498-01-01T00:00:00Z", "from": null, "field": "starts_at"}, {"to": false, "from": null, "field": "run_at_start"}, {"to": "2499-01-01T00:00:00Z", "from": null, "field": "ends_at"}, {"to": 1, "from": null, "field": "min_size"}, {"to": false, "from": null, "field": "keep_other_limit"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (13, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'schedule', '{plain}', false, 'term', '[{"to": "0 7 * * MON", "from": null, "field": "cron"}, {"to": "UTC", "from": null, "field": "time_zone"}, {"to": "2498-01-01T00:00:00Z", "from": null, "field": "starts_at"}, {"to": true, "from": null, "field": "run_at_start"}, {"to": 8, "from": null, "field": "max_size"}, {"to": true, "from": null, "field": "keep_other_limit"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (14, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'group', '{service}', false, 'service', '[{"to": 0, "from": null, "field": "min_size"}, {"to": 5, "from": null, "field": "max_size"}, {"to": 0, "from": null, "field": "cooldown"}, {"to": "clamp", "from": null, "field": "on_limit"}, {"to": "service", "from": null, "field": "driver"}, {"to": 600, "from": null, "field": "settle_timeout"}, {"to": 0, "from": null, "field": "drain"}, {"to": "newest", "from": null, "field": "scale_in_order"}, {"to": false, "from": null, "field": "protect_new_members"}, {"to": 3600, "from": null, "field": "busy_timeout"}, {"to": {"after": 3, "enabled": true, "max_at_once": "25%"}, "from": null, "field": "repair"}, {"to": false, "from": null, "field": "hands_off"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (15, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'policy', '{service}', false, 'queue', '[{"to": "target", "from": null, "field": "type"}, {"to": 100, "from": null, "field": "target_value"}, {"to": false, "from": null, "field": "per_member"}, {"to": 0.1, "from": null, "field": "tolerance"}, {"to": 300, "from": null, "field": "scale_in_after"}, {"to": true, "from": null, "field": "disable_scale_in"}, {"to": {"query": "sum(queue_length{name=\"jobs\"})", "source": "prom"}, "from": null, "field": "metric"}, {"to": "Average", "from": null, "field": "statistic"}, {"to": 3600, "from": null, "field": "period"}, {"to": {"mode": "observe", "quantile": 0.99, "start_up": 120, "time_zone": "Asia/Tokyo"}, "from": null, "field": "forecast"}, {"to": 0, "from": null, "field": "cooldown"}, {"to": true, "from": null, "field": "enabled"}, {"to": true, "from": null, "field": "honor_group_cooldown"}, {"to": false, "from": null, "field": "share_cooldown"}, {"to": 30, "from": null, "field": "duplicate_window"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (16, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'group', '{web}', false, 'web', '[{"to": 1, "from": null, "field": "min_size"}, {"to": 10, "from": null, "field": "max_size"}, {"to": 0, "from": null, "field": "cooldown"}, {"to": 0, "from": null, "field": "scale_out_cooldown"}, {"to": 7200, "from": null, "field": "scale_in_cooldown"}, {"to": "clamp", "from": null, "field": "on_limit"}, {"to": {"team": "Zoë''s <shop>"}, "from": null, "field": "labels"}, {"to": "fleet", "from": null, "field": "driver"}, {"to": {"env": {"MODE": "(hidden)"}, "image": "web:3"}, "from": null, "field": "launch"}, {"to": ["edge"], "from": null, "field": "load_balancers"}, {"to": 900, "from": null, "field": "settle_timeout"}, {"to": 30, "from": null, "field": "drain"}, {"to": "oldest", "from": null, "field": "scale_in_order"}, {"to": false, "from": null, "field": "protect_new_members"}, {"to": 3600, "from": null, "field": "busy_timeout"}, {"to": {"after": 3, "enabled": true, "max_at_once": "25%"}, "from": null, "field": "repair"}, {"to": false, "from": null, "field": "hands_off"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (17, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'policy', '{web}', false, 'cpu', '[{"to": "step", "from": null, "field": "type"}, {"to": "PercentChangeInCapacity", "from": null, "field": "adjustment_type"}, {"to": 2, "from": null, "field": "min_adjustment_magnitude"}, {"to": [{"lower_bound": -1, "upper_bound": 15, "scaling_adjustment": 15}, {"lower_bound": 15, "upper_bound": null, "scaling_adjustment": 30}], "from": null, "field": "steps"}, {"to": "relative", "from": null, "field": "bounds"}, {"to": 70.5, "from": null, "field": "threshold"}, {"to": ">=", "from": null, "field": "comparison"}, {"to": true, "from": null, "field": "escalate"}, {"to": 3600, "from": null, "field": "cooldown"}, {"to": true, "from": null, "field": "enabled"}, {"to": true, "from": null, "field": "honor_group_cooldown"}, {"to": false, "from": null, "field": "share_cooldown"}, {"to": 21600, "from": null, "field": "sustain"}, {"to": 2, "from": null, "field": "sustain_max_changes"}, {"to": 0, "from": null, "field": "duplicate_window"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (18, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'policy', '{web}', false, 'track', '[{"to": "target", "from": null, "field": "type"}, {"to": 60, "from": null, "field": "target_value"}, {"to": true, "from": null, "field": "per_member"}, {"to": 0.05, "from": null, "field": "tolerance"}, {"to": 10800, "from": null, "field": "scale_in_after"}, {"to": false, "from": null, "field": "disable_scale_in"}, {"to": "10%", "from": null, "field": "max_scale_in"}, {"to": {"name": "cpu", "labels": {"group": "web"}}, "from": null, "field": "metric"}, {"to": "Maximum", "from": null, "field": "statistic"}, {"to": 3600, "from": null, "field": "period"}, {"to": 0, "from": null, "field": "cooldown"}, {"to": true, "from": null, "field": "enabled"}, {"to": true, "from": null, "field": "honor_group_cooldown"}, {"to": false, "from": null, "field": "share_cooldown"}, {"to": 30, "from": null, "field": "duplicate_window"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (19, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'schedule', '{web}', false, 'always', '[{"to": "0 * * * *", "from": null, "field": "cron"}, {"to": "Asia/Tokyo", "from": null, "field": "time_zone"}, {"to": false, "from": null, "field": "run_at_start"}, {"to": 7200, "from": null, "field": "duration"}, {"to": 2, "from": null, "field": "min_size"}, {"to": 8, "from": null, "field": "max_size"}, {"to": false, "from": null, "field": "keep_other_limit"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (20, '2426-12-31 05:13:46.78738+00', 'token:admin', NULL, 'manifest', 'created', 'group', '{workers}', false, 'workers', '[{"to": 2, "from": null, "field": "min_size"}, {"to": 2, "from": null, "field": "max_size"}, {"to": 0, "from": null, "field": "cooldown"}, {"to": "clamp", "from": null, "field": "on_limit"}, {"to": "fleet", "from": null, "field": "driver"}, {"to": 600, "from": null, "field": "settle_timeout"}, {"to": 0, "from": null, "field": "drain"}, {"to": "newest", "from": null, "field": "scale_in_order"}, {"to": true, "from": null, "field": "protect_new_members"}, {"to": 3600, "from": null, "field": "busy_timeout"}, {"to": {"after": 3, "enabled": true, "max_at_once": "25%"}, "from": null, "field": "repair"}, {"to": false, "from": null, "field": "hands_off"}, {"to": "shop", "from": null, "field": "owner"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (21, '2426-12-31 05:13:47.173908+00', 'token:admin', NULL, 'api', 'created', 'webhook', '{web}', false, '1', '[{"to": "cpu", "from": null, "field": "policy"}, {"to": "native", "from": null, "field": "format"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (22, '2426-12-31 05:13:47.363034+00', 'token:admin', NULL, 'api', 'edited', 'member', '{web}', false, 'web-1', '[{"to": true, "from": false, "field": "protected"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (23, '2426-12-31 05:13:47.407458+00', 'token:admin', NULL, 'api', 'edited', 'member', '{workers}', false, 'workers-1', '[{"to": true, "from": false, "field": "quarantined"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (24, '2426-12-31 05:13:47.555083+00', 'token:admin', NULL, 'api', 'edited', 'group', '{api}', false, 'api', '[{"to": "start", "from": null, "field": "rollout_command"}, {"to": "running", "from": null, "field": "rollout_state"}, {"to": 2, "from": 1, "field": "launch_version"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (25, '2426-12-31 05:13:47.576699+00', 'token:admin', NULL, 'api', 'edited', 'group', '{api}', false, 'api', '[{"to": "resume", "from": null, "field": "rollout_command"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (26, '2426-12-31 05:13:47.653869+00', 'token:admin', NULL, 'api', 'edited', 'group', '{api}', false, 'api', '[{"to": "pause", "from": null, "field": "rollout_command"}, {"to": "paused", "from": "running", "field": "rollout_state"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (27, '2426-12-31 05:13:47.69229+00', 'token:admin', NULL, 'api', 'edited', 'alarm', '{plain}', false, 'hot', '[{"to": "alarm", "from": "insufficient_data", "field": "state"}, {"to": "set by token:admin", "from": "it has not been evaluated yet", "field": "state_reason"}, {"to": 80, "from": null, "field": "value"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (28, '2426-12-31 05:13:47.74953+00', 'token:aws-tests', NULL, 'aws', 'created', 'launch_configuration', '{}', false, 'api-v1--d598574767adb916', '[{"to": "api v1", "from": null, "field": "aws.name"}, {"to": "ami-1", "from": null, "field": "aws.settings.ImageId"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (29, '2426-12-31 05:13:47.762893+00', 'token:aws-tests', NULL, 'aws', 'created', 'group', '{shop-api--159df7853dc6c9e8}', false, 'shop-api--159df7853dc6c9e8', '[{"to": 1, "from": null, "field": "min_size"}, {"to": 4, "from": null, "field": "max_size"}, {"to": 300, "from": null, "field": "cooldown"}, {"to": "clamp", "from": null, "field": "on_limit"}, {"to": {"team": "shop"}, "from": null, "field": "labels"}, {"to": 600, "from": null, "field": "settle_timeout"}, {"to": 0, "from": null, "field": "drain"}, {"to": "oldest", "from": null, "field": "scale_in_order"}, {"to": false, "from": null, "field": "protect_new_members"}, {"to": 3600, "from": null, "field": "busy_timeout"}, {"to": {"after": 3, "enabled": true, "max_at_once": "25%"}, "from": null, "field": "repair"}, {"to": false, "from": null, "field": "hands_off"}, {"to": "shop api", "from": null, "field": "aws.name"}, {"to": ["team"], "from": null, "field": "aws.propagated"}, {"to": ["eu-1a"], "from": null, "field": "aws.settings.AvailabilityZones"}, {"to": "api v1", "from": null, "field": "aws.settings.LaunchConfigurationName"}, {"to": ["OldestInstance", "Default"], "from": null, "field": "aws.termination_policies"}, {"to": 90, "from": null, "field": "aws.warmup"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (30, '2426-12-31 05:13:47.783857+00', 'token:aws-tests', NULL, 'aws', 'edited', 'group', '{shop-api--159df7853dc6c9e8}', false, 'shop-api--159df7853dc6c9e8', '[{"to": ["AZRebalance"], "from": null, "field": "aws.suspended"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (31, '2426-12-31 05:13:47.799375+00', 'token:aws-tests', NULL, 'aws', 'created', 'policy', '{shop-api--159df7853dc6c9e8}', false, 'by-load--93f806192c00de10', '[{"to": "step", "from": null, "field": "type"}, {"to": "ChangeInCapacity", "from": null, "field": "adjustment_type"}, {"to": [{"lower_bound": 0, "upper_bound": null, "scaling_adjustment": 1}], "from": null, "field": "steps"}, {"to": "relative", "from": null, "field": "bounds"}, {"to": true, "from": null, "field": "escalate"}, {"to": 90, "from": null, "field": "cooldown"}, {"to": true, "from": null, "field": "enabled"}, {"to": false, "from": null, "field": "honor_group_cooldown"}, {"to": false, "from": null, "field": "share_cooldown"}, {"to": 30, "from": null, "field": "duplicate_window"}, {"to": "maximum", "from": null, "field": "aws.aggregation"}, {"to": 90, "from": null, "field": "aws.default_cooldown"}, {"to": "by load", "from": null, "field": "aws.name"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (32, '2426-12-31 05:13:47.821444+00', 'token:aws-tests', NULL, 'aws', 'created', 'schedule', '{shop-api--159df7853dc6c9e8}', false, 'new-year--e01984261b9d027c', '[{"to": "2499-01-01T00:00:00Z", "from": null, "field": "at"}, {"to": "Etc/UTC", "from": null, "field": "time_zone"}, {"to": false, "from": null, "field": "run_at_start"}, {"to": 2, "from": null, "field": "min_size"}, {"to": true, "from": null, "field": "keep_other_limit"}, {"to": "2499-02-01T00:00:00Z", "from": null, "field": "aws.end_time"}, {"to": "new year", "from": null, "field": "aws.name"}, {"to": true, "from": null, "field": "aws.names_zone"}, {"to": 1, "from": null, "field": "aws.revision"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (33, '2426-12-31 05:13:47.842619+00', 'token:aws-tests', NULL, 'aws', 'created', 'group', '{service-prod-api--659b492260efb489}', false, 'service-prod-api--659b492260efb489', '[{"to": 2, "from": null, "field": "min_size"}, {"to": 9, "from": null, "field": "max_size"}, {"to": 0, "from": null, "field": "cooldown"}, {"to": "clamp", "from": null, "field": "on_limit"}, {"to": 600, "from": null, "field": "settle_timeout"}, {"to": 0, "from": null, "field": "drain"}, {"to": "newest", "from": null, "field": "scale_in_order"}, {"to": false, "from": null, "field": "protect_new_members"}, {"to": 3600, "from": null, "field": "busy_timeout"}, {"to": {"after": 3, "enabled": true, "max_at_once": "25%"}, "from": null, "field": "repair"}, {"to": false, "from": null, "field": "hands_off"}, {"to": {"resource": "service/prod/api", "dimension": "ecs:service:DesiredCount", "namespace": "ecs"}, "from": null, "field": "aws.target"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (34, '2426-12-31 05:13:47.859899+00', 'token:aws-tests', NULL, 'aws', 'created', 'policy', '{service-prod-api--659b492260efb489}', false, 'track', '[{"to": "target", "from": null, "field": "type"}, {"to": 60.5, "from": null, "field": "target_value"}, {"to": true, "from": null, "field": "per_member"}, {"to": 0.1, "from": null, "field": "tolerance"}, {"to": 300, "from": null, "field": "scale_in_after"}, {"to": false, "from": null, "field": "disable_scale_in"}, {"to": {"name": "AWS/ECS/CPUUtilization", "labels": {"ClusterName": "prod", "ServiceName": "api"}}, "from": null, "field": "metric"}, {"to": "Average", "from": null, "field": "statistic"}, {"to": 60, "from": null, "field": "period"}, {"to": 300, "from": null, "field": "cooldown"}, {"to": true, "from": null, "field": "enabled"}, {"to": false, "from": null, "field": "honor_group_cooldown"}, {"to": false, "from": null, "field": "share_cooldown"}, {"to": 30, "from": null, "field": "duplicate_window"}, {"to": 300, "from": null, "field": "aws.default_cooldown"}, {"to": 300, "from": null, "field": "aws.default_scale_in"}, {"to": {"means": {"metric": {"pushed": {"name": "AWS/ECS/CPUUtilization", "labels": {"ClusterName": "prod", "ServiceName": "api"}}}, "period": 60, "statistic": "Average"}, "written": {"PredefinedMetricSpecification": {"PredefinedMetricType": "ECSServiceAverageCPUUtilization"}}, "target_value": null}, "from": null, "field": "aws.metric"}, {"to": "track", "from": null, "field": "aws.name"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (35, '2426-12-31 05:13:47.882373+00', 'token:aws-tests', NULL, 'aws', 'created', 'alarm', '{}', true, 'shop-busy--62f92f7ebb6ec138', '[{"to": {"name": "Shop/Web/Load%2Fs", "labels": {"zone": "a"}}, "from": null, "field": "metric"}, {"to": "Average", "from": null, "field": "statistic"}, {"to": 60, "from": null, "field": "period"}, {"to": 3, "from": null, "field": "evaluation_periods"}, {"to": 3, "from": null, "field": "datapoints_to_alarm"}, {"to": ">", "from": null, "field": "comparison"}, {"to": 70.5, "from": null, "field": "threshold"}, {"to": "missing", "from": null, "field": "treat_missing_data"}, {"to": "latest", "from": null, "field": "action_value"}, {"to": true, "from": null, "field": "actions_enabled"}, {"to": "The shop is busy", "from": null, "field": "aws.description"}, {"to": "shop/busy", "from": null, "field": "aws.name"}, {"to": true, "from": null, "field": "aws.names_datapoints"}, {"to": "Percent", "from": null, "field": "aws.unit"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (36, '2426-12-31 05:13:47.909827+00', 'token:aws-tests', NULL, 'aws', 'created', 'launch_template', '{}', false, 'lt-f3bd073f5793c4cd4', '[{"to": "2426-12-31T05:13:47.909827Z", "from": null, "field": "aws.created_at"}, {"to": 1, "from": null, "field": "aws.default"}, {"to": 1, "from": null, "field": "aws.highest"}, {"to": "batch", "from": null, "field": "aws.name"}, {"to": {"data": {"ImageId": "ami-2"}, "token": null, "created_at": "2426-12-31T05:13:47.909827Z", "description": null}, "from": null, "field": "aws.versions.1"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (37, '2426-12-31 05:13:47.921894+00', 'token:aws-tests', NULL, 'aws', 'created', 'group', '{batch}', false, 'batch', '[{"to": 0, "from": null, "field": "min_size"}, {"to": 4, "from": null, "field": "max_size"}, {"to": 300, "from": null, "field": "cooldown"}, {"to": "clamp", "from": null, "field": "on_limit"}, {"to": 600, "from": null, "field": "settle_timeout"}, {"to": 0, "from": null, "field": "drain"}, {"to": "newest", "from": null, "field": "scale_in_order"}, {"to": false, "from": null, "field": "protect_new_members"}, {"to": 3600, "from": null, "field": "busy_timeout"}, {"to": {"after": 3, "enabled": true, "max_at_once": "25%"}, "from": null, "field": "repair"}, {"to": false, "from": null, "field": "hands_off"}, {"to": "batch", "from": null, "field": "aws.name"}, {"to": {"Version": "$Latest", "LaunchTemplateId": "lt-f3bd073f5793c4cd4", "LaunchTemplateName": "batch"}, "from": null, "field": "aws.settings.LaunchTemplate"}, {"to": "lt-f3bd073f5793c4cd4", "from": null, "field": "aws.template"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (38, '2426-12-31 05:13:47.938529+00', 'token:aws-tests', NULL, 'aws', 'edited', 'group', '{batch}', false, 'batch', '[{"to": ["scale_in"], "from": [], "field": "paused"}, {"to": ["Terminate"], "from": null, "field": "aws.suspended"}]');
INSERT INTO public.audit (id, at, actor, token_id, via, action, kind, groups, beyond_groups, name, changes) OVERRIDING SYSTEM VALUE VALUES (39, '2426-12-31 05:13:47.957461+00', 'token:admin', NULL, 'api', 'created', 'token', '{}', false, 'on-call', '[{"to": 1, "from": null, "field": "id"}, {"to": "viewer", "from": null, "field": "role"}, {"to": ["web"], "from": null, "field": "groups"}]');
INSERT INTO public.datapoints (at, expires_at, count, sum, min, max, width, series, partial) VALUES ('2426-12-31 05:13:46+00', '2426-12-31 06:20:00+00', 1, 61.5, 61.5, 61.5, 1, '\x32a377d2a75199238e8cf106d341d49c', false);
INSERT INTO public.datapoints (at, expires_at, count, sum, min, max, width, series, partial) VALUES ('2426-12-31 05:13:00+00', '2427-01-02 05:20:00+00', 1, 61.5, 61.5, 61.5, 60, '\x32a377d2a75199238e8cf106d341d49c', false);
INSERT INTO public.fleets (group_id, driver, service, failures, retry_at, idle_rounds, strikes, struck_at, published, failed_reload, attached, call_generation, observed_at, known_count, has_traffic, replacing, mass_failure, vanished, throttled_at, throttled_until) VALUES (4, 'fleet', NULL, 0, NULL, 0, 0, NULL, NULL, NULL, '{}', 0, '2426-12-31 05:13:46.858439+00', NULL, false, 0, NULL, NULL, NULL, NULL);
INSERT INTO public.fleets (group_id, driver, service, failures, retry_at, idle_rounds, strikes, struck_at, published, failed_reload, attached, call_generation, observed_at, known_count, has_traffic, replacing, mass_failure, vanished, throttled_at, throttled_until) VALUES (5, 'service', NULL, 0, NULL, 0, 0, NULL, NULL, NULL, '{}', 1798694026837338, '2426-12-31 05:13:47.135427+00', 2, false, 0, NULL, NULL, NULL, NULL);
INSERT INTO public.fleets (group_id, driver, service, failures, retry_at, idle_rounds, strikes, struck_at, published, failed_reload, attached, call_generation, observed_at, known_count, has_traffic, replacing, mass_failure, vanished, throttled_at, throttled_until) VALUES (1, 'fleet', NULL, 0, NULL, 0, 0, NULL, '\x72a392178e5912fd8b1469ef0b7ab558fe092c85568cd36b18d54bfdbc306696', NULL, '{edge}', 1798694027305103, '2426-12-31 05:13:47.38704+00', NULL, true, 0, NULL, NULL, NULL, NULL);
INSERT INTO public.fleets (group_id, driver, service, failures, retry_at, idle_rounds, strikes, struck_at, published, failed_reload, attached, call_generation, observed_at, known_count, has_traffic, replacing, mass_failure, vanished, throttled_at, throttled_until) VALUES (3, 'fleet', NULL, 0, NULL, 0, 0, NULL, '\xa62c0f2fd21ca7bf2a4488bbd0ae16f4d4124b9ce75aa2bd23378f0cee1f200b', NULL, '{}', 1798694027425317, '2426-12-31 05:13:47.452619+00', NULL, true, 0, NULL, NULL, NULL, NULL);
INSERT INTO public.fleets (group_id, driver, service, failures, retry_at, idle_rounds, strikes, struck_at, published, failed_reload, attached, call_generation, observed_at, known_count, has_traffic, replacing, mass_failure, vanished, throttled_at, throttled_until) VALUES (2, 'fleet', NULL, 0, NULL, 2, 0, NULL, '\x6006c629f8793c4ef9ccdedae36805298e43e789de6a1f7ecf79c959a2176e25', NULL, '{}', 1798694027569255, '2426-12-31 05:13:47.892464+00', NULL, true, 0, NULL, NULL, NULL, NULL);
INSERT INTO public.forecast_hours (forecast_id, hour, loads, forecasts) VALUES (1, '2426-12-31 05:00:00+00', '\x88f4', '\x');
INSERT INTO public.forecasts (id, policy_id, model, wanted, fit_claimed_at, past_source, past_claimed_at, past_error) OVERRIDING SYSTEM VALUE VALUES (1, 3, NULL, NULL, NULL, 'prom', '2426-12-31 05:13:47.743922+00', 'HTTP 404 Not Found');
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error, repair, hands_off, busy_timeout, protect_new_members, hooks, rollout, max_member_age, growing_from, growing_unready, trouble, versions, rollout_state, room_at_max) OVERRIDING SYSTEM VALUE VALUES (5, 'service', 1, 'shop', 0, 5, 'clamp', 0, NULL, NULL, '{}', '{}', 'service', '{}', '{}', 600, 0, 'newest', 2, 1, '2426-12-31 05:13:46.78738+00', 'scale_out', 'ExactCapacity : 2', '2426-12-31 05:13:47.135427+00', '2426-12-31 05:13:46.78738+00', '2426-12-31 05:13:47.135427+00', NULL, NULL, NULL, NULL, NULL, NULL, 'active', 2, 2, NULL, NULL, false, 3600, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error, repair, hands_off, busy_timeout, protect_new_members, hooks, rollout, max_member_age, growing_from, growing_unready, trouble, versions, rollout_state, room_at_max) OVERRIDING SYSTEM VALUE VALUES (7, 'frozen', 1, 'shop', 0, 9, 'clamp', 0, NULL, NULL, '{scale_out}', '{}', NULL, '{}', '{}', 600, 0, 'newest', 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"max": null, "min": {"by": "held-back", "size": 3}, "next_edge": "2426-12-31T06:00:00Z", "has_schedules": true, "paused_schedule": "held-back"}', '2426-12-31 06:00:00+00', 'active', NULL, NULL, NULL, NULL, false, 3600, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error, repair, hands_off, busy_timeout, protect_new_members, hooks, rollout, max_member_age, growing_from, growing_unready, trouble, versions, rollout_state, room_at_max) OVERRIDING SYSTEM VALUE VALUES (1, 'web', 1, 'shop', 1, 10, 'clamp', 0, 0, 7200, '{}', '{"team": "Zoë''s <shop>"}', 'fleet', '{"env": {"MODE": "fast"}, "image": "web:3"}', '{edge}', 900, 30, 'oldest', 4, 2, '2426-12-31 05:13:47.221348+00', 'scale_out', 'PercentChangeInCapacity : 30', '2426-12-31 05:13:47.314468+00', '2426-12-31 05:13:47.221348+00', '2426-12-31 05:13:47.314468+00', 1, 2, NULL, NULL, '{"max": {"by": "always", "size": 8}, "min": {"by": "always", "size": 2}, "zone": "Asia/Tokyo", "next_edge": "2426-12-31T06:00:00Z", "has_schedules": true, "paused_schedule": null}', '2426-12-31 06:00:00+00', 'active', 4, 4, NULL, NULL, false, 3600, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error, repair, hands_off, busy_timeout, protect_new_members, hooks, rollout, max_member_age, growing_from, growing_unready, trouble, versions, rollout_state, room_at_max) OVERRIDING SYSTEM VALUE VALUES (9, 'service-prod-api--659b492260efb489', 1, NULL, 2, 9, 'clamp', 0, NULL, NULL, '{}', '{}', NULL, '{}', '{}', 600, 0, 'newest', 2, 1, '2426-12-31 05:13:47.842619+00', 'scale_out', 'ExactCapacity : 2', '2426-12-31 05:13:47.842619+00', '2426-12-31 05:13:47.842619+00', '2426-12-31 05:13:47.842619+00', NULL, NULL, NULL, NULL, NULL, NULL, 'active', NULL, NULL, NULL, NULL, false, 3600, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error, repair, hands_off, busy_timeout, protect_new_members, hooks, rollout, max_member_age, growing_from, growing_unready, trouble, versions, rollout_state, room_at_max) OVERRIDING SYSTEM VALUE VALUES (2, 'api', 1, 'shop', 1, 3, 'clamp', 0, NULL, NULL, '{}', '{}', 'fleet', '{"image": "api:7"}', '{}', 600, 0, 'newest', 1, 1, '2426-12-31 05:13:46.78738+00', 'scale_out', 'ExactCapacity : 1', '2426-12-31 05:13:47.502131+00', '2426-12-31 05:13:46.78738+00', '2426-12-31 05:13:47.502131+00', NULL, NULL, NULL, NULL, NULL, '2427-01-20 05:13:46.85857+00', 'active', 2, 1, NULL, '{"after": 600, "enabled": false, "max_at_once": 2}', false, 7200, false, '{"before_ready": {"timeout": 7200, "on_timeout": "continue"}, "before_delete": {"timeout": 300, "on_timeout": "continue"}}', '{"bake": 3600, "alarms": ["backlog"], "canary": "50%", "max_surge": 1, "on_failure": "pause", "max_unavailable": "10%"}', 1728000, NULL, NULL, NULL, '{"earlier": {"1": {"launch": {"image": "api:7"}, "members": 1}}, "highest": 2, "rollout": {"bake": {"since": null, "earlier": 0}, "good": 1, "stage": "canary", "waived": {"backlog": "silence"}, "failure": null, "message": "version 2 is paused", "updated": 0, "version": 2, "ended_at": null, "abandoned": null, "is_paused": true, "started_at": "2426-12-31T05:13:47.555083Z"}, "unknown": 0, "written": 2, "next_expiry": "2427-01-20T05:13:46.858570Z"}', 'paused', NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error, repair, hands_off, busy_timeout, protect_new_members, hooks, rollout, max_member_age, growing_from, growing_unready, trouble, versions, rollout_state, room_at_max) OVERRIDING SYSTEM VALUE VALUES (4, 'by-hand', 1, 'shop', 0, 2, 'clamp', 0, NULL, NULL, '{}', '{}', 'fleet', '{}', '{}', 600, 0, 'newest', 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'active', 0, 0, NULL, NULL, true, 3600, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error, repair, hands_off, busy_timeout, protect_new_members, hooks, rollout, max_member_age, growing_from, growing_unready, trouble, versions, rollout_state, room_at_max) OVERRIDING SYSTEM VALUE VALUES (6, 'plain', 1, 'shop', 0, 9, 'refuse', 1, NULL, NULL, '{scale_in}', '{}', NULL, '{}', '{}', 600, 0, 'newest', 3, 1, '2426-12-31 05:13:47.673382+00', 'scale_out', 'ChangeInCapacity : 3', '2426-12-31 05:13:47.673382+00', '2426-12-31 05:13:47.673382+00', '2426-12-31 05:13:47.673382+00', 4, 0, NULL, NULL, '{"max": null, "min": null, "next_edge": "2498-01-01T00:00:00Z", "has_schedules": true, "paused_schedule": null}', '2426-12-31 05:23:47.673382+00', 'active', NULL, NULL, NULL, NULL, false, 3600, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error, repair, hands_off, busy_timeout, protect_new_members, hooks, rollout, max_member_age, growing_from, growing_unready, trouble, versions, rollout_state, room_at_max) OVERRIDING SYSTEM VALUE VALUES (3, 'workers', 1, 'shop', 2, 2, 'clamp', 0, NULL, NULL, '{}', '{}', 'fleet', '{}', '{}', 600, 0, 'newest', 2, 1, '2426-12-31 05:13:46.78738+00', 'scale_out', 'ExactCapacity : 2', '2426-12-31 05:13:46.934908+00', '2426-12-31 05:13:46.78738+00', '2426-12-31 05:13:46.934908+00', NULL, NULL, NULL, NULL, NULL, NULL, 'active', 2, 2, NULL, NULL, false, 3600, true, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error, repair, hands_off, busy_timeout, protect_new_members, hooks, rollout, max_member_age, growing_from, growing_unready, trouble, versions, rollout_state, room_at_max) OVERRIDING SYSTEM VALUE VALUES (8, 'shop-api--159df7853dc6c9e8', 1, NULL, 1, 4, 'clamp', 300, NULL, NULL, '{}', '{"team": "shop"}', NULL, '{}', '{}', 600, 0, 'oldest', 1, 1, '2426-12-31 05:13:47.762893+00', 'scale_out', 'ExactCapacity : 1', '2426-12-31 05:13:47.762893+00', '2426-12-31 05:13:47.762893+00', '2426-12-31 05:13:47.762893+00', NULL, NULL, NULL, NULL, '{"max": null, "min": null, "zone": "Etc/UTC", "next_edge": "2499-01-01T00:00:00Z", "has_schedules": true, "paused_schedule": null}', '2499-01-01 00:00:00+00', 'active', NULL, NULL, NULL, NULL, false, 3600, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.groups (id, name, revision, owner, min_size, max_size, on_limit, cooldown, scale_out_cooldown, scale_in_cooldown, paused, labels, driver, launch, load_balancers, settle_timeout, drain, scale_in_order, desired_capacity, changes, changed_at, change_direction, change_cause, change_settled_at, scaled_out_at, scale_out_settled_at, run_policy_id, run_from, growing_since, growing_to, "overlay", due_at, phase, observed_capacity, ready_capacity, driver_error, repair, hands_off, busy_timeout, protect_new_members, hooks, rollout, max_member_age, growing_from, growing_unready, trouble, versions, rollout_state, room_at_max) OVERRIDING SYSTEM VALUE VALUES (10, 'batch', 2, NULL, 0, 4, 'clamp', 300, NULL, NULL, '{scale_in}', '{}', NULL, '{}', '{}', 600, 0, 'newest', 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'active', NULL, NULL, NULL, NULL, false, 3600, false, NULL, NULL, NULL, NULL, NULL, NULL, '{"earlier": {}, "highest": 1, "rollout": null, "unknown": 0, "written": 1, "suspended": ["scale_in"], "next_expiry": null}', NULL, NULL);
INSERT INTO public.installation (only_row, id, admin_token_issued, required_migration) VALUES (true, '5b70af82-1f7e-491a-b905-903bce3d8ee4', false, 8);
INSERT INTO public.known_alarms (policy_id, fingerprint, event_at, changed_at, resolve_heard_at, resolve_ends_at, held_since, heard_at, changes, value, threshold, expires_at, sender) VALUES (1, 'native', NULL, NULL, NULL, NULL, '2426-12-31 05:13:47.221348+00', '2426-12-31 05:13:47.294459+00', 0, 91.5, NULL, '2426-12-31 11:13:47.294459+00', 'webhook:1');
INSERT INTO public.leases (group_id, driver, due_at, leased, generation, nudged, settled_on) VALUES (5, 'service', '2426-12-31 05:13:48.195692+00', false, 1798694027130185, false, '\xbc3b98040159fd6e9badbc22b3de412062334e2a8f40c6de7f85075b5cb288f7');
INSERT INTO public.leases (group_id, driver, due_at, leased, generation, nudged, settled_on) VALUES (4, 'fleet', '2426-12-31 05:13:49.088291+00', false, 1798694027883639, false, '\xb8cfb0c956d561e2e5fe29516e6c601544a56dde287856cca0bca0a652e6c593');
INSERT INTO public.leases (group_id, driver, due_at, leased, generation, nudged, settled_on) VALUES (2, 'fleet', '2426-12-31 05:13:48.338291+00', false, 1798694027883639, false, NULL);
INSERT INTO public.leases (group_id, driver, due_at, leased, generation, nudged, settled_on) VALUES (3, 'fleet', '2426-12-31 05:13:56.091293+00', true, 1798694028091293, false, '\x33bab88c390af2cce8c27f9d2ff887e008575cf29e111f3ce4e878164721da06');
INSERT INTO public.leases (group_id, driver, due_at, leased, generation, nudged, settled_on) VALUES (1, 'fleet', '2426-12-31 05:13:48.290224+00', false, 1798694027381319, false, '\x3f6c34d7adb59aa5d98c4d13c07c4923f8fb845b9443105ea8f922a545e9cb6f');
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving, launch_version, is_untried, ready_since, detail, streak, suspicion, suspected_since, failure_recorded, is_trial, quarantined, busy, before_ready, before_delete, leaving_since, stopping) VALUES (1, 0, '2426-12-31 05:13:46.883878+00', 'ready', 'web-0', false, NULL, '2426-12-31 05:13:46.922135+00', 0, true, NULL, NULL, 1, false, '2426-12-31 05:13:46.972091+00', NULL, NULL, NULL, NULL, false, false, false, NULL, NULL, NULL, NULL, false);
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving, launch_version, is_untried, ready_since, detail, streak, suspicion, suspected_since, failure_recorded, is_trial, quarantined, busy, before_ready, before_delete, leaving_since, stopping) VALUES (1, 2, '2426-12-31 05:13:47.257303+00', 'ready', 'web-2', false, NULL, '2426-12-31 05:13:47.278223+00', 0, true, NULL, NULL, 1, false, '2426-12-31 05:13:47.314468+00', NULL, NULL, NULL, NULL, false, false, false, NULL, NULL, NULL, NULL, false);
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving, launch_version, is_untried, ready_since, detail, streak, suspicion, suspected_since, failure_recorded, is_trial, quarantined, busy, before_ready, before_delete, leaving_since, stopping) VALUES (1, 3, '2426-12-31 05:13:47.257303+00', 'ready', 'web-3', false, NULL, '2426-12-31 05:13:47.278223+00', 0, true, NULL, NULL, 1, false, '2426-12-31 05:13:47.314468+00', NULL, NULL, NULL, NULL, false, false, false, NULL, NULL, NULL, NULL, false);
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving, launch_version, is_untried, ready_since, detail, streak, suspicion, suspected_since, failure_recorded, is_trial, quarantined, busy, before_ready, before_delete, leaving_since, stopping) VALUES (1, 1, '2426-12-31 05:13:46.883878+00', 'ready', 'web-1', true, NULL, '2426-12-31 05:13:46.922135+00', 0, true, NULL, NULL, 1, false, '2426-12-31 05:13:46.972091+00', NULL, NULL, NULL, NULL, false, false, false, NULL, NULL, NULL, NULL, false);
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving, launch_version, is_untried, ready_since, detail, streak, suspicion, suspected_since, failure_recorded, is_trial, quarantined, busy, before_ready, before_delete, leaving_since, stopping) VALUES (3, 0, '2426-12-31 05:13:46.858439+00', 'ready', 'workers-0', true, NULL, '2426-12-31 05:13:46.908513+00', 0, true, NULL, NULL, 1, false, '2426-12-31 05:13:46.934908+00', NULL, NULL, NULL, NULL, false, false, false, '{"listed": "idle", "declared": true, "force_recorded": false}', NULL, NULL, NULL, false);
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving, launch_version, is_untried, ready_since, detail, streak, suspicion, suspected_since, failure_recorded, is_trial, quarantined, busy, before_ready, before_delete, leaving_since, stopping) VALUES (3, 1, '2426-12-31 05:13:46.858439+00', 'ready', 'workers-1', true, NULL, '2426-12-31 05:13:46.908513+00', 0, false, '2426-12-31 05:13:47.43082+00', NULL, 1, false, '2426-12-31 05:13:46.934908+00', NULL, NULL, NULL, NULL, false, false, true, NULL, NULL, NULL, NULL, false);
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving, launch_version, is_untried, ready_since, detail, streak, suspicion, suspected_since, failure_recorded, is_trial, quarantined, busy, before_ready, before_delete, leaving_since, stopping) VALUES (3, 2, '2426-12-31 05:13:47.43082+00', 'ready', 'workers-2', true, NULL, '2426-12-31 05:13:47.440799+00', 0, true, NULL, NULL, 1, false, '2426-12-31 05:13:47.452619+00', NULL, NULL, NULL, NULL, false, false, false, NULL, NULL, NULL, NULL, false);
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving, launch_version, is_untried, ready_since, detail, streak, suspicion, suspected_since, failure_recorded, is_trial, quarantined, busy, before_ready, before_delete, leaving_since, stopping) VALUES (2, 0, '2426-12-31 05:13:46.85857+00', 'ready', 'api-0', false, NULL, '2426-12-31 05:13:46.896461+00', 0, true, NULL, NULL, 1, false, '2426-12-31 05:13:47.502131+00', NULL, NULL, NULL, NULL, false, false, false, NULL, '"passed"', NULL, NULL, false);
INSERT INTO public.members (group_id, number, created_at, state, address, protected, unready_since, acknowledged_at, failures, published, unpublished_at, leaving, launch_version, is_untried, ready_since, detail, streak, suspicion, suspected_since, failure_recorded, is_trial, quarantined, busy, before_ready, before_delete, leaving_since, stopping) VALUES (2, 1, '2426-12-31 05:13:47.589931+00', 'starting', 'api-1', false, '2426-12-31 05:13:47.622726+00', '2426-12-31 05:13:47.608545+00', 0, false, NULL, NULL, 2, false, NULL, NULL, NULL, NULL, NULL, false, false, false, NULL, '{"waiting": {"since": "2426-12-31T05:13:47.622726Z", "renewed_at": "2426-12-31T05:13:47.622726Z"}}', NULL, NULL, false);
INSERT INTO public.outbox (id, receiver, event) VALUES (1, 'chat', '{"id":"evt_c229be201f6009ec43b23d9daa34004c","type":"group.scaled","at":"2426-12-31T05:13:46.787380Z","group":"api","message":"api scaled out from 0 to 1: it was created","data":{"actor":"token:admin","from":0,"policy":null,"reason":"adjusted","to":1,"value":null}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (2, 'chat', '{"id":"evt_489f71b2695dbaf8431364e954977c89","type":"group.scaled","at":"2426-12-31T05:13:46.787380Z","group":"service","message":"service scaled out from 0 to 2: it was created","data":{"actor":"token:admin","from":0,"policy":null,"reason":"adjusted","to":2,"value":null}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (3, 'chat', '{"id":"evt_9a1f860026217c8c4b99a89fc1cf41da","type":"group.scaled","at":"2426-12-31T05:13:46.787380Z","group":"web","message":"web scaled out from 0 to 2: it was created","data":{"actor":"token:admin","from":0,"policy":null,"reason":"adjusted","to":2,"value":null}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (4, 'chat', '{"id":"evt_a367821f51fcd4770d927f85647d6388","type":"group.scaled","at":"2426-12-31T05:13:46.787380Z","group":"workers","message":"workers scaled out from 0 to 2: it was created","data":{"actor":"token:admin","from":0,"policy":null,"reason":"adjusted","to":2,"value":null}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (5, 'chat', '{"id":"evt_bfc4bd0332acf97c31009965aeb60cb6","type":"member.waiting","at":"2426-12-31T05:13:46.934908Z","group":"api","message":"api-0 waits for its before_ready hook, with a timeout of 2h","data":{"member":"api-0","reason":"member_waiting"}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (6, 'chat', '{"id":"evt_2a5d881714ca105da3db9c6903aa0899","type":"group.scaled","at":"2426-12-31T05:13:47.221348Z","group":"web","message":"web scaled out from 2 to 4: policy cpu asked to add 30% (at least 2) at a value of 91.5","data":{"actor":"webhook:1","from":2,"policy":"cpu","reason":"adjusted","to":4,"value":91.5}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (7, 'chat', '{"id":"evt_08e6a306be63acb702fd073939f8d682","type":"member.wait_ended","at":"2426-12-31T05:13:47.484424Z","group":"api","message":"api-0 had its before_ready hook completed","data":{"member":"api-0","reason":"hook_completed"}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (8, 'chat', '{"id":"evt_80d96a588ec5fabf12223b059445cb6c","type":"rollout.started","at":"2426-12-31T05:13:47.555083Z","group":"api","message":"api: version 2 is being rolled out, after version 1","data":{"reason":"rollout_started"}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (9, 'chat', '{"id":"evt_134798d368888ab54fef3d6d14858c0f","type":"member.waiting","at":"2426-12-31T05:13:47.622726Z","group":"api","message":"api-1 waits for its before_ready hook, with a timeout of 2h","data":{"member":"api-1","reason":"member_waiting"}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (10, 'chat', '{"id":"evt_ef02932d6562654bca96b9ce4474019c","type":"group.scaled","at":"2426-12-31T05:13:47.673382Z","group":"plain","message":"plain scaled out from 0 to 3: policy up asked to add 3","data":{"actor":"token:admin","from":0,"policy":"up","reason":"adjusted","to":3,"value":null}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (11, 'chat', '{"id":"evt_97c697b067cbabf900ee9ff15b1ff906","type":"alarm.changed","at":"2426-12-31T05:13:47.692290Z","group":"plain","message":"the alarm hot went from insufficient_data to alarm: set by token:admin","data":{"alarm":"hot","from":"insufficient_data","groups":["plain"],"to":"alarm","value":80}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (12, 'chat', '{"id":"evt_e78590168a4dd22d0566e14851eab6d6","type":"group.scaled","at":"2426-12-31T05:13:47.762893Z","group":"shop-api--159df7853dc6c9e8","message":"shop-api--159df7853dc6c9e8 scaled out from 0 to 1: it was created","data":{"actor":"token:aws-tests","from":0,"policy":null,"reason":"adjusted","to":1,"value":null}}');
INSERT INTO public.outbox (id, receiver, event) VALUES (13, 'chat', '{"id":"evt_a517fd002380ed3d0114151bc5fe315d","type":"group.scaled","at":"2426-12-31T05:13:47.842619Z","group":"service-prod-api--659b492260efb489","message":"service-prod-api--659b492260efb489 scaled out from 0 to 2: it was created","data":{"actor":"token:aws-tests","from":0,"policy":null,"reason":"adjusted","to":2,"value":null}}');
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at, share_cooldown) OVERRIDING SYSTEM VALUE VALUES (6, 6, 'down', 1, 'shop', '{"step": {"steps": [{"adjustment": {"adjustment_type": "ChangeInCapacity", "scaling_adjustment": -1}, "lower_bound": null, "upper_bound": 0}], "bounds": "absolute", "escalate": false, "threshold": null, "comparison": null}}', 0, true, true, NULL, NULL, 30, NULL, NULL, NULL, NULL, NULL, NULL, true);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at, share_cooldown) OVERRIDING SYSTEM VALUE VALUES (5, 6, 'reset', 1, 'shop', '{"simple": {"adjustment_type": "ExactCapacity", "scaling_adjustment": 0}}', 0, false, true, NULL, NULL, 30, NULL, NULL, NULL, NULL, NULL, NULL, false);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at, share_cooldown) OVERRIDING SYSTEM VALUE VALUES (1, 1, 'cpu', 1, 'shop', '{"step": {"steps": [{"adjustment": {"adjustment_type": "PercentChangeInCapacity", "scaling_adjustment": 15, "min_adjustment_magnitude": 2}, "lower_bound": -1, "upper_bound": 15}, {"adjustment": {"adjustment_type": "PercentChangeInCapacity", "scaling_adjustment": 30, "min_adjustment_magnitude": 2}, "lower_bound": 15, "upper_bound": null}], "bounds": "relative", "escalate": true, "threshold": 70.5, "comparison": ">="}}', 3600, true, true, 21600, 2, 0, '2426-12-31 05:13:47.221348+00', 'scale_out', 'PercentChangeInCapacity : 30', '2426-12-31 05:13:47.314468+00', NULL, NULL, false);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at, share_cooldown) OVERRIDING SYSTEM VALUE VALUES (3, 5, 'queue', 1, 'shop', '{"target": {"metric": {"query": {"query": "sum(queue_length{name=\"jobs\"})", "source": "prom"}}, "period": 3600, "forecast": {"mode": "observe", "quantile": 0.99, "start_up": 120, "time_zone": "Asia/Tokyo"}, "statistic": "Average", "tolerance": 0.1, "per_member": false, "max_scale_in": null, "target_value": 100, "scale_in_after": 300, "disable_scale_in": true}}', 0, true, true, NULL, NULL, 30, NULL, NULL, NULL, NULL, '{"firing": {}, "pending": null, "refired": {}, "forecast": {"size": null, "meter": {"last": null, "peak": null, "ready": null, "carriers": [], "read_through": null}, "outlook": null, "start_ups": [0]}, "tracking": {"aim": null, "stuck": null, "alarms": {}, "latest": null, "metric": {"ready": null, "streak": null, "leaving": null, "used_through": null, "members_changed": false}, "wishes": [], "skipped_to": null, "evaluated_through": "2426-12-31T05:13:46.787380Z"}, "answered_through": {}, "empty_evaluations": 0}', '2426-12-31 06:00:00+00', false);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at, share_cooldown) OVERRIDING SYSTEM VALUE VALUES (2, 1, 'track', 1, 'shop', '{"target": {"metric": {"pushed": {"name": "cpu", "labels": {"group": "web"}}}, "period": 3600, "statistic": "Maximum", "tolerance": 0.05, "per_member": true, "max_scale_in": "10%", "target_value": 60, "scale_in_after": 10800, "disable_scale_in": false}}', 0, true, true, NULL, NULL, 30, NULL, NULL, NULL, NULL, '{"firing": {}, "pending": null, "refired": {}, "tracking": {"aim": 2, "stuck": null, "alarms": {}, "latest": {"at": "2426-12-31T05:13:47.203780Z", "size": 2, "value": 60, "unsettled": false, "incomplete": null, "repeated_from": null}, "metric": {"ready": null, "streak": null, "leaving": null, "used_through": null, "members_changed": false}, "wishes": [{"at": "2426-12-31T05:13:47.221348Z", "size": 4}], "skipped_to": null, "evaluated_through": "2426-12-31T05:13:46.787380Z"}, "answered_through": {}, "empty_evaluations": 0}', '2426-12-31 06:00:00+00', false);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at, share_cooldown) OVERRIDING SYSTEM VALUE VALUES (4, 6, 'up', 1, 'shop', '{"simple": {"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 3}}', 600, true, false, NULL, NULL, 30, '2426-12-31 05:13:47.673382+00', 'scale_out', 'ChangeInCapacity : 3', '2426-12-31 05:13:47.673382+00', '{"firing": {"1": {"until": "2426-12-31T07:14:47.692290Z", "value": 80, "period": 3600, "threshold": 70, "incomplete": null, "repeats_at": "2426-12-31T06:13:47.692290Z", "data_through": "2426-12-31T05:13:47.692290Z"}}, "pending": {"at": "2426-12-31T05:13:47.692290Z", "alarm": {"id": 1, "name": "hot"}, "until": "2426-12-31T06:13:47.692290Z", "value": 80, "threshold": 70, "incomplete": null}, "refired": {}, "tracking": {"aim": null, "stuck": null, "alarms": {}, "latest": null, "metric": {"ready": null, "streak": null, "leaving": null, "used_through": null, "members_changed": false}, "wishes": [], "skipped_to": null, "evaluated_through": null}, "answered_through": {}, "empty_evaluations": 0}', NULL, false);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at, share_cooldown) OVERRIDING SYSTEM VALUE VALUES (7, 8, 'by-load--93f806192c00de10', 1, NULL, '{"step": {"steps": [{"adjustment": {"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 1}, "lower_bound": 0, "upper_bound": null}], "bounds": "relative", "escalate": true, "threshold": null, "comparison": null}}', 90, true, false, NULL, NULL, 30, NULL, NULL, NULL, NULL, NULL, NULL, false);
INSERT INTO public.policies (id, group_id, name, revision, owner, rule, cooldown, enabled, honor_group_cooldown, sustain, sustain_max_changes, duplicate_window, changed_at, change_direction, change_cause, change_settled_at, memory, due_at, share_cooldown) OVERRIDING SYSTEM VALUE VALUES (8, 9, 'track', 1, NULL, '{"target": {"metric": {"pushed": {"name": "AWS/ECS/CPUUtilization", "labels": {"ClusterName": "prod", "ServiceName": "api"}}}, "period": 60, "statistic": "Average", "tolerance": 0.1, "per_member": true, "max_scale_in": null, "target_value": 60.5, "scale_in_after": 300, "disable_scale_in": false}}', 300, true, false, NULL, NULL, 30, NULL, NULL, NULL, NULL, '{"firing": {}, "pending": null, "refired": {}, "tracking": {"aim": null, "stuck": null, "alarms": {}, "latest": null, "metric": {"ready": null, "streak": null, "leaving": null, "used_through": null, "members_changed": false}, "wishes": [], "skipped_to": null, "evaluated_through": "2426-12-31T05:13:47.859899Z"}, "answered_through": {}, "empty_evaluations": 0}', '2426-12-31 05:14:00+00', false);
INSERT INTO public.policy_states (policy_id, group_id, due_at, state) VALUES (3, 5, '2426-12-31 06:00:00+00', '{"firing": {}, "pending": null, "refired": {}, "forecast": {"size": null, "meter": {"last": null, "peak": null, "ready": null, "carriers": [], "read_through": null}, "outlook": null, "start_ups": [0]}, "tracking": {"aim": null, "stuck": null, "alarms": {}, "latest": null, "metric": {"ready": null, "streak": null, "leaving": null, "used_through": null, "members_changed": false}, "wishes": [], "skipped_to": null, "evaluated_through": "2426-12-31T05:13:46.787380Z"}, "answered_through": {}, "empty_evaluations": 0}');
INSERT INTO public.policy_states (policy_id, group_id, due_at, state) VALUES (2, 1, '2426-12-31 06:00:00+00', '{"firing": {}, "pending": null, "refired": {}, "tracking": {"aim": 2, "stuck": null, "alarms": {}, "latest": {"at": "2426-12-31T05:13:47.203780Z", "size": 2, "value": 60, "unsettled": false, "incomplete": null, "repeated_from": null}, "metric": {"ready": null, "streak": null, "leaving": null, "used_through": null, "members_changed": false}, "wishes": [{"at": "2426-12-31T05:13:47.221348Z", "size": 4}], "skipped_to": null, "evaluated_through": "2426-12-31T05:13:46.787380Z"}, "answered_through": {}, "empty_evaluations": 0}');
INSERT INTO public.policy_states (policy_id, group_id, due_at, state) VALUES (8, 9, '2426-12-31 05:14:00+00', '{"firing": {}, "pending": null, "refired": {}, "tracking": {"aim": null, "stuck": null, "alarms": {}, "latest": null, "metric": {"ready": null, "streak": null, "leaving": null, "used_through": null, "members_changed": false}, "wishes": [], "skipped_to": null, "evaluated_through": "2426-12-31T05:13:47.859899Z"}, "answered_through": {}, "empty_evaluations": 0}');
INSERT INTO public.readiness (only_row, checks) VALUES (true, 0);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (2, '2426-12-31 05:13:46.875775+00', NULL, 0);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (3, '2426-12-31 05:13:46.881653+00', NULL, 0);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (4, '2426-12-31 05:13:46.881835+00', NULL, 0);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (5, '2426-12-31 05:13:46.900653+00', NULL, 0);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (1, '2426-12-31 05:13:46.901313+00', NULL, 0);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (3, '2426-12-31 05:13:46.962576+00', 0, 2);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (1, '2426-12-31 05:13:46.985114+00', 0, 2);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (5, '2426-12-31 05:13:47.143519+00', 0, 2);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (1, '2426-12-31 05:13:47.32334+00', 2, 4);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (3, '2426-12-31 05:13:47.435701+00', 2, 1);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (3, '2426-12-31 05:13:47.45762+00', 1, 2);
INSERT INTO public.ready_changes (group_id, at, from_size, to_size) VALUES (2, '2426-12-31 05:13:47.508199+00', 0, 1);
INSERT INTO public.receipts (group_id, key, policy_id, at, summary) VALUES (1, '\x811b05950d5c00ee9d330847478145f54bb6a37aa16b8438e7d2ad58288ae17a', 1, '2426-12-31 05:13:47.221348+00', 'applied: web scaled out from 2 to 4: policy cpu asked to add 30% (at least 2) at a value of 91.5');
INSERT INTO public.receipts (group_id, key, policy_id, at, summary) VALUES (1, '\x2f1da45de30051df62000861edeb1c318a02854f478f146f2aaffb8c5cd8e94c', 1, '2426-12-31 05:13:47.266961+00', 'refused: policy cpu scaled web out 0s ago; its 1h cooldown starts once that has been carried out; the alarm is held, and is decided again then');
INSERT INTO public.receipts (group_id, key, policy_id, at, summary) VALUES (1, '\xd235e7249ecf4787c5ea35a098a94f066d0c3196c44ceaab885c62a19ac61874', 1, '2426-12-31 05:13:47.294459+00', 'refused: policy cpu scaled web out 0s ago; its 1h cooldown starts once that has been carried out; the alarm is held, and is decided again then');
INSERT INTO public.receivers (name, seen_at, due_at, due_set_at, leased, generation, failures, last_error, last_error_at, last_delivered_at, dropped) VALUES ('chat', '2426-12-31 05:13:46.713004+00', '2426-12-31 05:13:49.97982+00', '2426-12-31 05:13:47.97982+00', false, 2, 2, 'HTTP 404 Not Found', '2426-12-31 05:13:47.97982+00', NULL, 0);
INSERT INTO public.sampled_queries (series, alarm_id, policy_id, source, query, every, error, partial, period) VALUES ('\x9783f831e0a8ff9842e6bef17b3f2846', NULL, 3, 'prom', 'sum(queue_length{name="jobs"})', 10, 'HTTP 404 Not Found', NULL, 3600);
INSERT INTO public.sampled_queries (series, alarm_id, policy_id, source, query, every, error, partial, period) VALUES ('\x22234c1c12a07d74f2aac2d1804ecd04', 2, NULL, 'prom', 'backlog', 10, 'HTTP 404 Not Found', NULL, 60);
INSERT INTO public.sampling (series, source, due_at, steady_since) VALUES ('\x9783f831e0a8ff9842e6bef17b3f2846', 'prom', '2426-12-31 05:13:49+00', '2426-12-31 05:13:47.127814+00');
INSERT INTO public.sampling (series, source, due_at, steady_since) VALUES ('\x22234c1c12a07d74f2aac2d1804ecd04', 'prom', '2426-12-31 05:13:49+00', '2426-12-31 05:13:47.127814+00');
INSERT INTO public.schedules (id, group_id, name, revision, owner, at, cron, starts_at, ends_at, time_zone, duration, min_size, max_size, desired_capacity, last_run_at, next_run_at, open_until, standing, keep_other_limit, run_at_start, first_run_at, ran_through) OVERRIDING SYSTEM VALUE VALUES (5, 7, 'held-back', 1, 'shop', NULL, '0 * * * *', NULL, NULL, 'UTC', 7200, 3, NULL, NULL, '2426-12-31 05:00:00+00', '2426-12-31 06:00:00+00', '2426-12-31 07:00:00+00', false, false, false, '2426-12-31 05:00:00+00', NULL);
INSERT INTO public.schedules (id, group_id, name, revision, owner, at, cron, starts_at, ends_at, time_zone, duration, min_size, max_size, desired_capacity, last_run_at, next_run_at, open_until, standing, keep_other_limit, run_at_start, first_run_at, ran_through) OVERRIDING SYSTEM VALUE VALUES (2, 6, 'launch', 1, 'shop', '2499-01-04 09:00:00+00', NULL, NULL, NULL, 'UTC', NULL, NULL, NULL, 5, NULL, '2499-01-04 09:00:00+00', NULL, false, false, false, NULL, NULL);
INSERT INTO public.schedules (id, group_id, name, revision, owner, at, cron, starts_at, ends_at, time_zone, duration, min_size, max_size, desired_capacity, last_run_at, next_run_at, open_until, standing, keep_other_limit, run_at_start, first_run_at, ran_through) OVERRIDING SYSTEM VALUE VALUES (3, 6, 'season', 1, 'shop', NULL, '0 8 * * MON-FRI', '2498-01-01 00:00:00+00', '2499-01-01 00:00:00+00', 'UTC', NULL, 1, NULL, NULL, NULL, '2498-01-01 08:00:00+00', NULL, false, false, false, NULL, NULL);
INSERT INTO public.schedules (id, group_id, name, revision, owner, at, cron, starts_at, ends_at, time_zone, duration, min_size, max_size, desired_capacity, last_run_at, next_run_at, open_until, standing, keep_other_limit, run_at_start, first_run_at, ran_through) OVERRIDING SYSTEM VALUE VALUES (4, 6, 'term', 1, 'shop', NULL, '0 7 * * MON', '2498-01-01 00:00:00+00', NULL, 'UTC', NULL, NULL, 8, NULL, NULL, '2498-01-01 00:00:00+00', NULL, false, true, true, NULL, NULL);
INSERT INTO public.schedules (id, group_id, name, revision, owner, at, cron, starts_at, ends_at, time_zone, duration, min_size, max_size, desired_capacity, last_run_at, next_run_at, open_until, standing, keep_other_limit, run_at_start, first_run_at, ran_through) OVERRIDING SYSTEM VALUE VALUES (1, 1, 'always', 1, 'shop', NULL, '0 * * * *', NULL, NULL, 'Asia/Tokyo', 7200, 2, 8, NULL, '2426-12-31 05:00:00+00', '2426-12-31 06:00:00+00', '2426-12-31 07:00:00+00', false, false, false, '2426-12-31 05:00:00+00', NULL);
INSERT INTO public.schedules (id, group_id, name, revision, owner, at, cron, starts_at, ends_at, time_zone, duration, min_size, max_size, desired_capacity, last_run_at, next_run_at, open_until, standing, keep_other_limit, run_at_start, first_run_at, ran_through) OVERRIDING SYSTEM VALUE VALUES (6, 8, 'new-year--e01984261b9d027c', 1, NULL, '2499-01-01 00:00:00+00', NULL, NULL, NULL, 'Etc/UTC', NULL, 2, NULL, NULL, NULL, '2499-01-01 00:00:00+00', NULL, false, true, false, NULL, NULL);
INSERT INTO public.series (key, name, labels, seen_at, sender) VALUES ('\x32a377d2a75199238e8cf106d341d49c', 'cpu', '{"group": "web"}', '2426-12-31 05:13:46.872428+00', 'token:admin');
INSERT INTO public.sign_ins (secret_hash, token_hash, expires_at) VALUES ('\x55bedcaa8776856b73c7110264afbfb71550c779275f095e829c975924013cd5', '\x5fe1177f583f40cb357db25399c0ee05282d942a75e953ba37d2d66e19d579d8', '2426-12-31 17:13:47.978492+00');
INSERT INTO public.tokens (id, secret_hash, name, role, groups, created_at, expires_at, last_used_at) OVERRIDING SYSTEM VALUE VALUES (1, '\x5fe1177f583f40cb357db25399c0ee05282d942a75e953ba37d2d66e19d579d8', 'on-call', 'viewer', '{web}', '2426-12-31 05:13:47.957461+00', NULL, '2426-12-31 05:13:47.973268+00');
INSERT INTO public.unlogged (only_row, filled_at) VALUES (true, '2426-12-31 05:13:46.727048+00');
INSERT INTO public.webhooks (id, secret_hash, group_id, policy_id, format, value_from, created_at, last_received_at, last_error) OVERRIDING SYSTEM VALUE VALUES (1, '\xdd4bea7617f52a293a4eec473456b79f4c2339cdf0b29e19d63212ba450a65e1', 1, 1, 'native', NULL, '2426-12-31 05:13:47.173908+00', '2426-12-31 05:13:47.23708+00', NULL);
SELECT pg_catalog.setval('public.activities_id_seq', 22, true);
SELECT pg_catalog.setval('public.alarm_transitions_id_seq', 1, true);
SELECT pg_catalog.setval('public.alarms_id_seq', 3, true);
SELECT pg_catalog.setval('public.annexes_id_seq', 11, true);
SELECT pg_catalog.setval('public.audit_id_seq', 39, true);
SELECT pg_catalog.setval('public.forecasts_id_seq', 1, true);
SELECT pg_catalog.setval('public.groups_id_seq', 10, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 13, true);
SELECT pg_catalog.setval('public.policies_id_seq', 8, true);
SELECT pg_catalog.setval('public.schedules_id_seq', 6, true);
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
ALTER TABLE ONLY public.annexes
    ADD CONSTRAINT annexes_template_key UNIQUE (template);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.clock
    ADD CONSTRAINT clock_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.datapoints
    ADD CONSTRAINT datapoints_pkey PRIMARY KEY (expires_at, series, width, at);
ALTER TABLE ONLY public.fleets
    ADD CONSTRAINT fleets_pkey PRIMARY KEY (group_id);
ALTER TABLE ONLY public.forecast_hours
    ADD CONSTRAINT forecast_hours_pkey PRIMARY KEY (forecast_id, hour);
ALTER TABLE ONLY public.forecasts
    ADD CONSTRAINT forecasts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.forecasts
    ADD CONSTRAINT forecasts_policy_id_key UNIQUE (policy_id);
ALTER TABLE ONLY public.groups
    ADD CONSTRAINT groups_name_key UNIQUE (name);
ALTER TABLE ONLY public.groups
    ADD CONSTRAINT groups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.known_alarms
    ADD CONSTRAINT known_alarms_pkey PRIMARY KEY (policy_id, fingerprint);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (group_id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (group_id, number);
ALTER TABLE ONLY public.fleets
    ADD CONSTRAINT one_group_for_a_service UNIQUE (service);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (receiver, id);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_group_id_name_key UNIQUE (group_id, name);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.policy_states
    ADD CONSTRAINT policy_states_pkey PRIMARY KEY (policy_id, group_id);
ALTER TABLE ONLY public.readiness
    ADD CONSTRAINT readiness_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (group_id, key, policy_id);
ALTER TABLE ONLY public.receivers
    ADD CONSTRAINT receivers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.sampled_queries
    ADD CONSTRAINT sampled_queries_alarm_id_key UNIQUE (alarm_id);
ALTER TABLE ONLY public.sampled_queries
    ADD CONSTRAINT sampled_queries_pkey PRIMARY KEY (series);
ALTER TABLE ONLY public.sampled_queries
    ADD CONSTRAINT sampled_queries_policy_id_key UNIQUE (policy_id);
ALTER TABLE ONLY public.sampling
    ADD CONSTRAINT sampling_pkey PRIMARY KEY (series);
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
ALTER TABLE ONLY public.unlogged_datapoints
    ADD CONSTRAINT unlogged_datapoints_pkey PRIMARY KEY (expires_at, series, width, at);
ALTER TABLE ONLY public.unlogged
    ADD CONSTRAINT unlogged_pkey PRIMARY KEY (only_row);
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
CREATE INDEX audit_by_actor ON public.audit USING btree (actor, id);
CREATE INDEX audit_by_age ON public.audit USING btree (at);
CREATE INDEX audit_by_group ON public.audit USING gin (groups);
CREATE INDEX fleets_throttled ON public.fleets USING btree (driver, throttled_until) WHERE (throttled_until IS NOT NULL);
CREATE INDEX forecast_hours_by_age ON public.forecast_hours USING btree (hour);
CREATE INDEX forecasts_to_fit ON public.forecasts USING btree (id) WHERE (wanted IS NOT NULL);
CREATE INDEX forecasts_to_read ON public.forecasts USING btree (past_source) WHERE (past_source IS NOT NULL);
CREATE INDEX groups_by_owner ON public.groups USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX groups_due ON public.groups USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX known_alarms_by_expiry ON public.known_alarms USING btree (expires_at);
CREATE INDEX known_alarms_held ON public.known_alarms USING btree (policy_id) WHERE (held_since IS NOT NULL);
CREATE INDEX leases_due ON public.leases USING btree (driver, due_at);
CREATE INDEX members_quarantined ON public.members USING btree (group_id) WHERE quarantined;
CREATE INDEX policies_by_owner ON public.policies USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX policy_states_due ON public.policy_states USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX ready_changes_by_age ON public.ready_changes USING btree (at);
CREATE INDEX ready_changes_by_group ON public.ready_changes USING btree (group_id, at);
CREATE INDEX receipts_by_age ON public.receipts USING btree (at);
CREATE INDEX sampling_due ON public.sampling USING btree (source, due_at);
CREATE INDEX schedules_by_owner ON public.schedules USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX series_by_age ON public.series USING btree (seen_at);
CREATE INDEX series_by_name ON public.series USING btree (name);
CREATE INDEX sign_ins_by_token ON public.sign_ins USING btree (token_hash, expires_at);
CREATE INDEX unlogged_minutes ON public.unlogged_datapoints USING btree (at) WHERE (width = 60);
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
ALTER TABLE ONLY public.forecast_hours
    ADD CONSTRAINT forecast_hours_forecast_id_fkey FOREIGN KEY (forecast_id) REFERENCES public.forecasts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.forecasts
    ADD CONSTRAINT forecasts_policy_id_fkey FOREIGN KEY (policy_id) REFERENCES public.policies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.known_alarms
    ADD CONSTRAINT known_alarms_policy_id_fkey FOREIGN KEY (policy_id) REFERENCES public.policies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_group_id_fkey FOREIGN KEY (group_id) REFERENCES public.fleets(group_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_group_id_fkey FOREIGN KEY (group_id) REFERENCES public.fleets(group_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_group_id_fkey FOREIGN KEY (group_id) REFERENCES public.groups(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.policy_states
    ADD CONSTRAINT policy_states_policy_id_fkey FOREIGN KEY (policy_id) REFERENCES public.policies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_group_id_fkey FOREIGN KEY (group_id) REFERENCES public.groups(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sampled_queries
    ADD CONSTRAINT sampled_queries_alarm_id_fkey FOREIGN KEY (alarm_id) REFERENCES public.alarms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sampled_queries
    ADD CONSTRAINT sampled_queries_policy_id_fkey FOREIGN KEY (policy_id) REFERENCES public.policies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sampling
    ADD CONSTRAINT sampling_series_fkey FOREIGN KEY (series) REFERENCES public.sampled_queries(series) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_group_id_fkey FOREIGN KEY (group_id) REFERENCES public.groups(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_token_hash_fkey FOREIGN KEY (token_hash) REFERENCES public.tokens(secret_hash) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_policy_id_fkey FOREIGN KEY (policy_id) REFERENCES public.policies(id) ON DELETE CASCADE;
INSERT INTO public.clock DEFAULT VALUES;
