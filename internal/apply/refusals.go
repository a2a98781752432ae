package apply

import (
	"fmt"

	"github.com/rcf/rcf/internal/apply/merge"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A GateError is a blueprint that needs a capability which the project lacks.
type GateError struct {
	Slug string
	Gate *blueprint.Gate
	// Providers are in the libraries and on the shelf. Unknown are the applied blueprints whose capabilities cannot be known.
	Providers, Applied, Unknown []string
}

func (e *GateError) Error() string { return e.Slug + " requires a capability that is not applied" }

// A ConflictError lists what two blueprints both claim.
type ConflictError struct{ Conflicts []Conflict }

func (e *ConflictError) Error() string { return fmt.Sprintf("%d conflict(s)", len(e.Conflicts)) }

// A Conflict is over a global topic or over an id, never both.
type Conflict struct {
	Topic, ID          string
	Incoming, Existing Party
}

// A Party is one blueprint's side of a conflict.
type Party struct {
	Slug     string `json:"slug"`
	ID       string `json:"id"`
	Path     string `json:"path"`
	Title    string `json:"title,omitzero"`
	Decision string `json:"decision,omitzero"`
	Source   string `json:"source,omitzero"`
	// Applied is set if the blueprint was in the project before the change.
	Applied bool `json:"-"`
}

// A VersionError is a downgrade, or different content under the applied version.
type VersionError struct{ Slug, Applied, Incoming string }

func (e *VersionError) Error() string {
	if e.Applied == e.Incoming {
		return fmt.Sprintf("%s %s is applied, and this source has different content under the same version", e.Slug, e.Applied)
	}
	return fmt.Sprintf("%s %s is applied, and this source has the older version %s", e.Slug, e.Applied, e.Incoming)
}

// An EditedError lists files whose edits a change would destroy.
type EditedError struct {
	Slug  string
	Paths []string
	// Unverified means that the originals are gone, so the files may or may not be edited.
	Unverified bool
	// Lost maps a document to the file of the copy that held its original, where that is missing or edited.
	Lost map[string]string
	// Faults are the syntax errors that keep documents from being merged.
	Faults diag.Faults
}

func (e *EditedError) add(applied *project.Applied, doc *blueprint.Document) {
	e.Paths = append(e.Paths, doc.Path)
	if !doc.IsObject() {
		e.Faults = append(e.Faults, doc.Faults...)
	}
	if applied == nil {
		return
	}
	if lost := applied.LostOriginal(doc.Path); lost != "" {
		if e.Lost == nil {
			e.Lost = map[string]string{}
		}
		e.Lost[doc.Path] = lost
	}
}

func (e *EditedError) Error() string {
	if e.Unverified {
		return fmt.Sprintf("the original files of %s cannot be found, so rcf cannot tell whether you edited these", e.Slug)
	}
	return fmt.Sprintf("these files of %s have been edited", e.Slug)
}

// A LostError lists the files of a copy that cannot be restored.
type LostError struct {
	Slug  string
	Paths []string
}

func (e *LostError) Error() string {
	return fmt.Sprintf("the originals of these files of %s are not in its source or in the project's git history", e.Slug)
}

// A MergeError lists the fields that both the project and a new version changed.
type MergeError struct{ Clashes []merge.Clash }

func (e *MergeError) Error() string {
	return fmt.Sprintf("the project and the new version both changed %d field(s)", len(e.Clashes))
}

// A CitedError lists the places that still name what a change takes away.
type CitedError struct{ Citations []project.Citation }

func (e *CitedError) Error() string {
	return "the project still refers to documents or criteria that would be removed"
}

// A NeededError lists the blueprints that rely on a capability which a change takes away.
type NeededError struct{ Dependants []Dependant }

func (e *NeededError) Error() string {
	return "other blueprints need a capability that would be removed"
}

// A Dependant needs one of some capabilities for its gate, which Flag opens, or for its Answer.
type Dependant struct {
	Slug         string   `json:"slug"`
	Capabilities []string `json:"capabilities"`
	Flag         string   `json:"flag,omitzero"`
	Answer       string   `json:"answer,omitzero"`
}

// A BreakageError lists the faults that a change would leave in the project's own documents.
type BreakageError struct{ Faults diag.Faults }

func (e *BreakageError) Error() string { return "the change would leave new faults in the project" }
