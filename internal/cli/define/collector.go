package define

import (
	"os"
	"runtime"
	"runtime/debug"
)

// paceCollector suits the garbage collector to a verb that holds a whole tree in memory, briefly.
// A project of the usual size is done before the first collection. A larger one then keeps its heap tight.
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
