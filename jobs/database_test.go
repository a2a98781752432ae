package jobs_test

import (
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

func TestWorkersMigrateAtOnce(t *testing.T) {
	onBoth(t, func(w *world) {
		clients := make([]*jobs.Client, 6)
		var opening sync.WaitGroup
		for i := range clients {
			opening.Go(func() {
				var err error
				if clients[i], err = jobs.Open(w.ctx, w.configure(jobs.Config{}, okJob)); err == nil {
					w.Cleanup(func() { clients[i].Close() })
					err = clients[i].Start(w.ctx)
				}
				w.check(err)
			})
		}
		opening.Wait()
		w.equal("failed", w.Failed(), false)
		w.equal("outcome", w.outcome(clients[0], w.perform(clients[5], "ok")), "completed 1")
	})
}

func TestNewerDatabaseIsRefusedUntouched(t *testing.T) {
	for name, migration := range map[string]string{
		"ours":  `INSERT INTO jobs_migrations VALUES (999)`,
		"river": `INSERT INTO river_migration (line, version) VALUES ('main', 999)`,
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(w *world) {
				client := w.open(jobs.Config{})
				w.tamper(client, migration)
				w.ok(client.Close())
				snapshot := func() any { return testenv.ReadTree(w, filepath.Dir(w.database)) }
				if w.postgres {
					// From here on, any write fails with another error.
					snapshot = func() any { return nil }
					w.database = withParameter(w.database, "default_transaction_read_only", "on")
				}
				before := snapshot()
				w.refused(errOf(jobs.Open(w.ctx, w.configure(jobs.Config{}))), jobs.ErrNewerSchema, "999", "upgrade")
				w.equal("files", snapshot(), before)
			})
		})
	}
}

func TestUnusableDatabasesAreRefusedWithoutQuotingThem(t *testing.T) {
	t.Chdir(t.TempDir())
	w := newWorld(t, false)
	for _, w.database = range []string{
		"", ":memory:", "mysql://ada:hunter2@db/app", "postgres://ada:hunter2@db:port/app", "host=db password=hunter2", "postgres:/ada:hunter2@db/app",
	} {
		_, err := jobs.Open(w.ctx, w.configure(jobs.Config{}))
		w.refused(err, jobs.ErrInvalid)
		w.equal(err.Error(), strings.Contains(err.Error(), "hunter2"), false)
	}
	w.equal("files made", len(must(os.ReadDir("."))), 0)

	w.database = "notes.txt"
	notes := strings.Repeat("not a database\n", 100)
	w.ok(os.WriteFile(w.database, []byte(notes), 0o600))
	_, err := jobs.Open(w.ctx, w.configure(jobs.Config{}))
	w.equal("the refusal names the file", err != nil && strings.HasPrefix(err.Error(), "notes.txt: file is not a database"), true)
	w.equal("the file", string(must(os.ReadFile(w.database))), notes)
}

// The file was written by the first release, and must never be made again.
func TestFirstFormatOpensWhole(t *testing.T) {
	t.Parallel()
	w := newWorld(t, false)
	w.database = filepath.Join(t.TempDir(), "queue.db")
	w.ok(os.WriteFile(w.database, must(os.ReadFile("testdata/format-1.db")), 0o600))
	client := w.open(jobs.Config{}, tenantJobs("acme")...)
	w.equal("rows", w.rowsOf(client, "acme"), []int{1, 2, 1, 2, 1})
	w.equal("status", must(client.Jobs(w.ctx))[0].FirstSeenAt, monday)
	w.equal("a known key", must(client.Enqueue(w.ctx, jobs.Request{Job: "report:acme", Key: "finished"})).Duplicate, true)
	w.equal("runs that lost their entries", must(client.Reconcile(w.ctx)), jobs.Reconciled{})
	w.ok(client.Start(w.ctx))
	w.pass(100*day, client)
	w.equal("with the queued run, the one-shot and a slot", must(client.Counts(w.ctx)), []jobs.Count{{Job: "report:acme", State: jobs.Failed, Runs: 4}})
}

