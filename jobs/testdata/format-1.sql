SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA rcf_jobs;
COMMENT ON SCHEMA rcf_jobs IS 'made by the rcf jobs library';
CREATE TYPE rcf_jobs.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION rcf_jobs.river_job_state_in_bitmask(bitmask bit, state rcf_jobs.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE rcf_jobs.jobs_definitions (
    name text NOT NULL,
    workspace text NOT NULL,
    cron text NOT NULL,
    zone text NOT NULL,
    input_schema text NOT NULL,
    allow_overlap boolean NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    first_seen_at bigint DEFAULT 0 NOT NULL,
    last_slot bigint DEFAULT 0 NOT NULL,
    last_slot_run text DEFAULT ''::text NOT NULL
);
CREATE TABLE rcf_jobs.jobs_failures (
    job text NOT NULL,
    streak text NOT NULL,
    failures bigint NOT NULL,
    code text NOT NULL,
    run text NOT NULL,
    opened_at bigint DEFAULT 0 NOT NULL,
    next_alert_at bigint DEFAULT 0 NOT NULL,
    delivered integer DEFAULT 0 NOT NULL,
    undelivered integer DEFAULT 0 NOT NULL
);
CREATE TABLE rcf_jobs.jobs_heartbeats (
    name text NOT NULL,
    beat_at bigint NOT NULL
);
CREATE TABLE rcf_jobs.jobs_history (
    id text NOT NULL COLLATE pg_catalog."C",
    job text NOT NULL COLLATE pg_catalog."C",
    workspace text NOT NULL,
    idempotency_key text NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    attempts integer NOT NULL,
    code text NOT NULL,
    error text NOT NULL,
    created_at bigint NOT NULL,
    due_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    started_at bigint NOT NULL,
    finished_at bigint NOT NULL,
    input text NOT NULL
)
PARTITION BY RANGE (finished_at);
CREATE TABLE rcf_jobs.jobs_history_2026_12 (
    id text NOT NULL COLLATE pg_catalog."C",
    job text NOT NULL COLLATE pg_catalog."C",
    workspace text NOT NULL,
    idempotency_key text NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    attempts integer NOT NULL,
    code text NOT NULL,
    error text NOT NULL,
    created_at bigint NOT NULL,
    due_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    started_at bigint NOT NULL,
    finished_at bigint NOT NULL,
    input text NOT NULL
);
CREATE TABLE rcf_jobs.jobs_history_2027_01 (
    id text NOT NULL COLLATE pg_catalog."C",
    job text NOT NULL COLLATE pg_catalog."C",
    workspace text NOT NULL,
    idempotency_key text NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    attempts integer NOT NULL,
    code text NOT NULL,
    error text NOT NULL,
    created_at bigint NOT NULL,
    due_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    started_at bigint NOT NULL,
    finished_at bigint NOT NULL,
    input text NOT NULL
);
CREATE TABLE rcf_jobs.jobs_history_2027_02 (
    id text NOT NULL COLLATE pg_catalog."C",
    job text NOT NULL COLLATE pg_catalog."C",
    workspace text NOT NULL,
    idempotency_key text NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    attempts integer NOT NULL,
    code text NOT NULL,
    error text NOT NULL,
    created_at bigint NOT NULL,
    due_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    started_at bigint NOT NULL,
    finished_at bigint NOT NULL,
    input text NOT NULL
);
CREATE TABLE rcf_jobs.jobs_keys (
    workspace text NOT NULL,
    job text NOT NULL,
    idempotency_key text NOT NULL,
    run text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE rcf_jobs.jobs_migrations (
    version integer NOT NULL
);
CREATE TABLE rcf_jobs.jobs_runs (
    id text NOT NULL COLLATE pg_catalog."C",
    job text NOT NULL COLLATE pg_catalog."C",
    workspace text NOT NULL,
    idempotency_key text NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    attempts integer DEFAULT 0 NOT NULL,
    code text DEFAULT ''::text NOT NULL,
    error text DEFAULT ''::text NOT NULL,
    created_at bigint NOT NULL,
    due_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    started_at bigint DEFAULT 0 NOT NULL,
    entry bigint NOT NULL,
    announced boolean NOT NULL,
    lease_until bigint DEFAULT 0 NOT NULL,
    max_attempts integer DEFAULT 0 NOT NULL,
    at_most_once boolean DEFAULT false NOT NULL,
    input text NOT NULL
)
WITH (fillfactor='45');
CREATE TABLE rcf_jobs.jobs_spend (
    day bigint NOT NULL,
    workspace text NOT NULL,
    amount bigint NOT NULL
);
CREATE TABLE rcf_jobs.river_job (
    id bigint NOT NULL,
    state rcf_jobs.river_job_state DEFAULT 'available'::rcf_jobs.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::rcf_jobs.river_job_state, 'completed'::rcf_jobs.river_job_state, 'discarded'::rcf_jobs.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::rcf_jobs.river_job_state, 'completed'::rcf_jobs.river_job_state, 'discarded'::rcf_jobs.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE rcf_jobs.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE rcf_jobs.river_job_id_seq OWNED BY rcf_jobs.river_job.id;
CREATE UNLOGGED TABLE rcf_jobs.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE rcf_jobs.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE rcf_jobs.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE rcf_jobs.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE rcf_jobs.river_notification_id_seq OWNED BY rcf_jobs.river_notification.id;
CREATE TABLE rcf_jobs.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
ALTER TABLE ONLY rcf_jobs.jobs_history ATTACH PARTITION rcf_jobs.jobs_history_2026_12 FOR VALUES FROM ('1796083200000') TO ('1798761600000');
ALTER TABLE ONLY rcf_jobs.jobs_history ATTACH PARTITION rcf_jobs.jobs_history_2027_01 FOR VALUES FROM ('1798761600000') TO ('1801440000000');
ALTER TABLE ONLY rcf_jobs.jobs_history ATTACH PARTITION rcf_jobs.jobs_history_2027_02 FOR VALUES FROM ('1801440000000') TO ('1803859200000');
ALTER TABLE ONLY rcf_jobs.river_job ALTER COLUMN id SET DEFAULT nextval('rcf_jobs.river_job_id_seq'::regclass);
ALTER TABLE ONLY rcf_jobs.river_notification ALTER COLUMN id SET DEFAULT nextval('rcf_jobs.river_notification_id_seq'::regclass);
INSERT INTO rcf_jobs.jobs_definitions VALUES ('charge', '', '', '', '', false, false, 1798568632670, 0, '');
INSERT INTO rcf_jobs.jobs_definitions VALUES ('mail', '', '', '', '', false, false, 1798568632670, 0, '');
INSERT INTO rcf_jobs.jobs_definitions VALUES ('report', 'acme', '@daily', '', '', false, true, 1798568632670, 1798502400000, '01a2c30b-60ac-73c2-9e5b-2ca8797c6bf8');
INSERT INTO rcf_jobs.jobs_failures VALUES ('mail', '01a2c30b-6198-7ef4-8b8a-ac0034084636', 1, 'handler_error', '01a2c30b-60db-71cc-9b37-e2cb5d29fc47', 0, 0, 0, 0);
INSERT INTO rcf_jobs.jobs_failures VALUES ('charge', '01a2c30b-657a-7a3f-ab1f-6ea8e37b76f4', 1, 'ambiguous', '01a2c30b-6115-7d77-b756-373e7817b6c7', 0, 0, 0, 0);
INSERT INTO rcf_jobs.jobs_heartbeats VALUES ('reconciler', 1798568632664);
INSERT INTO rcf_jobs.jobs_heartbeats VALUES ('dispatcher', 1798568632670);
INSERT INTO rcf_jobs.jobs_history_2026_12 VALUES ('01a2c30b-60db-71cc-9b37-e2cb5d29fc47', 'mail', '', '', 'failed', 1, 'handler_error', 'exit status 1
bounced', 1798568632539, 1798568632539, 0, 1798568632697, 1798568632725, '{"userId":7}');
INSERT INTO rcf_jobs.jobs_history_2026_12 VALUES ('01a2c30b-60ac-73c2-9e5b-2ca8797c6bf8', 'report', 'acme', '', 'completed', 1, '', '', 1798568632491, 1798502400000, 0, 1798568632697, 1798568632731, '{}');
INSERT INTO rcf_jobs.jobs_history_2026_12 VALUES ('01a2c30b-6032-7733-9e0d-762cc36a2f8b', 'report', 'acme', 'finished', 'completed', 1, '', '', 1798568632370, 1798568632370, 0, 1798568632697, 1798568632733, '{}');
INSERT INTO rcf_jobs.jobs_keys VALUES ('acme', 'report', 'finished', '01a2c30b-6032-7733-9e0d-762cc36a2f8b');
INSERT INTO rcf_jobs.jobs_migrations VALUES (1);
INSERT INTO rcf_jobs.jobs_runs VALUES ('01a2c30b-6115-7d77-b756-373e7817b6c7', 'charge', '', '', 'needsVerification', 1, 'ambiguous', 'the attempt ran out of time', 1798568632597, 1798568632597, 0, 1798568632697, 4, true, 1798568653697, 1, true, '{}');
INSERT INTO rcf_jobs.jobs_runs VALUES ('01a2c30b-65e7-7ab0-a436-1e0cc1a1b02b', 'mail', '', '', 'queued', 0, '', '', 1798568633831, 1798568633831, 0, 0, 5, false, 0, 0, false, '"queued"');
INSERT INTO rcf_jobs.jobs_runs VALUES ('01a2c30b-6626-70ee-8f12-1b6a6314e902', 'mail', '', '', 'scheduled', 0, '', '', 1798568633894, 1798741433894, 0, 0, 0, false, 0, 0, false, '"later"');
INSERT INTO rcf_jobs.jobs_spend VALUES (1798502400000, 'acme', 10);
INSERT INTO rcf_jobs.river_job VALUES (5, 'available', 0, 1, NULL, '2026-12-29 18:23:53.841025+00', NULL, '2026-12-29 18:23:53.841025+00', 2, '{"run": "01a2c30b-65e7-7ab0-a436-1e0cc1a1b02b"}', NULL, NULL, 'job:mail', '{}', 'rcf_jobs', '{}', NULL, NULL);
INSERT INTO rcf_jobs.river_migration VALUES ('main', 1, '2026-12-29 18:23:52.25604+00');
INSERT INTO rcf_jobs.river_migration VALUES ('main', 2, '2026-12-29 18:23:52.263872+00');
INSERT INTO rcf_jobs.river_migration VALUES ('main', 3, '2026-12-29 18:23:52.286076+00');
INSERT INTO rcf_jobs.river_migration VALUES ('main', 4, '2026-12-29 18:23:52.287903+00');
INSERT INTO rcf_jobs.river_migration VALUES ('main', 5, '2026-12-29 18:23:52.296818+00');
INSERT INTO rcf_jobs.river_migration VALUES ('main', 6, '2026-12-29 18:23:52.321751+00');
INSERT INTO rcf_jobs.river_migration VALUES ('main', 7, '2026-12-29 18:23:52.32587+00');
INSERT INTO rcf_jobs.river_migration VALUES ('main', 8, '2026-12-29 18:23:52.337401+00');
INSERT INTO rcf_jobs.river_queue VALUES ('rcf_jobs', '2026-12-29 18:23:52.695876+00', '{}', NULL, '2026-12-29 18:23:52.695876+00');
SELECT pg_catalog.setval('rcf_jobs.river_job_id_seq', 5, true);
SELECT pg_catalog.setval('rcf_jobs.river_notification_id_seq', 1, false);
ALTER TABLE ONLY rcf_jobs.jobs_definitions
    ADD CONSTRAINT jobs_definitions_pkey PRIMARY KEY (name);
ALTER TABLE ONLY rcf_jobs.jobs_failures
    ADD CONSTRAINT jobs_failures_pkey PRIMARY KEY (job);
ALTER TABLE ONLY rcf_jobs.jobs_heartbeats
    ADD CONSTRAINT jobs_heartbeats_pkey PRIMARY KEY (name);
ALTER TABLE ONLY rcf_jobs.jobs_keys
    ADD CONSTRAINT jobs_keys_pkey PRIMARY KEY (workspace, job, idempotency_key);
ALTER TABLE ONLY rcf_jobs.jobs_keys
    ADD CONSTRAINT jobs_keys_run_key UNIQUE (run);
ALTER TABLE ONLY rcf_jobs.jobs_migrations
    ADD CONSTRAINT jobs_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY rcf_jobs.jobs_runs
    ADD CONSTRAINT jobs_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rcf_jobs.jobs_spend
    ADD CONSTRAINT jobs_spend_pkey PRIMARY KEY (day, workspace);
ALTER TABLE ONLY rcf_jobs.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rcf_jobs.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY rcf_jobs.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY rcf_jobs.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rcf_jobs.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
CREATE INDEX jobs_history_finished ON ONLY rcf_jobs.jobs_history USING brin (finished_at);
CREATE INDEX jobs_history_2026_12_finished_at_idx ON rcf_jobs.jobs_history_2026_12 USING brin (finished_at);
CREATE INDEX jobs_history_id ON ONLY rcf_jobs.jobs_history USING btree (id);
CREATE INDEX jobs_history_2026_12_id_idx ON rcf_jobs.jobs_history_2026_12 USING btree (id);
CREATE INDEX jobs_history_job ON ONLY rcf_jobs.jobs_history USING btree (job, id, state);
CREATE INDEX jobs_history_2026_12_job_id_state_idx ON rcf_jobs.jobs_history_2026_12 USING btree (job, id, state);
CREATE INDEX jobs_history_trouble ON ONLY rcf_jobs.jobs_history USING btree (state, id) WHERE (state <> 'completed'::text);
CREATE INDEX jobs_history_2026_12_state_id_idx ON rcf_jobs.jobs_history_2026_12 USING btree (state, id) WHERE (state <> 'completed'::text);
CREATE INDEX jobs_history_workspace ON ONLY rcf_jobs.jobs_history USING btree (workspace, id) WHERE (workspace <> ''::text);
CREATE INDEX jobs_history_2026_12_workspace_id_idx ON rcf_jobs.jobs_history_2026_12 USING btree (workspace, id) WHERE (workspace <> ''::text);
CREATE INDEX jobs_history_2027_01_finished_at_idx ON rcf_jobs.jobs_history_2027_01 USING brin (finished_at);
CREATE INDEX jobs_history_2027_01_id_idx ON rcf_jobs.jobs_history_2027_01 USING btree (id);
CREATE INDEX jobs_history_2027_01_job_id_state_idx ON rcf_jobs.jobs_history_2027_01 USING btree (job, id, state);
CREATE INDEX jobs_history_2027_01_state_id_idx ON rcf_jobs.jobs_history_2027_01 USING btree (state, id) WHERE (state <> 'completed'::text);
CREATE INDEX jobs_history_2027_01_workspace_id_idx ON rcf_jobs.jobs_history_2027_01 USING btree (workspace, id) WHERE (workspace <> ''::text);
CREATE INDEX jobs_history_2027_02_finished_at_idx ON rcf_jobs.jobs_history_2027_02 USING brin (finished_at);
CREATE INDEX jobs_history_2027_02_id_idx ON rcf_jobs.jobs_history_2027_02 USING btree (id);
CREATE INDEX jobs_history_2027_02_job_id_state_idx ON rcf_jobs.jobs_history_2027_02 USING btree (job, id, state);
CREATE INDEX jobs_history_2027_02_state_id_idx ON rcf_jobs.jobs_history_2027_02 USING btree (state, id) WHERE (state <> 'completed'::text);
CREATE INDEX jobs_history_2027_02_workspace_id_idx ON rcf_jobs.jobs_history_2027_02 USING btree (workspace, id) WHERE (workspace <> ''::text);
CREATE INDEX jobs_runs_due ON rcf_jobs.jobs_runs USING btree (due_at, id) WHERE (entry = 0);
CREATE INDEX river_job_args_index ON rcf_jobs.river_job USING gin (args);
CREATE INDEX river_job_kind ON rcf_jobs.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON rcf_jobs.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON rcf_jobs.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON rcf_jobs.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON rcf_jobs.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND rcf_jobs.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON rcf_jobs.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON rcf_jobs.river_notification USING btree (topic, id);
ALTER INDEX rcf_jobs.jobs_history_finished ATTACH PARTITION rcf_jobs.jobs_history_2026_12_finished_at_idx;
ALTER INDEX rcf_jobs.jobs_history_id ATTACH PARTITION rcf_jobs.jobs_history_2026_12_id_idx;
ALTER INDEX rcf_jobs.jobs_history_job ATTACH PARTITION rcf_jobs.jobs_history_2026_12_job_id_state_idx;
ALTER INDEX rcf_jobs.jobs_history_trouble ATTACH PARTITION rcf_jobs.jobs_history_2026_12_state_id_idx;
ALTER INDEX rcf_jobs.jobs_history_workspace ATTACH PARTITION rcf_jobs.jobs_history_2026_12_workspace_id_idx;
ALTER INDEX rcf_jobs.jobs_history_finished ATTACH PARTITION rcf_jobs.jobs_history_2027_01_finished_at_idx;
ALTER INDEX rcf_jobs.jobs_history_id ATTACH PARTITION rcf_jobs.jobs_history_2027_01_id_idx;
ALTER INDEX rcf_jobs.jobs_history_job ATTACH PARTITION rcf_jobs.jobs_history_2027_01_job_id_state_idx;
ALTER INDEX rcf_jobs.jobs_history_trouble ATTACH PARTITION rcf_jobs.jobs_history_2027_01_state_id_idx;
ALTER INDEX rcf_jobs.jobs_history_workspace ATTACH PARTITION rcf_jobs.jobs_history_2027_01_workspace_id_idx;
ALTER INDEX rcf_jobs.jobs_history_finished ATTACH PARTITION rcf_jobs.jobs_history_2027_02_finished_at_idx;
ALTER INDEX rcf_jobs.jobs_history_id ATTACH PARTITION rcf_jobs.jobs_history_2027_02_id_idx;
ALTER INDEX rcf_jobs.jobs_history_job ATTACH PARTITION rcf_jobs.jobs_history_2027_02_job_id_state_idx;
ALTER INDEX rcf_jobs.jobs_history_trouble ATTACH PARTITION rcf_jobs.jobs_history_2027_02_state_id_idx;
ALTER INDEX rcf_jobs.jobs_history_workspace ATTACH PARTITION rcf_jobs.jobs_history_2027_02_workspace_id_idx;
ALTER TABLE rcf_jobs.jobs_definitions ENABLE ROW LEVEL SECURITY;
ALTER TABLE rcf_jobs.jobs_failures ENABLE ROW LEVEL SECURITY;
ALTER TABLE rcf_jobs.jobs_history ENABLE ROW LEVEL SECURITY;
ALTER TABLE rcf_jobs.jobs_history_2026_12 ENABLE ROW LEVEL SECURITY;
ALTER TABLE rcf_jobs.jobs_history_2027_01 ENABLE ROW LEVEL SECURITY;
ALTER TABLE rcf_jobs.jobs_history_2027_02 ENABLE ROW LEVEL SECURITY;
ALTER TABLE rcf_jobs.jobs_keys ENABLE ROW LEVEL SECURITY;
ALTER TABLE rcf_jobs.jobs_runs ENABLE ROW LEVEL SECURITY;
ALTER TABLE rcf_jobs.jobs_spend ENABLE ROW LEVEL SECURITY;
CREATE POLICY workspace ON rcf_jobs.jobs_definitions USING ((workspace = COALESCE(current_setting('jobs.workspace'::text, true), ''::text)));
CREATE POLICY workspace ON rcf_jobs.jobs_history USING ((workspace = COALESCE(current_setting('jobs.workspace'::text, true), ''::text)));
CREATE POLICY workspace ON rcf_jobs.jobs_history_2026_12 USING ((workspace = COALESCE(current_setting('jobs.workspace'::text, true), ''::text)));
CREATE POLICY workspace ON rcf_jobs.jobs_history_2027_01 USING ((workspace = COALESCE(current_setting('jobs.workspace'::text, true), ''::text)));
CREATE POLICY workspace ON rcf_jobs.jobs_history_2027_02 USING ((workspace = COALESCE(current_setting('jobs.workspace'::text, true), ''::text)));
CREATE POLICY workspace ON rcf_jobs.jobs_keys USING ((workspace = COALESCE(current_setting('jobs.workspace'::text, true), ''::text)));
CREATE POLICY workspace ON rcf_jobs.jobs_runs USING ((workspace = COALESCE(current_setting('jobs.workspace'::text, true), ''::text)));
CREATE POLICY workspace ON rcf_jobs.jobs_spend USING ((workspace = COALESCE(current_setting('jobs.workspace'::text, true), ''::text)));
