-- A worker reads only the entries of its own jobs.
CREATE INDEX jobs_entries_waiting ON river_job (kind, priority, scheduled_at, id) WHERE state = 'available';

-- The size of history, so that counting does not read it.
CREATE TABLE jobs_totals (job text NOT NULL, state text NOT NULL, runs bigint NOT NULL, PRIMARY KEY (job, state)) WITHOUT ROWID;
INSERT INTO jobs_totals SELECT job, state, count(*) FROM jobs_history GROUP BY job, state;
CREATE TRIGGER jobs_history_added AFTER INSERT ON jobs_history BEGIN
    INSERT INTO jobs_totals VALUES (NEW.job, NEW.state, 1) ON CONFLICT DO UPDATE SET runs = runs + 1;
END;
CREATE TRIGGER jobs_history_deleted AFTER DELETE ON jobs_history BEGIN
    UPDATE jobs_totals SET runs = runs - 1 WHERE job = OLD.job AND state = OLD.state;
    DELETE FROM jobs_totals WHERE job = OLD.job AND state = OLD.state AND runs = 0;
END;

-- The SHA-256 of each purged workspace's name. Its jobs are not registered again.
CREATE TABLE jobs_purged (digest text PRIMARY KEY);

-- Run log records from clients that have no log, until a worker writes them.
CREATE TABLE jobs_events (
    id          integer PRIMARY KEY,
    kind        text NOT NULL,
    run         text NOT NULL,
    job         text NOT NULL,
    attempts    integer NOT NULL,
    code        text NOT NULL,
    happened_at bigint NOT NULL
);
