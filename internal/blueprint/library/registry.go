package library

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/confined"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
)

// Where a project keeps its libraries. Both are committed.
const (
	RegistryPath = "rcf/blueprint-libraries.json"
	CacheFolder  = "rcf/.blueprint-libraries"
)

// A Kind is a way to get a library.
type Kind string

// The kinds of source. A local folder is used in place, and has no pin.
const (
	Local   Kind = "local"
	Git     Kind = "git"
	Tarball Kind = "tarball"
)

// An Entry is a registered library. It has rcf-lite's keys, and then ours.
type Entry struct {
	Prefix           string     `json:"libraryPrefix"`
	Kind             Kind       `json:"sourceKind"`
	Source           string     `json:"sourceRef"`
	Commit           string     `json:"resolvedSha,omitzero"`
	DisplayName      string     `json:"displayName"`
	Publisher        Publisher  `json:"publisher"`
	Label            string     `json:"libraryRef"`
	Bands            Bands      `json:"bands"`
	Members          []Member   `json:"blueprints"`
	AddedAt          string     `json:"addedAt"`
	ReviewedBy       string     `json:"reviewedBy"`
	Provenance       Provenance `json:"provenance"`
	CachePath        string     `json:"cachePath"`
	IssuesRepo       string     `json:"issuesRepo,omitzero"`
	IssuesVisibility string     `json:"issuesVisibility,omitzero"`

	// Digest is that of the cached files, and TrustedDigest that of the files whose probes may run unasked.
	Digest        string `json:"digest,omitzero"`
	TrustedDigest string `json:"trustedDigest,omitzero"`

	stored jsondoc.Raw
}

// Provenance says how a library's content was checked.
type Provenance struct {
	Tier       Kind   `json:"tier"`
	VerifiedAt string `json:"shaVerifiedAt,omitzero"`
	SHA256     string `json:"tarballSha256,omitzero"`
}

// Pin is the commit or checksum that fixes the library's content, or "".
func (e Entry) Pin() string { return cmp.Or(e.Commit, e.Provenance.SHA256) }

// cache returns the library's folder in the project, or "". rcf-lite may have stored it as an absolute path.
func (e Entry) cache() string {
	_, name, isCached := strings.Cut(blueprint.CleanPath(e.CachePath), CacheFolder+"/"+e.Prefix+"/")
	if name = path.Clean(name); !isCached || !fs.ValidPath(name) {
		return ""
	}
	return path.Join(CacheFolder, e.Prefix, name)
}

// A Registry is rcf/blueprint-libraries.json. If it has Faults, it has no Entries.
type Registry struct {
	Entries []Entry
	Faults  diag.Faults
	// Text is the file as it was read.
	Text []byte

	root  string
	files fs.FS
	// opened holds the libraries that have been read, and those that a change is about to store.
	opened map[string]*Library
}

// ReadRegistry reads the registry of the project in files. A project without one has no libraries.
func ReadRegistry(root string, files fs.FS) *Registry {
	r := &Registry{root: root, files: files, opened: map[string]*Library{}}
	raw, err := jsondoc.ReadFile(files, RegistryPath)
	if err != nil {
		if _, missing := fs.Lstat(files, RegistryPath); missing == nil {
			r.Faults = diag.Faults{{File: RegistryPath, Message: "cannot be read: " + err.Error(), Fix: "make it readable, and keep it inside the project"}}
		}
		return r
	}
	doc, faults := jsondoc.Parse(RegistryPath, raw)
	if faults == nil {
		faults = blueprint.Schema("libraries").Check(doc)
	}
	if r.Text, r.Faults = doc.Text, source.AdviseRepair(raw, faults); r.Faults != nil {
		return r
	}
	object, _ := jsondoc.AsObject(doc.Text)
	items, _ := jsondoc.AsArray(object.Get("libraries"))
	for i, item := range items {
		entry := Entry{stored: item}
		jsondoc.Doc{Text: item}.Decode(&entry)
		if _, err := r.Lookup(entry.Prefix); err == nil {
			r.Entries, r.Faults = nil, diag.Faults{{File: RegistryPath, Field: diag.Field("libraries").Index(i), Message: entry.Prefix + " is listed twice", Fix: "keep one of the two"}}
			break
		}
		r.Entries = append(r.Entries, entry)
	}
	return r
}

// Prefixes lists the registered libraries.
func (r *Registry) Prefixes() (prefixes []string) {
	for _, entry := range r.Entries {
		prefixes = append(prefixes, entry.Prefix)
	}
	return prefixes
}

// Lookup returns the entry for a prefix that a user typed.
func (r *Registry) Lookup(prefix string) (Entry, error) {
	if i := slices.Index(r.Prefixes(), prefix); i >= 0 {
		return r.Entries[i], nil
	}
	return Entry{}, cmp.Or(r.Faults.Err(), diag.Inputf("no library %q is registered; %s", prefix,
		diag.Suggest(prefix, r.Prefixes(), "register it with `rcf define blueprint library add SOURCE`")))
}

