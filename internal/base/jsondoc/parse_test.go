package jsondoc

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParseNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "f:1:1: the file is empty",
		"{\r\n\"é\": 1, /* no */}":     "f:2:9: JSON has no comments",
		`[1, 2, ]`:                     "f:1:6: trailing comma",
		`{"a": {"b": 1, "b": 2}}`:      `f:1:16: duplicate key "b"`,
		`{'a': 1}`:                     "f:1:2: ' is not a JSON quote",
		`{"path": "c:\users"}`:         `write a backslash as \\`,
		"{\"a\": \"caf\xe9\"}":         "f:1:11: not UTF-8 text",
		"{\x00}\x00":                   "f:1:2: not UTF-8 text",
		"{\n<<<<<<< HEAD\n":            "f:2:1: an unfinished git merge",
		`{"a": [`:                      "f:1:8: the JSON ends too soon",
		`[1e999]`:                      "f:1:2: number out of range",
		strings.Repeat("[", 1<<20):     "f:1:201: nested more than 200 deep",
		strings.Repeat(" ", MaxSize+1): "f: larger than 8 MiB",
	} {
		if _, faults := Parse("f", []byte(text)); !strings.Contains(faults.Error(), want) {
			t.Errorf("%.30q: got %q, want %q", text, faults.Error(), want)
		}
	}
	if _, faults := Parse("f", []byte(strings.Repeat("[", MaxDepth)+strings.Repeat("]", MaxDepth))); faults != nil {
		t.Errorf("the deepest nesting allowed: %v", faults)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a": ["b", {"c": "\u00e9"}], "d": 1.0}`, "\xef\xbb\xbf{}\r\n", "\xff\xfe[\x00]\x00", `{"a": 1,}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		doc, faults := Parse("f", raw)
		if faults != nil {
			if faults[0].Line == 0 || faults[0].Fix == "" {
				t.Fatalf("no place or no fix: %v", faults)
			}
			return
		}
		if !utf8.Valid(doc.Text) || !Equal(Format(Raw(doc.Text)), doc.Text) {
			t.Fatalf("%q does not survive formatting", doc.Text)
		}
		marked := ReplaceStrings(doc.Text, func(_ func() string, value []byte) string { return "!!" + string(value) })
		once := ReplaceStrings(doc.Text, func(_ func() string, value []byte) string { return "!" + string(value) })
		if back := ReplaceStrings(marked, func(_ func() string, value []byte) string { return string(value[1:]) }); !Equal(back, once) {
			t.Fatalf("%q came back as %q", doc.Text, back)
		}
	})
}
