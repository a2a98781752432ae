package apply

import (
	"maps"

	"github.com/rcf/rcf/internal/blueprint/library"
)

// ChangeLibraries registers, moves or removes a library. The applied blueprints stay as they are.
func (d *Draft) ChangeLibraries(change library.Change) {
	maps.Copy(d.files, change.Files)
	for _, name := range change.Edited {
		d.backUp[name] = true
	}
	d.plan.Prune = append(d.plan.Prune, library.CacheFolder)
	d.after.SetLibraries(change.Registry)
	d.dropDeadPins()
}
