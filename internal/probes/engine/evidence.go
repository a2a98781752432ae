package engine

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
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
	maxFeatures     = 100
	stderrLines     = 20
	// maskMargin is how much more than that is masked before a cut, so that no secret is cut first.
	maskMargin = 8 << 10
)

// keepHistory adds a part's history to the report.
func (p *playing) keepHistory(partName string, atMs int, history []Value) {
	extra := &p.report.Extra
	if partName != "" {
		extra.History = append(extra.History, result.Entry{AtMs: int64(atMs), Kind: result.Part, Name: partName})
	}
	processes := map[Value]bool{nil: true}
	for _, item := range history {
		processes[item.(Object)["process"]] = true
	}
	for _, item := range withoutMiddle(history, &extra.HistoryOmitted) {
		recorded := item.(Object)
		entry := result.Entry{AtMs: int64(recorded["atMs"].(int)), Kind: result.EntryKind(recorded["kind"].(string)), Name: p.excerpt(recorded["name"].(string))}
		if process, named := recorded["process"].(string); named && len(processes) > 2 {
			entry.Process = p.excerpt(process)
		}
		if data := recorded["data"]; data != nil {
			entry.Data = p.exhibit(data, maxEntryBytes)
		}
		extra.History = append(extra.History, entry)
	}
	extra.History = withoutMiddle(extra.History, &extra.HistoryOmitted)
}

func withoutMiddle[T any](entries []T, omitted *int) []T {
	if len(entries) <= maxEntries {
		return entries
	}
	*omitted += len(entries) - maxEntries
	return slices.Concat(entries[:maxEntries/2], entries[len(entries)-maxEntries/2:])
}

func (p *playing) finishEvidence() {
	report := p.report
	report.Extra.Kept = map[string]jsondoc.Raw{}
	for name, kept := range p.kept {
		if !strings.HasPrefix(name, "_") {
			report.Extra.Kept[name] = p.exhibit(kept, maxKeptBytes)
		}
	}
	for i, subject := range report.Subjects {
		subject.Name, subject.Command = p.excerpt(subject.Name), p.excerpts(subject.Command)
		subject.Features = p.excerpts(subject.Features[:min(len(subject.Features), maxFeatures)])
		report.Subjects[i] = subject
	}
	if report.Subjects != nil {
		report.Subject = report.Subjects[0]
	}
	report.Extra.DurationMs = time.Since(p.began).Milliseconds()
}

// MaskTargets masks the targets in a report. Play leaves them whole, for waivers to match.
func (r *Run) MaskTargets(report *result.Report) {
	for i := range report.Results {
		if found := &report.Results[i]; found.Target != "" {
			shown := r.excerpt(found.Target)
			found.Target, found.Detail = shown, shown+strings.TrimPrefix(found.Detail, found.Target)
		}
	}
}

func (p *playing) lastLines(output string) string {
	lines := strings.Split(strings.TrimSpace(p.run.clean(output[max(0, len(output)-maxEntryBytes-maskMargin):])), "\n")
	end := strings.Join(lines[max(0, len(lines)-stderrLines):], "\n")
	return strings.ToValidUTF8(end[max(0, len(end)-maxEntryBytes):], "\uFFFD")
}

// exhibit is a value as a report shows it. One that is too large, or that masking breaks, becomes text.
func (p *playing) exhibit(value Value, limit int) jsondoc.Raw {
	text := string(Encode(value))
	if len(text) <= limit {
		// People grep for this key, so it must not appear in the evidence.
		shown := jsondoc.Raw(strings.ReplaceAll(p.run.clean(text), `"aggregateVerdict"`, `"aggregate\u0056erdict"`))
		if shown.IsValid() && len(jsondoc.Format(shown)) <= 2*limit {
			return shown
		}
	}
	return jsondoc.Compact(p.excerpt(text))
}

func (p *playing) excerpts(texts []string) (shown []string) {
	for _, text := range texts {
		shown = append(shown, p.excerpt(text))
	}
	return shown
}

func (p *playing) excerpt(text string) string { return p.run.excerpt(text) }

// excerpt is text as a report shows it.
func (r *Run) excerpt(text string) string {
	if text == "" {
		return ""
	}
	shown := r.clean(text[:min(len(text), maxExcerptBytes+maskMargin)])
	if len(shown) > maxExcerptBytes || len(text) > maxExcerptBytes+maskMargin {
		shown = shown[:min(len(shown), maxExcerptBytes)] + "…"
	}
	return strings.ToValidUTF8(strings.Clone(shown), "\uFFFD")
}

// clean hides secrets, and the scratch folder, which is another in each run.
func (r *Run) clean(text string) string {
	if strings.Contains(text, scratchPrefix) {
		text = r.scratch.spelling.ReplaceAllLiteralString(text, "$SCRATCH")
	}
	return r.Secrets.Mask(text)
}

// spellingOf matches a scratch folder, or a folder of [Run.NewDir] in it, as text or inside JSON.
func spellingOf(dir string) *regexp.Regexp {
	inJSON := strings.Trim(string(Encode(dir)), `"`)
	return regexp.MustCompile("(" + regexp.QuoteMeta(inJSON) + "|" + regexp.QuoteMeta(dir) + `)([/\\]+\d+)?`)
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
