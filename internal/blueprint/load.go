package blueprint

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// Limits on one blueprint.
const (
	MaxFiles = 50_000
	MaxBytes = 256 << 20
)

// A Blueprint is a blueprint's folder, held in memory.
type Blueprint struct {
	Definition
	// Name is the folder as the user knows it, and prefixes the file name in each fault.
	Name string
	// Files holds every file by its slash-separated path. Documents, probes and pages are
	// plain UTF-8 with LF line endings. Other files, called side files, keep their bytes.
	Files Files
	// Trusted is set if the project trusts the probes of the library version that this came from.
	Trusted bool

	definitionDoc jsondoc.Doc
}

// Files is the content of a folder.
type Files map[string][]byte

// Digest identifies the content, whatever git has done to its line endings. Sidecars store it, so the formula is fixed.
func (f Files) Digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		data := f[name]
		if isText(name) {
			data = jsondoc.Text(data)
		}
		if bytes.Contains(data, crlf) {
			data = bytes.ReplaceAll(data, crlf, lf)
		}
		fmt.Fprintf(hash, "%s\x00%d\x00", name, len(data))
		hash.Write(data)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// Load reads a blueprint's folder. Its error is [diag.Faults] if the folder
// is past a limit or has no readable blueprint.json. [Blueprint.Documents] checks the rest.
func Load(name string, fsys fs.FS) (*Blueprint, error) {
	if _, err := fs.Lstat(fsys, DefinitionFile); err != nil {
		return nil, diag.Faults{{File: name, Message: "has no " + DefinitionFile, Fix: whereElse(fsys)}}
	}
	files, err := ReadFiles(name, fsys)
	if err != nil {
		return nil, err
	}
	return FromFiles(name, files)
}

// FromFiles is [Load] for files that have been read. The blueprint takes over the map.
func FromFiles(name string, files Files) (*Blueprint, error) {
	definition, doc, faults := ParseDefinition(files[DefinitionFile])
	if faults != nil {
		return nil, faults.Under(name)
	}
	isDocument := make(map[string]bool, len(definition.Contributions))
	for _, entry := range definition.Contributions {
		isDocument[entry.File()] = true
	}
	for file, data := range files {
		if isDocument[file] || IsPage(file) || extension(file) == ".txtar" {
			files[file] = jsondoc.Text(data)
		}
	}
	files[DefinitionFile] = doc.Text
	return &Blueprint{Definition: definition, Name: name, Files: files, definitionDoc: doc}, nil
}

// whereElse suggests a fix for a folder that is not a blueprint.
func whereElse(fsys fs.FS) string {
	for _, pattern := range []string{"*/", "*/*/"} {
		if found, _ := fs.Glob(fsys, pattern+DefinitionFile); found != nil {
			return "name a blueprint's folder inside it, such as " + path.Dir(found[0]) + " (after a colon, in a git source)"
		}
	}
	if _, err := fs.Stat(fsys, "HEAD"); err == nil {
		return "put git+ before a repository"
	}
	return "name a blueprint's folder"
}

// ReadFiles reads what belongs to a blueprint in a folder: everything except hidden
// files, installed packages and the rcf/ tree of a project that it is being tried in.
func ReadFiles(name string, fsys fs.FS) (Files, error) {
	listing := listing{fsys: fsys, lowerCase: map[string]string{}}
	if err := fs.WalkDir(fsys, ".", listing.visit); err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	if listing.faults != nil {
		return nil, listing.faults.Under(name)
	}
	return listing.read(name)
}

// ReadCopy is [ReadFiles] for a project's copy. It skips what a blueprint may not hold, and a missing folder is empty.
func ReadCopy(name string, fsys fs.FS) (Files, error) {
	listing := listing{fsys: fsys, lowerCase: map[string]string{}}
	if err := fs.WalkDir(fsys, ".", listing.visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	if i := slices.IndexFunc(listing.faults, func(f diag.Fault) bool { return f.File == "" }); i >= 0 {
		return nil, listing.faults[i : i+1].Under(name)
	}
	return listing.read(name)
}

func (l *listing) read(name string) (Files, error) {
	contents := make([][]byte, len(l.names))
	failures := make([]error, len(l.names))
	InParallel(len(l.names), func(i int) { contents[i], failures[i] = fs.ReadFile(l.fsys, l.names[i]) })
	if err := errors.Join(failures...); err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	files := make(Files, len(contents))
	for i, data := range contents {
		if data == nil {
			data = []byte{} // nil means that there is no such file
		}
		files[l.names[i]] = data
	}
	return files, nil
}

func isText(name string) bool {
	return slices.Contains([]string{".json", ".md", ".txt", ".txtar"}, extension(name))
}

// A listing applies the guards to a folder before any file in it is read.
type listing struct {
	fsys      fs.FS
	names     []string
	lowerCase map[string]string
	size      int64
	faults    diag.Faults
}

func (l *listing) refuse(file, message, fix string) {
	l.faults = append(l.faults, diag.Fault{File: file, Rule: diag.RuleLimit, Message: message, Fix: fix})
}

func (l *listing) visit(name string, entry fs.DirEntry, err error) error {
	if err != nil || name == "." {
		return err
	}
	if l.ignores(name, entry) {
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}
	if twin, taken := l.lowerCase[strings.ToLower(name)]; taken {
		l.refuse(name, "differs only in case from "+twin+", so macOS and Windows cannot store both", "rename one")
	}
	l.lowerCase[strings.ToLower(name)] = name
	if !entry.IsDir() {
		l.addFile(name, entry)
	}
	switch {
	case len(l.names) > MaxFiles || len(l.lowerCase) > 2*MaxFiles:
		l.refuse("", fmt.Sprintf("holds more than %d files", MaxFiles), "split the blueprint")
	case l.size > MaxBytes:
		l.refuse("", fmt.Sprintf("holds more than %d MiB", MaxBytes>>20), "split the blueprint")
	default:
		return nil
	}
	return fs.SkipAll
}

func (l *listing) ignores(name string, entry fs.DirEntry) bool {
	base := entry.Name()
	if base == "rcf" {
		_, err := fs.Stat(l.fsys, name+"/manifest.json")
		return err == nil
	}
	return base[0] == '.' || base == "node_modules" || base == "__pycache__"
}

func (l *listing) addFile(name string, entry fs.DirEntry) {
	info, err := entry.Info()
	if entry.Type() == fs.ModeSymlink {
		info, err = fs.Stat(l.fsys, name)
	}
	switch {
	case err != nil && entry.Type() == fs.ModeSymlink:
		l.refuse(name, "is a symlink that leaves the blueprint or is broken", "put the file itself there")
	case err != nil || !info.Mode().IsRegular():
		l.refuse(name, "is neither a plain file nor a plain folder", "put the real one there, or delete it")
	case strings.Contains(name, `\`) || !utf8.ValidString(name):
		l.refuse(name, "has a name that is not valid on other systems", "rename it")
	case info.Size() > jsondoc.MaxSize && isText(name):
		l.faults = append(l.faults, jsondoc.TooLarge(name))
	default:
		l.names = append(l.names, name)
		l.size += info.Size()
	}
}
