package probes_test

import (
	"testing"

	"github.com/rcf/rcf/internal/probes/probetest"
)

func TestMain(m *testing.M) { probetest.Main(m) }
