package server

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"
)

// Limits on the output that is kept from one process.
const (
	maxLineBytes     = 1 << 20
	maxOutputBytes   = 4 << 20
	maxLines         = 10000
	maxTailLineBytes = 16 << 10
	tailLines        = 200
)

// A Line is one line of a process's output, without its line ending.
type Line struct {
	Text, Stream string
	At           time.Time
	// ByLauncher marks a line from a program that started the service, such as npm.
	ByLauncher bool
}

// An output collects the lines of both streams.
type output struct {
	mu    sync.Mutex
	lines []Line
	bytes int
	// cut means that some output was dropped.
	cut bool
	// tail holds the last lines, even after the limit.
	tail []string
}

func (o *output) read(stream string, r io.Reader, launcher *launcherLines, changed func()) {
	reader := bufio.NewReaderSize(r, maxLineBytes)
	for {
		chunk, err := reader.ReadSlice('\n')
		text := strings.TrimSuffix(strings.TrimSuffix(string(chunk), "\n"), "\r")
		tooLong := errors.Is(err, bufio.ErrBufferFull)
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = reader.ReadSlice('\n')
		}
		if len(chunk) > 0 && o.add(Line{text, stream, time.Now(), launcher.owns(text)}, tooLong) {
			changed()
		}
		if err != nil {
			return
		}
	}
}

// add reports whether it changed what a probe can see.
func (o *output) add(line Line, tooLong bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tail = append(o.tail[max(0, len(o.tail)-tailLines+1):], strings.Clone(line.Text[:min(len(line.Text), maxTailLineBytes)]))
	if tooLong || len(o.lines) == maxLines || o.bytes+len(line.Text) > maxOutputBytes {
		wasCut := o.cut
		o.cut = true
		return !wasCut
	}
	o.lines = append(o.lines, line)
	o.bytes += len(line.Text)
	return true
}

func (o *output) last() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSpace(strings.Join(o.tail, "\n"))
}

// launcherLines recognises, in one stream, what the programs that start a service print.
type launcherLines struct {
	// pattern is nil if the command uses no launcher.
	pattern *regexp.Regexp
	// hasBanner is set for npm and pnpm, which print a blank line, two that start with "> ", and another blank line.
	hasBanner bool
	// bannerLeft counts the lines of a banner that may still come.
	bannerLeft int
}

func newLauncherLines(command []string) *launcherLines {
	const (
		packageManagers = `npm (error|ERR!|warn|WARN|notice)\b.*|\s*(ELIFECYCLE|WARN)\s+\s.*|\x{2009}[A-Z_]+\x{2009}.*|\$ .*|yarn run v.*|Done in [\d.]+s\.|` +
			`info Visit https://yarnpkg.*|error Command failed.*|warning package\.json.*|error: script ".*`
		goRun   = `go: .*|signal: \w+|exit status \d+`
		shells  = `Terminated.*|Killed.*|\++ .*|make(\[\d+\])?: .*`
		python  = `(Resolved|Prepared|Installed|Uninstalled|Audited) \d+ packages?.*|Using C?Python .*|Creating virtual ?env.*`
		isShell = `(ba|da|z)?sh|make|\S+\.sh`
	)
	uses := func(programs string) bool {
		return regexp.MustCompile(`(^|[\s/\\])(` + programs + `)(\.cmd|\.exe)?(\s|$)`).MatchString(strings.Join(command, " "))
	}
	// A script may call any of them.
	l := &launcherLines{hasBanner: uses(`npm|npx|pnpm|yarn|bun run|make|\S+\.sh`)}
	var patterns []string
	for pattern, applies := range map[string]bool{
		packageManagers: l.hasBanner, goRun: uses(`go run|make|\S+\.sh`), shells: l.hasBanner || uses(isShell), python: uses(`uv|poetry`),
	} {
		if applies {
			patterns = append(patterns, pattern)
		}
	}
	if patterns != nil {
		l.pattern = regexp.MustCompile(`^(` + strings.Join(patterns, "|") + `)$`)
	}
	return l
}

func (l *launcherLines) owns(text string) bool {
	left := l.bannerLeft
	l.bannerLeft = 0
	switch {
	case l.hasBanner && text == "":
		// The blank line that ends a banner does not start one, so a service's own "> Ready" is not taken for it.
		if left != 1 {
			l.bannerLeft = 3
		}
		return true
	case left > 1 && strings.HasPrefix(text, "> "):
		l.bannerLeft = left - 1
		return true
	}
	return l.pattern != nil && l.pattern.MatchString(text)
}
