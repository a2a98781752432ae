package jobs_test

import (
	"database/sql"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

// onPostgres runs a test as a role that owns the database and is no superuser.
func onPostgres(t *testing.T, test func(w *world, admin *sql.DB)) {
	t.Parallel()
	w := newWorld(t, true)
	admin := w.connect(w.database)
	owner, location := w.newRole(admin)
	must(admin.ExecContext(w.ctx, `GRANT CREATE ON DATABASE `+must(url.Parse(location)).Path[1:]+` TO `+owner))
	w.database = location
	test(w, admin)
}

func (w *world) connect(location string) *sql.DB {
	db := must(sql.Open("pgx", location))
	db.SetMaxOpenConns(1)
	w.Cleanup(func() { db.Close() })
	return db
}

func (w *world) newRole(admin *sql.DB) (name, location string) {
	name = uniqueName("role")
	must(admin.ExecContext(w.ctx, `CREATE ROLE `+name+` LOGIN NOSUPERUSER NOBYPASSRLS PASSWORD 'hunter2'`))
	w.Cleanup(func() {
		_, err := admin.Exec(`DROP OWNED BY ` + name + ` CASCADE; DROP ROLE ` + name)
		w.ok(err)
	})
	address := must(url.Parse(w.database))
	address.User = url.UserPassword(name, "hunter2")
	return name, address.String()
}

func withParameter(location, name, value string) string {
	address := must(url.Parse(location))
	query := address.Query()
	query.Set(name, value)
	address.RawQuery = query.Encode()
	return address.String()
}

func (w *world) column(db *sql.DB, query string) (values []string) {
	w.Helper()
	rows, err := db.QueryContext(w.ctx, query)
	w.ok(err)
	defer rows.Close()
	for rows.Next() {
		var value string
		w.ok(rows.Scan(&value))
		values = append(values, value)
	}
	w.ok(rows.Err())
	return values
}

func TestHistoryIsPartitionedByMonth(t *testing.T) {
	onPostgres(t, func(w *world, admin *sql.DB) {
		months := func() []string {
			return w.column(admin, `SELECT replace(relname, 'jobs_history_', '') FROM pg_inherits JOIN pg_class ON oid = inhrelid
				WHERE inhparent = 'rcf_jobs.jobs_history'::regclass ORDER BY 1`)
		}
		client := w.start(jobs.Config{Recovery: &jobs.Recovery{}}, okJob)
		w.perform(client, "ok")
		w.equal("two months ahead", months(), []string{"2026_03", "2026_04", "2026_05"})
		w.equal("the default partition", w.column(admin, `SELECT partdefid FROM pg_partitioned_table`), []string{"0"})

		w.pass(30*day, client)
		w.perform(client, "ok")
		w.equal("a month on", months(), []string{"2026_03", "2026_04", "2026_05", "2026_06"})
		w.equal("where runs lie", w.column(admin, `SELECT tableoid::regclass FROM rcf_jobs.jobs_history ORDER BY id`),
			[]string{"rcf_jobs.jobs_history_2026_03", "rcf_jobs.jobs_history_2026_04"})

		w.clock.Set(time.Date(2027, 5, 1, 0, 0, 0, 0, time.UTC))
		w.perform(client, "ok")
		// A drop gives way to a lock that is held for long, and the next pass tries again.
		w.await("the oldest month is dropped", func() bool { must(client.Reconcile(w.ctx)); return months()[0] != "2026_03" })
		w.equal("after a long gap", months(), []string{"2026_04", "2026_05", "2026_06", "2027_05", "2027_06", "2027_07"})

		w.tamper(client, `DROP TABLE jobs_history_2027_05`)
		w.equal("after losing this month's", w.outcome(client, w.perform(client, "ok")), "completed 1")
	})
}

func TestRowLevelSecurityScopesAReader(t *testing.T) {
	onPostgres(t, func(w *world, admin *sql.DB) {
		client := w.start(jobs.Config{}, tenantJobs("", "acme", "zenith")...)
		for _, workspace := range []string{"", "acme", "zenith"} {
			w.populate(client, workspace)
		}
		role, location := w.newRole(admin)
		w.tamper(client, `GRANT USAGE ON SCHEMA rcf_jobs TO `+role+`; GRANT SELECT ON ALL TABLES IN SCHEMA rcf_jobs TO `+role)
		reader := w.connect(location)
		sees := func(want ...string) {
			w.Helper()
			for _, table := range append(workspaceTables, "jobs_history_2026_03") {
				w.equal(table, w.column(reader, `SELECT DISTINCT workspace FROM rcf_jobs.`+table), want)
			}
			w.equal("failure streaks", w.column(reader, `SELECT job FROM rcf_jobs.jobs_failures`), []string{})
		}
		sees("")
		must(reader.ExecContext(w.ctx, `SET jobs.workspace = 'acme'`))
		sees("acme")
		must(reader.ExecContext(w.ctx, `SET jobs.workspace = 'nobody'`))
		sees()
		must(reader.ExecContext(w.ctx, `RESET jobs.workspace`))
		sees("")

		w.database = withParameter(location, "jobs.workspace", "acme")
		scoped := w.open(jobs.Config{})
		w.equal("through the library", len(must(scoped.Runs(w.ctx, jobs.Filter{AllWorkspaces: true}))), 2)
		w.refused(scoped.Start(w.ctx), jobs.ErrInvalid, "owns the tables")
	})
}

func TestScratchSchemaLeavesRealJobsAlone(t *testing.T) {
	onPostgres(t, func(w *world, admin *sql.DB) {
		job := okJob
		production := w.open(jobs.Config{}, job)
		id := w.enqueue(production, jobs.Request{Job: "ok"})
		scratch := w.start(jobs.Config{Schema: "scratch"}, job)
		w.perform(scratch, "ok")
		w.equal("scratch runs", len(must(scratch.Runs(w.ctx, jobs.Filter{}))), 1)
		w.ok(scratch.Close())

		w.ok(jobs.DropSchema(w.ctx, w.database, "scratch"))
		w.ok(jobs.DropSchema(w.ctx, w.database, "scratch"))
		for _, schema := range []string{"", "rcf_jobs", "public", `x"; DROP SCHEMA rcf_jobs`} {
			w.refused(jobs.DropSchema(w.ctx, w.database, schema), jobs.ErrInvalid)
		}
		w.equal("schemas", w.column(admin, `SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg|information)_' ORDER BY 1`), []string{"public", "rcf_jobs"})
		w.equal("the real run", w.outcome(production, id), "queued 0")
	})
}

func TestWorkerSurvivesLostConnections(t *testing.T) {
	onPostgres(t, func(w *world, admin *sql.DB) {
		g := newGate()
		client := w.start(jobs.Config{}, jobs.Job{Name: "long", Handler: g.handle})
		id := w.enqueue(client, jobs.Request{Job: "long"})
		receive(w, g.entered)
		address := must(url.Parse(w.database))
		role := address.User.Username()
		must(admin.ExecContext(w.ctx, `ALTER ROLE `+role+` NOLOGIN`))
		must(admin.ExecContext(w.ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = $1`, role))
		close(g.release)
		w.await("the refusal is logged", func() bool { return strings.Contains(w.logged(), "refused the URL's user") })
		_, err := jobs.Open(w.ctx, w.configure(jobs.Config{}))
		must(admin.ExecContext(w.ctx, `ALTER ROLE `+role+` LOGIN`))
		w.await("the outcome is stored", func() bool { return slices.Contains(w.story(id), "jobCompleted 1") })

		for _, part := range []string{"hunter2", role, address.Hostname(), address.Path[1:]} {
			w.equal("the log or the error holds "+part, strings.Contains(w.logged()+err.Error(), part), false)
		}
	})
}

// A queue's statistics are nearly always those of an idle moment.
func TestBurstReadsOnlyItsOwnRows(t *testing.T) {
	testenv.Slow(t)
	for _, vacuum := range []string{`SELECT`, `VACUUM ANALYZE`, `VACUUM (ANALYZE, TRUNCATE false)`} {
		t.Run(vacuum, func(t *testing.T) {
			onPostgres(t, func(w *world, admin *sql.DB) {
				const burst = 1500
				client := w.start(jobs.Config{}, okJob)
				w.perform(client, "ok")
				must(admin.ExecContext(w.ctx, vacuum))
				w.perform(client, "ok")
				requests := make([]jobs.Request, burst)
				for i := range requests {
					requests[i] = jobs.Request{Job: "ok", Key: fmt.Sprint(i)}
				}
				must(client.EnqueueMany(w.ctx, requests))
				w.await("all have run", func() bool { return len(w.jobsWith(jobs.JobCompleted)) == burst+2 })
				w.ok(client.Close())

				const tables = ` FROM pg_stat_user_tables WHERE relname IN ('jobs_runs', 'river_job', 'jobs_keys')`
				w.await("the counters are in", func() bool { return w.column(admin, `SELECT sum(n_tup_del)`+tables)[0] == fmt.Sprint(2*(burst+2)) })
				w.equal("tables that were read over and over",
					w.column(admin, fmt.Sprint(`SELECT relname || ' ' || seq_tup_read || ' ' || idx_tup_fetch`, tables, ` AND seq_tup_read + idx_tup_fetch > `, 20*burst)), []string{})
				// A search by id reads all of this index, and the counters above do not show that.
				w.equal("few searches of River's own index",
					w.column(admin, `SELECT idx_scan < 50 FROM pg_stat_user_indexes WHERE indexrelname = 'river_job_prioritized_fetching_index'`), []string{"true"})
			})
		})
	}
}

func TestStatusReadsLittleOfHistory(t *testing.T) {
	onPostgres(t, func(w *world, admin *sql.DB) {
		const history = 5000
		client := w.start(jobs.Config{}, okJob, jobs.Job{Name: "quiet", Handler: succeed})
		w.ok(client.Stop(w.ctx))
		w.tamper(client, fmt.Sprintf(`INSERT INTO jobs_history SELECT lpad(n::text, 36, '0'), 'ok', '', '', 'completed', 1, '', '', 1, 1, 0, 1, %d, '{}' FROM generate_series(1, %d) AS n;
			ANALYZE jobs_history`, monday.UnixMilli(), history))
		must(client.Jobs(w.ctx))
		w.equal("counts", must(client.Counts(w.ctx)), []jobs.Count{{Job: "ok", State: jobs.Completed, Runs: history}})
		w.ok(client.Close())
		// A connection reports its counters as it closes.
		w.await("the client has gone", func() bool {
			return w.column(admin, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'`)[0] == "1"
		})
		w.equal("rows read", w.column(admin, `SELECT sum(seq_tup_read + idx_tup_fetch) < 100 FROM pg_stat_user_tables WHERE relname LIKE 'jobs_history%'`), []string{"true"})
	})
}
