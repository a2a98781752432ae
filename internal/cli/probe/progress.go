package probe

import (
	"fmt"
	"sync"
	"time"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes/result"
)

// A probeProgress prints a line for each probe. On a terminal it does so as they
// finish, above a line that counts them. Otherwise it prints them in order.
type probeProgress struct {
	env     *ui.Env
	run     *probeRun
	live    bool
	began   time.Time
	stopped chan struct{}

	mu      sync.Mutex
	done    []*result.Report
	printed int
}

const clearLine = "\r\x1b[K"

func showProgress(env *ui.Env, run *probeRun) *probeProgress {
	p := &probeProgress{
		env: env, run: run, live: env.Stdout.IsTerminal && !env.JSON && !run.options.quiet, began: time.Now(),
		stopped: make(chan struct{}), done: make([]*result.Report, len(run.Probes)),
	}
	if p.live {
		go p.tick()
	}
	return p
}

func (p *probeProgress) tick() {
	for ticks := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-p.stopped:
			return
		case <-ticks:
			p.drawCount()
		}
	}
}

func (p *probeProgress) drawCount() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live {
		fmt.Fprintf(p.env.Stdout, "%sprobing: %d of %d done, %s", clearLine, p.printed, len(p.done), inSeconds(time.Since(p.began)))
	}
}

func (p *probeProgress) finished(index int, report *result.Report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live {
		fmt.Fprint(p.env.Stdout, clearLine)
		p.print(report)
		return
	}
	for p.done[index] = report; p.printed < len(p.done) && p.done[p.printed] != nil; {
		p.print(p.done[p.printed])
	}
}

func (p *probeProgress) print(report *result.Report) {
	if p.printed++; p.env.JSON || p.run.options.quiet {
		return
	}
	took := inSeconds(time.Duration(report.Extra.DurationMs) * time.Millisecond)
	p.env.Stdout.Markedf(colourOfVerdict(report.Verdict), string(report.Verdict), "%s (%s)", report.ID(), took)
}

func (p *probeProgress) stop() {
	close(p.stopped)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live {
		p.live = false
		fmt.Fprint(p.env.Stdout, clearLine)
	}
}

func inSeconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

func colourOfVerdict(verdict result.Verdict) ui.Colour {
	return map[result.Verdict]ui.Colour{result.Pass: ui.Green, result.Warn: ui.Yellow, result.Fail: ui.Red, result.Unjudged: ui.Yellow}[verdict]
}
