package source

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/rcf/rcf/internal/base/checkout"
	"github.com/rcf/rcf/internal/base/confined"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/blueprint"
)

// A Finder loads blueprints for one project.
type Finder struct {
	Shelf blueprint.Shelf
	// Root is the project's folder, which need not exist yet.
	Root string
	// Locate makes a path that the user typed absolute.
	Locate func(typed string) string
	// Libraries, if set, reads the project's registered libraries.
	Libraries func() Libraries

	clones *clones
}

// Find loads the blueprint that a user named.
func (f Finder) Find(ctx context.Context, typed string) (*blueprint.Blueprint, Origin, error) {
	if slug, isStock := strings.CutPrefix(typed, "@stock/"); isStock {
		return f.fromShelf(slug)
	}
	if blueprint.IsKebab(typed) {
		return f.fromSlug(typed)
	}
	if origin, isGit := ParseGit(typed); isGit {
		return f.fromGit(ctx, origin)
	}
	_, slug, _ := strings.Cut(typed, ":")
	switch {
	case typed == "":
		return refuse("the source is empty; name a shelf blueprint, a folder or git+URL")
	case strings.HasPrefix(typed, "@"):
		return refuse("%s is not a source: @stock/ is the only scope; name a folder, git+URL or a library's PREFIX:SLUG instead", typed)
	case strings.HasPrefix(slug, "//"):
		return refuse("a URL needs git+ before it: git+%s", redact.URL(typed))
	case looksLikeSSH(typed):
		return refuse("a git address needs git+ before it: git+%s", redact.URL(typed))
	case IsAddress(typed):
		return f.fromLibrary(ctx, Origin{Location: typed})
	}
	return f.fromFolder(blueprint.CleanPath(typed), f.Locate(typed))
}

// Follow loads what a recorded origin holds now.
func (f Finder) Follow(ctx context.Context, origin Origin) (*blueprint.Blueprint, Origin, error) {
	switch origin.Kind {
	case FromShelf:
		return f.fromShelf(origin.Location)
	case FromLibrary:
		return f.fromLibrary(ctx, origin)
	case FromGit:
		origin.Location = f.storedGitLocation(origin.Location)
		return f.fromGit(ctx, origin)
	}
	return f.fromFolder(origin.Location, f.resolve(origin.Location))
}

func refuse(format string, args ...any) (*blueprint.Blueprint, Origin, error) {
	return nil, Origin{}, diag.Inputf(format, args...)
}

// fromSlug takes a slug that the shelf lacks to mean the project's copy.
func (f Finder) fromSlug(slug string) (*blueprint.Blueprint, Origin, error) {
	folder := CopiesFolder + "/" + slug
	if _, shelved := f.Shelf.Folder(slug); !shelved {
		if _, err := os.Stat(filepath.Join(f.resolve(folder), blueprint.DefinitionFile)); err == nil {
			bp, origin, err := f.fromFolder(folder, f.resolve(folder))
			if err == nil {
				bp.AppliedAs(slug)
			}
			return bp, origin, err
		}
	}
	return f.fromShelf(slug)
}

func (f Finder) fromShelf(slug string) (*blueprint.Blueprint, Origin, error) {
	folder, shelved := f.Shelf.Folder(slug)
	if !shelved {
		slugs := f.Shelf.Slugs(func(*blueprint.Definition) bool { return true })
		fix := diag.Suggest(slug, slugs, "it has "+strings.Join(slugs, ", "))
		if _, err := os.Stat(filepath.Join(f.Locate(slug), blueprint.DefinitionFile)); err == nil {
			fix = "for the folder of that name, write ./" + slug
		} else if addresses := f.inLibraries(slug); addresses != nil {
			fix = "for the one in a library, write " + strings.Join(addresses, " or ")
		}
		return refuse("the shelf has no blueprint %q; %s", slug, fix)
	}
	bp, err := blueprint.Load(slug, folder)
	return bp, Origin{Kind: FromShelf, Location: slug}, err
}

func (f Finder) fromFolder(name, path string) (*blueprint.Blueprint, Origin, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return refuse("there is no folder %s; name the one that holds a %s", name, blueprint.DefinitionFile)
	case info.IsDir():
	case filepath.Base(path) == blueprint.DefinitionFile:
		name, path = filepath.Dir(name), filepath.Dir(path)
	default:
		return refuse("%s is a file; name the folder that holds a %s", name, blueprint.DefinitionFile)
	}
	bp, err := blueprint.Load(filepath.ToSlash(filepath.Clean(name)), confined.Dir(path))
	return bp, Origin{Kind: FromPath, Location: f.Portable(path)}, err
}

// Portable returns a path from the project's root if both are in one repository, and an absolute path otherwise.
func (f Finder) Portable(path string) string {
	root := RealPath(f.Root)
	top := checkout.Top(root)
	switch {
	case isWithin(f.Root, path):
		path, _ = filepath.Rel(f.Root, path)
	case isWithin(top, path):
		path, _ = filepath.Rel(root, path)
	case isWithin(top, RealPath(path)):
		path, _ = filepath.Rel(root, RealPath(path))
	}
	return filepath.ToSlash(path)
}

// resolve undoes Portable.
func (f Finder) resolve(stored string) string {
	return Resolve(f.Root, stored)
}
