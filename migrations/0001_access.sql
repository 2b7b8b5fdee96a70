-- Names that lists are paged by sort by byte, so that cursors mean the same under any locale.
-- Every duration is whole seconds, and `revision` counts the edits of a definition.

CREATE TABLE installation (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    admin_token_issued boolean NOT NULL DEFAULT false,
    -- A release starts on a newer schema than its own, provided that it knows this migration.
    -- A migration that older releases cannot work with sets this to its own number.
    required_migration bigint NOT NULL DEFAULT 1
);
INSERT INTO installation DEFAULT VALUES;

CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    secret_hash bytea NOT NULL UNIQUE,
    name text NOT NULL,
    role text NOT NULL CHECK (role IN ('viewer', 'operator', 'admin', 'sender')),
    -- Null for a token that is not confined.
    groups text[],
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    last_used_at timestamptz
);

-- Browsers that are signed in to the dashboard.
CREATE TABLE sign_ins (
    secret_hash bytea PRIMARY KEY,
    -- Null for the admin token from the environment, which is stored nowhere.
    token_hash bytea REFERENCES tokens (secret_hash) ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sign_ins_by_token ON sign_ins (token_hash, expires_at);
