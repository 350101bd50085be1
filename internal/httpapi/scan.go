package httpapi

import (
	"iter"
	"net/url"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// A token is the key of a page's first record. It stays good if that record goes.

func badToken(token string) error {
	return structs.ErrInvalid.Withf("next_token: %s did not come from this list's X-Nomad-NextToken", fieldpath.Quote(token))
}

// byName lists the records of a table whose names have a prefix.
func byName[R any](table func(from string) iter.Seq[R], nameOf func(R) string, prefix string) listing[string, R] {
	from := func(start string) iter.Seq2[string, R] {
		return func(yield func(string, R) bool) {
			for record := range table(max(start, prefix)) {
				if name := nameOf(record); !strings.HasPrefix(name, prefix) || !yield(name, record) {
					return
				}
			}
		}
	}
	scan := func(token string, reverse bool) (iter.Seq2[string, R], error) {
		start, err := url.QueryUnescape(token)
		switch {
		case err != nil:
			return nil, badToken(token)
		case reverse:
			return reversed(from(""), func(name string) bool { return token == "" || name <= start }), nil
		}
		return from(start), nil
	}
	return listing[string, R]{scan: scan, token: url.QueryEscape}
}

// A ledger yields the records whose IDs have a prefix, oldest first, from a position on.
type ledger[R any] func(prefix string, from state.Position) iter.Seq2[state.Position, R]

// endOfLedger is past any position, and fits an int on every platform's [sort.Search].
const endOfLedger = 1<<(strconv.IntSize-2) - 1

// byAge lists the records of a ledger whose IDs have a prefix.
func byAge[R any](l ledger[R], prefix string) listing[state.Position, R] {
	prefix = strings.ToLower(prefix)
	scan := func(token string, reverse bool) (iter.Seq2[state.Position, R], error) {
		n, err := strconv.ParseUint(token, 10, strconv.IntSize-2)
		start := state.Position(n)
		switch {
		case token != "" && err != nil:
			return nil, badToken(token)
		case !reverse:
			return l(prefix, start), nil
		case prefix != "":
			return reversed(l(prefix, 0), func(at state.Position) bool { return token == "" || at <= start }), nil
		case token == "":
			return l.before(l.end()), nil
		}
		return l.before(start + 1), nil
	}
	return listing[state.Position, R]{scan: scan, token: func(at state.Position) string { return strconv.FormatUint(uint64(at), 10) }}
}

// end returns the position after the newest record.
func (l ledger[R]) end() state.Position {
	return state.Position(sort.Search(endOfLedger, func(from int) bool {
		for range l("", state.Position(from)) {
			return false
		}
		return true
	}))
}

// before yields the records below a position, newest first. It reads windows
// that double in size, so that it costs in proportion to what is taken.
func (l ledger[R]) before(end state.Position) iter.Seq2[state.Position, R] {
	return func(yield func(state.Position, R) bool) {
		for high, size := end, state.Position(64); high > 0; size *= 2 {
			low := high - min(high, size)
			for at, record := range reversed(l("", low), func(at state.Position) bool { return at < high }) {
				if !yield(at, record) {
					return
				}
			}
			high = low
		}
	}
}

// reversed reads records for as long as their keys are wanted, and yields them last first.
func reversed[K, R any](records iter.Seq2[K, R], wanted func(K) bool) iter.Seq2[K, R] {
	return func(yield func(K, R) bool) {
		var keys []K
		var taken []R
		for key, record := range records {
			if !wanted(key) {
				break
			}
			keys, taken = append(keys, key), append(taken, record)
		}
		for i, key := range slices.Backward(keys) {
			if !yield(key, taken[i]) {
				return
			}
		}
	}
}

// byJobKey lists the jobs whose IDs have a prefix, in one namespace or in all.
func byJobKey(st *state.Snapshot, namespace, prefix string) listing[structs.JobKey, *structs.Job] {
	scan := func(token string, reverse bool) (iter.Seq2[structs.JobKey, *structs.Job], error) {
		text, err := url.QueryUnescape(token)
		inNamespace, id, wellFormed := strings.Cut(text, ".")
		start := structs.JobKey{Namespace: inNamespace, ID: id}
		switch {
		case token != "" && (err != nil || !wellFormed):
			return nil, badToken(token)
		case reverse:
			wanted := func(key structs.JobKey) bool { return token == "" || key.Compare(start) <= 0 }
			return reversed(jobsFrom(st, namespace, prefix, structs.JobKey{}), wanted), nil
		}
		return jobsFrom(st, namespace, prefix, start), nil
	}
	token := func(key structs.JobKey) string { return url.QueryEscape(key.Namespace + "." + key.ID) }
	return listing[structs.JobKey, *structs.Job]{scan: scan, token: token}
}

func jobsFrom(st *state.Snapshot, namespace, prefix string, start structs.JobKey) iter.Seq2[structs.JobKey, *structs.Job] {
	everywhere := namespace == allNamespaces
	if first := (structs.JobKey{Namespace: namespace, ID: prefix}); !everywhere && start.Compare(first) < 0 {
		start = first
	}
	return func(yield func(structs.JobKey, *structs.Job) bool) {
		for job := range st.Jobs(start) {
			wanted := strings.HasPrefix(job.ID, prefix) && (everywhere || job.Namespace == namespace)
			if wanted && !yield(job.Key(), job) || !wanted && !everywhere {
				return
			}
		}
	}
}
