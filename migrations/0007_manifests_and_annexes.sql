-- Everything that has an owner. `root` is the name of the group or the alarm.
CREATE VIEW owned (kind, root, name, owner) AS
    SELECT 'group', name, name, owner FROM groups WHERE owner IS NOT NULL
    UNION ALL
    SELECT 'policy', g.name, p.name, p.owner
    FROM policies AS p JOIN groups AS g ON g.id = p.group_id WHERE p.owner IS NOT NULL
    UNION ALL
    SELECT 'schedule', g.name, s.name, s.owner
    FROM schedules AS s JOIN groups AS g ON g.id = s.group_id WHERE s.owner IS NOT NULL
    UNION ALL
    SELECT 'alarm', name, name, owner FROM alarms WHERE owner IS NOT NULL;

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

    CONSTRAINT one_anchor CHECK (num_nonnulls(group_id, policy_id, schedule_id, alarm_id, name) = 1)
);
