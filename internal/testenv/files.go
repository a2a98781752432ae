package testenv

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A Tree maps each file to its content, and each folder, with a final slash, to nothing.
type Tree map[string]string

// ReadTree reads a folder. One that does not exist is an empty tree.
func ReadTree(t testing.TB, dir string) Tree {
	t.Helper()
	tree, files := Tree{}, os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			tree[name+"/"] = ""
			return nil
		}
		data, err := fs.ReadFile(files, name)
		tree[name] = string(data)
		return err
	})
	if err != nil && len(tree) > 0 {
		t.Fatal(err)
	}
	return tree
}

// Write puts the tree in a folder, in place of whatever was there.
func (tree Tree) Write(t testing.TB, dir string) {
	t.Helper()
	Must(t, os.RemoveAll(dir))
	for name, content := range tree {
		folder, file := filepath.Split(name)
		Must(t, os.MkdirAll(filepath.Join(dir, folder), 0o777))
		if file != "" {
			Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
		}
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Blueprint returns a valid blueprint with this many documents, of the kinds and sizes that real ones have.
// Every document differs between two versions, and no id is shared between two slugs.
func Blueprint(slug, version string, documents int) Tree {
	type object = map[string]any
	prose := func(sentences int) string {
		return strings.Repeat("The service keeps this promise in "+version+", whatever the load on it. ", sentences)
	}
	tree, entries := Tree{}, []object{}
	for i := range documents {
		requirement := fmt.Sprintf("REQ-%03d", i/4*4+1)
		doc := object{"prdId": "PRD-001", "version": version, "createdAt": "2026-01-01T00:00:00Z", "updatedAt": "2026-01-01T00:00:00Z", "status": "draft"}
		kind := [...]string{"req", "us", "us", "adr", "req", "us", "us", "tac"}[i%8]
		id := fmt.Sprintf("%s-%03d", strings.ToUpper(kind), i+1)
		doc[kind+"Id"] = id
		switch kind {
		case "req":
			doc["title"], doc["description"], doc["rationale"] = id, prose(8), prose(4)
			doc["category"], doc["domain"], doc["priority"] = "functional", slug, "must"
		case "us":
			doc["reqId"], doc["title"], doc["asA"], doc["iWant"], doc["soThat"] = requirement, id, "user", prose(1), prose(1)
			var criteria []object
			for n := range 5 {
				criteria = append(criteria, object{
					"id": fmt.Sprintf("AC-%s-s%dc%d", slug, i, n), "description": prose(2), "given": prose(1), "when": prose(1), "then": prose(1), "testable": true,
				})
			}
			doc["acceptanceCriteria"] = criteria
		case "adr":
			doc["tadId"], doc["title"], doc["context"], doc["decision"], doc["consequences"] = "TAD-001", id, prose(10), prose(10), prose(10)
		case "tac":
			doc["tadId"], doc["name"], doc["purpose"], doc["responsibilities"] = "TAD-001", id, prose(10), []string{prose(8), prose(9), prose(10)}
		}
		path := kind + "/" + strings.ToLower(id) + ".json"
		tree["contributions/"+path] = indented(doc)
		entries = append(entries, object{"id": id, "kind": kind, "path": path})
	}
	tree["blueprint.json"] = indented(object{"slug": slug, "version": version, "contributions": entries})
	return tree
}

func indented(value map[string]any) string {
	text, _ := json.MarshalIndent(value, "", "  ") // it holds only strings, booleans and lists of them
	return string(text) + "\n"
}
