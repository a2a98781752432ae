package probes

import (
	"fmt"
	"slices"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/probes/result"
)

func checkWaivers(waivers []result.Waiver, ids []string) diag.Faults {
	var faults diag.Faults
	waived := map[string]bool{}
	for i, waiver := range waivers {
		fault := diag.Fault{File: ConfigPath, Field: diag.Field("waivers").Index(i).Key("probe"), Rule: "waiver"}
		switch {
		case !slices.Contains(ids, waiver.Probe):
			fault.Message, fault.Fix = fmt.Sprintf("%q is no probe of an applied blueprint", waiver.Probe), diag.Suggest(waiver.Probe, ids, "delete the waiver")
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
func waive(r *result.Report, waivers []result.Waiver) {
	at := slices.IndexFunc(waivers, func(w result.Waiver) bool { return w.Probe == r.ID() })
	if at < 0 {
		return
	}
	waiver := waivers[at]
	r.Extra.Waiver = &waiver
	switch {
	case r.RunAt.Format(time.DateOnly) > waiver.Expires:
		r.AddFailure(result.NoAnchor, result.Failure{Cause: result.BadWaiver, File: ConfigPath, Check: "the waiver has expired", Seen: "its last day was " + waiver.Expires + "; delete it, or set a later date"})
	case r.Verdict == result.Pass:
		r.AddFailure(result.NoAnchor, result.Failure{Cause: result.BadWaiver, File: ConfigPath, Check: "the waiver is not needed", Seen: "the probe passes; delete its waiver"})
	case r.Extra.Failures[0].Check != subjectRequired:
		r.Verdict = result.Warn
		for _, failure := range r.Extra.Failures {
			r.Results[failure.Result].Verdict = result.Warn
		}
	}
}
