package blueprint

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// InParallel calls work(0) to work(count-1) on every core, and waits for them.
func InParallel(count int, work func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
}
