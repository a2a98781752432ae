package probes

import (
	"fmt"
	"slices"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/probes/result"
)

func checkWaivers(waivers []result.Waiver, ids []string) diag.Faults {
	var faults diag.Faults
	waived := map[result.Waiver]bool{}
	for i, waiver := range waivers {
		scope := result.Waiver{Probe: waiver.Probe, Check: waiver.Check, Target: waiver.Target}
		fault := diag.Fault{File: ConfigPath, Field: diag.Field("waivers").Index(i).Key("probe"), Rule: "waiver"}
		switch {
		case !slices.Contains(ids, waiver.Probe):
			fault.Message, fault.Fix = fmt.Sprintf("%q is not a probe of an applied blueprint", waiver.Probe), diag.Suggest(waiver.Probe, ids, "delete the waiver")
		case waived[scope]:
			fault.Message, fault.Fix = waiver.Probe+" has an earlier waiver", "delete one of them"
		default:
			waived[scope] = true
			continue
		}
		faults = append(faults, fault)
	}
	return faults
}
