package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rcf/rcf/internal/base/proc"
)

// helperName is the first argument of this program when it is run again inside new namespaces,
// to set them up and then become the worker's command.
const helperName = "rcf-sandbox"

// It starts here, and not in main, so that it works in any test binary and runs on the first thread.
func init() {
	if len(os.Args) > 1 && os.Args[0] == helperName {
		if err := enter(os.Args[1], os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		syscall.Exit(0)
	}
}

// A layout is what the helper sets up.
type layout struct {
	// Listen are the allowed addresses. The helper sends a listener for each to the socket HandOver.
	Listen   []netip.AddrPort
	HandOver string
	// Hosts is a file to show as /etc/hosts, since the namespace has no DNS.
	Hosts string
	// Own is a folder whose sockets stay reachable, and Sockets are other ones that do.
	Own     string
	Sockets []string
	// Table is a list of the Unix sockets outside the namespace.
	Table string
}

func (n *Network) tryNamespace() (err error) {
	for _, n.asRoot = range []bool{os.Geteuid() == 0, false} {
		var output bytes.Buffer
		var child *proc.Child
		if child, err = proc.Start(n.helper(&exec.Cmd{}, layout{}), proc.Streams{Stdout: proc.CopyTo(&output)}); err != nil {
			continue
		}
		<-child.Exited()
		if child.End(0).Err() == nil {
			return nil
		}
		err = errors.New(strings.TrimSpace(output.String()))
	}
	return fmt.Errorf("the system refused one: %w", err)
}

func (n *Network) helper(cmd *exec.Cmd, plan layout) *exec.Cmd {
	text, _ := json.Marshal(plan) // it holds only text
	attributes := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS}
	if !n.asRoot {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SYS_ADMIN}
	}
	args := append([]string{helperName, string(text)}, cmd.Args...)
	return &exec.Cmd{Path: "/proc/self/exe", Args: args, Env: cmd.Env, Dir: cmd.Dir, SysProcAttr: attributes}
}

func (n *Network) startIsolated(cmd *exec.Cmd, scratch string, streams proc.Streams) (*Child, error) {
	plan := layout{Own: n.own, Sockets: n.sockets, Table: fmt.Sprintf("/proc/%d/net/unix", os.Getpid())}
	if len(n.routes) == 0 {
		child, err := proc.Start(n.helper(cmd, plan), streams)
		return &Child{Child: child}, err
	}
	plan.HandOver, plan.Hosts = filepath.Join(scratch, "relay"), filepath.Join(scratch, "hosts")
	hosts, _ := os.ReadFile("/etc/hosts") // it only adds to ours
	var targets []string
	for _, route := range n.routes {
		hosts = fmt.Appendf(hosts, "\n%s %s\n", route.Inside.Addr(), route.Host)
		if !slices.Contains(plan.Listen, route.Inside) {
			plan.Listen, targets = append(plan.Listen, route.Inside), append(targets, route.Target)
		}
	}
	if err := os.WriteFile(plan.Hosts, hosts, 0o644); err != nil {
		return nil, err
	}
	handOver, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: plan.HandOver})
	if err != nil {
		return nil, err
	}
	defer os.Remove(plan.HandOver)
	defer handOver.Close()
	started, err := proc.Start(n.helper(cmd, plan), streams)
	if err != nil {
		return nil, err
	}
	child := &Child{Child: started}
	go func() {
		<-started.Exited()
		_ = handOver.SetReadDeadline(time.Now()) // it is usually closed by now
	}()
	for _, target := range targets {
		relay, err := receiveListener(handOver)
		if err != nil {
			break // the helper has exited, and its output says why
		}
		child.relays = append(child.relays, relay)
		go Relay(relay, func() (net.Conn, error) { return net.DialTimeout("tcp", target, 10*time.Second) })
	}
	return child, nil
}

func receiveListener(from *net.UnixConn) (net.Listener, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, length, _, _, err := from.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:length])
	if err != nil || len(messages) == 0 {
		return nil, cmp.Or(err, fs.ErrInvalid)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "relay")
	defer file.Close()
	return net.FileListener(file)
}

// enter runs in the new namespaces. With a command, it does not return unless it fails.
func enter(text string, command []string) error {
	var plan layout
	if err := json.Unmarshal([]byte(text), &plan); err != nil {
		return err
	}
	// Mounts must stop propagating before the first one is made.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("separate the mounts: %w", err)
	}
	if err := raiseLoopback(plan.Listen); err != nil {
		return fmt.Errorf("set up the loopback interface: %w", err)
	}
	if len(command) == 0 {
		return nil
	}
	if plan.Hosts != "" {
		_ = unix.Mount(plan.Hosts, "/etc/hosts", "", unix.MS_BIND, "") // without it, only addresses work
	}
	for _, address := range plan.Listen {
		if err := sendListener(address, plan.HandOver); err != nil {
			return fmt.Errorf("relay %s: %w", address, err)
		}
	}
	if err := hideSockets(plan); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return syscall.Exec(command[0], command, os.Environ())
}

func raiseLoopback(addresses []netip.AddrPort) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, _ := unix.NewIfreq("lo") // the name is short enough
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	err = unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
	for i, address := range addresses {
		if err == nil && !address.Addr().IsLoopback() {
			request, _ = unix.NewIfreq(fmt.Sprintf("lo:%d", i))
			err = cmp.Or(request.SetInet4Addr(address.Addr().AsSlice()), unix.IoctlIfreq(fd, unix.SIOCSIFADDR, request))
		}
	}
	return err
}

func sendListener(address netip.AddrPort, to string) error {
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(address))
	if err != nil {
		return err
	}
	file, err := listener.File()
	if err != nil {
		return err
	}
	defer file.Close()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return unix.Sendmsg(fd, []byte{0}, unix.UnixRights(int(file.Fd())), &unix.SockaddrUnix{Name: to}, 0)
}

// hideSockets covers the machine's Unix sockets, which a network namespace leaves reachable by their paths.
func hideSockets(plan layout) error {
	table, err := os.ReadFile(plan.Table)
	if err != nil {
		return fmt.Errorf("list the Unix sockets: %w", err)
	}
	// The table lacks sockets that are shared from another container.
	paths, _ := filepath.Glob("/run/*.sock")
	deeper, _ := filepath.Glob("/run/*/*.sock")
	paths = append(paths, deeper...)
	for _, match := range regexp.MustCompile(`(?m)\d (/.*)$`).FindAllSubmatch(table, -1) {
		paths = append(paths, string(match[1]))
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || info.Mode().Type() != fs.ModeSocket || strings.HasPrefix(path, plan.Own+"/") {
			continue
		}
		isAllowed := slices.ContainsFunc(plan.Sockets, func(allowed string) bool {
			other, err := os.Stat(allowed)
			return err == nil && os.SameFile(info, other)
		})
		if isAllowed {
			continue
		}
		if err := unix.Mount(os.DevNull, path, "", unix.MS_BIND, ""); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("hide the socket %s: %w", path, err)
		}
	}
	return nil
}
