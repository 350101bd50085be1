// Package overload has the parts with which RPC, HTTP and the server bound what
// callers can make them hold. None of them waits: what does not fit is refused.
package overload

import (
	"io"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/drover-sched/drover/internal/metrics"
	"github.com/drover-sched/drover/structs"
)

// Limit is one bound, under the name that errors and metrics give it.
type Limit struct {
	refusal  error
	refusals prometheus.Counter
}

// Refuse counts a refusal, and returns its error.
func (l Limit) Refuse() error {
	l.refusals.Inc()
	return l.refusal
}

// Refusals counts the refusals of some limits.
type Refusals struct{ *prometheus.CounterVec }

// NewRefusals returns a count of no limits.
func NewRefusals() Refusals {
	return Refusals{metrics.NewCounters("overload_refusals_total", "Requests and connections refused for overload.", "limit")}
}

// Limit adds one, at 0. The cause completes "the server is overloaded: ".
func (r Refusals) Limit(name, cause string) Limit {
	return Limit{structs.ErrOverloaded.Withf("the server is overloaded: %s (%s); try again shortly", cause, name), r.WithLabelValues(name)}
}

// Budget is an amount that callers share. It is safe for concurrent use.
type Budget struct {
	Limit
	size int64
	used atomic.Int64
}

// NewBudget returns one that is unused.
func NewBudget(size int, limit Limit) *Budget { return &Budget{Limit: limit, size: int64(size)} }

// Take reports whether there was room. If so, the caller must give it back.
func (b *Budget) Take(amount int) bool {
	for used := b.used.Load(); used+int64(amount) <= b.size; used = b.used.Load() {
		if b.used.CompareAndSwap(used, used+int64(amount)) {
			return true
		}
	}
	return false
}

// Give returns what was taken.
func (b *Budget) Give(amount int) { b.used.Add(-int64(amount)) }

// Used returns how much is taken.
func (b *Budget) Used() int { return int(b.used.Load()) }

const (
	// FreeBytes is the start of each request, which is not charged for. So small
	// requests, and heartbeats among them, pass however many large ones there are.
	FreeBytes = 4 << 10
	// DefaultRequestBytes is room for four of the largest requests.
	DefaultRequestBytes = 128 << 20
)

// Meter charges a request's bytes to a budget as they arrive. A length that is
// only claimed costs nothing, and so takes nothing from others.
type Meter struct {
	Budget *Budget // nil charges nothing
	From   io.Reader

	read, charged int
}

// Read fails with [structs.ErrOverloaded] once the budget is spent.
func (m *Meter) Read(into []byte) (int, error) {
	n, err := m.From.Read(into)
	m.read += n
	if owed := m.read - FreeBytes - m.charged; owed > 0 && m.Budget != nil {
		if !m.Budget.Take(owed) {
			m.Release() // at once, so that others that are half read can finish
			return 0, m.Budget.Refuse()
		}
		m.charged += owed
	}
	return n, err
}

// Release gives back all that was charged.
func (m *Meter) Release() {
	if m.charged > 0 {
		m.Budget.Give(m.charged)
		m.charged = 0
	}
}
