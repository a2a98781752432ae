package project

import (
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

func FuzzManifest(f *testing.F) {
	f.Add([]byte(`{"version": "2.0.0", "prd": {"id": "PRD-001", "path": "prd.json"}, "mine": [1], "resolutions": [{"topic": "t", "supersedes": []}],
		"blueprints": [{"slug": "a", "version": "v1.0.0", "contributions": [{"id": "ADR-001", "path": "rcf\\adrs\\adr-001.json"}]}]}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		manifest, err := parseManifest(raw)
		if err != nil || manifest.Unsafe() != nil {
			return
		}
		if encoded := manifest.Encode(); !jsondoc.Equal(encoded, jsondoc.Compact(manifest.members)) {
			t.Fatalf("a rewrite changes it to %s", encoded)
		}
		for _, record := range manifest.Blueprints {
			for _, entry := range record.Contributions {
				if !strings.HasPrefix(entry.Path, "rcf/") || strings.Contains(entry.Path, "/../") {
					t.Fatalf("remove would delete %q", entry.Path)
				}
			}
		}
	})
}
