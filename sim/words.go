package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// words is a command's arguments. Reading one uses it up, so that any that
// remain can be refused. The first fault is kept for the end.
type words struct {
	list []string
	err  error
}

func (w *words) fail(format string, args ...any) { w.err = cmp.Or(w.err, fmt.Errorf(format, args...)) }

// done returns what was wrong with the arguments.
func (w *words) done() error {
	if len(w.list) > 0 {
		w.fail("unexpected %q", w.list[0])
	}
	return w.err
}

func (w *words) take(match func(string) bool) (string, bool) {
	i := slices.IndexFunc(w.list, match)
	if i < 0 {
		return "", false
	}
	word := w.list[i]
	w.list = slices.Delete(w.list, i, i+1)
	return word, true
}

func isBare(word string) bool { return !strings.Contains(word, "=") }

// next takes the first word that is not key=value.
func (w *words) next(what string) string {
	word, found := w.take(isBare)
	if !found {
		w.fail("missing %s", what)
	}
	return word
}

// rest takes all the words that are not key=value.
func (w *words) rest() (bare []string) {
	for word, found := w.take(isBare); found; word, found = w.take(isBare) {
		bare = append(bare, word)
	}
	return bare
}

func (w *words) flag(name string) bool {
	_, found := w.take(func(word string) bool { return word == name })
	return found
}

func (w *words) option(key string) (string, bool) {
	word, found := w.take(func(word string) bool { return strings.HasPrefix(word, key+"=") })
	return strings.TrimPrefix(word, key+"="), found
}

// prefixed moves each "prefix.KEY=value" into a map.
func (w *words) prefixed(prefix string, into map[string]string) {
	has := func(word string) bool { return strings.HasPrefix(word, prefix+".") }
	for word, found := w.take(has); found; word, found = w.take(has) {
		key, value, _ := strings.Cut(word[len(prefix)+1:], "=")
		into[key] = value
	}
}

func (w *words) integer(text string) int {
	n, err := strconv.Atoi(text)
	w.err = errors.Join(w.err, err)
	return n
}

func (w *words) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	w.err = errors.Join(w.err, err)
	return d
}

// The setters leave a field alone unless its key is given.

func setText[T ~string](w *words, key string, field *T) {
	if value, found := w.option(key); found {
		*field = T(value)
	}
}

func (w *words) setInt(key string, field *int) {
	if value, found := w.option(key); found {
		*field = w.integer(value)
	}
}

func (w *words) setDuration(key string, field *time.Duration) {
	if value, found := w.option(key); found {
		*field = w.duration(value)
	}
}

func (w *words) setBool(key string, field *bool) {
	if value, found := w.option(key); found {
		on, err := strconv.ParseBool(value)
		*field, w.err = on, errors.Join(w.err, err)
	}
}

// setList replaces a list with an item for each "key=a:b:c". "key=" empties it.
func setList[T any](w *words, key string, field *[]T, parse func(parts []string) T) {
	value, found := w.option(key)
	if found {
		*field = nil
	}
	for ; found; value, found = w.option(key) {
		if value != "" {
			*field = append(*field, parse(strings.Split(value, ":")))
		}
	}
}

// part returns parts[i], or a fallback if there are fewer.
func part(parts []string, i int, fallback string) string {
	if i < len(parts) {
		return parts[i]
	}
	return fallback
}
