package worker

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/base/proc"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/worker/broker"
	"github.com/rcf/rcf/internal/probes/worker/sandbox"
)

const (
	maxMessageBytes = 16 << 20
	maxNotesBytes   = 4 << 20
	maxDeniedShown  = 5
	// producerQuiet is how long a producer that keeps running, such as a web server, gets to enqueue more.
	producerQuiet = 2 * time.Second
)

// A bench is one scratch broker, and the command that runs against it. One goroutine uses it.
type bench struct {
	*app
	folder   string
	redis    io.Closer
	listener net.Listener
	events   chan event
	closed   chan struct{}
	output   *output

	line  string
	child *sandbox.Child
	// workers are the command's processes that have said that they are ready.
	workers []*process
	runs    map[string]*run
	// lastNews is when one of the runs last moved on.
	lastNews time.Time
}

// A process is a worker that takes orders.
type process struct {
	message
	orders                             net.Conn
	gone, signalled, draining, settled bool
}

// An event is a kit's message, or the end of the connection that brought it.
type event struct {
	message
	conn   net.Conn
	hungUp bool
}

// newBench waits for a turn. The caller must close the bench.
func (a *app) newBench() (*bench, error) {
	select {
	case a.turns <- struct{}{}:
	case <-a.ctx.Done():
		return nil, a.ctx.Err()
	}
	b := &bench{
		app: a, folder: a.path(strconv.Itoa(int(a.benches.Add(1)))),
		events: make(chan event), closed: make(chan struct{}), runs: map[string]*run{},
	}
	b.output = newOutput(b.file("logs"))
	err := os.MkdirAll(b.file("logs"), 0o700)
	if err == nil {
		b.listener, err = net.Listen("unix", b.file("rcf"))
	}
	if err != nil {
		<-a.turns
		return nil, err
	}
	go b.accept()
	return b, nil
}

func (b *bench) file(name string) string { return filepath.Join(b.folder, name) }

func (b *bench) close() {
	b.end(0)
	close(b.closed)
	b.listener.Close()
	if b.redis != nil {
		b.redis.Close()
	}
	<-b.turns
}

func (b *bench) accept() {
	for {
		conn, err := b.listener.Accept()
		if err != nil {
			return
		}
		go b.read(conn)
	}
}

func (b *bench) read(conn net.Conn) {
	defer conn.Close()
	e := event{conn: conn}
	lines := bufio.NewReader(io.LimitReader(conn, maxMessageBytes))
	line, err := lines.ReadBytes('\n')
	if err != nil {
		return
	}
	if err := json.Unmarshal(line, &e.message, jsontext.AllowInvalidUTF8(true)); err != nil {
		e.message = message{Kind: "invalid", Text: err.Error()}
	}
	for _, e.hungUp = range []bool{false, true} {
		select {
		case b.events <- e:
		case <-b.closed:
			return
		}
		_, _ = io.Copy(io.Discard, lines) // it returns when the kit hangs up
	}
}

// send ignores a failure, because the end of the connection comes as an event.
func send(conn net.Conn, o order) {
	_ = conn.SetWriteDeadline(time.Now().Add(patience))
	_, _ = conn.Write(append(jsondoc.Compact(o), '\n'))
}

func (b *bench) startBroker() error {
	if b.redis != nil {
		return nil
	}
	redis, err := broker.Start(b.ctx, b.file("redis"), b.Broker)
	switch {
	case errors.Is(err, broker.ErrNoServer):
		return &engine.Stop{Check: "there is no scratch broker", Seen: err.Error(), Fix: "install Redis (apt install redis-server, or brew install redis), or set " +
			BrokerVariable + " to the URL of an empty one (docker run --rm -p 6390:6379 redis, then redis://127.0.0.1:6390)"}
	case err != nil:
		return cmp.Or[error](b.ctx.Err(), &engine.Stop{Check: "there is no scratch broker", Seen: err.Error()})
	}
	b.redis = redis
	return nil
}