// The file is pg_dump's copy of a schema that the first release wrote, and must never be made again.
func TestFirstPostgresFormatOpensWhole(t *testing.T) {
	onPostgres(t, func(w *world, admin *sql.DB) {
		reader, readerURL := w.newRole(admin)
		owner := w.connect(w.database)
		must(owner.ExecContext(w.ctx, string(must(os.ReadFile("testdata/format-1.sql")))))
		must(owner.ExecContext(w.ctx, `GRANT USAGE ON SCHEMA rcf_jobs TO `+reader+`; GRANT SELECT ON ALL TABLES IN SCHEMA rcf_jobs TO `+reader))
		rows := func() (all []string) {
			for _, table := range append(workspaceTables, "jobs_failures") {
				all = append(all, w.column(owner, `SELECT row::text FROM rcf_jobs.`+table+` AS row ORDER BY 1`)...)
			}
			return all
		}
		before := rows()
		w.clock.Set(time.UnixMilli(1798568640000))
		client := w.open(jobs.Config{}, jobs.Job{Name: "mail", Handler: succeed}, jobs.Job{Name: "report", Workspace: "acme", Cron: "@daily", Handler: succeed})
		w.equal("rows", rows(), before)
		w.equal("a known key", must(client.Enqueue(w.ctx, jobs.Request{Job: "report", Key: "finished"})).Duplicate, true)
		w.equal("spent", must(client.Spent(w.ctx)), map[string]int64{"acme": 10})
		w.equal("runs that lost their entries", must(client.Reconcile(w.ctx)), jobs.Reconciled{})
		w.ok(client.Start(w.ctx))
		w.pass(3*day, client)
		w.equal("with the queued run and the one-shot, but no slot of the paused job", must(client.Counts(w.ctx)), []jobs.Count{
			{Job: "charge", State: jobs.NeedsVerification, Runs: 1},
			{Job: "mail", State: jobs.Completed, Runs: 2}, {Job: "mail", State: jobs.Failed, Runs: 1},
			{Job: "report", State: jobs.Completed, Runs: 2},
		})

		w.database = withParameter(readerURL, "jobs.workspace", "acme")
		scoped := w.open(jobs.Config{}, jobs.Job{Name: "new", Workspace: "acme"})
		w.equal("a reader's counts", must(scoped.Counts(w.ctx)), []jobs.Count{{Job: "report", State: jobs.Completed, Runs: 2}})
		w.equal("a reader's jobs", len(must(scoped.Jobs(w.ctx))), 1)
	})
}

func BenchmarkOpenStartAndClose(b *testing.B) {
	for b.Loop() {
		client := must(jobs.Open(b.Context(), jobs.Config{Database: filepath.Join(b.TempDir(), "queue.db"), Jobs: []jobs.Job{okJob}}))
		testenv.Must(b, client.Start(b.Context()))
		testenv.Must(b, client.Close())
	}
}

func TestBackupOfALiveQueueWorks(t *testing.T) {
	onBoth(t, func(w *world) {
		client := w.start(jobs.Config{}, okJob)
		backup := filepath.Join(w.TempDir(), "it's a copy.db")
		if w.postgres {
			w.refused(client.Backup(w.ctx, backup), jobs.ErrInvalid, "pg_dump")
			return
		}
		must(client.EnqueueMany(w.ctx, slices.Repeat([]jobs.Request{{Job: "ok"}}, 300)))
		w.await("work is under way", func() bool { return len(w.jobsWith(jobs.JobCompleted)) > 0 })
		w.ok(client.Backup(w.ctx, backup))
		w.refused(client.Backup(w.ctx, backup), fs.ErrExist)
		w.equal("files", len(must(os.ReadDir(filepath.Dir(backup)))), 1)
		w.ok(client.Close())

		w.database = backup
		w.clock.Advance(day)
		restored := w.start(jobs.Config{}, okJob)
		w.pass(0, restored)
		w.equal("counts", must(restored.Counts(w.ctx)), []jobs.Count{{Job: "ok", State: jobs.Completed, Runs: 300}})
	})
}
