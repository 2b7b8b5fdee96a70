-- What a front end keeps beside a resource, or under a name of its own. No decision reads it.
CREATE TABLE annexes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    group_id bigint UNIQUE REFERENCES groups ON DELETE CASCADE,
    policy_id bigint UNIQUE REFERENCES policies ON DELETE CASCADE,
    schedule_id bigint UNIQUE REFERENCES schedules ON DELETE CASCADE,
    alarm_id bigint UNIQUE REFERENCES alarms ON DELETE CASCADE,
    name text COLLATE "C" UNIQUE,

    document jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),

    CONSTRAINT one_owner CHECK (num_nonnulls(group_id, policy_id, schedule_id, alarm_id, name) = 1)
);
