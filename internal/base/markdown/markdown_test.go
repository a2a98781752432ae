package markdown

import "testing"

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"plain words, snake_case and 1.5 s": "plain words, snake_case and 1.5 s",
		"1.5 times":                         "1.5 times",
		"<script>x</script> &amp;":          `\<script\>x\</script\> \&amp;`,
		"![a](b) `c` *d* _e_ a|b":           "!\\[a\\](b) \\`c\\` \\*d\\* \\_e\\_ a\\|b",
		"title\n===\n# two":                 "title\n\n\\===\n\n\\# two",
		"    code\r\n- item\n12. item":      "code\n\n\\- item\n\n12\\. item",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
	if got, want := Line("a\n\n# b\rc"), `a \# b c`; got != want {
		t.Errorf("Line = %q, want %q", got, want)
	}
}
