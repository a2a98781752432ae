package report

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/result"
)

const (
	longestGist = 200
	longestData = 8000
)

// A timeline is a probe's history as rows, with marks on one axis of time.
type timeline struct {
	Rows     []row
	Ticks    []tick
	OriginMs int64
	Omitted  int
}

type tick struct {
	AtMs int64
	Left float64
}

// A row is a moment, or a request together with its answer. Left and Width are per cent of the axis.
type row struct {
	AtMs, TookMs int64
	Left, Width  float64
	// Lane is who acted: rcf, log, handler or process.
	Lane string
	// Tone is bad for a failure, and open for a request that was never answered.
	Tone                string
	Name, Process, Gist string
	Data                []result.Fact
}

// requests maps each kind of answer to the kind that it answers.
var requests = map[result.EntryKind]result.EntryKind{result.Answered: result.Called, result.Refused: result.Called, result.Replied: result.Asked}

func newTimeline(report *result.Report) timeline {
	type key struct {
		kind          result.EntryKind
		name, process string
	}
	line := timeline{Omitted: report.Extra.HistoryOmitted}
	waiting, unsure := map[key][]int{}, map[key]bool{}
	end := max(report.Extra.DurationMs, 1)
	for _, entry := range report.Extra.History {
		end = max(end, entry.AtMs)
		asked := key{requests[entry.Kind], entry.Name, entry.Process}
		// Entries have no ids, so an answer joins a request only if it can belong to no other.
		if open := waiting[asked]; len(open) > 0 {
			waiting[asked] = open[1:]
			certain := len(open) == 1 && !unsure[asked] && line.Omitted == 0
			if unsure[asked] = !certain && len(open) > 1; certain {
				line.Rows[open[0]].answer(entry)
				continue
			}
		}
		if entry.Kind == result.Called || entry.Kind == result.Asked {
			own := key{entry.Kind, entry.Name, entry.Process}
			waiting[own] = append(waiting[own], len(line.Rows))
		}
		line.Rows = append(line.Rows, newRow(entry))
	}
	for asked, open := range waiting {
		for _, i := range open {
			if !unsure[asked] && line.Omitted == 0 {
				line.Rows[i].leaveOpen(end)
			}
		}
	}
	line.place(end)
	return line
}

func newRow(entry result.Entry) row {
	r := row{AtMs: entry.AtMs, Lane: "rcf", Name: entry.Name, Process: entry.Process, Gist: gist(entry.Data)}
	label := "params"
	switch entry.Kind {
	case result.Logged, result.Notified:
		r.Lane, label = "log", "record"
	case result.Asked, result.Replied:
		r.Lane = "handler"
	case result.Process, result.Ran, result.Part:
		r.Lane, label = "process", "details"
	}
	if _, isAnswer := requests[entry.Kind]; isAnswer {
		r.Gist = ""
		r.answer(entry)
		return r
	}
	if entry.Name == "jobFailed" || entry.Name == "killed" {
		r.Tone = "bad"
	}
	r.show(label, entry.Data)
	return r
}

func (r *row) answer(entry result.Entry) {
	r.TookMs = max(entry.AtMs-r.AtMs, 0)
	var reply struct {
		Outcome string `json:"outcome"`
	}
	jsondoc.Doc{Text: entry.Data}.Decode(&reply)
	if entry.Kind == result.Refused || reply.Outcome == "throw" {
		r.Tone = "bad"
	}
	if answer := gist(entry.Data); answer != "" {
		r.Gist = strings.TrimSpace(r.Gist + " → " + answer)
	}
	r.show(string(entry.Kind), entry.Data)
}

func (r *row) leaveOpen(end int64) {
	r.Tone, r.TookMs, r.Gist = "open", end-r.AtMs, strings.TrimSpace(r.Gist+" → no answer")
}

func (r *row) show(label string, data jsondoc.Raw) {
	if !isEmpty(data) {
		r.Data = append(r.Data, result.Fact{Label: label, Text: clip(string(bytes.TrimSpace(jsondoc.Format(data))), longestData)})
	}
}

func isEmpty(data jsondoc.Raw) bool {
	return len(data) == 0 || string(data) == "null" || string(data) == "{}"
}

// gist picks the protocol's most telling fields from a message, or else gives its start.
func gist(data jsondoc.Raw) string {
	if isEmpty(data) {
		return ""
	}
	object, _ := jsondoc.AsObject(data)
	var parts []string
	for _, name := range []string{"jobName", "attempts", "terminalErrorCode", "outcome", "name", "now", "cron", "namespace", "message", "jobId"} {
		value := object.Get(name)
		text, isString := jsondoc.AsString(value)
		switch {
		case (name == "message" || name == "jobId") && parts != nil, name == "attempts" && string(value) == "0":
		case name == "attempts" && value != nil:
			parts = append(parts, "attempt "+string(value))
		case isString:
			parts = append(parts, text)
		}
	}
	if parts == nil {
		parts = []string{string(jsondoc.Compact(data))}
	}
	return clip(strings.Join(parts, " · "), longestGist)
}

// place scales the rows to an axis that ends at end, and gives that a few round ticks.
// The axis leaves out the subject's start, which can take far longer than all that follows.
func (t *timeline) place(end int64) {
	if at := slices.IndexFunc(t.Rows, func(r row) bool { return r.Lane != "process" }); at > 0 && at < len(t.Rows)-1 && t.Rows[at].Name == "initialize" && t.Rows[at].Tone == "" {
		t.OriginMs = min(max(t.Rows[at].AtMs+t.Rows[at].TookMs, 0), end-1)
	}
	span := end - t.OriginMs
	percent := func(at int64) float64 { return math.Round(1e4*float64(max(at-t.OriginMs, 0))/float64(span)) / 100 }
	for i, r := range t.Rows {
		t.Rows[i].Left = percent(r.AtMs)
		t.Rows[i].Width = math.Round(100*(percent(r.AtMs+r.TookMs)-percent(r.AtMs))) / 100
	}
	step := int64(1)
	for i := 0; span/step > 5; i++ {
		step = step / []int64{1, 2, 1}[i%3] * []int64{2, 5, 2}[i%3] // 1, 2, 5, 10, 20
	}
	for n := range span/step + 2 {
		if at := (t.OriginMs/step + n) * step; t.OriginMs <= at && at <= end {
			t.Ticks = append(t.Ticks, tick{at, percent(at)})
		}
	}
}

func duration(ms int64) string {
	if ms < 1000 {
		return fmt.Sprintf("%d ms", ms)
	}
	return fmt.Sprintf("%g s", math.Round(float64(ms)/100)/10)
}
