package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/internal/words"
)

const (
	maxCandidatesShown  = 10
	enoughToSuggestFrom = 1000
)

// noMatch says that nothing has an ID with some prefix.
type noMatch struct{ error }

// lookup finds a record of one kind by the start of its ID.
type lookup[T any] struct {
	kind     string
	list     func(*api.QueryOptions) ([]T, *api.QueryMeta, error)
	id       func(T) string
	describe func(T) string // tells it from others with the same prefix
	suggests bool           // whether its IDs are words, which can be misspelled
	advice   string         // for when nothing matches
}

// find prefers an ID that is the prefix itself to those that only begin with it.
func (l lookup[T]) find(s *session, prefix string) (found T, err error) {
	if prefix == "" {
		return found, usagef("the %s ID is empty", l.kind)
	}
	query := s.query()
	query.Prefix = prefix
	matches, _, err := l.list(query)
	if err != nil {
		return found, err
	}
	if exact := slices.DeleteFunc(slices.Clone(matches), func(m T) bool { return l.id(m) != prefix }); len(exact) > 0 {
		matches = exact
	}
	return l.only(s, prefix, matches)
}

// hint suggests an ID like one that matched nothing. A failure only costs the suggestion.
func (l lookup[T]) hint(s *session, prefix string) string {
	if !l.suggests {
		return ""
	}
	query := s.query()
	query.PerPage = enoughToSuggestFrom
	records, _, _ := l.list(query)
	var ids []string
	for _, record := range records {
		ids = append(ids, l.id(record))
	}
	return suggest.Hint(prefix, ids)
}

func (l lookup[T]) only(s *session, prefix string, matches []T) (found T, err error) {
	switch len(matches) {
	case 0:
		return found, noMatch{fmt.Errorf("no %s matches %q%s; %s", l.kind, prefix, l.hint(s, prefix), l.advice)}
	case 1:
		return matches[0], nil
	}
	lines := []string{fmt.Sprintf("%q matches %s; say which:", prefix, words.Count(len(matches), l.kind))}
	for _, match := range matches[:min(len(matches), maxCandidatesShown)] {
		lines = append(lines, "  "+l.id(match)+"  "+l.describe(match))
	}
	if more := len(matches) - maxCandidatesShown; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return found, errorOfLines(lines)
}

func isNoMatch(err error) bool {
	_, ok := errors.AsType[noMatch](err)
	return ok
}

// choose returns the name that was given or, if none was, the only one there is.
func choose(kind string, names, given []string) (string, error) {
	switch {
	case len(given) == 0 && len(names) == 1:
		return names[0], nil
	case len(given) == 0:
		return "", usagef("say which %s: one of %q", kind, names)
	case !slices.Contains(names, given[0]):
		return "", fmt.Errorf("there is no %s %q among %q%s", kind, given[0], names, suggest.Hint(given[0], names))
	}
	return given[0], nil
}
