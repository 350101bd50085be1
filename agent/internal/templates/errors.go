package templates

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"runtime"
	"strconv"
	"strings"
)

// Errors become task events, which anyone who can see the job can read. Libraries
// quote the values that they refuse, so their messages are never passed on.

// plainError is a message that is known to hold no secret.
type plainError struct {
	message string
	limit   bool // a limit was reached, which waiting for data will not mend
}

func (e plainError) Error() string { return e.message }

func failf(format string, args ...any) error {
	return plainError{message: fmt.Sprintf(format, args...)}
}

func limitf(format string, args ...any) error {
	return plainError{message: fmt.Sprintf(format, args...), limit: true}
}

func isLimit(err error) bool {
	plain, _ := errors.AsType[plainError](err)
	return plain.limit
}

// withoutValues returns as much of a function's error as is safe to tell.
func withoutValues(err error) error {
	if plain, ok := errors.AsType[plainError](err); ok {
		return plain
	}
	if e, ok := errors.AsType[*strconv.NumError](err); ok {
		return failf("cannot parse the text: %v", e.Err)
	}
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return failf("the text is not valid JSON, at byte %d", e.Offset)
	}
	if e, ok := errors.AsType[*syntax.Error](err); ok {
		return failf("bad regular expression: %v", e.Code)
	}
	if e, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return failf("%v", e)
	}
	if e, ok := errors.AsType[runtime.Error](err); ok {
		cause, _, _ := strings.Cut(strings.TrimPrefix(e.Error(), "runtime error: "), " [")
		return failf("%s", cause)
	}
	return failf("it cannot use these arguments (they are not shown, as they may be secret)")
}

// lineError is a fault at a line of a template's text.
type lineError struct {
	line  int
	cause error
}

func (e lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.cause) }
func (e lineError) Unwrap() error { return e.cause }

var (
	// placed splits a message of text/template into its line and its cause.
	placed = regexp.MustCompile(`(?s)^template: ` + mainName + `:(\d+)(?::\d+)?: (?:executing ".*?" at <.*?>: )?(.*)$`)
	// quoting matches those of its causes that go on to print a value.
	quoting   = regexp.MustCompile(`(?s)(range can't iterate over|can't use|non-comparable types?|index out of range|invalid slice index).*`)
	ownCaller = regexp.MustCompile(`^error calling _\w+: `)
)

// explain rewrites an error of text/template as a line and a cause.
func explain(err error) error {
	parts := placed.FindStringSubmatch(err.Error())
	if parts == nil {
		return withoutValues(err)
	}
	line, _ := strconv.Atoi(parts[1])
	cause := ownCaller.ReplaceAllString(parts[2], "")
	if _, ok := errors.AsType[plainError](err); !ok {
		cause = quoting.ReplaceAllString(cause, "$1 (the value is not shown)")
	}
	cause = strings.ReplaceAll(cause, "at "+mainName+":", "at line ")
	return lineError{line, plainError{message: cause, limit: isLimit(err)}}
}
