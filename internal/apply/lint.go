package apply

import (
	"cmp"
	"slices"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
)

// Lint returns the faults and warnings that Add would find in the blueprints' own files, with each
// other and the draft's tree to resolve their references in. Do not use the draft afterwards.
func (d *Draft) Lint(blueprints ...*blueprint.Blueprint) (faults diag.Faults) {
	var arrivals []*arrival
	for _, bp := range blueprints {
		in := &arrival{}
		if old := d.before.Find(bp.Slug); old != nil {
			in.namespace = old.Namespace
			for _, entry := range old.Contributions {
				d.delete(entry.Path)
			}
		}
		var own diag.Faults
		in.documents, own = bp.Documents(cmp.Or(in.namespace, bp.Slug))
		faults, arrivals = slices.Concat(faults, own, bp.NameFaults()), append(arrivals, in)
	}
	return append(faults, d.referenceFaults(arrivals)...)
}
