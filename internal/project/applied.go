package project

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"github.com/rcf/rcf/internal/base/confined"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
)

// A Basis is where the files of an applied blueprint were found.
type Basis string

// rcf keeps a copy. rcf-lite does not, so the others are tried in this order.
const (
	OwnCopy        Basis = "copy"
	OriginalSource Basis = "source"
	ShelfNamesake  Basis = "shelf"
	NotFound       Basis = "none"
)

// An Applied blueprint is a manifest record with what can be found out about it.
type Applied struct {
	Record
	// Sidecar is zero if there is none.
	Sidecar       Sidecar
	SidecarFaults diag.Faults
	Basis         Basis
	// Definition is empty, apart from its slug, if the basis is NotFound.
	Definition *blueprint.Definition

	folder     fs.FS
	folderName string
	project    *Project
	copy       *Copy
}

func (p *Project) readApplied(record Record) *Applied {
	applied := &Applied{Record: record, Basis: NotFound, Definition: &blueprint.Definition{Slug: record.Slug}, project: p}
	if !blueprint.IsKebab(record.Slug) {
		return applied
	}
	switch raw, err := jsondoc.ReadFile(p.Files, SidecarPath(record.Slug)); {
	case err == nil:
		applied.Sidecar, applied.SidecarFaults = parseSidecar(SidecarPath(record.Slug), raw)
	case !errors.Is(err, fs.ErrNotExist):
		applied.SidecarFaults = diag.Faults{unreadable(SidecarPath(record.Slug), err).Fault}
	}

	if applied.HasCopy() {
		folder, _ := fs.Sub(p.Files, CopyPath(record.Slug))
		applied.try(OwnCopy, CopyPath(record.Slug), folder)
	} else if source.IsAddress(record.Source) {
		if folder := p.Libraries().Folder(record.Source); folder != nil {
			applied.try(OriginalSource, record.Source, folder)
		}
	} else if folder := p.Resolve(record.Source); record.Source != "" {
		applied.try(OriginalSource, folder, confined.Dir(folder))
	}
	if folder, shelved := p.Shelf.Folder(record.Slug); shelved && applied.Basis == NotFound {
		applied.try(ShelfNamesake, record.Slug, folder)
	}
	return applied
}

func (a *Applied) try(basis Basis, name string, folder fs.FS) {
	raw, err := jsondoc.ReadFile(folder, blueprint.DefinitionFile)
	if err != nil {
		return
	}
	definition, _, faults := blueprint.ParseDefinition(raw)
	if basis == OwnCopy || a.LibraryPrefix != "" {
		definition.AppliedAs(a.Slug)
	}
	if faults == nil && (definition.Slug == a.Slug || basis == OwnCopy) {
		a.Basis, a.Definition, a.folder, a.folderName = basis, &definition, folder, name
	}
}

// Resolve turns a stored path, absolute or from the root, into one that can be opened.
func (p *Project) Resolve(stored string) string { return source.Resolve(p.Root, stored) }

// HasCopy reports whether rcf, rather than rcf-lite, applied the blueprint last.
func (a *Applied) HasCopy() bool { return blueprint.CleanPath(a.Source) == CopyPath(a.Slug) }

// StandIn says what is used in place of the missing source of a blueprint that rcf-lite applied:
// [ShelfNamesake] or [NotFound]. It is "" for any other blueprint.
func (a *Applied) StandIn() Basis {
	if a.HasCopy() || a.Basis == OriginalSource {
		return ""
	}
	return a.Basis
}

// MayBorrowProbes reports whether the blueprint came from rcf-lite, and only shares its slug with one on the shelf.
func (a *Applied) MayBorrowProbes() bool {
	if a == nil || a.project == nil || a.HasCopy() && !a.Sidecar.BorrowsProbes {
		return false
	}
	_, shelved := a.project.Shelf.Folder(a.Slug)
	return shelved
}

// Stamp is the namespace of the blueprint's bare ids.
func (a *Applied) Stamp() string { return cmp.Or(a.Namespace, a.Slug) }

