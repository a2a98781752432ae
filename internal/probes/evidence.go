package probes

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/result"
)

// What a report keeps, so that it stays small enough to read and to commit.
const (
	maxExcerptBytes = 2000
	maxEntryBytes   = 4 << 10
	maxKeptBytes    = 16 << 10
	maxEntries      = 600
	stderrLines     = 20
	// maxTailBytes is how much of a program's output a script can see.
	maxTailBytes = 1 << 20
)

// A tail keeps the end of what is written to it. It is safe for concurrent use.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, data...); len(t.data) > 2*maxTailBytes {
		t.data = slices.Clone(t.data[len(t.data)-maxTailBytes:])
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.data[max(0, len(t.data)-maxTailBytes):])
}

// record adds to the history.
func (t *trial) record(at time.Time, kind result.EntryKind, name string, p *process, data value) {
	entry := object{"atMs": int(at.Sub(t.began).Milliseconds()), "kind": string(kind), "name": name, "data": data}
	if p != nil {
		entry["process"] = p.name
	}
	t.history = append(t.history, entry)
}

// gatherEvidence fills in the report's extra.
func (t *trial) gatherEvidence() {
	extra, history := &t.report.Extra, t.history
	if len(history) > maxEntries {
		extra.HistoryOmitted = len(history) - maxEntries
		history = slices.Concat(history[:maxEntries/2], history[len(history)-maxEntries/2:])
	}
	several := slices.ContainsFunc(t.processes, func(p *process) bool { return p.name != mainProcess })
	for _, item := range history {
		recorded := item.(object)
		entry := result.Entry{AtMs: int64(recorded["atMs"].(int)), Kind: result.EntryKind(recorded["kind"].(string)), Name: t.excerpt(recorded["name"].(string))}
		if several {
			entry.Process, _ = recorded["process"].(string)
		}
		if data := recorded["data"]; data != nil {
			entry.Data = t.exhibit(data, maxEntryBytes)
		}
		extra.History = append(extra.History, entry)
	}
	extra.Kept = map[string]jsondoc.Raw{}
	for name, kept := range t.kept {
		if !strings.HasPrefix(name, "_") {
			extra.Kept[name] = t.exhibit(kept, maxKeptBytes)
		}
	}
	if len(extra.Failures) > 0 {
		stderr := t.stderr.String()
		if run, ran := t.lastRun.(object); ran && t.processes == nil {
			stderr = run["stderr"].(string)
		}
		lines := strings.Split(strings.TrimSpace(t.withoutScratch(stderr)), "\n")
		end := strings.Join(lines[max(0, len(lines)-stderrLines):], "\n")
		extra.Stderr = strings.ToValidUTF8(end[max(0, len(end)-maxEntryBytes):], "\uFFFD")
	}
}

// exhibit is a value as a report shows it. One that is too large becomes the start of its text.
func (t *trial) exhibit(v value, limit int) jsondoc.Raw {
	text := t.withoutScratch(string(encode(v)))
	// People grep for this key, so no evidence may spell it.
	shown := jsondoc.Raw(strings.ReplaceAll(text, `"aggregateVerdict"`, `"aggregate\u0056erdict"`))
	if len(shown) > limit || len(jsondoc.Format(shown)) > 2*limit {
		return jsondoc.Compact(t.excerpt(text))
	}
	return shown
}

// excerpt is text as a report shows it.
func (t *trial) excerpt(text string) string {
	if text = t.withoutScratch(text); len(text) > maxExcerptBytes {
		text = text[:maxExcerptBytes] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (t *trial) withoutScratch(text string) string {
	if t.scratch.dir == "" {
		return text
	}
	inJSON := strings.Trim(string(encode(t.scratch.dir)), `"`)
	return strings.ReplaceAll(strings.ReplaceAll(text, inJSON, "$SCRATCH"), t.scratch.dir, "$SCRATCH")
}

// isReserved reports whether a name that a script would keep is rcf's own, in jq or in a report.
func isReserved(name string) bool {
	for field := range reflect.TypeFor[result.Extra]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key == name {
			return true
		}
	}
	return name == stateVariable || name == "aggregateVerdict"
}
