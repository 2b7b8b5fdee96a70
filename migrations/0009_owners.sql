-- The owner of the manifest that applied a resource. Null for one that was made by hand.
ALTER TABLE groups ADD COLUMN owner text COLLATE "C";
ALTER TABLE policies ADD COLUMN owner text COLLATE "C";
ALTER TABLE schedules ADD COLUMN owner text COLLATE "C";
ALTER TABLE alarms ADD COLUMN owner text COLLATE "C";

CREATE INDEX groups_by_owner ON groups (owner) WHERE owner IS NOT NULL;
CREATE INDEX policies_by_owner ON policies (owner) WHERE owner IS NOT NULL;
CREATE INDEX schedules_by_owner ON schedules (owner) WHERE owner IS NOT NULL;
CREATE INDEX alarms_by_owner ON alarms (owner) WHERE owner IS NOT NULL;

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
