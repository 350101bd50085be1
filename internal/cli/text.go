package cli

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/drover-sched/drover/internal/words"
)

const shortIDLength = 8

// isFullID reports whether text has the form of a UUID.
func isFullID(text string) bool {
	return len(text) == 36 && strings.Count(text, "-") == 4 && !strings.HasSuffix(text, "]")
}

// id shortens an ID to what people type.
func (s *session) id(full string) string {
	if s.verbose {
		return full
	}
	return words.ShortID(full)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.RFC3339)
}

// clockText is timeText for news, which leaves out the date if that is today's.
func clockText(t time.Time) string {
	if t.Local().Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		return timeText(t)
	}
	return t.Local().Format(time.TimeOnly)
}

func nanosText(nanos int64) string {
	if nanos == 0 {
		return ""
	}
	return timeText(time.Unix(0, nanos))
}

// valueOf reads one of the API's optional fields.
func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func sizeText(bytes uint64) string { return humanize.IBytes(bytes) }

// errorOfLines returns an error of exactly these lines, whatever they hold.
func errorOfLines(lines []string) (err error) {
	for _, line := range lines {
		err = errors.Join(err, errors.New(words.OneLine(line)))
	}
	return err
}

// firstOf cuts a long list short, unless -verbose was given. It returns what tells of the rest.
func firstOf[T any](s *session, all []T, most int) (shown []T, printRest func()) {
	if s.verbose || len(all) <= most {
		return all, func() {}
	}
	return all[:most], func() { s.out.Linef("and %d more, which -verbose lists", len(all)-most) }
}
