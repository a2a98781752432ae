package journal

import (
	"io"
	"os"
	"sync"
	"syscall"
)

// A Failure is a way for a write step to go wrong.
type Failure string

const (
	// Once fails one step, half done, as a full disk does.
	Once Failure = "once"
	// Kill fails one step, half done, and nothing after it happens.
	Kill Failure = "kill"
	// PowerCut is Kill, and the files that were not synced lose their second half.
	PowerCut Failure = "power cut"
)

// FailAt returns a store whose nth write step, counted from 0, fails, and a report of whether it was reached.
func FailAt(root string, n int, failure Failure) (store *Store, reached func() bool) {
	disk := &faultyDisk{left: n, failure: failure, unsynced: map[string]bool{}}
	return &Store{root: root, disk: disk}, func() bool { return disk.left < 0 }
}

type faultyDisk struct {
	realDisk
	mu       sync.Mutex
	left     int
	failure  Failure
	unsynced map[string]bool
}

// step does a whole step, or only the part before a failure.
func (d *faultyDisk) step(whole func() error, part func()) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch d.left--; {
	case d.left >= 0, d.left < -1 && d.failure == Once:
		return whole()
	case d.left == -1:
		part()
		if d.failure == PowerCut {
			for name := range d.unsynced {
				halve(name)
			}
		}
	}
	return syscall.ENOSPC
}

func halve(name string) {
	if info, err := os.Stat(name); err == nil {
		_ = os.Truncate(name, info.Size()/2)
	}
}

func nothing() {}

func (d *faultyDisk) mkdirAll(name string) error {
	return d.step(func() error { return d.realDisk.mkdirAll(name) }, nothing)
}

func (d *faultyDisk) write(name string, data []byte, like string) error {
	return d.step(func() error {
		d.unsynced[name] = true
		return d.realDisk.write(name, data, like)
	}, func() { _ = d.realDisk.write(name, data[:len(data)/2], like) })
}

func (d *faultyDisk) writeSynced(name string, fill func(io.Writer) error) error {
	write := func() error { return d.realDisk.writeSynced(name, fill) }
	return d.step(write, func() {
		_ = write()
		halve(name)
	})
}

func (d *faultyDisk) rename(from, to string) error {
	return d.step(func() error {
		if d.unsynced[from] {
			d.unsynced[to] = true
		}
		return d.realDisk.rename(from, to)
	}, nothing)
}

func (d *faultyDisk) remove(name string) error {
	return d.step(func() error { return d.realDisk.remove(name) }, nothing)
}

func (d *faultyDisk) syncFolder(string) error {
	return d.step(func() error { return nil }, nothing)
}

func (d *faultyDisk) syncAll(_ string, names []string) error {
	return d.step(func() error {
		for _, name := range names {
			delete(d.unsynced, name)
		}
		return nil
	}, nothing)
}