// launch starts a shell command with the kit.
func (b *bench) launch(plan sandbox.Plan, dir string, mode launchMode) (err error) {
	settings := kitSettings{
		Kit: b.kit.Folder(b.path("kit")), Root: b.root, Socket: b.file("rcf"), Broker: b.file("redis"), Notes: b.file("notes"),
		Logs: b.file("logs"), Temp: b.path("t"), Inject: b.injection(), HostZone: hostZone, Isolated: b.network.NotIsolated == nil,
		Allow: b.network.Allowed, Commands: b.Commands, Jobs: b.Jobs, launchMode: mode,
	}
	if err := errors.Join(os.WriteFile(b.file("kit.json"), jsondoc.Compact(settings), 0o600), os.WriteFile(settings.Notes, nil, 0o600)); err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", plan.Line)
	cmd.Dir, cmd.Env = cmp.Or(dir, b.dir()), append(b.environment(plan.NeedsShims), "RCF_KIT="+b.file("kit.json"))
	child, err := b.network.Start(cmd, b.folder, proc.Streams{Stdout: b.output.read})
	if err == nil {
		b.child, b.workers = child, nil
	}
	return err
}

// start runs a worker, and waits until it is ready for the jobs that are expected of it.
func (b *bench) start(c *command, mode launchMode, expected []job) error {
	b.line = c.line
	if err := b.startBroker(); err != nil {
		return err
	}
	if err := b.launch(c.plan, "", mode); err != nil {
		return err
	}
	isReady := func() bool {
		return len(b.workers) > 0 && !slices.ContainsFunc(expected, func(j job) bool { return b.workerOf(j.Name) == nil })
	}
	ready, err := b.await(b.startTimeout(), func() bool { return isReady() || b.hasExited() })
	switch {
	case err != nil || isReady():
		return err
	case ready && b.child.Exit().Err() != nil:
		return b.failure("the worker did not start", "it ended with "+b.child.Exit().Error(), "fix what its output shows; variables that it needs go in worker.env")
	case ready:
		return b.failure("the worker did not start", "it ended before it took a job", b.kit.Advice["start"])
	}
	return b.failure("the worker did not start", fmt.Sprintf("the kit saw no %s worker within %s", b.kit.Name, b.startTimeout()),
		b.kit.Advice["start"]+"; if it is only slow, raise worker.startTimeoutMs")
}

func (b *bench) hasExited() bool {
	select {
	case <-b.child.Exited():
		return true
	default:
		return false
	}
}

// end ends the command, and all that it started.
func (b *bench) end(grace time.Duration) {
	if b.child != nil {
		_ = b.child.End(grace) // how it ends is not judged here
		b.child.Close()
		b.output.readLogs()
	}
}

// await handles events until done, and reports false if the limit passes first.
func (b *bench) await(limit time.Duration, done func() bool) (bool, error) {
	deadline := time.After(limit)
	exited := b.child.Exited()
	for !done() {
		select {
		case e := <-b.events:
			if err := b.handle(e); err != nil {
				return false, err
			}
		case <-exited:
			exited = nil
		case <-b.output.marked:
		case <-deadline:
			return false, nil
		case <-b.ctx.Done():
			return false, b.ctx.Err()
		}
	}
	return true, nil
}

func (b *bench) workerOf(name string) *process {
	for _, w := range b.workers {
		if slices.ContainsFunc(w.Jobs, func(j job) bool { return j.Name == name && j.Untaken == "" }) {
			return w
		}
	}
	return nil
}

func (b *bench) notes(kind string) (found []message) {
	file, err := os.Open(b.file("notes"))
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxNotesBytes)) // what was read is enough
	for line := range bytes.Lines(text) {
		var note message
		if json.Unmarshal(line, &note, jsontext.AllowInvalidUTF8(true)) == nil && note.Kind == kind {
			found = append(found, note)
		}
	}
	return found
}

