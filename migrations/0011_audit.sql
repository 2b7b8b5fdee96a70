-- What each edit did to each resource. No foreign keys: a row outlives its group and its token.
CREATE TABLE audit (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL,
    actor text COLLATE "C" NOT NULL,
    -- Null for the admin token from the environment, and for an AWS access key.
    token_id bigint,
    via text NOT NULL,
    action text NOT NULL,
    kind text NOT NULL,
    -- The resource's group, or those that an alarm acted on before or after the edit.
    groups text[] NOT NULL,
    -- It shows an alarm without actions, which no confined token may read.
    beyond_groups boolean NOT NULL DEFAULT false,
    name text NOT NULL,
    changes jsonb NOT NULL
);
CREATE INDEX audit_by_group ON audit USING gin (groups);
CREATE INDEX audit_by_actor ON audit (actor, id);
CREATE INDEX audit_by_age ON audit (at);
