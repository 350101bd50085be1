package structs

import (
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/internal/suggest"
)

// checker walks a record and collects its problems. Each method that takes a
// field means a field of the current block, or with "" the block itself.
type checker struct {
	fieldpath.Path
	problems     fieldpath.List[Problem]
	patternBytes int // of the regular expressions seen so far
}

func (c *checker) failf(field, format string, args ...any) {
	c.problems.Add(&c.Path, field, format, args...)
}

func (c *checker) warn(field, message string) { c.problems.AddOnce(&c.Path, field, message) }

// verdict returns nil, or the error for the record of that kind and name.
func (c *checker) verdict(kind, name string) error {
	if c.problems.Len() == 0 {
		return nil
	}
	if name != "" {
		kind += " " + quote(name)
	}
	return &Error{Kind: ErrInvalid, Message: kind + " is invalid:", Problems: c.problems.All()}
}

func quote(text string) string { return fieldpath.Quote(text) }

// fits reports whether a record is small enough to be worth checking further.
func (c *checker) fits(field string, record any, limit int) bool {
	size := textBytes(reflect.ValueOf(record))
	if size > limit {
		c.failf(field, "it holds %d bytes, and the limit is %d", size, limit)
	}
	return size <= limit
}

// few reports whether a list is short enough to be worth checking further.
func (c *checker) few(field string, count, limit int) bool {
	if count > limit {
		c.failf(field, "there are %d, and the limit is %d", count, limit)
	}
	return count <= limit
}

// each checks a run of blocks that have no labels.
func each[T any](c *checker, block string, items []T, check func(*T)) {
	if !c.few(block, len(items), maxListed) {
		return
	}
	for i := range items {
		c.EnterNth(block, i)
		check(&items[i])
		c.Leave()
	}
}

func (c *checker) between(field string, value, low, high int) {
	if value < low || value > high {
		c.failf(field, "%d is out of range; use %d to %d", value, low, high)
	}
}

func atLeast[N int | time.Duration](c *checker, field string, value, low N) {
	if value < low {
		c.failf(field, "%v is too low; use %v or more", value, low)
	}
}

// oneOf checks that a value is among the choices, of which "" means optional.
func oneOf[S ~string](c *checker, field string, value S, choices ...S) {
	if slices.Contains(choices, value) {
		return
	}
	var names []string
	for _, choice := range choices {
		if choice != "" {
			names = append(names, string(choice))
		}
	}
	if len(names) == 1 { // A hint would only repeat it.
		c.failf(field, "%s is not %s, the only choice", fieldpath.Quote(value), listed(names))
		return
	}
	c.failf(field, "%s is not one of %s%s", fieldpath.Quote(value), listed(names), suggest.Hint(string(value), names))
}

func listed(names []string) string { return `"` + strings.Join(names, `", "`) + `"` }

// name checks text that will be shown in lists and logs.
func (c *checker) name(field, name string) {
	switch {
	case name == "":
		c.failf(field, "missing a name")
	case len(name) > maxNameBytes:
		c.failf(field, "%s is %d bytes long, and the limit is %d", quote(name), len(name), maxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		c.failf(field, "%s has a control character or is not UTF-8; use printable text", quote(name))
	}
}

// seen is a set that needs no memory for its first member, as most lists have one.
type seen[K comparable] struct {
	first   K
	started bool
	rest    map[K]bool
}

// again adds a key, and reports whether it was there already.
func (s *seen[K]) again(key K) bool {
	switch {
	case !s.started:
		s.first, s.started = key, true
		return false
	case key == s.first || s.rest[key]:
		return true
	case s.rest == nil:
		s.rest = map[K]bool{}
	}
	s.rest[key] = true
	return false
}

// inKeyOrder visits a map so that its problems are always listed alike.
func inKeyOrder[V any](entries map[string]V, visit func(key string, value V)) {
	keys := make([]string, 0, 8)
	for key := range entries {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		visit(key, entries[key])
	}
}
