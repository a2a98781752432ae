package server

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestLauncherLines(t *testing.T) {
	// Each line starts with L if it is the launcher's, and with S if it is the service's.
	for command, lines := range map[string][]string{
		"npm start": {
			"L", "L> shop@1.0.0 prestart", "L> true", "L", "L", "L> shop@1.0.0 start", "L> node app.js", "L",
			"S> Ready on port 3000", "SListening", "Lnpm error signal SIGTERM",
		},
		"yarn start":      {"Lyarn run v1.22.22", "L$ node app.js", "SListening", "LDone in 1.20s."},
		"go run .":        {"Lgo: downloading example.com/m v1.0.0", "S", "Spanic: oops", "Lexit status 2"},
		"sh -c ./service": {"LTerminated", "Sexit status 2"},
		"node npm.js":     {"S", "S> Ready", "Snpm warn", "STerminated"},
	} {
		launcher := newLauncherLines(strings.Fields(command))
		for _, line := range lines {
			if launcher.owns(line[1:]) != (line[0] == 'L') {
				t.Errorf("%s: wrong about %q", command, line)
			}
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	for name, test := range map[string]struct {
		text  string
		lines int
		cut   bool
	}{
		"CRLF and no last newline": {"a\r\n\r\nlast", 3, false},
		"a long line":              {"a\n" + strings.Repeat("x", 3*maxLineBytes) + "\nlast\n", 2, true},
		"many lines":               {strings.Repeat("a\n", maxLines+5) + "last\n", maxLines, true},
	} {
		var o output
		o.read("stdout", strings.NewReader(test.text), &launcherLines{}, func() {})
		if len(o.lines) != test.lines || o.cut != test.cut || o.lines[0].Text != "a" || !strings.HasSuffix(o.last(), "\nlast") {
			t.Errorf("%s gives %d lines, and cut is %t", name, len(o.lines), o.cut)
		}
	}
}

func TestATurnAloneHasNoCompany(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		all := turns{single: seed%5 == 0}
		var running atomic.Int32
		var copies sync.WaitGroup
		for range 30 {
			need := need(random.IntN(3))
			copies.Go(func() {
				turn, err := all.take(ctx, need)
				if err != nil {
					t.Errorf("seed %d: %v", seed, err)
					return
				}
				defer turn.end()
				defer running.Add(-1)
				running.Add(1)
				time.Sleep(50 * time.Microsecond)
				if count := running.Load(); count > maxRunning || count > 1 && (need == noCompany || seed%5 == 0) {
					t.Errorf("seed %d: %d copies run", seed, count)
				}
				if need == anyCompany {
					turn.served(false)
				}
			})
		}
		copies.Wait()
	}
}
