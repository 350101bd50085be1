package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/internal/cli/connection"
	"github.com/drover-sched/drover/internal/httpapi/wire"
)

// watcher reads one thing again each time that it changes, by blocking queries.
type watcher[T any] struct {
	session *session
	read    func(*api.QueryOptions) (T, *api.QueryMeta, error)
	index   uint64
}

func watch[T any](s *session, read func(*api.QueryOptions) (T, *api.QueryMeta, error)) *watcher[T] {
	return &watcher[T]{session: s, read: read}
}

// reader reads a route into a shape that has drover's fields, which Nomad's client would drop.
func reader[T any](s *session, path string) func(*api.QueryOptions) (T, *api.QueryMeta, error) {
	return func(q *api.QueryOptions) (value T, meta *api.QueryMeta, err error) {
		meta, err = s.client.Raw().Query(path, &value, q)
		return value, meta, err
	}
}

// next answers at once the first time, and later when there is a change or the
// wait is over. A wait of 0 is the server's default.
func (w *watcher[T]) next(wait time.Duration) (value T, err error) {
	if w.index == 0 { // Until the agent has answered, the address may be wrong.
		return w.once(wait)
	}
	err = w.session.outlast(func() (err error) {
		value, err = w.once(wait)
		return err
	})
	return value, err
}

// once is next with no second try.
func (w *watcher[T]) once(wait time.Duration) (T, error) {
	query := w.session.query()
	query.WaitIndex, query.WaitTime = w.index, wait
	value, meta, err := w.read(query)
	if err != nil {
		return value, err
	}
	if w.index = meta.LastIndex; w.index == 0 {
		return value, errors.New("cannot wait for changes, as the reply has no X-Nomad-Index; is a proxy removing it?")
	}
	return value, nil
}

// outagePatience is enough for an agent to restart, or for an election.
const outagePatience = 30 * time.Second

// outlast repeats a read that fails in a way that may pass. A rollout goes on
// without the command that follows it, which should not report a failure for that.
func (s *session) outlast(read func() error) error {
	err := read()
	if !connection.MayPass(err) || s.interrupted() {
		return err
	}
	s.warn(fmt.Sprintf("lost touch with the cluster; trying again for %v", outagePatience))
	var retry backoff.Backoff
	for giveUp := time.Now().Add(outagePatience); connection.MayPass(err) && backoff.Sleep(s.ctx, retry.Next()); {
		if err = read(); connection.MayPass(err) && time.Now().After(giveUp) {
			explained := s.explain(err).Error() // as text, or it would be explained again
			return errors.New(explained + "\nOnly this command has given up: whatever the server has accepted goes on")
		}
	}
	return err
}

// until returns the first value that done accepts.
func (w *watcher[T]) until(done func(T) bool) (T, error) {
	for {
		if value, err := w.next(0); err != nil || done(value) {
			return value, err
		}
	}
}

func (s *session) watchEval(id string) *watcher[*wire.Evaluation] {
	return watch(s, reader[*wire.Evaluation](s, "/v1/evaluation/"+url.PathEscape(id)))
}

func (s *session) watchJobEvals(jobID string) *watcher[[]*wire.Evaluation] {
	return watch(s, s.evalsAt("/v1/job/"+url.PathEscape(jobID)+"/evaluations"))
}

// evalsAt reads a list of evaluations, and puts the newest first.
func (s *session) evalsAt(path string) func(*api.QueryOptions) ([]*wire.Evaluation, *api.QueryMeta, error) {
	return func(q *api.QueryOptions) ([]*wire.Evaluation, *api.QueryMeta, error) {
		evals, meta, err := reader[[]*wire.Evaluation](s, path)(q)
		slices.SortStableFunc(evals, func(a, b *wire.Evaluation) int { return cmp.Compare(b.CreateIndex, a.CreateIndex) })
		return evals, meta, err
	}
}

func (s *session) watchJobAllocs(jobID string) *watcher[[]*api.AllocationListStub] {
	return watch(s, func(q *api.QueryOptions) ([]*api.AllocationListStub, *api.QueryMeta, error) {
		return s.client.Jobs().Allocations(jobID, false, q)
	})
}

func (s *session) watchNode(id string) *watcher[*api.Node] {
	return watch(s, func(q *api.QueryOptions) (*api.Node, *api.QueryMeta, error) {
		return s.client.Nodes().Info(id, q)
	})
}

func (s *session) watchNodeAllocs(id string) *watcher[[]*api.Allocation] {
	return watch(s, func(q *api.QueryOptions) ([]*api.Allocation, *api.QueryMeta, error) {
		return s.client.Nodes().Allocations(id, q)
	})
}

// watchPath follows the record at a route.
func watchPath[T any](s *session, path string) *watcher[T] { return watch(s, reader[T](s, path)) }

// pause keeps a watcher from flooding the server. An interrupt ends it early, and fails the next request.
func (s *session) pause(length time.Duration) {
	select {
	case <-time.After(length):
	case <-s.ctx.Done():
	}
}
