package project

import (
	"fmt"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
)

// SidecarFormat is the version of the sidecars that this program writes. rcf-lite's have none.
const SidecarFormat = 1

// BlueprintsFolder holds each applied blueprint's copy and sidecar.
const BlueprintsFolder = source.CopiesFolder

// CopyPath is the folder that holds the project's copy of a blueprint.
func CopyPath(slug string) string { return BlueprintsFolder + "/" + slug }

// SidecarPath is the file that says how a blueprint was applied.
func SidecarPath(slug string) string { return CopyPath(slug) + ".applied.json" }

// ReportsPath is the folder of a blueprint's probe reports.
func ReportsPath(slug string) string { return ".rcf/reports/blueprints/" + slug }

// A Sidecar says how a blueprint was applied.
type Sidecar struct {
	Slug      string `json:"slug"`
	Version   string `json:"version"`
	AppliedAt string `json:"appliedAt"`
	// Capabilities are those that the blueprint found in the project.
	Capabilities []string          `json:"appliedCapabilities"`
	Answers      blueprint.Answers `json:"appliedElicitations"`
	// Overridden is set while the blueprint relies on its override flag. rcf-lite uses this key for every gate.
	Overridden bool   `json:"allowNoAuthYet,omitzero"`
	Notes      string `json:"notes,omitzero"`

	// Format is a float64 so that 2.0, which the schema takes as an integer, is read as 2.
	Format float64 `json:"formatVersion,omitzero"`
	Origin Origin  `json:"origin,omitzero"`
	// Digest is that of the copy when it was made.
	Digest string `json:"digest,omitzero"`
	// Inventory is nil in the sidecars of the first release.
	Inventory *blueprint.Inventory `json:"inventory,omitzero"`
	// Namespace repeats the manifest's, so that the record can be rebuilt.
	Namespace string `json:"namespace,omitzero"`
	// BorrowsProbes is set if rcf-lite applied the blueprint first, and it still uses the probes of its namesake on the shelf.
	BorrowsProbes bool `json:"borrowsProbes,omitzero"`
	// CreatedFolders are the document folders that add created, and remove deletes.
	CreatedFolders []string `json:"createdFolders,omitempty"`

	stored jsondoc.Raw
}

// Origin is where a blueprint came from.
type Origin = source.Origin

// The kinds of origin.
const (
	FromShelf = source.FromShelf
	FromPath  = source.FromPath
	FromGit   = source.FromGit
)

// Override records that the gate was opened by its flag, in the sentence that rcf-lite writes and tools grep.
func (s *Sidecar) Override(gate *blueprint.Gate) {
	family := gate.Capabilities[0]
	if rest, ok := strings.CutPrefix(gate.Flag, "allow-no-"); ok {
		family = strings.TrimSuffix(rest, "-yet")
	}
	if family == "secrets" {
		family = "secrets-management" // the one family that rcf-lite spells longer than its flag
	}
	s.Overridden = true
	s.Notes = fmt.Sprintf("no %s yet: applied under --%s; surfaces gated on %s will refuse at runtime until a %s blueprint is applied.",
		family, gate.Flag, strings.Join(gate.Capabilities, ", "), family)
}

// ClearOverride records that the gate is met.
func (s *Sidecar) ClearOverride() {
	if s.Overridden {
		s.Overridden, s.Notes = false, ""
	}
}

// Encode returns the sidecar's text, keeping any keys that were added to it.
func (s Sidecar) Encode() []byte {
	if s.stored == nil {
		return jsondoc.Format(s)
	}
	if updated := jsondoc.Update(s.stored, s); !jsondoc.Equal(updated, jsondoc.Compact(s)) {
		return jsondoc.Format(updated)
	}
	return jsondoc.Format(s)
}

func parseSidecar(file string, raw []byte) (Sidecar, diag.Faults) {
	var sidecar Sidecar
	doc, faults := parseRecords(file, raw)
	if faults != nil {
		return sidecar, faults
	}
	doc.Decode(&sidecar)
	sidecar.stored = doc.Text
	return sidecar, blueprint.Schema("sidecar").Check(doc)
}
