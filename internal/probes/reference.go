package probes

import (
	"slices"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// useOfReference reports whether a project has a blueprint that runs on rcf's job runner,
// and whether it has one that provides the same in some other way.
func useOfReference(p *project.Project) (runsOn, hasOwn bool) {
	var capabilities, slugs []string
	for _, definition := range slices.Concat(p.Shelf.Definitions(), p.Definitions()) {
		if definition.RunsOnReference {
			// The slug also covers a copy from before blueprints could say so.
			capabilities, slugs = append(capabilities, definition.Capabilities...), append(slugs, definition.Slug)
		}
	}
	runsOn = slices.ContainsFunc(p.Definitions(), func(d *blueprint.Definition) bool { return slices.Contains(slugs, d.Slug) })
	hasOwn = slices.ContainsFunc(p.Definitions(), func(d *blueprint.Definition) bool {
		return !slices.Contains(slugs, d.Slug) && d.Provides(capabilities...)
	})
	return runsOn, hasOwn
}

// dropForReference deletes the settings that would keep the reference from being judged.
func dropForReference(settings map[string]jsondoc.Raw) {
	for _, withReference := range language().Families() {
		for _, family := range language().Families() {
			if withReference.Reference != nil && family.Judges == withReference.Judges {
				delete(settings, family.Name)
			}
		}
	}
}
