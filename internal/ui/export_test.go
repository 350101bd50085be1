package ui

// Patterns returns that of every route.
func Patterns() (patterns []string) {
	for _, route := range routes {
		patterns = append(patterns, route.pattern)
	}
	return patterns
}
