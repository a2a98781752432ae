package project

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/testenv"
)

func eachSample(t *testing.T, pattern string, check func(file string, raw []byte)) {
	files, _ := filepath.Glob(filepath.Join(testenv.Corpus(t), pattern))
	if len(files) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	for _, file := range files {
		raw, err := os.ReadFile(file)
		testenv.Must(t, err)
		check(file, raw)
	}
}

func schemaFaults(schema, file string, raw []byte) diag.Faults {
	doc, faults := jsondoc.Parse(file, raw)
	return append(faults, blueprint.Schema(schema).Check(doc)...)
}

func TestCorpusLaterDefinitionsPass(t *testing.T) {
	eachSample(t, "manifests/*.json", func(file string, raw []byte) {
		if faults := schemaFaults("blueprint", file, raw); faults != nil {
			t.Error(faults)
		}
	})
}

func TestCorpusSamplesOfTheFormat(t *testing.T) {
	schemas := map[string]string{"user-story": "us", "test-suite": "ts", "manifest": "manifest", "req": "req", "cn": "cn", "tac": "tac", "adr": "adr"}
	for folder, schema := range schemas {
		eachSample(t, "documents/valid/"+folder+"/*", func(file string, raw []byte) {
			if faults := schemaFaults(schema, file, raw); faults != nil {
				t.Error(faults)
			}
		})
		eachSample(t, "documents/invalid/"+folder+"/*", func(file string, raw []byte) {
			if schemaFaults(schema, file, raw).Err() == nil {
				t.Errorf("%s passes", file)
			}
		})
	}
}

func TestCorpusManifestKeepsAllOfItsKeys(t *testing.T) {
	eachSample(t, "documents/valid/manifest/*", func(file string, raw []byte) {
		manifest, err := parseManifest(raw)
		testenv.Must(t, err)
		manifest.Blueprints = append(manifest.Blueprints, Record{Slug: "passing"})
		manifest, err = parseManifest(manifest.Encode())
		testenv.Must(t, err)
		manifest.Blueprints = manifest.Blueprints[:len(manifest.Blueprints)-1]
		if got, want := string(manifest.Encode()), string(jsondoc.Format(jsondoc.Raw(raw))); got != want {
			t.Errorf("%s became\n%s", file, got)
		}
	})
}
