package structs

import (
	"fmt"
	"strings"
)

// ErrorKind says why a request failed. Test for one with [errors.Is]; it works
// the same in process and over RPC.
type ErrorKind string

// The kinds of error.
const (
	ErrInvalid     ErrorKind = "invalid request"    // wrong in any state
	ErrNotFound    ErrorKind = "not found"          // names a record that does not exist
	ErrConflict    ErrorKind = "conflict"           // makes no sense in the current state
	ErrDenied      ErrorKind = "permission denied"  // carries the wrong secret
	ErrUnavailable ErrorKind = "server unavailable" // may succeed if tried again
	ErrOverloaded  ErrorKind = "server overloaded"  // had no effect, and may succeed after a pause
)

// Error returns the kind in words.
func (k ErrorKind) Error() string { return string(k) }

// Withf returns an error of this kind with a formatted message.
func (k ErrorKind) Withf(format string, args ...any) error {
	return &Error{Kind: k, Message: fmt.Sprintf(format, args...)}
}

// Error is a refused request.
type Error struct {
	Kind     ErrorKind // what errors.Is matches
	Message  string    // names the cause, for people
	Problems []Problem // every fault found in a record that failed validation
}

// Error returns the message, with each problem on a line of its own.
func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString(e.Message)
	for _, p := range e.Problems {
		text.WriteString("\n  * " + p.String())
	}
	return text.String()
}

// Unwrap returns the error's kind.
func (e *Error) Unwrap() error { return e.Kind }

// Problem is one fault in a record, or one warning about it.
type Problem struct {
	// Field names the place as a job file spells it, outermost first:
	// `group "web"`, `task "main"`, `resources`, `memory`.
	Field   []string
	Message string // what is wrong, and what to do about it
}

// String returns the place and the message on one line.
func (p Problem) String() string {
	if len(p.Field) == 0 {
		return p.Message
	}
	return strings.Join(p.Field, " > ") + ": " + p.Message
}