// Origin says where to look for a newer version. It is zero if that is not known.
func (a *Applied) Origin() Origin {
	switch {
	case source.IsAddress(a.Source):
		return Origin{Kind: source.FromLibrary, Location: a.Source}
	case a.Basis == OriginalSource:
		return Origin{Kind: FromPath, Location: a.Source}
	case a.HasCopy():
		return a.Sidecar.Origin
	case a.Basis == ShelfNamesake:
		return Origin{Kind: FromShelf, Location: a.Slug}
	}
	return Origin{}
}

// Load reads the blueprint's files from wherever they were found.
func (a *Applied) Load() (*blueprint.Blueprint, error) {
	if a.Basis == NotFound && a.HasCopy() {
		return nil, diag.Inputf("%s/%s is missing or cannot be read; run `rcf define blueprint restore %s`", a.Source, blueprint.DefinitionFile, a.Slug)
	}
	if a.Basis == NotFound {
		return nil, diag.Inputf("the files of %s are not at %s or on the shelf; add it again from its source", a.Slug, a.Source)
	}
	if c := a.Copy(); c != nil && a.Basis == OwnCopy {
		return c.load()
	}
	return a.named(blueprint.Load(a.folderName, a.folder))
}

// Capabilities lists what the applied blueprints, other than except, provide.
func (p *Project) Capabilities(except string) []string {
	capabilities := []string{}
	for _, applied := range p.Applied {
		if applied.Slug != except {
			capabilities = append(capabilities, applied.Definition.Capabilities...)
		}
	}
	slices.Sort(capabilities)
	return slices.Compact(capabilities)
}

// Found lists the capabilities that a blueprint finds in the project: those of
// the other blueprints, and those that its own answers claim.
func (p *Project) Found(a *Applied) []string {
	capabilities := p.Capabilities(a.Slug)
	for _, elicit := range a.Definition.Elicits {
		if elicit.ProvidesCapability != "" && a.Sidecar.Answers[elicit.ID].Text == "true" {
			capabilities = append(capabilities, elicit.ProvidesCapability)
		}
	}
	slices.Sort(capabilities)
	return slices.Compact(capabilities)
}

// Overridden reports whether a blueprint relies on its override flag.
// rcf-lite records an override that was not needed, and never clears one.
func (p *Project) Overridden(a *Applied) bool {
	return a.Sidecar.Overridden && !a.Definition.Gate.MetBy(p.Found(a))
}

// OverrideFlag returns the override flag that a blueprint relies on, or "".
func (p *Project) OverrideFlag(a *Applied) string {
	if !p.Overridden(a) {
		return ""
	}
	return a.Definition.Gate.Flag
}

// Answers returns the recorded answers, and the default of each elicit that has none.
func (a *Applied) Answers() blueprint.Answers {
	answers := blueprint.Answers{}
	for _, elicit := range a.Definition.Elicits {
		if answer, recorded := a.Sidecar.Answers[elicit.ID]; recorded {
			answers[elicit.ID] = answer
		} else if elicit.Default != nil && elicit.ProvidesCapability == "" {
			answers[elicit.ID] = *elicit.Default
		}
	}
	return answers
}

// A Limit is a ceiling and the blueprint that sets it.
type Limit struct {
	Value    int64
	Provider string
}

// Limits returns the ceilings that apply to a blueprint: its own, and those of
// the blueprints that meet its gate, and theirs in turn. The lowest of each counts.
func (p *Project) Limits(slug string) map[string]Limit {
	limits := map[string]Limit{}
	reached := []*Applied{p.Find(slug)}
	for i := 0; i < len(reached) && reached[i] != nil; i++ {
		provider := reached[i]
		for name, declared := range provider.Definition.Limits {
			value, known := float64(declared.Value), declared.Answer == ""
			if !known {
				value, known = provider.Answers()[declared.Answer].Number("")
			}
			if lowest, set := limits[name]; known && (!set || int64(value) < lowest.Value) {
				limits[name] = Limit{int64(value), provider.Slug}
			}
		}
		for _, other := range p.Applied {
			if gate := provider.Definition.Gate; gate != nil && other.Definition.Provides(gate.Capabilities...) && !slices.Contains(reached, other) {
				reached = append(reached, other)
			}
		}
	}
	return limits
}
