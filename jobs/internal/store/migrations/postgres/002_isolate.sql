-- Workers that are still running wait here, so that no run finishes between the count and its triggers.
LOCK TABLE jobs_runs, jobs_history, river_job IN ACCESS EXCLUSIVE MODE;

-- A worker reads only the entries of its own jobs.
CREATE INDEX jobs_entries_waiting ON river_job (kind, priority, scheduled_at, id) WHERE state = 'available';

-- These are for applications that search River's jobs, and slow down every insert and fetch.
-- They stay in a schema that the library did not make, which may have other users.
DO $$
BEGIN
    IF obj_description(current_schema()::regnamespace, 'pg_namespace') = 'made by the rcf jobs library' THEN
        DROP INDEX IF EXISTS river_job_args_index, river_job_metadata_index, river_job_kind;
    END IF;
END $$;

-- The size of history, so that counting does not read it. Each statement adds its own rows,
-- so workers never wait for each other, and the reconciler sums them up.
CREATE TABLE jobs_totals (job text COLLATE "C" NOT NULL, state text COLLATE "C" NOT NULL, runs bigint NOT NULL);
INSERT INTO jobs_totals SELECT job, state, count(*) FROM jobs_history GROUP BY job, state;
CREATE FUNCTION jobs_count_history() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('INSERT INTO %I.jobs_totals SELECT job, state, count(*) * %s FROM changed GROUP BY job, state', TG_TABLE_SCHEMA, TG_ARGV[0]);
    RETURN NULL;
END $$;
CREATE TRIGGER jobs_history_added AFTER INSERT ON jobs_history REFERENCING NEW TABLE AS changed EXECUTE FUNCTION jobs_count_history('1');
CREATE TRIGGER jobs_history_deleted AFTER DELETE ON jobs_history REFERENCING OLD TABLE AS changed EXECUTE FUNCTION jobs_count_history('-1');

-- The SHA-256 of each purged workspace's name. Its jobs are not registered again.
CREATE TABLE jobs_purged (digest text PRIMARY KEY);

-- Run log records from clients that have no log, until a worker writes them.
CREATE TABLE jobs_events (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind        text NOT NULL,
    run         text NOT NULL,
    job         text NOT NULL,
    attempts    integer NOT NULL,
    code        text NOT NULL,
    happened_at bigint NOT NULL
);

-- These cover every workspace, so other roles may add rows but only the owner reads them.
ALTER TABLE jobs_totals ENABLE ROW LEVEL SECURITY;
ALTER TABLE jobs_events ENABLE ROW LEVEL SECURITY;
CREATE POLICY adding ON jobs_totals FOR INSERT WITH CHECK (true);
CREATE POLICY adding ON jobs_events FOR INSERT WITH CHECK (true);

-- Roles get the same rights on the new tables as they have on history.
DO $$
DECLARE
    granted record;
BEGIN
    FOR granted IN SELECT acl.* FROM pg_class, aclexplode(relacl) AS acl WHERE oid = 'jobs_history'::regclass LOOP
        EXECUTE format('GRANT %s ON jobs_totals, jobs_purged, jobs_events TO %s',
            granted.privilege_type, CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END);
    END LOOP;
END $$;
