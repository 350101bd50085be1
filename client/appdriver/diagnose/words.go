package diagnose

import (
	"fmt"
	"strings"
	"unicode"
)

// short cuts an ID to what people type.
func short(id string) string { return fmt.Sprintf("%.8s", id) }

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}

// oneLine spells out whatever could end a line or steer a terminal, as tasks and users write much of the text here.
func oneLine(text string) string {
	var safe strings.Builder
	for _, c := range text {
		if unicode.In(c, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&safe, `\u%04x`, c)
		} else {
			safe.WriteRune(c)
		}
	}
	return safe.String()
}
