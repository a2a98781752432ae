package jsondoc

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAUsersSchemaReadsNoFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := Compile(Compact(map[string]string{"$ref": "file://" + filepath.ToSlash(file)}))
	if err == nil || !strings.Contains(err.Error(), "may not refer to") {
		t.Errorf("got %v", err)
	}
}

func TestFaultsNameOddKeys(t *testing.T) {
	schema, err := Compile(Raw(`{"additionalProperties": {"items": {"type": "string"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	doc, _ := Parse("f", []byte(`{"a/b ~%": ["", 1]}`))
	if got, want := schema.Check(doc).Error(), `f: $["a/b ~%"][1]: expected string, but got number; write it as a JSON string`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestAFixShowsANumberWithoutQuotes(t *testing.T) {
	schema, err := Compile(Raw(`{"const": 1}`))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := schema.Check(Doc{File: "f", Value: "1"}).Error(), `f: "1" is not allowed; use 1`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
