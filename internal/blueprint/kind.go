package blueprint

import (
	"path"
	"strings"

	"golang.org/x/mod/semver"
)

// A Kind is a type of document.
type Kind string

// The kinds of document, then the two kinds of item that live inside one.
const (
	PRD  Kind = "prd"
	TAD  Kind = "tad"
	BS   Kind = "bs"
	REQ  Kind = "req"
	US   Kind = "us"
	TAC  Kind = "tac"
	ADR  Kind = "adr"
	TS   Kind = "ts"
	CN   Kind = "cn"
	FBS  Kind = "fbs"
	EVAL Kind = "eval"

	AC Kind = "ac"
	TC Kind = "tc"
)

// FolderKinds are the kinds that a project holds many of, each in a folder.
var FolderKinds = []Kind{REQ, US, TAC, ADR, TS, CN, FBS, EVAL}

var folders = map[Kind]string{
	REQ: "requirements", US: "user-stories", TAC: "tacs", ADR: "adrs",
	TS: "test-suites", CN: "code-nodes", FBS: "fbs", EVAL: "evals",
}

// Folder is where documents of this kind live, from the project's root.
func (k Kind) Folder() string { return "rcf/" + folders[k] }

// Path is where the document with this id lives, from the project's root.
func (k Kind) Path(id string) string { return k.Folder() + "/" + strings.ToLower(id) + ".json" }

func (k Kind) token() string { return strings.ToUpper(string(k)) }

// takesSuffix reports whether a namespace follows this kind's number, rather than leading the id.
func (k Kind) takesSuffix() bool { return k == TAC || k == ADR || k == CN || k == FBS }

// An ID is a document id, taken apart.
type ID struct {
	Kind      Kind
	Number    string
	Namespace string
}

// isWords reports whether text is lower-case letters and digits, in words joined by single hyphens.
func isWords(text string) bool {
	for word := range strings.SplitSeq(text, "-") {
		if word == "" || strings.ContainsFunc(word, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
			return false
		}
	}
	return true
}

// IsKebab reports whether name can be a slug or a namespace.
func IsKebab(name string) bool { return isWords(name) && name[0] >= 'a' }

// ParseID reads an id of this kind.
func (k Kind) ParseID(text string) (ID, bool) {
	id, ok := k.parseAnyCase(text)
	return id, ok && id.String() == text
}

// parseAnyCase reads KIND-001[-namespace] or [namespace-]KIND-001, with the kind in any case.
func (k Kind) parseAnyCase(text string) (ID, bool) {
	id := ID{Kind: k}
	var token string
	var isNamespaced bool
	if k.takesSuffix() {
		token, text, _ = strings.Cut(text, "-")
		id.Number, id.Namespace, isNamespaced = strings.Cut(text, "-")
	} else {
		text, id.Number, _ = cutLast(text)
		id.Namespace, token, isNamespaced = cutLast(text)
	}
	isNamespaceValid := !isNamespaced || IsKebab(id.Namespace) || k.takesSuffix() && isWords(id.Namespace)
	if !isNamespaceValid || len(token) != len(k) || !strings.EqualFold(token, string(k)) || len(id.Number) < 3 || strings.Trim(id.Number, "0123456789") != "" {
		return ID{}, false
	}
	return id, true
}

func cutLast(text string) (before, after string, found bool) {
	i := strings.LastIndexByte(text, '-')
	return text[:max(i, 0)], text[i+1:], i >= 0
}

// IDOfFile recovers an id from the lower-cased name of its file.
func (k Kind) IDOfFile(file string) (ID, bool) {
	return k.parseAnyCase(strings.ToLower(strings.TrimSuffix(path.Base(file), ".json")))
}

func (id ID) String() string {
	bare := id.Kind.token() + "-" + id.Number
	switch {
	case id.Namespace == "":
		return bare
	case id.Kind.takesSuffix():
		return bare + "-" + id.Namespace
	}
	return id.Namespace + "-" + bare
}

// Stamp puts a bare id in a namespace, and leaves any other as it is.
func (id ID) Stamp(namespace string) ID {
	if id.Namespace == "" {
		id.Namespace = namespace
	}
	return id
}

// IDKey is equal for two ids that count as one: those that differ only in case or leading zeros.
func IDKey(id string) string {
	parts := strings.Split(strings.ToLower(id), "-")
	for i, part := range parts {
		parts[i] = trimZeros(part)
	}
	return strings.Join(parts, "-")
}

// CompareVersions orders two versions as [strings.Compare] orders strings.
func CompareVersions(a, b string) int {
	// The format allows 1.02.0, and semver does not.
	strict := func(version string) string {
		parts := strings.Split(version, ".")
		for i, part := range parts {
			parts[i] = trimZeros(part)
		}
		return "v" + strings.Join(parts, ".")
	}
	return semver.Compare(strict(a), strict(b))
}

func trimZeros(number string) string {
	for len(number) > 1 && number[0] == '0' && '0' <= number[1] && number[1] <= '9' {
		number = number[1:]
	}
	return number
}

// CleanVersion drops the v of v1.0.0.
func CleanVersion(version string) string {
	if len(version) > 1 && (version[0] == 'v' || version[0] == 'V') && '0' <= version[1] && version[1] <= '9' {
		return version[1:]
	}
	return version
}

// CleanPath spells a path with forward slashes and no leading "./".
func CleanPath(name string) string {
	return strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "./")
}
