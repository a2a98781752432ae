package library

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/rcf/rcf/internal/base/confined"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/cli/ui"
)

// NumbersForNew returns the numbers for a new blueprint in dir, if that is inside a library, and a line to print if the library does not list it.
func NumbersForNew(dir string) (numbers map[blueprint.Kind]int, next string, err error) {
	header, folder, found := library.Around(dir)
	if !found {
		return nil, "", nil
	}
	member, _ := filepath.Rel(folder, dir) // folder is above dir
	member = filepath.ToSlash(member)
	if _, _, isListed := library.Enclosing(path.Base(member), dir); !isListed {
		next = fmt.Sprintf(`to make it part of the library %s, add {"slug": %q, "path": %q} to "blueprints" in %s`, header.Prefix, path.Base(member), member, library.HeaderFile)
	}
	numbers, err = header.FreeNumbers(folder, member, blueprint.REQ, blueprint.US, blueprint.ADR)
	return numbers, next, err
}

// ForLint loads a folder as a library, if it is one, with the faults for which it could not be registered or its blueprints added.
func ForLint(env *ui.Env, typed string) (members []*blueprint.Blueprint, faults diag.Faults, isLibrary bool, err error) {
	name, folder := path.Clean(blueprint.CleanPath(typed)), env.Folder.InputPath(typed)
	if path.Base(name) == library.HeaderFile {
		name, folder = path.Dir(name), filepath.Dir(folder)
	}
	if _, err := os.Stat(filepath.Join(folder, library.HeaderFile)); err != nil || blueprint.IsKebab(typed) {
		return nil, nil, false, nil
	}
	l, err := library.Load(name, confined.Dir(folder), "")
	if faults, isBad := errors.AsType[diag.Faults](err); isBad {
		return nil, faults, true, nil
	} else if err != nil {
		return nil, nil, true, err
	}
	if _, err := new(library.Registry).Admit(l, env.Shelf); err != nil {
		faults = diag.Faults{{File: path.Join(name, library.HeaderFile), Rule: "library", Message: err.Error()}}
	}
	for _, bp := range l.Blueprints {
		faults = slices.Concat(faults, l.Bands.Check(bp))
	}
	return l.Blueprints, faults, true, nil
}

// BandFaults gives a blueprint from a folder the prefix of the library that lists it, and checks it against that library's bands.
func BandFaults(root string, bp *blueprint.Blueprint, origin source.Origin) diag.Faults {
	header, _, found := library.Enclosing(bp.Slug, source.Resolve(root, origin.Location))
	if origin.Kind != source.FromPath || !found {
		return nil
	}
	bp.InLibrary(header.Prefix)
	return header.Bands.Check(bp)
}
