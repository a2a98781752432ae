// Package library reads libraries of blueprints, and a project's registry of them, in rcf-lite's formats. It writes nothing.
//
//	registry := library.ReadRegistry(root, files)
//	bp, err := registry.Blueprint("acme:auth") // its slug is acme-auth
package library

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
)

// HeaderFile is the file that makes a folder a library.
const HeaderFile = "library.json"

// ChangelogFile is kept beside the header, for the review of an update.
const ChangelogFile = "CHANGELOG.md"

// A Header is the content of library.json.
type Header struct {
	Prefix      string    `json:"libraryPrefix"`
	DisplayName string    `json:"displayName"`
	Publisher   Publisher `json:"publisher"`
	// Label is the library's own name for its version. It is not the pin.
	Label   string   `json:"libraryRef"`
	Bands   Bands    `json:"bands"`
	Members []Member `json:"blueprints"`
	Issues  struct {
		Repo       string `json:"repo"`
		Visibility string `json:"visibility"`
	} `json:"issues"`
	Notes string `json:"notes"`
}

// A Publisher is who a library says that it is from.
type Publisher struct {
	ID          string `json:"id"`
	DisplayName string `json:"displayName"`
	Contact     string `json:"contact,omitzero"`
}

// A Member is one blueprint of a library.
type Member struct {
	Slug string `json:"slug"`
	Path string `json:"path"`
}

func (m Member) folder() string { return path.Clean(blueprint.CleanPath(m.Path)) }

// A Library is a library's folder, held in memory.
type Library struct {
	Header
	// Files holds the header, the changelog and the listed blueprints.
	Files blueprint.Files
	// Blueprints are in the order of the header's Members, and have its prefix.
	Blueprints []*blueprint.Blueprint
}

func readHeader(name string, fsys fs.FS) (header Header, text []byte, err error) {
	raw, err := jsondoc.ReadFile(fsys, HeaderFile)
	if errors.Is(err, fs.ErrNotExist) {
		fix := "name the folder that holds one"
		if found, _ := fs.Glob(fsys, "*/"+HeaderFile); found != nil {
			fix += ", such as " + path.Dir(found[0]) + " (after a colon, in a git source)"
		} else if _, err := fs.Stat(fsys, blueprint.DefinitionFile); err == nil {
			fix = "it is a single blueprint, so use `rcf define blueprint add`"
		}
		return header, nil, diag.Faults{{File: name, Message: "has no " + HeaderFile, Fix: fix}}
	} else if err != nil {
		return header, nil, diag.Faults{{File: name, Message: "cannot be read: " + err.Error(), Fix: "make it readable"}}
	}
	doc, faults := jsondoc.Parse(HeaderFile, raw)
	if faults == nil {
		doc.Decode(&header)
		if faults = blueprint.Schema("library").Check(doc); faults == nil {
			faults = header.check()
		}
	}
	return header, doc.Text, faults.Under(name).Err()
}

// check covers the rules that a schema cannot state.
func (h Header) check() (faults diag.Faults) {
	report := func(field diag.Field, message, fix string) {
		faults = append(faults, diag.Fault{File: HeaderFile, Field: field, Rule: "library", Message: message, Fix: fix})
	}
	for i, band := range h.Bands.all() {
		field := diag.Field("bands.ac")
		if i > 0 {
			field = diag.Field("bands.suffixBlocks").Index(i - 1)
		}
		if band.Start > band.End {
			report(field, "ends before it starts", "swap the two numbers")
		}
	}
	for i, member := range h.Members {
		if blueprint.Escapes(blueprint.CleanPath(member.Path)) {
			report(diag.Field("blueprints").Index(i).Key("path"), "leaves the library", "name a folder inside it")
		}
		if slices.ContainsFunc(h.Members[:i], func(other Member) bool { return other.Slug == member.Slug }) {
			report(diag.Field("blueprints").Index(i).Key("slug"), member.Slug+" is listed twice", "keep one of the two")
		}
	}
	return faults
}

// Load reads a library's folder, which faults call name. A prefix that is not empty replaces the library's own.
func Load(name string, fsys fs.FS, prefix string) (*Library, error) {
	header, text, err := readHeader(name, fsys)
	if err != nil {
		return nil, err
	}
	if prefix != "" {
		header.Prefix = prefix
	}
	l := &Library{Header: header, Files: blueprint.Files{}}
	size := 0
	for i, member := range header.Members {
		bp, err := l.loadMember(name, fsys, i)
		if err != nil {
			return nil, err
		}
		for file, data := range bp.Files {
			l.Files[path.Join(member.folder(), file)], size = data, size+len(data)
		}
		if size > blueprint.MaxBytes || len(l.Files) > blueprint.MaxFiles {
			return nil, tooLarge(name)
		}
		l.Blueprints = append(l.Blueprints, bp)
	}
	l.Files[HeaderFile] = text
	if changelog, err := jsondoc.ReadFile(fsys, ChangelogFile); err == nil && len(changelog) <= jsondoc.MaxSize && len(changelog) > 0 {
		l.Files[ChangelogFile] = jsondoc.Text(changelog)
	}
	return l, nil
}

func tooLarge(name string) error {
	return diag.Faults{{File: name, Rule: diag.RuleLimit, Message: fmt.Sprintf("holds more than %d files or %d MiB", blueprint.MaxFiles, blueprint.MaxBytes>>20), Fix: "split the library"}}
}

func (l *Library) loadMember(name string, fsys fs.FS, i int) (*blueprint.Blueprint, error) {
	member := l.Members[i]
	refuse := func(key, message, fix string) error {
		return diag.Faults{{File: name + "/" + HeaderFile, Field: diag.Field("blueprints").Index(i).Key(key), Rule: "library", Message: message, Fix: fix}}
	}
	folder, err := fs.Sub(fsys, member.folder())
	if err == nil {
		_, err = fs.Stat(folder, blueprint.DefinitionFile)
	}
	if err != nil {
		return nil, refuse("path", member.Path+" has no "+blueprint.DefinitionFile, "name the blueprint's folder inside the library")
	}
	bp, err := blueprint.Load(strings.TrimSuffix(name+"/"+member.folder(), "/."), folder)
	if err != nil {
		return nil, err
	}
	if bp.Slug != member.Slug {
		return nil, refuse("slug", fmt.Sprintf("is %q, but the blueprint in %s is %q", member.Slug, member.Path, bp.Slug), "make the two agree")
	}
	bp.InLibrary(l.Prefix)
	return bp, nil
}

// Find returns the blueprint with this slug of its own, or nil. A nil library has none.
func (l *Library) Find(slug string) *blueprint.Blueprint {
	if l != nil {
		if i := slices.IndexFunc(l.Members, func(m Member) bool { return m.Slug == slug }); i >= 0 {
			return l.Blueprints[i]
		}
	}
	return nil
}

// Digest identifies the library's documents and code. Pages, line endings and the layout of JSON do not count.
func (l *Library) Digest() string {
	counted := maps.Clone(l.Files)
	maps.DeleteFunc(counted, func(name string, _ []byte) bool { return blueprint.IsPage(name) || blueprint.IsLitter(name) })
	for name, fingerprint := range counted.Inventory().Files {
		counted[name] = []byte(fingerprint)
	}
	return counted.Digest()
}
