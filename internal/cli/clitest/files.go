package clitest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/itchyny/gojq"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/testenv"
)

// query returns the first result of a jq expression on a file, which must hold exactly one JSON value.
func query(ts *testscript.TestScript, args []string) any {
	if len(args) != 2 {
		ts.Fatalf("want a file and a jq expression")
	}
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &value))
	program, err := gojq.Parse(args[1])
	ts.Check(err)
	result, _ := program.Run(value).Next()
	if err, failed := result.(error); failed {
		ts.Check(err)
	}
	return result
}

// holds checks a JSON file, or stdout or stderr: holds stdout '.ok and .issues == []'
func holds(ts *testscript.TestScript, negated bool, args []string) {
	if result := query(ts, args); result != !negated {
		ts.Fatalf("%s is %v of\n%s", args[1], result, ts.ReadFile(args[0]))
	}
}

// edit rewrites a JSON file: edit rcf/prd.json '.status = "approved"'
func edit(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), jsondoc.Format(query(ts, args)), 0o666))
}

// copyTree replaces a folder with a copy of another: copytree rcf before
func copyTree(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.RemoveAll(ts.MkAbs(args[1])))
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
}

// sample copies the sample blueprint to a folder, under the slug that is the folder's name: sample v2/billing
func sample(ts *testscript.TestScript, _ bool, args []string) {
	copyTree(ts, false, []string{filepath.Join(testenv.Root(), "testdata", "blueprints", "billing"), args[0]})
	edit(ts, false, []string{args[0] + "/blueprint.json", `.slug = "` + filepath.Base(args[0]) + `"`})
}

// sameTree compares two folders byte for byte, empty folders included: sametree rcf before
func sameTree(ts *testscript.TestScript, negated bool, args []string) {
	read := func(dir string) testenv.Tree { return testenv.ReadTree(scriptTest(ts), ts.MkAbs(dir)) }
	if diff := cmp.Diff(read(args[0]), read(args[1])); (diff != "") != negated {
		ts.Fatalf("sametree %v is %t:\n%s", args, diff == "", diff)
	}
}

// resave writes files as Windows tools do, with CRLF: resave crlf|bom|utf16 FILE...
func resave(ts *testscript.TestScript, _ bool, args []string) {
	encodings := map[string]func(string) (string, error){
		"crlf":  unicode.UTF8.NewEncoder().String,
		"bom":   unicode.UTF8BOM.NewEncoder().String,
		"utf16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
	}
	for _, file := range args[1:] {
		text, err := encodings[args[0]](strings.ReplaceAll(ts.ReadFile(file), "\n", "\r\n"))
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o666))
	}
}

// reformat does to a folder what a formatter might: it sorts and re-indents JSON, and restyles Markdown. reformat rcf
func reformat(ts *testscript.TestScript, _ bool, args []string) {
	markdown := strings.NewReplacer("|---", "| ----- ", "**", "__", "\n- ", "\n* ", "\n2. ", "\n1. ")
	for name, text := range testenv.ReadTree(scriptTest(ts), ts.MkAbs(args[0])) {
		switch filepath.Ext(name) {
		case ".json":
			var value any
			ts.Check(json.Unmarshal([]byte(text), &value))
			formatted, err := json.MarshalIndent(value, "", "\t")
			ts.Check(err)
			text = string(formatted)
		case ".md":
			text = markdown.Replace(text) + "\n"
		default:
			continue
		}
		ts.Check(os.WriteFile(filepath.Join(ts.MkAbs(args[0]), name), []byte(text), 0o666))
	}
}

// writeBytes writes a file from a Go string literal: bytes a.bin '\xff\xfe\r\n'
func writeBytes(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}
