package apply

import (
	"embed"
	"io/fs"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

//go:embed seed
var seedFiles embed.FS

var seedPaths = map[blueprint.Kind]string{
	blueprint.PRD: "rcf/prd.json",
	blueprint.TAD: "rcf/tad.json",
	blueprint.BS:  "rcf/build-sequence.json",
	blueprint.REQ: blueprint.REQ.Path("REQ-001"),
	blueprint.US:  blueprint.US.Path("US-101"),
	blueprint.TAC: blueprint.TAC.Path("TAC-001"),
	blueprint.ADR: blueprint.ADR.Path("ADR-001"),
	blueprint.FBS: blueprint.FBS.Path("FBS-001"),
}

// BeginNew starts a change that first creates a project in a folder with no manifest. Files that are there stay.
func BeginNew(root string, files fs.FS, shelf blueprint.Shelf, name string, now time.Time) (*Draft, error) {
	seed := func(file string) []byte {
		text, _ := seedFiles.ReadFile("seed/" + file + ".json") // every kind in seedPaths has one
		return jsondoc.ReplaceStrings(text, func(_ func() string, value []byte) string {
			return strings.ReplaceAll(string(value), "{name}", name)
		})
	}
	p, err := project.ReadWithManifest(root, files, shelf, seed("manifest"))
	if err != nil {
		return nil, err
	}
	d := Begin(p, now)
	d.plan.Created = true
	for kind, path := range seedPaths {
		current, err := d.read(path)
		if err != nil {
			return nil, err
		}
		if current == nil {
			doc := blueprint.ParseDocument(kind, path, seed(string(kind)))
			p.Documents()[path] = doc
			d.put(doc)
		}
	}
	d.plan.Folders = []string{blueprint.TS.Folder()}
	return d, nil
}
