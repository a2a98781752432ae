package apply

import (
	"cmp"
	"slices"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
)

// Lint returns the faults and warnings that Add would find in a blueprint's own files, with the
// draft's tree to resolve its references in. Do not use the draft afterwards.
func (d *Draft) Lint(bp *blueprint.Blueprint) diag.Faults {
	in := &arrival{}
	if old := d.before.Find(bp.Slug); old != nil {
		in.namespace = old.Namespace
		for _, entry := range old.Contributions {
			d.delete(entry.Path)
		}
	}
	var faults diag.Faults
	in.documents, faults = bp.Documents(cmp.Or(in.namespace, bp.Slug))
	return slices.Concat(faults, bp.NameFaults(), d.referenceFaults([]*arrival{in}))
}
