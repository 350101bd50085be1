package httpapi

import (
	"cmp"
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

// afterAll sorts after any UTF-8 text.
const afterAll = "\xff"

// byName lists the records of a small table whose names have a prefix.
func byName[R any](up func(from string) iter.Seq[R], nameOf func(R) string, prefix string) listing[string, R] {
	down := func(from string) iter.Seq[R] {
		records := slices.DeleteFunc(slices.Collect(up("")), func(record R) bool { return nameOf(record) > from })
		slices.Reverse(records)
		return slices.Values(records)
	}
	return byNameBothWays(up, down, nameOf, prefix)
}

// byNameBothWays is byName for a table that can also be read downwards.
func byNameBothWays[R any](up, down func(from string) iter.Seq[R], nameOf func(R) string, prefix string) listing[string, R] {
	scan := func(token string, reverse bool) (iter.Seq2[string, R], error) {
		start, err := url.QueryUnescape(token)
		if err != nil {
			return nil, badToken(token)
		}
		records := up(max(start, prefix))
		if reverse {
			records = down(min(cmp.Or(start, afterAll), prefix+afterAll))
		}
		return func(yield func(string, R) bool) {
			for record := range records {
				if name := nameOf(record); !strings.HasPrefix(name, prefix) || !yield(name, record) {
					return
				}
			}
		}, nil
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
		if token != "" && (err != nil || !wellFormed) {
			return nil, badToken(token)
		}
		return jobsIn(seekJobs(st, namespace, prefix, start, reverse), namespace, prefix), nil
	}
	token := func(key structs.JobKey) string { return url.QueryEscape(key.Namespace + "." + key.ID) }
	return listing[structs.JobKey, *structs.Job]{scan: scan, token: token}
}

// seekJobs starts at a token's key, if there is one, or else at the near end of what is asked for.
func seekJobs(st *state.Snapshot, namespace, prefix string, start structs.JobKey, reverse bool) iter.Seq[*structs.Job] {
	first, last := structs.JobKey{Namespace: namespace, ID: prefix}, structs.JobKey{Namespace: namespace, ID: prefix + afterAll}
	if namespace == allNamespaces {
		first, last = structs.JobKey{}, structs.JobKey{Namespace: afterAll}
	}
	switch {
	case !reverse:
		return st.Jobs(slices.MaxFunc([]structs.JobKey{first, start}, structs.JobKey.Compare))
	case start == structs.JobKey{}:
		return st.JobsDownFrom(last)
	}
	return st.JobsDownFrom(slices.MinFunc([]structs.JobKey{last, start}, structs.JobKey.Compare))
}

func jobsIn(jobs iter.Seq[*structs.Job], namespace, prefix string) iter.Seq2[structs.JobKey, *structs.Job] {
	everywhere := namespace == allNamespaces
	return func(yield func(structs.JobKey, *structs.Job) bool) {
		for job := range jobs {
			wanted := strings.HasPrefix(job.ID, prefix) && (everywhere || job.Namespace == namespace)
			if wanted && !yield(job.Key(), job) || !wanted && !everywhere {
				return
			}
		}
	}
}
