package probetest

import "syscall"

// ownSession gives each rcf a fair share of the CPU. Linux divides it by session, and every subject
// has one, so the copies of rcf that stayed in the test's session would wait for seconds.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
