//go:build !windows

package terminal

// EnableEscapes has a terminal obey escape sequences, and reports whether it can. Only Windows needs to be told.
func EnableEscapes(any) bool { return true }
