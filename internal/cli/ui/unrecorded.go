package ui

import (
	"errors"

	"github.com/rcf/rcf/internal/project"
)

// ExplainUnrecorded turns the error of [project.Project.CheckRecorded] into a refusal. It returns other errors unchanged.
func (e *Env) ExplainUnrecorded(err error) error {
	unrecorded, ok := errors.AsType[*project.UnrecordedError](err)
	if !ok {
		return err
	}
	refusal := &Refusal{
		Tag: "blueprint-unrecorded", Message: unrecorded.Error(), Evidence: unrecorded.Blueprints,
		Ways: []Way{Try("to rebuild the manifest's records from those files", e.BlueprintCommand("repair"))},
	}
	for _, found := range unrecorded.Blueprints {
		refusal.Details = append(refusal.Details, found.Path+" "+found.Problem)
	}
	return refusal
}
