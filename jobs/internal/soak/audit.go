package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rcf/rcf/jobs"
)

const rescueLimit = timeout + time.Minute

// call is a line of the ledger.
type call struct {
	attempt int
	millis  int64
}

// audit compares the database with the receipts, and with what the handlers saw.
func (s *soak) audit(ctx context.Context, receipts []jobs.Receipt) error {
	calls, err := s.readLedger()
	if err != nil {
		return err
	}
	var faults []error
	var rescued int
	var slowest time.Duration
	states := map[jobs.State]int{}
	for _, receipt := range receipts {
		run, err := s.client.Run(ctx, receipt.RunID)
		if err != nil {
			return err
		}
		states[run.State]++
		seen := calls[run.ID]
		if fault := judge(run, seen); fault != "" {
			faults = append(faults, fmt.Errorf("%s (%s, %s %s, calls %v): %s", run.ID, run.Job, run.State, run.Code, seen, fault))
		}
		// Only a lost worker gives this job a second attempt.
		if run.Job == steady && len(seen) > 1 && seen[1].attempt == seen[0].attempt+1 {
			rescued++
			slowest = max(slowest, time.Duration(seen[1].millis-seen[0].millis)*time.Millisecond)
		}
	}
	fmt.Printf("  %v\n  %d cut short and run again, the slowest after %v (limit %v)\n", states, rescued, slowest.Round(time.Second), rescueLimit)
	if rescued == 0 || s.restart != "" && s.restarts == 0 {
		faults = append(faults, errors.New("too little harm was done to prove anything; raise -jobs"))
	}
	if slowest > rescueLimit {
		faults = append(faults, errors.New("a rescue took too long"))
	}
	return errors.Join(faults...)
}

func judge(run jobs.Run, calls []call) (fault string) {
	for i := 1; i < len(calls); i++ {
		if calls[i].attempt <= calls[i-1].attempt {
			return "an attempt was made twice"
		}
	}
	switch {
	case run.Job == charge && len(calls) > 1:
		return "an at-most-once run was repeated"
	case run.State == jobs.Completed && (len(calls) == 0 || calls[len(calls)-1].attempt != run.Attempts):
		return "it completed without its handler"
	case run.State == jobs.Completed && run.Job != doomed,
		run.State == jobs.NeedsVerification && run.Job == charge,
		run.State == jobs.Failed && run.Attempts == attempts && (run.Job == doomed || run.Code == jobs.CodeWorkerLost):
		return ""
	}
	return "it ended wrongly"
}

func (s *soak) readLedger() (map[string][]call, error) {
	ledger, err := os.ReadFile(s.ledger)
	if err != nil {
		return nil, err
	}
	calls := map[string][]call{}
	for line := range strings.Lines(string(ledger)) {
		var id string
		var c call
		if _, err := fmt.Sscan(line, &id, &c.attempt, &c.millis); err != nil {
			return nil, fmt.Errorf("the ledger's line %q: %w", line, err)
		}
		calls[id] = append(calls[id], c)
	}
	return calls, nil
}
