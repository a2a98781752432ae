package result

import (
	"cmp"
	"slices"
	"time"
)

// A Waiver excuses the broken rules of a probe, or only those of one check or target.
type Waiver struct {
	Probe  string `json:"probe"`
	Check  string `json:"check,omitzero"`
	Target string `json:"target,omitzero"`
	Reason string `json:"reason"`
	// Expires is its last day, in UTC. A waiver for a target need not have one.
	Expires string `json:"expires,omitzero"`
}

func (w *Waiver) String() string {
	if w.Expires == "" {
		return "waived: " + w.Reason
	}
	return "waived until " + w.Expires + ": " + w.Reason
}

func (w *Waiver) covers(r Result) bool {
	return (w.Check == "" || w.Check == r.Name()) && (w.Target == "" || w.Target == r.Target)
}

func (w *Waiver) hasExpired(at time.Time) bool {
	return w.Expires != "" && at.UTC().Format(time.DateOnly) > w.Expires
}

// WaiversHold reports whether each failure that was excused would still be.
func (r *Report) WaiversHold(waivers []Waiver, now time.Time) bool {
	return !slices.ContainsFunc(r.Results, func(found Result) bool {
		used := cmp.Or(found.Waiver, r.Extra.Waiver)
		return found.Verdict == Warn && used != nil && !slices.ContainsFunc(waivers, func(w Waiver) bool {
			return w.Probe == used.Probe && w.Check == used.Check && w.Target == used.Target && !w.hasExpired(now)
		})
	})
}

// Waive applies the waivers that name the probe, as of the day on which it ran. file is where they are written.
func (r *Report) Waive(waivers []Waiver, file string) {
	found := slices.Clone(r.Results)
	// A probe that did not get to its end cannot show that a waiver is no longer needed.
	complete := !slices.ContainsFunc(r.Extra.Failures, func(f Failure) bool { return !f.Cause.canBeWaived() })
	failures := slices.Clone(r.Extra.Failures)
	for _, waiver := range waivers {
		if waiver.Probe != r.ID() {
			continue
		}
		if r.Extra.Waiver == nil {
			r.Extra.Waiver = &waiver
		}
		bad := func(check, seen string) {
			r.AddFailure(Result{Target: waiver.Target}, Failure{Cause: BadWaiver, File: file, Check: check, Seen: seen})
		}
		if waiver.hasExpired(r.RunAt) {
			bad("the waiver has expired", "its last day was "+waiver.Expires+"; delete it, or set a later date")
			continue
		}
		for _, failure := range failures {
			if excused := &r.Results[failure.Result]; failure.Cause.canBeWaived() && waiver.covers(*excused) {
				excused.Verdict, excused.Waiver = Warn, &waiver
			}
		}
		if why := waiver.whyUnneeded(found); complete && why != "" {
			bad("the waiver is not needed", why)
		}
	}
	if r.Verdict == Unjudged {
		return // it has no failure to excuse, and its passes may not be about its subject
	}
	r.Verdict = Unjudged
	for _, result := range r.Results {
		r.raise(result.Verdict)
	}
}

func (c Cause) canBeWaived() bool { return c == BrokenRule || c == Changed }

// whyUnneeded returns "" unless the results show that the waiver excuses nothing.
func (w *Waiver) whyUnneeded(results []Result) string {
	covered, all := map[Verdict]bool{}, map[Verdict]bool{}
	for _, result := range results {
		all[result.Verdict] = true
		if w.covers(result) {
			covered[result.Verdict] = true
		}
	}
	switch whole := w.Check == "" && w.Target == ""; {
	case covered[Fail]:
		return ""
	case whole && covered[Pass]:
		return "the probe passes; delete its waiver"
	case covered[Pass] && !covered[Unjudged]:
		return "what it names passes; delete the waiver"
	case len(covered) == 0 && !all[Unjudged]:
		return "no result of the probe has its check and target; correct them, or delete the waiver"
	}
	return ""
}
