package worker

import (
	"cmp"
	"slices"
	"time"
)

const (
	usualSlots = 4
	// hookTime lets hooks that run after a job has ended print their lines, and flushTime lets a logger flush on exit.
	hookTime  = 100 * time.Millisecond
	flushTime = 400 * time.Millisecond
)

// A survey is what the first start of a command shows.
type survey struct {
	jobs        []job
	schedules   []schedule
	queues      []string
	isScheduler bool
	// reach has the run that shows whether each job's body can be reached, and with which input.
	reach map[string]run
}

// drillable lists the jobs whose body can be reached.
func (s survey) drillable() []job {
	return slices.DeleteFunc(slices.Clone(s.jobs), func(j job) bool {
		reached, wasTried := s.reach[j.Name]
		return !wasTried || reached.Unjudged != ""
	})
}

// planDrills sets up a command's drills. The first worker shows how jobs end, and the others each get their own.
func (a *app) planDrills(c *command) {
	surveyed := make(chan survey, 1)
	outcomes := newFuture(a, func() (findings, error) { return a.drillOutcomes(c, surveyed) })
	c.survey = newFuture(a, func() (survey, error) {
		outcomes.start()
		select {
		case s := <-surveyed:
			return s, nil
		case <-outcomes.done:
			if len(surveyed) > 0 {
				return <-surveyed, nil
			}
			return survey{}, outcomes.err
		}
	})
	onOwnBench := func(drill func(*bench, *command, survey) (findings, error)) *future[findings] {
		return newFuture(a, func() (findings, error) {
			s, err := c.survey.wait(a.ctx)
			if err != nil || len(s.drillable()) == 0 {
				return findings{}, err
			}
			b, err := a.newBench()
			if err != nil {
				return findings{}, err
			}
			defer b.close()
			return drill(b, c, s)
		})
	}
	c.drills = map[string]*future[findings]{
		"run": outcomes, "hang": onOwnBench((*bench).drillHang), "crash": onOwnBench((*bench).drillCrash), "stop": onOwnBench((*bench).drillStop),
	}
}

// listed merges what the command's processes have listed so far.
func (b *bench) listed() (s survey) {
	for _, w := range b.workers {
		s.schedules, s.isScheduler = append(s.schedules, w.Schedules...), s.isScheduler || w.Scheduler
		s.queues = append(s.queues, w.Queues...)
		for _, j := range w.Jobs {
			if at := slices.IndexFunc(s.jobs, func(known job) bool { return known.Name == j.Name }); at < 0 {
				s.jobs = append(s.jobs, j)
			} else if s.jobs[at].Untaken != "" {
				s.jobs[at] = j
			}
		}
	}
	return s
}

// drillOutcomes lets each job succeed, then fail on every attempt, then run for real if it has a sample.
func (a *app) drillOutcomes(c *command, surveyed chan<- survey) (found findings, err error) {
	b, err := a.newBench()
	if err != nil {
		return found, err
	}
	defer b.close()
	for _, settings := range a.Jobs {
		b.output.seek(valuesOf("", settings.Sample))
	}
	if err := b.start(c, launchMode{Slots: usualSlots}, nil); err != nil {
		return found, err
	}
	// A script may start several workers side by side.
	if _, err := b.await(patience, func() bool { return len(b.workers) >= min(len(c.plan.Launches), c.plan.Background+1) }); err != nil {
		return found, err
	}
	o := &outcomeDrill{bench: b, common: map[string]bool{}}
	s, err := o.survey()
	if err != nil {
		return found, err
	}
	surveyed <- s
	if err := o.fail(s); err != nil {
		return found, err
	}
	if _, err := b.await(hookTime, func() bool { return false }); err != nil {
		return found, err
	}
	b.end(flushTime)
	for _, r := range o.made {
		if !r.useSample {
			r.Traced, r.Printed = true, describeLine(r, b.output.sightingOf(r))
		}
		found.add(r.job.Name, string(r.action), r.observation)
	}
	return found, nil
}

type outcomeDrill struct {
	*bench
	made []*run
	// common has the values of samples that the worker prints whatever the input.
	common map[string]bool
}

func (o *outcomeDrill) runAll(jobs []job, do action) ([]*run, error) {
	runs := make([]*run, len(jobs))
	for i, j := range jobs {
		runs[i] = o.enqueue(j, do, false)
	}
	o.made = append(o.made, runs...)
	return runs, o.follow(runs, isDone)
}

// survey runs each job once. It goes on while the command lists more, since its processes may start at different times.
func (o *outcomeDrill) survey() (survey, error) {
	reach := map[string]run{}
	for {
		s := o.listed()
		fresh := slices.DeleteFunc(slices.Clone(s.jobs), func(j job) bool {
			_, wasTried := reach[j.Name]
			return wasTried || j.Untaken != "" || j.Hidden["all"] != ""
		})
		if s.reach = reach; len(fresh) == 0 {
			return s, nil
		}
		runs, err := o.runAll(fresh, succeed)
		if err == nil {
			err = o.noteCommonValues()
		}
		for _, r := range runs {
			if err == nil && (r.NeedsSample || r.NeedsNetwork) && o.Jobs[r.job.Name].Sample != nil {
				r, err = o.runSample(r.job, succeed)
			}
			reach[r.job.Name] = *r
		}
		if err != nil {
			return s, err
		}
	}
}

func (o *outcomeDrill) fail(s survey) error {
	jobs := s.drillable()
	if _, err := o.runAll(slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return s.reach[j.Name].useSample }), throw); err != nil {
		return err
	}
	if err := o.noteCommonValues(); err != nil {
		return err
	}
	for _, j := range jobs {
		if s.reach[j.Name].useSample {
			if _, err := o.runSample(j, throw); err != nil {
				return err
			}
		}
		if o.Jobs[j.Name].Sample != nil {
			if _, err := o.runSample(j, runReal); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *outcomeDrill) noteCommonValues() error {
	if len(o.Jobs) == 0 {
		return nil
	}
	err := o.catchUp()
	for _, settings := range o.Jobs {
		for _, value := range valuesOf("", settings.Sample) {
			o.common[value] = o.common[value] || o.output.sighting(value) != ""
		}
	}
	return err
}

// runSample runs one job alone, since two samples may have the same value.
func (o *outcomeDrill) runSample(j job, do action) (*run, error) {
	values := slices.DeleteFunc(valuesOf("", o.Jobs[j.Name].Sample), func(value string) bool { return o.common[value] })
	r := o.enqueue(j, do, true)
	o.made = append(o.made, r)
	if err := o.follow([]*run{r}, isDone); err != nil {
		return r, err
	}
	if _, err := o.await(hookTime, func() bool { return false }); err != nil {
		return r, err
	}
	err := o.catchUp()
	for _, value := range values {
		r.Traced, r.Printed = true, cmp.Or(r.Printed, describeLine(r, o.output.sighting(value)))
	}
	for _, settings := range o.Jobs {
		o.output.seek(valuesOf("", settings.Sample))
	}
	return r, err
}

// catchUp waits until all that the worker has printed so far has been read.
func (b *bench) catchUp() error {
	wanted := b.output.markCount() + 1
	send(b.workers[0].orders, order{Do: mark, Secret: b.output.markText()})
	// The mark never comes if the command sends its output elsewhere.
	_, err := b.await(2*time.Second, func() bool { return b.output.markCount() >= wanted })
	b.output.readLogs()
	return err
}
