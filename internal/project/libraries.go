package project

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/blueprint/source"
)

// UnusableLibrary is a warning about a library that is not registered, or whose files are missing or edited.
const UnusableLibrary IssueKind = "unusableLibrary"

// Libraries returns the registered libraries. The first call reads the registry.
func (p *Project) Libraries() *library.Registry {
	if p.libraries == nil {
		p.libraries = library.ReadRegistry(p.Root, p.Files)
	}
	return p.libraries
}

// SetLibraries is for a clone of a project that is being changed.
func (p *Project) SetLibraries(registry *library.Registry) { p.libraries = registry }

// Providers lists the blueprints in the libraries and on the shelf that give any of these capabilities, as a user would add them.
func (p *Project) Providers(capabilities ...string) []string {
	return append(p.Libraries().Providers(capabilities...), p.Shelf.Providers(capabilities...)...)
}

// named gives a blueprint that was just loaded its library's prefix, if it was applied with one.
func (a *Applied) named(bp *blueprint.Blueprint, err error) (*blueprint.Blueprint, error) {
	if err == nil {
		bp.AppliedAs(a.Slug)
	}
	return bp, err
}

// Library returns the prefix of the registered library that a blueprint follows, or "".
func (a *Applied) Library() string {
	if origin := a.Origin(); origin.Kind == source.FromLibrary {
		prefix, _, _ := strings.Cut(origin.Location, ":")
		return prefix
	}
	return ""
}

// IsWithdrawn reports whether a blueprint's library has moved to a version without it.
func (a *Applied) IsWithdrawn() bool {
	if a.Library() == "" || a.project == nil {
		return false
	}
	entry, err := a.project.Libraries().Lookup(a.Library())
	return err == nil && !slices.ContainsFunc(entry.Members, func(m library.Member) bool { return entry.Prefix+"-"+m.Slug == a.Slug })
}

// Pin returns the git ref that a blueprint follows, or that its library is pinned to.
func (a *Applied) Pin() string {
	if prefix := a.Library(); prefix != "" && a.project != nil {
		entry, _ := a.project.Libraries().Lookup(prefix)
		return entry.Tag()
	}
	return a.Origin().Ref
}

// AppliedFrom lists the applied blueprints that follow a library.
func (p *Project) AppliedFrom(prefix string) (slugs []string) {
	for _, applied := range p.Applied {
		if applied.Library() == prefix {
			slugs = append(slugs, applied.Slug)
		}
	}
	return slugs
}

func (p *Project) libraryIssues() []Issue {
	registry := p.Libraries()
	issues := AsIssues("", library.RegistryPath, registry.Faults)
	warn := func(id, message string) {
		issues = append(issues, Issue{Kind: UnusableLibrary, ID: id, Path: library.RegistryPath, Fault: diag.Fault{File: library.RegistryPath, Message: message, Warning: true}})
	}
	for _, entry := range registry.Entries {
		if _, err := registry.Open(entry); err != nil {
			first, _, _ := strings.Cut(err.Error(), "\n")
			warn(entry.Prefix, first)
		} else if versions, _ := fs.Glob(p.Files, library.CacheFolder+"/"+entry.Prefix+"/*/"+library.HeaderFile); len(versions) > 1 && entry.Digest != "" {
			warn(entry.Prefix, "the cache has several versions of "+entry.Prefix+"; keep only the pinned one with `rcf define blueprint library refresh "+entry.Prefix+"`")
		}
	}
	// A git merge can keep a library's blueprints or its cache, and lose its entry.
	used := map[string]bool{}
	cached, _ := fs.Glob(p.Files, library.CacheFolder+"/*/*/"+library.HeaderFile)
	for _, header := range cached {
		used[path.Base(path.Dir(path.Dir(header)))] = true
	}
	for _, applied := range p.Applied {
		used[applied.Library()] = used[applied.Library()] || applied.HasCopy()
	}
	for _, prefix := range slices.Sorted(maps.Keys(used)) {
		if used[prefix] && prefix != "" && registry.Faults == nil && !slices.Contains(registry.Prefixes(), prefix) {
			warn(prefix, "does not list the library "+prefix+", whose files are in the project; register it again with `rcf define blueprint library add SOURCE`")
		}
	}
	return issues
}
