package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/redact"
)

// A repository is a folder in which git is run.
type repository struct {
	dir string
	// remote is kept out of error messages, since it may hold a password.
	remote string
	// config and env are added to the user's own.
	config, env []string
	// isolated runs git without the user's configuration.
	isolated bool
}

// repositoryVariables describe some other repository, as they do inside a git hook.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_QUARANTINE_PATH", "GIT_DEFAULT_HASH", "GIT_DEFAULT_REF_FORMAT", "GIT_ATTR_SOURCE",
	"GIT_CONFIG", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// alone returns the repository without the user's configuration, whose filters, attributes
// and line-ending settings would change the files that git writes.
func (r repository) alone() repository {
	r.isolated = true
	r.config = []string{"core.attributesFile=" + os.DevNull, "core.autocrlf=false", "core.eol=lf", "core.longpaths=true"}
	r.env = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "HOME=" + r.dir, "XDG_CONFIG_HOME=" + r.dir}
	return r
}

func (r repository) environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name) || r.isolated && strings.HasPrefix(name, "GIT_CONFIG")
	})
	// rcf recognises a few of git's messages, so they must be in English.
	return slices.Concat(inherited, []string{"LANGUAGE=en", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1"}, r.env)
}

func (r repository) git(ctx context.Context, args ...string) (string, error) {
	output, err := r.run(ctx, nil, args...)
	return strings.TrimSuffix(output.String(), "\n"), err
}

func (r repository) run(ctx context.Context, stdin io.Reader, args ...string) (*bytes.Buffer, error) {
	var options []string
	for _, setting := range append([]string{"core.hooksPath=" + os.DevNull, "core.fsmonitor=false"}, r.config...) {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = r.dir, r.environment(), stdin, time.Second
	output, err := cmd.Output()
	switch exited, failed := errors.AsType[*exec.ExitError](err); {
	case failed:
		err = errors.New(r.hideCredentials(cmp.Or(reason(string(exited.Stderr)), err.Error())))
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil // git is done, and something that it started, such as a shared ssh connection, lives on
	case errors.Is(err, exec.ErrNotFound):
		err = errors.New("git is not installed, or not on PATH")
	}
	return bytes.NewBuffer(output), err
}

// boilerplate starts the lines that git and ssh print whatever went wrong.
var boilerplate = []string{"Warning: Permanently added", "Please make sure you have the correct access", "and the repository exists", "hint:", "@@@", "warning: --depth is ignored"}

// reason joins the last lines of git's stderr that say something.
func reason(stderr string) string {
	const mostLines = 8
	var lines []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(line), "fatal: "), ".")
		isBoilerplate := slices.ContainsFunc(boilerplate, func(start string) bool { return strings.HasPrefix(line, start) })
		if line != "" && line != "remote:" && !isBoilerplate {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-mostLines):], "; ")
}

// hideCredentials also covers the messages in which git repeats only the user name, which is often a token.
func (r repository) hideCredentials(message string) string {
	if r.remote == "" {
		return message
	}
	message = strings.ReplaceAll(message, r.remote, redact.URL(r.remote))
	if parsed, err := url.Parse(r.remote); err == nil && parsed.User != nil && parsed.Scheme != "ssh" {
		message = strings.ReplaceAll(message, parsed.User.Username()+"@", "")
	}
	return message
}
