// Package export writes the configuration with which an external scheduler fires a project's cron jobs.
//
//	export, err := export.For("systemd", definitions, export.Options{Project: "shop"})
//
// Runners read cron differently, so a schedule is never copied: it is written again
// from the minutes, hours and days that it means.
package export

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/jobs"
)

// Options describe the project as the runner will find it.
type Options struct {
	// Project is its name, and Root its folder on this machine.
	Project, Root string
	// Scheduled names all of its cron jobs, whether or not they are being exported.
	Scheduled []string
	// Program is how the runner calls rcf; empty means rcf. Dir is the project's folder, if it does not start there.
	Program, Dir string
	// Image is a container image that has rcf.
	Image string
	// CatchUp tells a runner to catch up on a slot that it missed, where it can.
	CatchUp   bool
	Tolerance time.Duration
	Now       time.Time

	runner string
}

// An Export is the files for one runner, and what their user should know.
type Export struct {
	Files []File   `json:"files"`
	Notes []string `json:"notes"`

	options Options
}

// A File has a name without a folder.
type File struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

// An InexpressibleError lists the schedules that a runner cannot express.
type InexpressibleError struct {
	Runner string
	// Reasons has a sentence for each refused job, and Others names the jobs that could be exported.
	Reasons, Others []string
}

func (e *InexpressibleError) Error() string {
	return fmt.Sprintf("%s cannot express %d schedule(s)", e.Runner, len(e.Reasons))
}

type runner struct {
	// refuse says why a schedule cannot be exported with those before it, or returns "".
	refuse func(s schedule, before []schedule) string
	write  func([]schedule, Options) Export
}

func runners() map[string]runner {
	return map[string]runner{
		"kubernetes": {refuseBothDayRules, writeKubernetes},
		"systemd":    {func(schedule, []schedule) string { return "" }, writeSystemd},
		"github":     {refuseOnGitHub, writeGitHub},
		"wrangler":   {refuseOnCloudflare, writeWrangler},
	}
}

// Runners lists the names that For takes.
func Runners() []string { return slices.Sorted(maps.Keys(runners())) }

// For exports the jobs that have a cron schedule. A bad argument is a diag.InputError.
func For(name string, definitions []jobs.Job, options Options) (Export, error) {
	target, isKnown := runners()[name]
	if !isKnown {
		return Export{}, diag.Inputf("unknown runner %q; %s", name, diag.Suggest(name, Runners(), "use "+strings.Join(Runners(), ", ")))
	}
	if options.runner = name; name == "systemd" {
		if err := options.resolveForSystemd(); err != nil {
			return Export{}, err
		}
	}
	for _, text := range []string{options.Program, options.Dir, options.Image} {
		if strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(text, "${{") {
			return Export{}, diag.Inputf("%q cannot go in a runner's configuration; leave out control characters and ${{", text)
		}
	}
	var schedules []schedule
	refusal := &InexpressibleError{Runner: name}
	for _, job := range definitions {
		if job.Cron == "" {
			continue
		}
		s, err := newSchedule(job)
		if err != nil {
			return Export{}, err
		}
		if reason := target.refuse(s, schedules); reason != "" {
			refusal.Reasons = append(refusal.Reasons, fmt.Sprintf("%s (%s): %s", job.Name, job.Cron, reason))
		} else {
			schedules, refusal.Others = append(schedules, s), append(refusal.Others, job.Name)
		}
	}
	switch {
	case refusal.Reasons != nil:
		return Export{}, refusal
	case schedules == nil:
		return Export{Notes: []string{"no job has a cron schedule, so there is nothing to export"}, options: options}, nil
	}
	exported := target.write(schedules, options)
	exported.options = options
	return exported, nil
}

func jobNames(schedules []schedule) []string {
	names := make([]string, len(schedules))
	for i, s := range schedules {
		names[i] = s.job.Name
	}
	return names
}

// selection is a part of a file name that tells an export of some jobs from that of others, or of all.
func (o Options) selection(schedules []schedule) string {
	names := jobNames(schedules)
	switch {
	case len(names) >= len(o.Scheduled):
		return ""
	case len(names) == 1 && plain(names[0]) == names[0]:
		return "." + names[0]
	}
	digest := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(names)), " ")))
	return fmt.Sprintf(".%s.%x", plain(names[0]), digest[:4])
}

// fire is the command that a runner runs at each slot.
func (o Options) fire(s schedule) []string {
	words := []string{cmp.Or(o.Program, "rcf")}
	if o.Dir != "" {
		words = append(words, "-C", o.Dir)
	}
	return append(words, "jobs", "fire", s.job.Name)
}

// label makes a name that every runner accepts: a DNS label of at most 52 characters, which is a CronJob's limit.
// Job names that it has to change get a digest, so they stay distinct.
func (o Options) label(s schedule) string {
	const longest, longestProject, digestLength = 52, 20, 8
	label := o.projectLabel(longestProject) + "-" + plain(s.job.Name)
	if plain(s.job.Name) == s.job.Name && len(label) <= longest {
		return label
	}
	digest := sha256.Sum256([]byte(s.job.Name))
	return fmt.Sprintf("%.*s-%x", longest-digestLength-1, label, digest[:digestLength/2])
}

func (o Options) projectLabel(longest int) string {
	return cmp.Or(plain(fmt.Sprintf("%.*s", longest, plain(o.Project))), "rcf")
}

func plain(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.Join(words, "-")
}

// quote formats a value for YAML, of which JSON is a part.
func quote[T string | []string](value T) string { return string(jsondoc.Compact(value)) }
