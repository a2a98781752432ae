package worker

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/engine"
)

const (
	maxLineBytes  = 1 << 20
	maxShownBytes = 120
	// A shorter value of a sample may be in the output by chance.
	minTextBytes, minNumberDigits = 4, 5
)

var patterns = sync.OnceValue(func() (p struct{ encoded, identifier, varying *regexp.Regexp }) {
	p.encoded = regexp.MustCompile(`[A-Za-z0-9+/_-]{20,}`)
	p.identifier = regexp.MustCompile(`(^|_)(id|pk|uuid)s?$|Ids?$`)
	p.varying = regexp.MustCompile(`\x1b\[[0-9;]*m|0x[0-9a-f]+|\d[\d\-:.,TZ ]*\d|\d`)
	return p
})

// An output watches what a worker prints, and its log files, for the inputs of runs.
type output struct {
	tail engine.Tail
	// marked gets a token when a mark has been read.
	marked chan struct{}

	word, digits string
	secret       *regexp.Regexp
	logs         string
	offsets      map[string]int64

	mu    sync.Mutex
	marks int
	// printed has, for a run's index, the start of the first line with its secret.
	printed map[int]string
	// sought are values of samples, with the start of the first line that had them since they were last taken.
	sought map[string]string
}

func newOutput(logs string) *output {
	o := &output{
		marked: make(chan struct{}, 1), logs: logs, offsets: map[string]int64{}, printed: map[int]string{}, sought: map[string]string{},
		word: "rcf" + strings.ToLower(rand.Text()[:8]), digits: strconv.Itoa(10_000_000 + mathrand.IntN(80_000_000)),
	}
	o.secret = regexp.MustCompile(`(?i)(?:` + o.word + `|` + o.digits + `)(\d{5})`)
	return o
}

// secretOf returns a run's input, as text and as a number.
func (o *output) secretOf(index int) (string, int64) {
	number, _ := strconv.ParseInt(fmt.Sprintf("%s%05d", o.digits, index), 10, 64) // it has 13 digits
	return fmt.Sprintf("%s%05d", o.word, index), number
}

func (o *output) markText() string { return o.word + "-mark" }

func (o *output) read(from io.Reader) {
	lines := bufio.NewReaderSize(from, maxLineBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if len(bytes.TrimSpace(line)) > 0 {
			o.scan(string(line))
		}
		if err != nil && len(line) < maxLineBytes {
			return
		}
	}
}

// readLogs reads what has been added to the log files.
func (o *output) readLogs() {
	entries, _ := os.ReadDir(o.logs) // rcf made the folder
	for _, entry := range entries {
		if file, err := os.Open(filepath.Join(o.logs, entry.Name())); err == nil {
			_, _ = file.Seek(o.offsets[entry.Name()], io.SeekStart)
			o.read(file)
			o.offsets[entry.Name()], _ = file.Seek(0, io.SeekCurrent)
			file.Close()
		}
	}
}

func (o *output) scan(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if strings.TrimSpace(line) == o.markText() {
		o.marks++
		select {
		case o.marked <- struct{}{}:
		default:
		}
		return
	}
	_, _ = io.WriteString(&o.tail, line) // a tail takes every write
	o.search(line, func(at int) string { return line[:at] })
	for _, span := range patterns().encoded.FindAllStringIndex(line, -1) {
		for _, decoded := range decodings(line[span[0]:span[1]]) {
			o.search(decoded, func(int) string { return line[:span[0]] })
		}
	}
}

func (o *output) search(text string, before func(at int) string) {
	if lower := strings.ToLower(text); strings.Contains(lower, o.word) || strings.Contains(lower, o.digits) {
		for _, match := range o.secret.FindAllStringSubmatchIndex(text, -1) {
			if index, _ := strconv.Atoi(text[match[2]:match[3]]); o.printed[index] == "" {
				o.printed[index] = before(match[0]) + " "
			}
		}
	}
	for value, line := range o.sought {
		if at := strings.Index(text, value); line == "" && at >= 0 {
			o.sought[value] = before(at) + " "
		}
	}
}

// decodings reads a word as hex, and as base64 from each alignment.
func decodings(word string) []string {
	fromHex, _ := hex.DecodeString(word) // each decoder returns what it could read
	found := []string{string(fromHex)}
	word = strings.NewReplacer("-", "+", "_", "/").Replace(word)
	for skip := range 4 {
		decoded, _ := base64.RawStdEncoding.DecodeString(word[skip:])
		found = append(found, string(decoded))
	}
	return found
}

func (o *output) markCount() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.marks
}

func (o *output) seek(values []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, value := range values {
		o.sought[value] = ""
	}
}

// sighting returns the start of the line that had a value since the last seek for it, or "".
func (o *output) sighting(value string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.sought[value]
}

func (o *output) sightingOf(r *run) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.printed[r.index]
}

// describeLine shows the text that came before a run's input, in a form that is the same for every job.
func describeLine(r *run, start string) string {
	if start == "" {
		return ""
	}
	// The arguments differ from job to job, so the text ends where they begin. A line of JSON ends at its first nested value.
	start = r.generalise(start)
	if at := strings.IndexAny(start[1:], "({"); at >= 0 {
		start = start[:at+1]
	}
	start = patterns().varying.ReplaceAllStringFunc(strings.TrimRight(start, ` '"[,{(`), func(match string) string {
		if match[0] == '\x1b' {
			return ""
		}
		return "N"
	})
	return strings.TrimSpace(strings.ToValidUTF8(start[:min(len(start), maxShownBytes)], "") + " <input>")
}

// valuesOf lists the values of a sample that can be recognised in the output. Ids may be logged, so they are left out.
func valuesOf(key string, sample jsondoc.Raw) (values []string) {
	if patterns().identifier.MatchString(key) {
		return nil
	}
	members, _ := jsondoc.AsObject(sample)
	for _, member := range members {
		values = append(values, valuesOf(member.Name, member.Value)...)
	}
	items, _ := jsondoc.AsArray(sample)
	for _, item := range items {
		values = append(values, valuesOf(key, item)...)
	}
	if text, isText := jsondoc.AsString(sample); isText && len(text) >= minTextBytes {
		values = append(values, text)
	} else if sample.Kind() == '0' && len(sample) >= minNumberDigits {
		values = append(values, string(sample))
	}
	return values
}
