package jobs_test

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

// behindPgBouncer puts PgBouncer, in transaction mode with two server connections, in front of the database.
func (w *world) behindPgBouncer() {
	program, err := exec.LookPath("/usr/sbin/pgbouncer") // Debian leaves it off a user's PATH
	if err != nil {
		program = testenv.Program(w, "pgbouncer")
	}
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	w.ok(free.Close())
	address := must(url.Parse(w.database))
	password, _ := address.User.Password()
	settings := fmt.Sprintf("[databases]\n* = host=%s port=%s user=%s password='%s.'\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\n"+
		"unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n",
		address.Hostname(), address.Port(), address.User.Username(), password, free.Addr().(*net.TCPAddr).Port)
	if os.Getuid() == 0 {
		settings += "user = postgres\n" // it refuses to run as root
	}
	file := filepath.Join(w.TempDir(), "pgbouncer.ini")
	w.ok(os.WriteFile(file, []byte(settings), 0o600))
	child := must(proc.Start(exec.Command(program, file), proc.Streams{Stdout: proc.CopyTo(w)}))
	w.Cleanup(func() { _ = child.End(0) })
	address.Host = free.Addr().String()
	w.database = address.String()
	db := w.connect(w.database)
	w.await("PgBouncer answers", func() bool { return db.PingContext(w.ctx) == nil })
}

func TestWorksBehindATransactionPooler(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	admin := w.connect(w.database)
	w.behindPgBouncer()
	var opening sync.WaitGroup
	for range 4 {
		opening.Go(func() {
			client, err := jobs.Open(w.ctx, w.configure(jobs.Config{}, okJob))
			if w.check(err); err == nil {
				w.check(errOf(client.Enqueue(w.ctx, jobs.Request{Job: "ok"})))
				client.Close()
			}
		})
	}
	opening.Wait()

	g := newGate()
	worker := w.start(jobs.Config{}, okJob, jobs.Job{Name: "long", Handler: g.handle})
	operator := w.open(jobs.Config{})
	id := w.enqueue(operator, jobs.Request{Job: "long"})
	receive(w, g.entered)
	w.ok(operator.Cancel(w.ctx, id))
	receive(w, g.interrupted)
	w.pass(0, worker)
	w.equal("counts", must(operator.Counts(w.ctx)), []jobs.Count{{Job: "long", State: jobs.Cancelled, Runs: 1}, {Job: "ok", State: jobs.Completed, Runs: 4}})
	w.equal("server connections", w.column(admin, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'`), []string{"3"})
	pooled := w.connect(withParameter(w.database, "default_query_exec_mode", "exec"))
	for range 2 {
		w.equal("left on a server connection", w.column(pooled, `SELECT name FROM pg_prepared_statements UNION ALL SELECT pg_listening_channels()`), []string{})
	}
	w.refusesParameter("schema")
}

func (w *world) refusesParameter(name string) {
	w.Helper()
	w.refused(errOf(jobs.Open(w.ctx, jobs.Config{Database: withParameter(w.database, name, "x")})), jobs.ErrInvalid, `parameter "`+name+`"`)
}

func TestRefusedURLParameterIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	for _, name := range []string{"schema", "pgbouncer", "statement_timeout", "sslmode", "connect_timeout", "pool_max_conns"} {
		w.refusesParameter(name)
	}
}
