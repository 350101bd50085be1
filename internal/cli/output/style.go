package output

import (
	"slices"
	"strings"
	"unicode"
)

// Style is how text looks on a terminal. Its value is the terminal's code for it.
// The words always say as much without it.
type Style int

// The styles.
const (
	Plain   Style = 0
	Bold    Style = 1
	Faint   Style = 2
	Bad     Style = 31 // red
	Good    Style = 32 // green
	Unclear Style = 33 // yellow
)

// statusLabels name the columns and fields whose values are coloured.
var statusLabels = []string{"Status", "State", "Health", "Eligibility", "Answer"}

// statusWords go from the most alarming down, as a status such as "dead (failed)" takes the first style that fits.
var statusWords = []struct {
	style Style
	words []string
}{
	{Bad, strings.Fields("failed failure lost down unhealthy unavailable decline")},
	{Unclear, strings.Fields("pending blocked paused stopping initializing disconnected unknown ineligible")},
	{Good, strings.Fields("running complete successful success ready healthy alive valid accept")},
	{Faint, strings.Fields("stopped dead canceled cancelled left")},
}

// styleOf returns the style of a value in the column or field of a label.
func styleOf(label, value string) Style {
	if !slices.Contains(statusLabels, label) {
		return Plain
	}
	// What follows the first two words is a description, which could hold any word.
	lead := strings.FieldsFunc(value, func(c rune) bool { return !unicode.IsLetter(c) })
	lead = lead[:min(len(lead), 2)]
	for _, class := range statusWords {
		if slices.ContainsFunc(lead, func(word string) bool { return slices.Contains(class.words, word) }) {
			return class.style
		}
	}
	return Plain
}
