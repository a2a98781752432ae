package project

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
)

// CodeIssues checks that each code node's file, and its symbol, still exist.
func (p *Project) CodeIssues() []Issue {
	var issues []Issue
	for _, doc := range p.SortedDocuments() {
		if doc.CodePath == "" {
			continue
		}
		stale := func(rule, message string) {
			issues = append(issues, Issue{Kind: StaleCode, ID: doc.ID, Path: doc.Path, Fault: diag.Fault{
				File: doc.Path, Field: "path", Rule: rule, Message: message, Fix: "point the node at where the code is now",
			}})
		}
		file, symbol, _ := strings.Cut(doc.CodePath, "#")
		file = path.Clean(blueprint.CleanPath(file))
		if info, err := fs.Stat(p.Files, file); err != nil {
			stale("fileResolves", fmt.Sprintf("the project has no file %q", file))
		} else if symbol != "" && (!info.Mode().IsRegular() || !p.holdsSymbol(file, symbol)) {
			stale("symbolResolves", fmt.Sprintf("%q does not occur in %s", symbol, file))
		}
	}
	return issues
}

// holdsSymbol looks for a whole word, which works for any language. For Type.method it looks for the method.
func (p *Project) holdsSymbol(file, symbol string) bool {
	source, err := p.Files.Open(file)
	if err != nil {
		return false
	}
	defer source.Close()
	name := symbol[strings.LastIndexByte(symbol, '.')+1:]
	word, err := regexp.Compile(`(^|[^\pL\pN_$])` + regexp.QuoteMeta(name) + `($|[^\pL\pN_$])`)
	return err == nil && word.MatchReader(bufio.NewReader(jsondoc.TextReader(source)))
}

// A Placeholder is a field that still holds the word todo.
type Placeholder struct {
	Path  string
	Field diag.Field
}

// Placeholders lists the fields that still need writing.
func (p *Project) Placeholders() []Placeholder {
	var found []Placeholder
	todo := regexp.MustCompile(`(?i)\btodo\b`)
	for _, doc := range p.SortedDocuments() {
		if !bytes.Contains(bytes.ToLower(doc.Text), []byte("todo")) {
			continue
		}
		doc.EachString(func(field diag.Field, value string) {
			if todo.MatchString(value) {
				found = append(found, Placeholder{doc.Path, field})
			}
		})
	}
	return found
}
