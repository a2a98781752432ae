// Soak works 10,000 jobs while it kills worker processes at random and crashes PostgreSQL once,
// and then checks that no run was lost. scripts/soak-jobs runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/rcf/rcf/jobs"
)

const patience = 15 * time.Minute

var (
	total = flag.Int("jobs", 10_000, "jobs for each database")
	only  = flag.String("only", "", "sqlite or postgres")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if flag.Arg(0) == workVerb {
		log.Fatal(work(flag.Arg(1), flag.Arg(2)))
	}
	if err := soakAll(); err != nil {
		log.Fatal(err)
	}
}

func soakAll() error {
	dir, err := os.MkdirTemp("", "soak-jobs")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, s := range []soak{
		{name: "sqlite", database: filepath.Join(dir, "queue.db"), workers: make([]*exec.Cmd, 1)},
		{name: "postgres", database: os.Getenv("RCF_TEST_POSTGRES_URL"), workers: make([]*exec.Cmd, 3), restart: os.Getenv("RCF_TEST_POSTGRES_RESTART")},
	} {
		if *only != "" && *only != s.name {
			continue
		}
		s.ledger = filepath.Join(dir, s.name+".ledger")
		if err := s.run(); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

type soak struct {
	name, database string
	ledger         string // the file in which handlers note each call
	restart        string // the program that crashes the database, if any
	workers        []*exec.Cmd
	client         *jobs.Client

	kills, restarts int
}

func (s *soak) run() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	began := time.Now()
	if s.client, err = jobs.Open(ctx, configure(s.database, nil)); err != nil {
		return err
	}
	defer s.client.Close()
	mix := slices.Concat(slices.Repeat([]string{steady}, 14), slices.Repeat([]string{flaky}, 3), []string{doomed, charge, charge})
	requests := make([]jobs.Request, *total)
	for i := range requests {
		requests[i].Job = mix[i%len(mix)]
	}
	receipts, err := s.client.EnqueueMany(ctx, requests)
	if err != nil {
		return err
	}
	defer func() {
		for i := range s.workers {
			s.kill(i)
		}
	}()
	for i := range s.workers {
		err = errors.Join(err, s.spawn(i))
	}
	if err = errors.Join(err, s.disrupt(ctx)); err != nil {
		return err
	}
	fmt.Printf("%s: %d jobs, %d workers, %d kills, %d database crashes, %v\n",
		s.name, *total, len(s.workers), s.kills, s.restarts, time.Since(began).Round(time.Second))
	return s.audit(ctx, receipts)
}

// disrupt kills workers and crashes the database until all runs have ended.
func (s *soak) disrupt(ctx context.Context) error {
	for ctx.Err() == nil {
		time.Sleep(200*time.Millisecond + rand.N(2*time.Second))
		counts, err := s.client.Counts(ctx)
		if err != nil {
			continue // a connection from before the crash
		}
		runs := map[jobs.State]int{}
		for _, count := range counts {
			runs[count.State] += int(count.Runs)
		}
		switch waiting := runs[jobs.Queued] + runs[jobs.Retrying]; {
		case waiting+runs[jobs.Running] == 0:
			return nil
		case s.restart != "" && s.restarts == 0 && waiting < *total/2:
			s.restarts++
			err = exec.CommandContext(ctx, s.restart).Run()
		case waiting > 0:
			victim := rand.N(len(s.workers))
			s.kill(victim)
			s.kills++
			err = s.spawn(victim)
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("runs were still unfinished after %v", patience)
}

func (s *soak) spawn(i int) error {
	worker := exec.Command(os.Args[0], workVerb, s.database, s.ledger)
	worker.Stderr = os.Stderr
	if _, err := worker.StdinPipe(); err != nil {
		return err
	}
	if err := worker.Start(); err != nil {
		return err
	}
	s.workers[i] = worker
	return nil
}

func (s *soak) kill(i int) {
	if worker := s.workers[i]; worker != nil {
		_ = worker.Process.Kill()
		_ = worker.Wait()
		s.workers[i] = nil
	}
}
