package probes

import (
	"sync"

	"github.com/rcf/rcf/internal/probes/command"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/service"
	"github.com/rcf/rcf/internal/probes/stdio"
	"github.com/rcf/rcf/internal/probes/worker"
)

// language has every family. Of two that judge the same, users are pointed to the earlier one first.
var language = sync.OnceValue(func() *engine.Language {
	return engine.NewLanguage(
		command.Family(),
		worker.Family(),
		stdio.Family(),
		service.Family(),
	)
})
