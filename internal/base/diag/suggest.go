package diag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that word most likely misspells, or "".
func Nearest(word string, known []string) string {
	const longestName = 200
	if len(word) > longestName {
		return ""
	}
	best, limit := "", max(2, len(word)/4)+1
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < limit && distance < len(word) {
			best, limit = candidate, distance
		}
	}
	return best
}

// Suggest returns a fix for a word that is not among the known ones.
func Suggest(word string, known []string, otherwise string) string {
	if near := Nearest(word, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return otherwise
}
