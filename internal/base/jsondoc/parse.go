package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rcf/rcf/internal/base/diag"
)

// Limits on one file.
const (
	MaxSize  = 8 << 20
	MaxDepth = 200
)

// A Doc is a parsed JSON file.
type Doc struct {
	File string
	// Text is the file as UTF-8, with no byte-order mark and with LF line ends.
	Text []byte
	// Value is the text as maps, slices, strings, float64s and booleans.
	Value any
}

// Text returns raw as UTF-8, with no byte-order mark and with LF line endings. It may return raw itself.
func Text(raw []byte) []byte {
	if len(raw) > 0 && raw[0] < utf8.RuneSelf && bytes.IndexByte(raw, '\r') < 0 {
		return raw
	}
	// These decoders replace what they cannot read, so they do not fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if len(text) == 0 {
		return raw[:0] // an empty file is still a file
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// TextReader reads a stream as UTF-8, whatever its byte-order mark says that it is.
func TextReader(raw io.Reader) io.Reader {
	return transform.NewReader(raw, unicode.BOMOverride(transform.Nop))
}

// ReadFile reads a regular file, but no more of it than Parse needs to refuse it as too large.
func ReadFile(fsys fs.FS, name string) ([]byte, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	return readAndClose(name, file)
}

// ReadPath is ReadFile for a path. It refuses a named pipe without waiting for a writer.
func ReadPath(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return readAndClose(path, file)
}

func readAndClose(name string, file fs.File) ([]byte, error) {
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errors.New("not a regular file")}
	}
	data := make([]byte, min(info.Size(), MaxSize+1))
	_, err = io.ReadFull(file, data)
	return data, err
}

// Parse reads one JSON value. It refuses duplicate keys and input past the limits.
func Parse(file string, raw []byte) (Doc, diag.Faults) {
	if len(raw) > MaxSize {
		return Doc{File: file}, diag.Faults{TooLarge(file)}
	}
	return ParseText(file, Text(raw))
}

// ParseText is Parse for what has been through [Text]. The document shares its bytes.
func ParseText(file string, text []byte) (Doc, diag.Faults) {
	doc := Doc{File: file, Text: text}
	if offset, found := tooDeep(doc.Text); found {
		return doc, doc.faultAt(offset, diag.Fault{Rule: diag.RuleLimit, Message: fmt.Sprintf("nested more than %d deep", MaxDepth), Fix: "flatten it"})
	}
	if err := json.Unmarshal(doc.Text, &doc.Value); err != nil {
		doc.Value = nil
		return doc, doc.faultAt(explain(doc.Text, err))
	}
	return doc, nil
}

// TooLarge is the fault of a file over MaxSize.
func TooLarge(file string) diag.Fault {
	return diag.Fault{File: file, Rule: diag.RuleLimit, Message: fmt.Sprintf("larger than %d MiB", MaxSize>>20), Fix: "split or shorten it"}
}

// Decode fills out from the document. A value of the wrong type is skipped, so
// that the rest can still be checked: reporting it is the schema's job.
func (d Doc) Decode(out any) {
	_ = json.Unmarshal(d.Text, out, jsonv1.ReportErrorsWithLegacySemantics(true))
}

// tooDeep finds the bracket that passes MaxDepth.
func tooDeep(text []byte) (offset int, found bool) {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= MaxDepth {
		return 0, false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	for decoder.StackDepth() <= MaxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return 0, false
		}
	}
	return int(decoder.InputOffset()) - 1, true
}

func (d Doc) faultAt(offset int, fault diag.Fault) diag.Faults {
	before := d.Text[:offset]
	fault.File = d.File
	fault.Line = bytes.Count(before, []byte("\n")) + 1
	fault.Column = utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return diag.Faults{fault}
}

// explain returns the offset and the likely cause of a syntax error.
func explain(text []byte, err error) (int, diag.Fault) {
	fault := func(message, fix string) diag.Fault {
		return diag.Fault{Rule: diag.RuleSyntax, Message: message, Fix: fix}
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return min(int(semantic.ByteOffset), len(text)), fault("number out of range", "write it as a string")
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return 0, fault("not valid JSON", err.Error())
	}
	offset := min(int(syntax.ByteOffset), len(text))
	rest := text[offset:]
	afterComma := bytes.TrimSpace(bytes.TrimPrefix(rest, []byte(",")))
	char, size := utf8.DecodeRune(rest)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return offset, fault(fmt.Sprintf("duplicate key %q", syntax.JSONPointer.LastToken()), "keep one of the two")
	case len(bytes.TrimSpace(text)) == 0:
		return 0, fault("the file is empty", "write a JSON object in it")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return offset, fault("the JSON ends too soon", "close every quote, bracket and brace")
	case char == 0 || char == utf8.RuneError && size == 1:
		return offset, fault("not UTF-8 text", "save the file as UTF-8")
	case char == '/' || char == '#':
		return offset, fault("JSON has no comments", "delete the comment")
	case char == ',' && (bytes.HasPrefix(afterComma, []byte("}")) || bytes.HasPrefix(afterComma, []byte("]"))):
		return offset, fault("trailing comma", "delete it")
	case char == '\'' || char == '“' || char == '”':
		return offset, fault(fmt.Sprintf("%c is not a JSON quote", char), `use "`)
	case char == '\\':
		return offset, fault(syntax.Err.Error(), `write a backslash as \\`)
	case bytes.HasPrefix(rest, []byte("<<<<<<<")):
		return offset, fault("an unfinished git merge", "resolve the conflict")
	}
	return offset, fault(syntax.Err.Error(), "correct the JSON here")
}

// ParseTidied is Parse for a file in which some strings have a plainer spelling,
// such as v1.0.0 or a\b. Tidy is asked about each string that starts with a v or a
// dot or holds a backslash, with its JSON pointer.
func ParseTidied(file string, raw []byte, tidy func(pointer, value string) string) (Doc, diag.Faults) {
	doc, faults := Parse(file, raw)
	if faults != nil {
		return doc, faults
	}
	text := ReplaceStrings(doc.Text, func(pointer func() string, value []byte) string {
		if len(value) == 0 || !bytes.ContainsAny(value[:1], "vV.") && !bytes.ContainsRune(value, '\\') {
			return ""
		}
		return tidy(pointer(), string(value))
	})
	if bytes.Equal(text, doc.Text) {
		return doc, nil
	}
	return ParseText(file, text)
}
