-- Times are Unix milliseconds on the scheduler's clock, and 0 is none.

CREATE TABLE jobs_migrations (version integer PRIMARY KEY);

CREATE TABLE jobs_definitions (
    name          text PRIMARY KEY,
    workspace     text NOT NULL,
    cron          text NOT NULL,
    zone          text NOT NULL,
    input_schema  text NOT NULL,
    allow_overlap boolean NOT NULL,
    paused        boolean NOT NULL DEFAULT false,
    first_seen_at bigint NOT NULL DEFAULT 0,
    last_slot     bigint NOT NULL DEFAULT 0, -- the newest slot that was fired or skipped
    last_slot_run text NOT NULL DEFAULT ''
);

-- Unfinished runs. Starting one changes no indexed column, and finds room on its own page.
CREATE TABLE jobs_runs (
    id              text COLLATE "C" PRIMARY KEY,
    job             text COLLATE "C" NOT NULL,
    workspace       text NOT NULL,
    idempotency_key text NOT NULL,
    state           text COLLATE "C" NOT NULL,
    attempts        integer NOT NULL DEFAULT 0,
    code            text NOT NULL DEFAULT '',
    error           text NOT NULL DEFAULT '',
    created_at      bigint NOT NULL,
    due_at          bigint NOT NULL,
    expires_at      bigint NOT NULL,
    started_at      bigint NOT NULL DEFAULT 0,
    entry           bigint NOT NULL, -- the one River job that may start it; 0 before the hand-off
    announced       boolean NOT NULL, -- jobScheduled has been logged
    lease_until     bigint NOT NULL DEFAULT 0,
    max_attempts    integer NOT NULL DEFAULT 0,
    at_most_once    boolean NOT NULL DEFAULT false,
    input           text NOT NULL
) WITH (fillfactor = 45);
CREATE INDEX jobs_runs_due ON jobs_runs (due_at, id) WHERE entry = 0;

-- Finished runs.
CREATE TABLE jobs_history (
    id              text COLLATE "C" NOT NULL,
    job             text COLLATE "C" NOT NULL,
    workspace       text NOT NULL,
    idempotency_key text NOT NULL,
    state           text COLLATE "C" NOT NULL,
    attempts        integer NOT NULL,
    code            text NOT NULL,
    error           text NOT NULL,
    created_at      bigint NOT NULL,
    due_at          bigint NOT NULL,
    expires_at      bigint NOT NULL,
    started_at      bigint NOT NULL,
    finished_at     bigint NOT NULL,
    input           text NOT NULL
) PARTITION BY RANGE (finished_at);
CREATE INDEX jobs_history_id ON jobs_history (id);
CREATE INDEX jobs_history_job ON jobs_history (job, id, state);
CREATE INDEX jobs_history_trouble ON jobs_history (state, id) WHERE state <> 'completed';
CREATE INDEX jobs_history_workspace ON jobs_history (workspace, id) WHERE workspace <> '';
CREATE INDEX jobs_history_finished ON jobs_history USING brin (finished_at);

CREATE TABLE jobs_keys (
    workspace       text NOT NULL,
    job             text NOT NULL,
    idempotency_key text NOT NULL,
    run             text COLLATE "C" NOT NULL UNIQUE,
    PRIMARY KEY (workspace, job, idempotency_key)
);

-- A job's terminal failures since its last success, and the alerts about them.
CREATE TABLE jobs_failures (
    job           text PRIMARY KEY,
    streak        text NOT NULL, -- tells this row from the job's earlier and later ones
    failures      bigint NOT NULL,
    code          text NOT NULL,
    run           text NOT NULL,
    opened_at     bigint NOT NULL DEFAULT 0,
    next_alert_at bigint NOT NULL DEFAULT 0,
    delivered     integer NOT NULL DEFAULT 0,
    undelivered   integer NOT NULL DEFAULT 0 -- sends since the last delivery
);

CREATE TABLE jobs_spend (
    day       bigint NOT NULL,
    workspace text NOT NULL,
    amount    bigint NOT NULL,
    PRIMARY KEY (day, workspace)
);

CREATE TABLE jobs_heartbeats (name text PRIMARY KEY, beat_at bigint NOT NULL);

-- Every role but the tables' owner sees only the workspace that its jobs.workspace setting names.
ALTER TABLE jobs_definitions ENABLE ROW LEVEL SECURITY;
ALTER TABLE jobs_runs ENABLE ROW LEVEL SECURITY;
ALTER TABLE jobs_history ENABLE ROW LEVEL SECURITY;
ALTER TABLE jobs_keys ENABLE ROW LEVEL SECURITY;
ALTER TABLE jobs_spend ENABLE ROW LEVEL SECURITY;
ALTER TABLE jobs_failures ENABLE ROW LEVEL SECURITY;
CREATE POLICY workspace ON jobs_definitions USING (workspace = coalesce(current_setting('jobs.workspace', true), ''));
CREATE POLICY workspace ON jobs_runs USING (workspace = coalesce(current_setting('jobs.workspace', true), ''));
CREATE POLICY workspace ON jobs_history USING (workspace = coalesce(current_setting('jobs.workspace', true), ''));
CREATE POLICY workspace ON jobs_keys USING (workspace = coalesce(current_setting('jobs.workspace', true), ''));
CREATE POLICY workspace ON jobs_spend USING (workspace = coalesce(current_setting('jobs.workspace', true), ''));
-- A streak counts the runs of every workspace, so it has no policy: only the owner reads it.
