-- The reconciler's own notes on each group that has a driver.
CREATE TABLE fleets (
    group_id bigint PRIMARY KEY REFERENCES groups ON DELETE CASCADE,
    driver text NOT NULL,
    -- What a driver in count mode scales, which no two groups may share.
    service text CONSTRAINT one_group_for_a_service UNIQUE,

    -- While it is leased this is when the lease ends, so a crash leaves nothing to clean up.
    due_at timestamptz NOT NULL DEFAULT now(),
    leased boolean NOT NULL DEFAULT false,
    -- Higher with each lease. A write that brings an older one is refused.
    generation bigint NOT NULL DEFAULT 0,
    -- The group has changed since the lease was taken.
    nudged boolean NOT NULL DEFAULT true,
    -- A digest of an observation for which there was nothing to do.
    settled_on bytea,

    failures integer NOT NULL DEFAULT 0,
    retry_at timestamptz,
    idle_rounds integer NOT NULL DEFAULT 0,
    strikes integer NOT NULL DEFAULT 0,
    struck_at timestamptz,
    -- Digests of what the load balancers hold, and of what one has failed to take since.
    published bytea,
    failed_reload bytea,
    -- The load balancers that may hold members.
    attached text[] NOT NULL DEFAULT '{}'
) WITH (fillfactor = 70);
CREATE INDEX fleets_due ON fleets (due_at);

-- A row is written before its member is created, and deleted after that is seen to be gone.
CREATE TABLE members (
    group_id bigint NOT NULL REFERENCES fleets ON DELETE CASCADE,
    number integer NOT NULL CHECK (number >= 0),
    created_at timestamptz NOT NULL,
    state text,
    address text,
    protected boolean NOT NULL,
    unready_since timestamptz,
    acknowledged_at timestamptz,
    failures integer NOT NULL,
    -- A load balancer may be sending it traffic.
    published boolean NOT NULL,
    unpublished_at timestamptz,
    leaving text,
    PRIMARY KEY (group_id, number)
);