// HasSource reports whether a local library's folder is there. Without it, the cached files are used.
func (r *Registry) HasSource(entry Entry) bool {
	_, err := os.Stat(source.Resolve(r.root, entry.Source))
	return entry.Kind == Local && err == nil
}

// folder returns where a library's files are read from, or nil.
func (r *Registry) folder(entry Entry) (name string, folder fs.FS) {
	if r.HasSource(entry) {
		return entry.Source, confined.Dir(source.Resolve(r.root, entry.Source))
	}
	return r.cached(entry)
}

func (r *Registry) cached(entry Entry) (name string, folder fs.FS) {
	if _, err := fs.Stat(r.files, entry.cache()+"/"+HeaderFile); err == nil {
		folder, _ = fs.Sub(r.files, entry.cache())
	}
	return entry.cache(), folder
}

// Open reads a library, and checks cached files against their digest.
func (r *Registry) Open(entry Entry) (*Library, error) {
	if l := r.opened[entry.Prefix]; l != nil {
		return l, nil
	}
	name, folder := r.folder(entry)
	restore := "restore them with `rcf define blueprint library refresh " + entry.Prefix + "`"
	switch {
	case folder == nil && entry.Kind == Local:
		return nil, diag.Inputf("the library %s is not at %s; name its new folder with `rcf define blueprint library update %s --to FOLDER`", entry.Prefix, entry.Source, entry.Prefix)
	case folder == nil:
		return nil, diag.Inputf("the files of the library %s are not in %s; %s", entry.Prefix, CacheFolder, restore)
	}
	l, err := Load(name, folder, entry.Prefix)
	if !r.HasSource(entry) && entry.Digest != "" && (err != nil || l.Digest() != entry.Digest) {
		return nil, diag.Inputf("the files in %s are not the ones that were reviewed; %s", name, restore)
	}
	r.opened[entry.Prefix] = l
	return l, err
}

// Reviewed returns the library as it was last reviewed, or nil if the project does not have those files.
func (r *Registry) Reviewed(entry Entry) *Library {
	name, folder := r.cached(entry)
	if folder == nil {
		return nil
	}
	if l, err := Load(name, folder, entry.Prefix); err == nil && (entry.Digest == "" || l.Digest() == entry.Digest) {
		return l
	}
	return nil
}

// Blueprint loads the blueprint at PREFIX:SLUG.
func (r *Registry) Blueprint(address string) (*blueprint.Blueprint, error) {
	prefix, slug, _ := strings.Cut(address, ":")
	entry, err := r.Lookup(prefix)
	if err != nil {
		return nil, err
	}
	l, err := r.Open(entry)
	if err != nil {
		return nil, err
	}
	bp := l.Find(slug)
	if bp == nil {
		var known []string
		for _, other := range l.Blueprints {
			known = append(known, other.Address())
		}
		return nil, diag.Inputf("the library %s has no blueprint %q; %s", prefix, slug, diag.Suggest(address, known, "it has "+strings.Join(known, ", ")))
	}
	faults := entry.Bands.Check(bp)
	if faults != nil && l.Bands.Check(bp) == nil {
		return nil, diag.Inputf("%s is outside the bands that were reviewed; review the new ones with `rcf define blueprint library update %s`", address, prefix)
	}
	bp.Trusted = r.Trusts(entry)
	return bp, faults.Err()
}

// Trusts reports whether the library's files are the ones whose probes were trusted.
func (r *Registry) Trusts(entry Entry) bool {
	if entry.TrustedDigest == "" {
		return false
	}
	l, err := r.Open(entry)
	return err == nil && l.Digest() == entry.TrustedDigest
}

// Folder returns the unchecked files of the blueprint at PREFIX:SLUG, or nil.
func (r *Registry) Folder(address string) fs.FS {
	prefix, slug, _ := strings.Cut(address, ":")
	entry, _ := r.Lookup(prefix)
	i := slices.IndexFunc(entry.Members, func(m Member) bool { return m.Slug == slug })
	if i < 0 {
		return nil
	}
	_, folder := r.folder(entry)
	if folder != nil {
		folder, _ = fs.Sub(folder, entry.Members[i].folder())
	}
	return folder
}

// Definitions lists the blueprints of every library that can be read.
func (r *Registry) Definitions() (definitions []*blueprint.Definition) {
	for _, entry := range r.Entries {
		if l, err := r.Open(entry); err == nil {
			for _, bp := range l.Blueprints {
				definitions = append(definitions, &bp.Definition)
			}
		}
	}
	return definitions
}

// Addresses lists the blueprints that pass a test, as PREFIX:SLUG.
func (r *Registry) Addresses(test func(*blueprint.Definition) bool) (addresses []string) {
	for _, definition := range r.Definitions() {
		if test(definition) {
			addresses = append(addresses, definition.Address())
		}
	}
	return addresses
}

// Providers lists the blueprints that give any of these capabilities.
func (r *Registry) Providers(capabilities ...string) []string {
	return r.Addresses(func(d *blueprint.Definition) bool { return d.Provides(capabilities...) })
}
