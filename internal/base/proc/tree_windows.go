package proc

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A tree is a job object, which ends its processes when its handle closes.
type tree struct {
	pid    int
	exit   Exit
	exited chan struct{}

	mu sync.Mutex
	// job is 0 once the tree is killed.
	job windows.Handle
}

func startTree(cmd *exec.Cmd, files []*os.File) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = files[0], files[1], files[2]
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(process uintptr) { assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if errors.Join(err, assignErr) != nil {
		// A command that has exited already cannot be assigned. Any other must not run unwatched.
		_ = cmd.Process.Kill()
	}
	t := &tree{pid: cmd.Process.Pid, job: job, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the state says how it ended
		t.exit = Exit{Code: cmd.ProcessState.ExitCode()}
		close(t.exited)
	}()
	return t, nil
}

// Windows has no gentler signal for a program without a console.
func (t *tree) signal(syscall.Signal, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job != 0 {
		_ = windows.TerminateJobObject(t.job, 1)
	}
}

func (t *tree) killAfter(time.Duration) {}

func (t *tree) processes() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	// This is JOBOBJECT_BASIC_PROCESS_ID_LIST.
	var list struct {
		assigned, listed uint32
		ids              [1024]uintptr
	}
	if t.job != 0 {
		_ = windows.QueryInformationJobObject(t.job, windows.JobObjectBasicProcessIdList, uintptr(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)), nil)
	}
	var ids []int
	for _, id := range list.ids[:list.listed] {
		ids = append(ids, int(id))
	}
	return ids
}

// Closing the handle alone would end the processes with status 0.
func (t *tree) kill() {
	t.signal(syscall.SIGKILL, true)
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = windows.CloseHandle(t.job)
	t.job = 0
}

// Tidy has nothing to do on Windows, where no helper process is used.
func Tidy() {}
