// Package words has the small pieces of phrasing that messages for people share.
package words

import (
	"fmt"
	"strings"
	"unicode"
)

// ShortID cuts an ID to the eight characters that people type.
func ShortID(id string) string { return fmt.Sprintf("%.8s", id) }

// Count returns "1 node" or "3 nodes". The noun must have a regular plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Aside returns "text (aside)", or just the text if the aside is empty.
func Aside(text, aside string) string {
	if aside == "" {
		return text
	}
	return text + " (" + aside + ")"
}

// Detail returns "text: detail", or just the text if the detail is empty.
func Detail(text, detail string) string {
	if detail == "" {
		return text
	}
	return text + ": " + detail
}

// OneLine spells out whatever could end a line or steer a terminal, for text that a user or a task wrote.
func OneLine(text string) string {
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
