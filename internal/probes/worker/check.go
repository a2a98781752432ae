package worker

import (
	"io/fs"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/probes/worker/kits"
	"github.com/rcf/rcf/internal/probes/worker/sandbox"
)

// Check finds the mistakes in a project's settings that show without running anything.
func Check(settings Settings, project fs.FS) error {
	if _, err := kits.Open(settings.Stack, project); err != nil {
		return err
	}
	if _, err := time.LoadLocation(settings.TimeZone); err != nil || settings.TimeZone == "Local" {
		return diag.Inputf("there is no time zone %q; use a name such as Europe/Berlin or UTC", settings.TimeZone)
	}
	for _, address := range settings.Allow {
		// The kit redirects Redis and AMQP itself, so only a worker that has escaped it could use such an address.
		if strings.HasSuffix(address, ":6379") || strings.HasSuffix(address, ":5672") {
			return diag.Inputf("allow has %s, which is a broker's port; remove it, since the worker gets a scratch broker", address)
		}
	}
	for _, command := range settings.Commands {
		if strings.TrimSpace(command) == "" {
			return diag.Inputf("the worker's command is empty")
		} else if _, err := sandbox.Parse(command); err != nil {
			return diag.Inputf("%v", err)
		}
	}
	return nil
}
