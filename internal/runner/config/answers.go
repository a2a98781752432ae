package config

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A parameter is an elicit, and the field that its answer goes in.
type parameter struct {
	id    string
	store func(text string) error
}

// into stores an answer as it is in a string field, and reads it as JSON for any other.
func into[T any](id string, field *T) parameter {
	return parameter{id, func(text string) error {
		if jsondoc.Compact(field).Kind() == '"' {
			return json.Unmarshal(jsondoc.Compact(text), field)
		}
		return json.Unmarshal([]byte(text), field)
	}}
}

// readAnswers fills the parameters from the blueprint that provides a capability, if one is applied.
func readAnswers(p *project.Project, capability string, parameters ...parameter) diag.Faults {
	applied := provider(p, capability)
	if applied == nil {
		return nil
	}
	if applied.SidecarFaults.Err() != nil {
		return applied.SidecarFaults
	}
	var faults diag.Faults
	for _, parameter := range parameters {
		elicit := findElicit(p, applied, capability, parameter.id)
		answer, isAnswered := applied.Sidecar.Answers[parameter.id]
		if !isAnswered && elicit.Default != nil {
			answer = *elicit.Default
		}
		answer, problem := elicit.Read(answer.Text)
		if problem == nil && parameter.store(answer.Text) != nil {
			problem = &blueprint.Problem{Message: "is not in the form that rcf jobs reads", Fix: "use the form that the shelf's blueprint asks for"}
		}
		if problem != nil {
			faults = append(faults, diag.Fault{
				File: project.SidecarPath(applied.Slug), Field: diag.Field("appliedElicitations").Key(parameter.id),
				Rule: "answer", Message: problem.Message, Fix: problem.Fix,
			})
		}
	}
	return faults
}

// findElicit uses the shelf's parameter if the applied blueprint lacks it. rcf-lite's blueprint has none.
func findElicit(p *project.Project, applied *project.Applied, capability, id string) blueprint.Elicit {
	isWanted := func(elicit blueprint.Elicit) bool { return elicit.ID == id }
	elicits := applied.Definition.Elicits
	if !slices.ContainsFunc(elicits, isWanted) {
		shelf := p.Shelf.Definitions()
		elicits = shelf[slices.IndexFunc(shelf, func(d *blueprint.Definition) bool { return d.Provides(capability) })].Elicits
	}
	return elicits[slices.IndexFunc(elicits, isWanted)]
}
