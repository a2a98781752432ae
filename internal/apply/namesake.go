package apply

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A NamesakeError is a shelf blueprint that would replace the documents of another with the same slug, which rcf-lite applied.
type NamesakeError struct{ Slug, Applied string }

func (e *NamesakeError) Error() string {
	return fmt.Sprintf("rcf-lite applied %s %s, and the shelf's blueprint of that name has other documents. "+
		"Its probes already run in this project, and --answer sets their parameters", e.Slug, e.Applied)
}

// isNamesake reports whether the shelf's blueprint is not the one that is applied under its slug.
func (in *arrival) isNamesake(p *project.Project) bool {
	if in.Origin.Kind != project.FromShelf || !in.old.MayBorrowProbes() {
		return false
	}
	pristine := p.Pristine(in.old)
	return pristine == nil || pristine.Files.Digest() != in.inventory.Digest
}

// keepsBorrowing reports whether a blueprint that uses the shelf's probes still has none of its own.
func (in *arrival) keepsBorrowing() bool {
	if in.Origin.Kind == project.FromShelf || !in.old.MayBorrowProbes() {
		return false
	}
	return !slices.ContainsFunc(slices.Collect(maps.Keys(in.Files)), blueprint.IsProbeScript)
}

// answerNamesakes records the answers for the probes that the shelf lends, and leaves the documents as they are.
// It returns the other arrivals.
func (d *Draft) answerNamesakes(arrivals []*arrival, request Request) (others []*arrival, faults diag.Faults) {
	for _, in := range arrivals {
		isAnswered := slices.ContainsFunc(request.Answers, func(given Given) bool {
			return slices.ContainsFunc(in.Elicits, func(elicit blueprint.Elicit) bool { return given.isFor(in.Slug, elicit) })
		})
		if request.Force || !isAnswered || !in.isNamesake(d.before) {
			others = append(others, in)
			continue
		}
		applied := *in.old
		sidecar := &applied.Sidecar
		if sidecar.Slug == "" {
			sidecar.Slug, sidecar.Version, sidecar.AppliedAt, sidecar.Capabilities = applied.Slug, applied.Version, applied.AppliedAt, []string{}
		}
		sidecar.Answers = blueprint.Answers{}
		maps.Copy(sidecar.Answers, in.old.Sidecar.Answers)
		asking := interview{applied: &applied, request: request}
		for _, elicit := range in.Elicits {
			if given, isGiven := asking.given(elicit); !isGiven {
				continue
			} else if answer, problem := read(elicit, given.Text, elicit.Default); problem != nil {
				faults = append(faults, given.fault(*problem))
			} else if answer != nil {
				sidecar.Answers[elicit.ID] = *answer
			}
		}
		outcome := Outcome{Slug: in.Slug, Action: Unchanged, Version: applied.Version, Count: len(applied.Contributions), Answers: sidecar.Answers}
		if d.record(&applied); !maps.Equal(sidecar.Answers, in.old.Sidecar.Answers) {
			d.files[project.SidecarPath(in.Slug)] = sidecar.Encode()
			outcome.Action, outcome.Amended = Amended, amendments(in.old.Sidecar, *sidecar)
		}
		d.plan.Outcomes = append(d.plan.Outcomes, outcome)
	}
	return others, faults
}
