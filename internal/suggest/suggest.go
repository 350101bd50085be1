// Package suggest finds the word that a user probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Closest returns the choice most like word, the earliest if several tie, and
// whether any is near enough to have been meant.
func Closest(word string, choices []string) (string, bool) {
	word = strings.ToLower(word)
	best, found := "", false
	limit := min(3, (len(word)+2)/3) // edits; a short word is near everything
	for _, choice := range choices {
		if max(len(word)-len(choice), len(choice)-len(word)) > limit {
			continue
		}
		if edits := levenshtein.Distance(word, strings.ToLower(choice), nil); edits <= limit {
			best, found, limit = choice, true, edits-1
		}
	}
	return best, found
}

// Hint returns ` (did you mean "choice"?)` to follow a message, or "".
func Hint(word string, choices []string) string {
	if choice, ok := Closest(word, choices); ok {
		return fmt.Sprintf(" (did you mean %q?)", choice)
	}
	return ""
}
