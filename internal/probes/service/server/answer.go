package server

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const portAdvice = `have it listen on 127.0.0.1 or on all addresses, on the port in the variable PORT; or put $PORT in its "command"`

// awaitAnswer waits until a new process answers a request, and sets its address.
func (s *Service) awaitAnswer(ctx context.Context, p *Process, limit time.Duration, portTaken bool) error {
	starting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var (
		unanswered   error
		lost, isWarm bool
	)
	isElsewhere := p.elsewhereCheck()
	Poll(starting, limit, func() bool {
		if p.Exit() != nil || s.spec.StartTimeout == 0 && unanswered == nil && isElsewhere() {
			return true
		}
		if portTaken {
			return false
		}
		address, accepts := acceptingAddress(p.Port)
		if !accepts {
			return false
		}
		// A second look rules out a socket that was passed between the service's processes during the first.
		if lost = p.isPortTaken() && p.isPortTaken(); lost { //nolint:staticcheck // the two calls can differ
			return true
		}
		var err error
		if isWarm, err = s.spec.Greet(starting, address); err != nil {
			if unanswered == nil || starting.Err() == nil {
				unanswered = err
			}
			return false
		}
		p.Address, p.StartTime = address, time.Since(p.Started)
		return true
	})
	switch {
	case p.Address != "":
		if !isWarm {
			s.awaitWarmth(ctx, p)
		}
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case lost || !portTaken && p.Exit() != nil && p.lostItsPort():
		return errPortLost
	}
	return p.diagnose(unanswered)
}

func (s *Service) awaitWarmth(ctx context.Context, p *Process) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	Poll(ctx, patience, func() bool {
		isWarm, err := s.spec.Greet(ctx, p.Address)
		return isWarm || err != nil
	})
}

// elsewhereCheck returns a func that tells whether the process has listened on
// other ports for so long that it is unlikely to open the one that it was given.
func (p *Process) elsewhereCheck() func() bool {
	var since time.Time
	looked := p.Started
	return func() bool {
		if since.IsZero() && time.Since(looked) > time.Second {
			if looked = time.Now(); len(p.otherPorts()) > 0 {
				since = looked
			}
		}
		return !since.IsZero() && time.Since(since) > patience
	}
}

// lostItsPort reports whether a process exited because another program bound its port first.
func (p *Process) lostItsPort() bool {
	complaint := regexp.MustCompile(`(?i)in ?use.*\b` + strconv.Itoa(p.Port) + `\b|\b` + strconv.Itoa(p.Port) + `\b.*in ?use`)
	return p.isPortTaken() || complaint.MatchString(p.output.last())
}

// diagnose says why a process does not answer.
func (p *Process) diagnose(unanswered error) *StartError {
	waited := time.Since(p.Started).Round(100 * time.Millisecond)
	own, _ := listeningPorts(p.child.Processes)
	switch exit := p.Exit(); {
	case exit != nil && exit.Left != nil:
		return &StartError{
			Reason: fmt.Sprintf("the command ended (%v) and left other processes running", exit.Exit),
			Advice: "run the service in the foreground",
		}
	case exit != nil:
		return &StartError{
			Reason: fmt.Sprintf("the service ended (%v) before it answered a request", exit.Exit),
			Advice: `fix what its output reports; variables that it needs go in "env" in rcf/probes.json`,
		}
	case unanswered != nil:
		return &StartError{
			Reason: fmt.Sprintf("the service opened its port but did not answer in %s: %v", waited, unanswered),
			Advice: `have it serve plain HTTP/1.1 there; if it needs longer to start, raise "startTimeoutMs" in rcf/probes.json`,
		}
	case slices.Contains(own, p.Port):
		return &StartError{Reason: "the service listens on its port, but not on a loopback address", Advice: portAdvice}
	case own != nil:
		return &StartError{Reason: fmt.Sprintf("the service listens on port %d, not on the one that it was given", cmp.Or(own...)), Advice: portAdvice}
	}
	return &StartError{
		Reason: fmt.Sprintf("the service did not listen on its port in %s", waited),
		Advice: portAdvice + `; if it needs longer to start, raise "startTimeoutMs" in rcf/probes.json`,
	}
}
