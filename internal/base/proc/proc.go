// Package proc runs a command so that it can be ended together with all that it starts.
//
//	group, err := proc.Start(exec.Command("make"))
//	select {
//	case <-group.Exited():
//	case <-ctx.Done():
//	}
//	err = group.End(time.Second)
//
// A group also ends when this program does, even if it is killed. On Unix that
// takes /bin/sh, and a process that makes a group of its own escapes.
package proc

import (
	"os/exec"
	"sync"
	"time"
)

// A Group is a started command and its descendants.
type Group struct {
	members members
	exited  chan struct{}
	result  error
	ending  sync.Once
}

// Start starts cmd in a new group. The group waits for it, so the caller must not.
func Start(cmd *exec.Cmd) (*Group, error) {
	members, err := start(cmd)
	if err != nil {
		return nil, err
	}
	group := &Group{members: members, exited: make(chan struct{})}
	go func() {
		group.result = cmd.Wait()
		close(group.exited)
	}()
	return group, nil
}

// Exited is closed once the command itself has exited.
func (g *Group) Exited() <-chan struct{} { return g.exited }

// End asks the group to stop, gives the command up to grace to exit, and kills
// whatever is left. With no grace it does not ask, so the command ends as in a crash.
// It returns the command's result, and may be called again.
func (g *Group) End(grace time.Duration) error {
	g.ending.Do(func() {
		if grace > 0 {
			g.members.interrupt()
			select {
			case <-g.exited:
			case <-time.After(grace):
			}
		}
		g.members.kill()
	})
	<-g.exited
	return g.result
}
