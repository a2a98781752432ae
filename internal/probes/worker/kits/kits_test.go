package kits_test

import (
	"testing"

	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/probes/worker/kits"
	"github.com/rcf/rcf/internal/testenv"
)

// Advice is masked with the rest of a report.
func TestNoAdviceLooksLikeASecret(t *testing.T) {
	t.Parallel()
	for _, name := range kits.Names() {
		kit, err := kits.Open(name, nil)
		testenv.Must(t, err)
		for topic, advice := range kit.Advice {
			if masked := new(redact.Secrets).Mask(advice); masked != advice {
				t.Errorf("%s's advice on %s is shown as %s", name, topic, masked)
			}
		}
	}
}
