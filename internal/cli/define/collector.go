package define

import (
	"os"
	"runtime"
	"runtime/debug"
)

// paceCollector tunes the garbage collector for verbs that briefly hold a whole tree in memory.
// A typical project finishes before the first collection. After that, it collects often to keep the heap small.
func paceCollector() {
	const (
		untilFirst = 300
		afterwards = 30
	)
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(untilFirst)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, afterwards)
}
