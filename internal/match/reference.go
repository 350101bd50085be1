package match

import "strings"

// ReferenceName returns the NAME of "${NAME}", and whether text has that form.
func ReferenceName(text string) (string, bool) {
	if !strings.HasPrefix(text, "${") || !strings.HasSuffix(text, "}") {
		return "", false
	}
	return strings.TrimSpace(text[2 : len(text)-1]), true
}
