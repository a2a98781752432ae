package setup

import "github.com/rcf/rcf/internal/base/journal"

// An Action is what a plan does with a file.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	// Keep leaves a file that the user wrote or edited.
	Keep Action = "keep"
	// Unchanged leaves a file that already has the right content.
	Unchanged Action = "unchanged"
)

// A File is one file in a plan.
type File struct {
	Path   string `json:"path"`
	Role   string `json:"role"`
	Action Action `json:"action"`
}

// A Plan is what probe init will write.
type Plan struct {
	// Subject is the command that probes.json will name.
	Subject []string
	Files   []File
	// UsesStarter is set if the adapter will call the starter job code.
	UsesStarter bool
	Batch       journal.Batch
}

// Options change what is planned.
type Options struct {
	// Force replaces a subject that probes.json already names.
	Force bool
	// NoStarter leaves out the starter job code.
	NoStarter bool
}

func (plan *Plan) add(role string, action Action, change journal.Change) {
	plan.Files = append(plan.Files, File{change.Path, role, action})
	if action == Create || action == Update {
		plan.Batch.Changes = append(plan.Batch.Changes, change)
	}
}
