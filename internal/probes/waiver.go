package probes

import (
	"fmt"
	"slices"
	"time"

	"github.com/rcf/rcf/internal/jsondoc"
)

func checkWaivers(waivers []Waiver, ids []string) jsondoc.Faults {
	var faults jsondoc.Faults
	waived := map[string]bool{}
	for i, waiver := range waivers {
		fault := jsondoc.Fault{File: ConfigPath, Field: jsondoc.Field("waivers").Index(i).Key("probe"), Rule: "waiver"}
		switch {
		case !slices.Contains(ids, waiver.Probe):
			fault.Message, fault.Fix = fmt.Sprintf("%q is no probe of an applied blueprint", waiver.Probe), jsondoc.Suggest(waiver.Probe, ids, "delete the waiver")
		case waived[waiver.Probe]:
			fault.Message, fault.Fix = waiver.Probe+" has an earlier waiver", "delete one of them"
		default:
			waived[waiver.Probe] = true
			continue
		}
		faults = append(faults, fault)
	}
	return faults
}

// waive applies the probe's waiver, if it has one, as of the day on which it ran.
func (r *Report) waive(waivers []Waiver) {
	at := slices.IndexFunc(waivers, func(w Waiver) bool { return w.Probe == r.ID() })
	if at < 0 {
		return
	}
	waiver := waivers[at]
	r.Extra.Waiver = &waiver
	switch {
	case r.RunAt.Format(time.DateOnly) > waiver.Expires:
		r.addFailure(NoAnchor, Failure{Cause: BadWaiver, File: ConfigPath, Check: "the waiver has expired", Seen: "its last day was " + waiver.Expires + "; delete it, or set a later date"})
	case r.Verdict == Pass:
		r.addFailure(NoAnchor, Failure{Cause: BadWaiver, File: ConfigPath, Check: "the waiver is not needed", Seen: "the probe passes; delete its waiver"})
	case r.Extra.Failures[0].Check != subjectRequired:
		r.Verdict = Warn
		for _, failure := range r.Extra.Failures {
			r.Results[failure.Result].Verdict = Warn
		}
	}
}
