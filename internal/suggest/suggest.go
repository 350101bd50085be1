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
	limit := min(3, (len(word)+1)/3) // edits; a short word is near everything
	for _, choice := range choices {
		if max(len(word)-len(choice), len(choice)-len(word)) > limit {
			continue
		}
		if edits := distance(word, strings.ToLower(choice)); edits <= limit {
			best, found, limit = choice, true, edits-1
		}
	}
	return best, found
}

// distance counts edits. Two neighbours in the wrong order are one slip of the fingers.
func distance(word, choice string) int {
	edits := levenshtein.Distance(word, choice, nil)
	if edits == 2 && len(word) == len(choice) {
		i := 0
		for word[i] == choice[i] {
			i++
		}
		if i+1 < len(word) && word[i] == choice[i+1] && word[i+1] == choice[i] && word[i+2:] == choice[i+2:] {
			return 1
		}
	}
	return edits
}

// Hint returns ` (did you mean "choice"?)` to follow a message, or "".
func Hint(word string, choices []string) string {
	if choice, ok := Closest(word, choices); ok {
		return fmt.Sprintf(" (did you mean %q?)", choice)
	}
	return ""
}
