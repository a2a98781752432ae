package report

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rcf/rcf/internal/probes/result"
)

// A variation is a kind of text that differs between two runs of the same code.
type variation struct {
	pattern *regexp.Regexp
	with    string
	// applies, if set, picks among the matches.
	applies func(match string, ranAt time.Time) bool
}

var variations = sync.OnceValue(func() []variation {
	return []variation{
		{regexp.MustCompile(`(?i)\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\brcf_[a-z2-7]{12}\b`), "<id>", nil},
		{regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?`), "<time>", func(match string, ranAt time.Time) bool {
			day, _ := time.Parse(time.DateOnly, match[:len(time.DateOnly)])
			return isNear(day, ranAt)
		}},
		// The dates of access logs and HTTP headers, and a time of day on its own.
		{regexp.MustCompile(`(\b(\w{3}, )?\d\d?[/ ][A-Z][a-z]{2}[/ ]\d{4}[: ]|(^|[\s\["]))\d\d:\d\d:\d\d([.,]\d+)?`), "$3<time>", nil},
		{regexp.MustCompile(`\b\d{10}(\d{3})?(\.\d+)?\b`), "<time>", func(match string, ranAt time.Time) bool {
			seconds, _ := strconv.ParseInt(match[:10], 10, 64)
			return isNear(time.Unix(seconds, 0), ranAt)
		}},
		{regexp.MustCompile(`\b[0-9A-Za-z]{12,}\b`), "<id>", func(match string, _ time.Time) bool {
			return strings.ContainsAny(match, "0123456789") && strings.Trim(match, "0123456789") != ""
		}},
		{regexp.MustCompile(`(127\.0\.0\.1|localhost|\[::1?\]|0\.0\.0\.0):\d{5}\b`), "$1:<port>", nil},
		{regexp.MustCompile(`(\b(?i:pid|port)|[a-z](?:Pid|Port)|_pid|_port)(\\?"?[:= ]+)\d{3,}`), "$1$2<number>", nil},
	}
})

// measured matches durations, which are fixed in what a check expects but not in what it saw.
var measured = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`((?:Ms|_ms|[dD]uration|[eE]lapsed|responseTime)\\?": ?)-?[\d.]+|\b[\d.]+( ?ms\b)`)
})

func isNear(at, ranAt time.Time) bool { return at.Sub(ranAt).Abs() < 48*time.Hour }

// steady replaces the ids, times, ports and durations in a finding.
func steady(finding result.Finding, ranAt time.Time) result.Finding {
	for _, text := range []*string{&finding.Expected, &finding.Seen, &finding.Reason, &finding.Fix} {
		for _, v := range variations() {
			*text = v.pattern.ReplaceAllStringFunc(*text, func(match string) string {
				if v.applies != nil && !v.applies(match, ranAt) {
					return match
				}
				return v.pattern.ReplaceAllString(match, v.with)
			})
		}
	}
	finding.Seen = measured().ReplaceAllString(finding.Seen, "$1<number>$2")

	// A large number that is held against a bound is nearly always a duration.
	if seen, err := strconv.ParseFloat(finding.Seen, 64); err == nil && (seen >= 20 || seen != float64(int(seen))) {
		for bound, side := range map[string]string{"less than ": "more", "at most ": "more", "more than ": "less", "at least ": "less"} {
			if strings.HasPrefix(finding.Expected, bound) {
				finding.Seen = side
			}
		}
	}
	return finding
}
