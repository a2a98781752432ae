package jobs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rcf/rcf/jobs/internal/store"
)

const (
	// longestWait keeps sums of timeouts and delays from overflowing.
	longestWait  = 365 * 24 * time.Hour
	longestName  = 100
	longestLabel = 255
)

// definition is a job that has been checked, with its defaults filled in.
type definition struct {
	Job
	cron   *Cron
	schema *inputSchema
}

func defineAll(config Config) (map[string]*definition, error) {
	all := make(map[string]*definition, len(config.Jobs))
	for i, job := range config.Jobs {
		job.Retry = job.Retry.or(config.Retry)
		job.Timeout = cmp.Or(job.Timeout, config.Timeout)
		err := checkJob(job, config.Limits)
		if all[job.Name] != nil {
			err = invalidf("another job has this name")
		}
		if err == nil {
			all[job.Name], err = compile(job)
		}
		if err != nil {
			return nil, &DefinitionError{Job: job.Name, Index: i, Err: err}
		}
	}
	return all, nil
}

func checkJob(job Job, limits Limits) error {
	maxAttempts := cmp.Or(limits.MaxAttempts, math.MaxInt32)
	maxTimeout := cmp.Or(limits.Timeout, longestWait)
	switch retry := job.Retry; {
	case !isWord(job.Name, longestName):
		return invalidf("a name must be 1 to %d letters, digits and _ . : -", longestName)
	case job.Timeout < limits.MinTimeout:
		return invalidf("the timeout of %d ms is under the floor of %d ms", job.Timeout.Milliseconds(), limits.MinTimeout.Milliseconds())
	case job.Timeout > maxTimeout:
		return invalidf("the timeout of %d ms is over the ceiling of %d ms for %s", job.Timeout.Milliseconds(), maxTimeout.Milliseconds(), limits.owner())
	case retry.MaxAttempts < 1:
		return invalidf("it needs at least 1 attempt, not %d", retry.MaxAttempts)
	case retry.MaxAttempts > maxAttempts:
		return invalidf("%d attempts are over the ceiling of %d for %s", retry.MaxAttempts, maxAttempts, limits.owner())
	case retry.Backoff != Exponential && retry.Backoff != Constant && retry.Backoff != Linear:
		return invalidf("the backoff %q must be exponential, constant or linear", retry.Backoff)
	case retry.BaseDelay < 0 || retry.BaseDelay > longestWait:
		return invalidf("the base delay of %v must be positive, and at most a year", retry.BaseDelay)
	case limits.Delay > 0 && retry.MaxAttempts > 1 && retry.delayAfter(retry.MaxAttempts-1) > limits.Delay:
		return invalidf("its last retry waits %d ms, over the ceiling of %d ms for %s", retry.delayAfter(retry.MaxAttempts-1).Milliseconds(), limits.Delay.Milliseconds(), limits.owner())
	case job.Zone != "" && job.Cron == "":
		return invalidf("it has a time zone but no cron expression")
	}
	return checkLabel("workspace", job.Workspace)
}

func compile(job Job) (d *definition, err error) {
	d = &definition{Job: job}
	if job.Cron != "" {
		if d.cron, err = ParseCron(job.Cron, job.Zone); err != nil {
			return nil, err
		}
	}
	if len(job.InputSchema) == 0 {
		return d, nil
	}
	d.schema, err = compileSchema(job.InputSchema)
	return d, err
}

// encodeInput returns the JSON to store, if the job accepts it.
func (d *definition) encodeInput(input any, limits Limits) (json.RawMessage, error) {
	if raw, isRaw := input.(json.RawMessage); input == nil || isRaw && len(raw) == 0 {
		input = struct{}{}
	}
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(input); err != nil {
		return nil, invalidf("the input for %s is not JSON: %w", d.Name, err)
	}
	encoded := bytes.TrimSpace(buffer.Bytes())
	switch {
	case len(encoded) > limits.InputBytes:
		return nil, invalidf("the input for %s has %d bytes, over the ceiling of %d for %s; store it elsewhere and pass its id",
			d.Name, len(encoded), limits.InputBytes, limits.owner())
	case !utf8.Valid(encoded):
		return nil, invalidf("the input for %s is not UTF-8", d.Name)
	case d.schema == nil:
		return encoded, nil
	}
	if err := d.schema.check(encoded); err != nil {
		return nil, invalidf("the input for %s %v", d.Name, err)
	}
	return encoded, nil
}

// lookUp finds a job in the configuration, or else among those that workers have registered.
func (c *Client) lookUp(ctx context.Context, conn store.Conn, name string) (*definition, error) {
	if d := c.jobs[name]; d != nil {
		return d, nil
	}
	if isWord(name, longestName) {
		found, err := store.Rows(ctx, conn, func(j *Job) []any {
			return []any{&j.Name, &j.Workspace, &j.Cron, &j.Zone, &j.AllowOverlap, (*[]byte)(&j.InputSchema)}
		}, `SELECT name, workspace, cron, zone, allow_overlap, input_schema FROM jobs_definitions WHERE name = $1`, name)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			return compile(found[0])
		}
	}
	return nil, errorf(ErrNotFound, "there is no job named %q", name)
}

// isWord reports whether s can be used as a name or a code in a log.
func isWord(s string, longest int) bool {
	return s != "" && len(s) <= longest && !strings.ContainsFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.:-", r)
	})
}

func checkLabel(what, label string) error {
	if len(label) > longestLabel || !utf8.ValidString(label) || strings.ContainsFunc(label, unicode.IsControl) {
		return invalidf("the %s must be UTF-8 of at most %d bytes, with no control characters", what, longestLabel)
	}
	return nil
}
