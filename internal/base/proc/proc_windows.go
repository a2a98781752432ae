package proc

import (
	"errors"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// members is a job object, which ends its processes when its handle closes.
type members windows.Handle

func start(cmd *exec.Cmd) (members, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
		err = cmd.Start()
	}
	if err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(process uintptr) { assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if errors.Join(err, assignErr) != nil {
		// A command that has exited already cannot be assigned. Any other must not run unwatched.
		_ = cmd.Process.Kill()
	}
	return members(job), nil
}

// Windows has no gentle signal for a program without a console.
func (m members) interrupt() { _ = windows.TerminateJobObject(windows.Handle(m), 1) }

// Closing the handle alone would end the processes with status 0.
func (m members) kill() {
	m.interrupt()
	_ = windows.CloseHandle(windows.Handle(m))
}
