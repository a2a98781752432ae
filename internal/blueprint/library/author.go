package library

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/rcf/rcf/internal/base/confined"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
)

// Around returns the nearest library at or above a folder, which need not exist.
func Around(folder string) (header Header, libraryFolder string, found bool) {
	for dir := folder; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, HeaderFile)); err != nil {
			continue
		}
		if header, _, err := readHeader(dir, confined.Dir(dir)); err == nil {
			return header, dir, true
		}
	}
	return Header{}, "", false
}

// Enclosing is [Around] for a library that lists the blueprint in folder.
func Enclosing(slug, folder string) (header Header, libraryFolder string, found bool) {
	header, dir, _ := Around(folder)
	return header, dir, slices.ContainsFunc(header.Members, func(m Member) bool { return m.Slug == slug && filepath.Join(dir, m.folder()) == folder })
}

// FreeNumbers picks a number inside the bands for each kind of document of a new blueprint at member, a path from the library's folder.
// It avoids those of the listed blueprints and of the new one's neighbours. A kind that has no band gets none.
func (h Header) FreeNumbers(folder, member string, kinds ...blueprint.Kind) (map[blueprint.Kind]int, error) {
	files := confined.Dir(folder)
	definitions, _ := fs.Glob(files, path.Join(path.Dir(member), "*", blueprint.DefinitionFile))
	for _, listed := range h.Members {
		definitions = append(definitions, path.Join(listed.folder(), blueprint.DefinitionFile))
	}
	type use struct {
		kind   blueprint.Kind
		number int
	}
	used := map[use]bool{}
	for _, file := range definitions {
		raw, _ := jsondoc.ReadFile(files, file) // a listed blueprint may not be written yet
		definition, _, _ := blueprint.ParseDefinition(raw)
		for _, entry := range definition.Contributions {
			number, _ := numberOf(entry)
			used[use{entry.Kind, number}] = true
		}
	}
	free := map[blueprint.Kind]int{}
	for _, kind := range kinds {
		bands := h.Bands.of(kind)
		for _, band := range bands {
			for number := band.Start; number <= band.End && free[kind] == 0; number++ {
				if !used[use{kind, number}] {
					free[kind] = number
				}
			}
		}
		if len(bands) > 0 && free[kind] == 0 {
			return nil, diag.Inputf("the library has no free number in its band (%s); widen it in %s", join(bands), filepath.Join(folder, HeaderFile))
		}
	}
	return free, nil
}
