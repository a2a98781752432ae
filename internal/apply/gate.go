package apply

import (
	"slices"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// passGate lets a blueprint in if the project has what it requires, or if its own flag was given.
func (d *Draft) passGate(applied *project.Applied, request Request) error {
	gate := applied.Definition.Gate
	switch {
	case gate.MetBy(d.after.Found(applied)):
		applied.Sidecar.ClearOverride()
	case slices.Contains(request.Flags, gate.Flag), request.OnlyApplied && applied.Sidecar.Overridden:
		applied.Sidecar.Override(gate)
	default:
		refusal := &GateError{Slug: applied.Slug, Gate: gate, Providers: d.after.Providers(gate.Capabilities...), Applied: d.before.Slugs()}
		for _, other := range d.after.Applied {
			if other.Basis == project.NotFound {
				refusal.Unknown = append(refusal.Unknown, other.Slug)
			}
		}
		return refusal
	}
	return nil
}

// settleDependants checks the blueprints that a change does not name against the
// capabilities and ceilings that remain. Flags are override flags for them.
func (d *Draft) settleDependants(flags []string) error {
	var needy []Dependant
	var faults diag.Faults
	for _, applied := range slices.Clone(d.after.Applied) {
		gate, old := applied.Definition.Gate, d.before.Find(applied.Slug)
		isMet := gate.MetBy(d.after.Found(applied))
		switch {
		case isMet && applied.Sidecar.Overridden && gate != nil && (old == nil || !gate.MetBy(d.before.Found(old))):
			d.amendSidecar(applied, (*project.Sidecar).ClearOverride)
			d.note("%s has what it requires now, so its override is cleared", applied.Slug)
		case isMet, applied.Sidecar.Overridden, old != nil && !gate.MetBy(d.before.Found(old)):
		case slices.Contains(flags, gate.Flag):
			d.amendSidecar(applied, func(s *project.Sidecar) { s.Override(gate) })
			d.note("%s is now applied with the override --%s", applied.Slug, gate.Flag)
		default:
			needy = append(needy, Dependant{Slug: applied.Slug, Capabilities: gate.Capabilities, Flag: gate.Flag})
		}
		if applied == old {
			dependants, overCeiling := d.recheckAnswers(applied)
			needy, faults = append(needy, dependants...), append(faults, overCeiling...)
		}
	}
	if needy != nil {
		return &NeededError{needy}
	}
	return faults.Err()
}

// recheckAnswers finds the recorded answers that were valid before the change, and no longer are.
func (d *Draft) recheckAnswers(applied *project.Applied) (needy []Dependant, faults diag.Faults) {
	answers := applied.Answers()
	for _, elicit := range applied.Definition.Elicits {
		answer, answered := answers[elicit.ID]
		if !answered || suits(d.before, applied, elicit, answer) != nil {
			continue
		}
		problem := suits(d.after, applied, elicit, answer)
		switch capability := elicit.OptionRequires[answer.Text]; {
		case problem == nil:
		case capability != "":
			needy = append(needy, Dependant{Slug: applied.Slug, Capabilities: []string{capability}, Answer: elicit.ID})
		default:
			faults = append(faults, diag.Fault{
				File: project.SidecarPath(applied.Slug), Field: recordedField(elicit), Rule: ruleAnswer, Message: problem.Message,
				Fix: "name " + applied.Slug + " in this command too, with a lower --answer " + elicit.ID + "=...",
			})
		}
	}
	return needy, faults
}

func (d *Draft) amendSidecar(applied *project.Applied, amend func(*project.Sidecar)) {
	amended, file := *applied, project.SidecarPath(applied.Slug)
	if amended.Sidecar.Slug == "" {
		amended.Sidecar = project.Sidecar{Slug: applied.Slug, Version: applied.Version, AppliedAt: applied.AppliedAt, Answers: blueprint.Answers{}}
	}
	amend(&amended.Sidecar)
	amended.Sidecar.Capabilities = d.after.Found(applied)
	d.record(&amended)
	d.files[file] = amended.Sidecar.Encode()
	d.backUp[file] = d.backUp[file] || applied.SidecarFaults.Err() != nil
	for i, outcome := range d.plan.Outcomes {
		if outcome.Slug == applied.Slug && !amended.Sidecar.Overridden {
			d.plan.Outcomes[i].Override = ""
		}
	}
}