// denied lists the connections and programs that the kit refused.
func (b *bench) denied() string {
	var all []string
	for _, note := range b.notes("denied") {
		if !slices.Contains(all, note.Text) && len(all) < maxDeniedShown {
			all = append(all, note.Text)
		}
	}
	return strings.Join(all, ", ")
}

// failure ends the command, and describes what went wrong with its last output.
func (b *bench) failure(check, seen, fix string) error {
	b.end(0)
	if refusals := b.notes("refused"); len(refusals) > 0 {
		seen, fix = "the kit stopped it: "+refusals[0].Text, ""
	} else if denied := b.denied(); denied != "" {
		seen += "; rcf denied it " + denied
		fix = strings.TrimSuffix("if it needs a test database, add that address, and never a queue's, to worker.allow in rcf/probes.json; otherwise "+fix, "; otherwise ")
	}
	return &engine.Stop{Check: check, Seen: b.line + ": " + seen, Fix: fix, Stderr: b.output.tail.String()}
}

// checkLaunch makes sure that a launcher loads the kit. Its own #! line may have a flag that drops it.
func (a *app) checkLaunch(launch sandbox.Launch, withShims bool, refusal *engine.Stop) error {
	b, err := a.newBench()
	if err != nil {
		return err
	}
	defer b.close()
	if err := b.launch(sandbox.Plan{Line: shellquote.Join(launch.Args...), NeedsShims: withShims}, launch.Dir, launchMode{LoadOnly: true}); err != nil {
		return err
	}
	exited, err := b.await(a.startTimeout(), b.hasExited)
	if err != nil || len(b.notes("loaded")) > 0 {
		return err
	}
	b.end(0)
	const notFound = 127
	switch code := b.child.Exit().Code; {
	case exited && code == notFound:
		refusal.Seen = launch.Args[0] + " was not found"
		refusal.Fix = "install the app's packages and put the program on PATH, or give its path in worker.commands"
	case code != 0 && a.network.NotIsolated == nil:
		return nil // starting the worker is safe, and will show what is wrong
	default:
		refusal.Seen = shellquote.Join(launch.Args...) + " does not load the kit from " + a.kit.Runtime.Variable
		refusal.Fix = "run it with an interpreter that reads that variable; its #! line may have a flag that turns it off"
	}
	refusal.Stderr = b.output.tail.String()
	return refusal
}

// produce runs a command that enqueues jobs, and keeps their options as if the user had written them.
func (a *app) produce(line string) error {
	plan, err := a.vet(line)
	if err != nil {
		return err
	}
	b, err := a.newBench()
	if err != nil {
		return err
	}
	defer b.close()
	b.line = line
	if err := b.startBroker(); err != nil {
		return err
	}
	if err := b.launch(plan, "", launchMode{Producer: true, Slots: 1}); err != nil {
		return err
	}
	count := func() int { return len(b.notes("job")) + len(b.notes("schedule")) }
	for before, began := 0, time.Now(); time.Since(began) < a.startTimeout(); before = count() {
		if exited, err := b.await(producerQuiet, b.hasExited); err != nil {
			return err
		} else if exited || before > 0 && count() == before {
			break
		}
	}
	if b.hasExited() && b.child.Exit().Err() != nil {
		return b.failure("a producer failed", "it ended with "+b.child.Exit().Error(), "")
	} else if count() == 0 {
		return b.failure("a producer failed", "it enqueued no job", "name a command that enqueues each job once, as the app does")
	}
	if a.Jobs == nil {
		a.Jobs = map[string]JobSettings{}
	}
	for _, note := range b.notes("job") {
		if known := a.Jobs[note.Name]; known.Options == nil {
			a.Jobs[note.Name] = JobSettings{Sample: known.Sample, Options: note.Options}
		}
	}
	for _, note := range b.notes("schedule") {
		a.produced = append(a.produced, note.Schedules...)
	}
	return nil
}
