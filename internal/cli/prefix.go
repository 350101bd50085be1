package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/suggest"
)

const maxCandidatesShown = 10

// noMatch says that nothing has an ID with some prefix.
type noMatch struct{ error }

// lookup finds a record of one kind by the start of its ID.
type lookup[T any] struct {
	kind     string
	list     func(*api.QueryOptions) ([]T, *api.QueryMeta, error)
	id       func(T) string
	describe func(T) string // tells it from others with the same prefix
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
	return l.only(prefix, matches)
}

func (l lookup[T]) only(prefix string, matches []T) (found T, err error) {
	switch len(matches) {
	case 0:
		return found, noMatch{fmt.Errorf("no %s matches %q; %s", l.kind, prefix, l.advice)}
	case 1:
		return matches[0], nil
	}
	lines := []string{fmt.Sprintf("%q matches %s; say which:", prefix, plural(len(matches), l.kind))}
	for _, match := range matches[:min(len(matches), maxCandidatesShown)] {
		lines = append(lines, "  "+l.id(match)+"  "+l.describe(match))
	}
	return found, errorOfLines(lines)
}

// findJob returns a job's ID, and the session for its namespace.
func (s *session) findJob(prefix string) (*session, string, error) {
	job, err := lookup[*api.JobListStub]{
		kind: "job", list: s.client.Jobs().List,
		id:       func(job *api.JobListStub) string { return job.ID },
		describe: func(job *api.JobListStub) string { return "in namespace " + job.Namespace },
		advice:   fmt.Sprintf("`%s` lists them", s.command("job status")),
	}.find(s, prefix)
	if isNoMatch(err) {
		return nil, "", noMatch{fmt.Errorf("%w%s", err, suggest.Hint(prefix, s.jobIDs()))}
	} else if err != nil {
		return nil, "", err
	}
	return s.in(job.Namespace), job.ID, nil
}

func (s *session) jobIDs() (ids []string) {
	const enoughToSuggestFrom = 1000
	query := s.query()
	query.PerPage = enoughToSuggestFrom
	jobs, _, _ := s.client.Jobs().List(query) // a failure only costs the suggestion
	for _, job := range jobs {
		ids = append(ids, job.ID)
	}
	return ids
}

// anywhere widens a session to every namespace, unless one was asked for. It
// suits IDs that are unique across them.
func (s *session) anywhere() *session { return s.in(cmp.Or(s.namespace, api.AllNamespacesNamespace)) }

// findAlloc returns an allocation, and the session for its namespace.
func (s *session) findAlloc(prefix string) (*session, *api.Allocation, error) {
	stub, err := lookup[*api.AllocationListStub]{
		kind: "allocation", list: s.client.Allocations().List,
		id:       func(alloc *api.AllocationListStub) string { return alloc.ID },
		describe: func(alloc *api.AllocationListStub) string { return described(alloc.Name, alloc.ClientStatus) },
		advice:   "`drover job status JOB` lists a job's",
	}.find(s.anywhere(), prefix)
	if err != nil {
		return nil, nil, err
	}
	s = s.in(stub.Namespace)
	alloc, _, err := s.client.Allocations().Info(stub.ID, s.query())
	return s, alloc, err
}

func (s *session) findEval(prefix string) (*api.Evaluation, error) {
	return lookup[*api.Evaluation]{
		kind: "evaluation", list: s.client.Evaluations().List,
		id:       func(eval *api.Evaluation) string { return eval.ID },
		describe: func(eval *api.Evaluation) string { return described(eval.JobID, eval.Status) },
		advice:   "`drover eval list` lists them",
	}.find(s.anywhere(), prefix)
}

// findNode takes a node's name, or else the start of its ID. Names come first
// because one such as "db1" could be the start of another node's ID.
func (s *session) findNode(text string) (*api.NodeListStub, error) {
	byID := lookup[*api.NodeListStub]{
		kind: "node", list: s.client.Nodes().List,
		id:       func(node *api.NodeListStub) string { return node.ID },
		describe: func(node *api.NodeListStub) string { return described(node.Name, node.Status) },
		advice:   "`drover node status` lists them",
	}
	query := s.query()
	query.Filter = fmt.Sprintf("Name == %q", text)
	if named, _, err := byID.list(query); err == nil && len(named) > 0 {
		return byID.only(text, named)
	}
	return byID.find(s, text)
}

func isNoMatch(err error) bool {
	_, ok := errors.AsType[noMatch](err)
	return ok
}

// readJob returns the job that a prefix names, and the session for its namespace.
func (s *session) readJob(prefix string) (*session, *api.Job, error) {
	s, id, err := s.findJob(prefix)
	if err != nil {
		return nil, nil, err
	}
	job, _, err := s.client.Jobs().Info(id, s.query())
	return s, job, err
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
