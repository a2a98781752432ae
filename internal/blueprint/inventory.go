package blueprint

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

// An Inventory has a fingerprint for each file of a blueprint. It tells an edit from
// what git, an editor or a formatter does to a file.
type Inventory struct {
	// Digest is that of the files. An older rcf keeps this key when it updates a copy, so it can be stale.
	Digest string `json:"digest"`
	// Files ignores line endings, trailing spaces, and the layout and key order of JSON.
	Files map[string]string `json:"files"`
	// Words also ignores the spacing and punctuation that a formatter changes in pages and code.
	Words map[string]string `json:"words,omitempty"`
	// CRLF lists the side files that have Windows line endings. It leaves out scripts, which cannot
	// run with them, and get them when the source itself is a checkout that git converted.
	CRLF []string `json:"crlf,omitempty"`
}

// A Likeness is how close a file is to the one in an inventory.
type Likeness int

// The likenesses, from least to most alike.
const (
	Different Likeness = iota
	Reformatted
	Same
)

// Inventory fingerprints the files.
func (f Files) Inventory() *Inventory {
	names := slices.Sorted(maps.Keys(f))
	exact, loose := make([]string, len(names)), make([]string, len(names))
	inventory := &Inventory{Files: make(map[string]string, len(names)), Words: map[string]string{}}
	InParallel(len(names)+1, func(i int) {
		if i--; i < 0 {
			inventory.Digest = f.Digest()
			return
		}
		exact[i], loose[i] = fingerprint(names[i], f[names[i]]), wordsFingerprint(names[i], f[names[i]])
	})
	for i, name := range names {
		inventory.Files[name] = exact[i]
		if loose[i] != "" {
			inventory.Words[name] = loose[i]
		}
		if !isBinary(f[name]) && bytes.Contains(f[name], crlf) && !isScript(name, f[name]) {
			inventory.CRLF = append(inventory.CRLF, name)
		}
	}
	return inventory
}

// Compare says how close data is to the file with this name. Nil data is no file.
func (v *Inventory) Compare(name string, data []byte) Likeness {
	switch {
	case data == nil || v.Files[name] == "":
		return Different
	case fingerprint(name, data) == v.Files[name]:
		return Same
	case v.Words[name] != "" && wordsFingerprint(name, data) == v.Words[name]:
		return Reformatted
	}
	return Different
}

// Likeness compares two blueprints by their least alike file. Litter does not count, and neither does a page's formatting.
func (v *Inventory) Likeness(other *Inventory) Likeness {
	likeness := Same
	for _, names := range []map[string]string{v.Files, other.Files} {
		for name := range names {
			switch {
			case v.Files[name] == other.Files[name], IsLitter(name):
			case v.Words[name] == "" || v.Words[name] != other.Words[name]:
				return Different
			case !IsPage(name):
				likeness = Reformatted
			}
		}
	}
	return likeness
}

// WithLineEndings undoes git's conversion of a file's line endings.
func (v *Inventory) WithLineEndings(name string, data []byte) []byte {
	switch wasCRLF := slices.Contains(v.CRLF, name); {
	case isBinary(data) || wasCRLF == bytes.Contains(data, crlf):
		return data
	case wasCRLF:
		return bytes.ReplaceAll(data, lf, crlf)
	}
	return bytes.ReplaceAll(data, crlf, lf)
}

// SameContent reports whether two versions of a file differ at most in layout and line endings. Nil is no file.
func SameContent(name string, a, b []byte) bool {
	return (a == nil) == (b == nil) && (bytes.Equal(a, b) || fingerprint(name, a) == fingerprint(name, b))
}

var crlf, lf = []byte("\r\n"), []byte("\n")

func isScript(name string, data []byte) bool {
	return extension(name) == ".sh" || extension(name) == ".bash" || bytes.HasPrefix(data, []byte("#!"))
}

// isBinary uses git's test.
func isBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

func fingerprint(name string, data []byte) string {
	if isText(name) || extension(name) == ".jq" {
		data = jsondoc.Text(data)
	}
	if isBinary(data) {
		return shortHash(data)
	}
	if extension(name) == ".json" {
		if canonical := jsondoc.Raw(data).Clone(); canonical.Canonicalize(jsontext.CanonicalizeRawInts(false)) == nil {
			return shortHash(canonical)
		}
	}
	trimmed := make([]byte, 0, len(data)+1)
	for line := range bytes.Lines(bytes.TrimRight(data, " \t\r\n")) {
		trimmed = append(append(trimmed, bytes.TrimRight(line, " \t\r\n")...), '\n')
	}
	return shortHash(trimmed)
}

// wordsFingerprint is "" for the files that formatters leave alone, and for JSON, which needs none.
func wordsFingerprint(name string, data []byte) string {
	isLayout := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("'\"`;,()\\", r) }
	switch ext := extension(name); {
	case IsPage(name):
		data = withoutListNumbers(jsondoc.Text(data))
		isLayout = func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	case ext == ".json" || ext == ".txtar" || ext == ".jq" || ext == ".txt" || isBinary(data):
		return ""
	}
	return shortHash(bytes.Join(bytes.FieldsFunc(data, isLayout), nil))
}

// withoutListNumbers drops the numbers of a page's ordered lists, since formatters renumber them.
func withoutListNumbers(page []byte) []byte {
	var kept []byte
	for line := range bytes.Lines(page) {
		if rest := bytes.TrimLeft(line, " \t>0123456789"); bytes.HasPrefix(rest, []byte(". ")) || bytes.HasPrefix(rest, []byte(") ")) {
			line = rest
		}
		kept = append(kept, line...)
	}
	return kept
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }
